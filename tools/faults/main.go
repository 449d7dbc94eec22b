//go:build linux

// Command faults runs seeded playbooks over real SSH, and disturbs each with one fault. It fails if a file is torn,
// a command is cut short or run twice, a process is left behind, or a second run does not converge.
//
// It needs root, and runs from the project's root: go run ./tools/faults -seeds 1000
package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

type options struct {
	engine             string
	seeds, first, jobs int
	verbose            bool
}

func main() {
	var o options
	flag.StringVar(&o.engine, "engine", "bin/playc", "the playc to disturb")
	flag.IntVar(&o.seeds, "seeds", 48, "how many playbooks to run")
	flag.IntVar(&o.first, "first", 0, "the first seed")
	flag.IntVar(&o.jobs, "jobs", 16, "how many run side by side")
	flag.BoolVar(&o.verbose, "v", false, "show the playbook and the output of a seed that fails")
	inside := flag.Bool("inside", false, "this is the sandbox")
	flag.Parse()
	run := enterSandbox
	if *inside {
		run = runSeeds
	}
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "faults:", err)
		os.Exit(1)
	}
}

func enterSandbox(options) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command("tools/sandbox", append([]string{self, "-inside"}, os.Args[1:]...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

// tally counts the seeds of one fault.
type tally struct{ seeds, struck, failed int }

func runSeeds(o options) error {
	if name, _ := os.Hostname(); name != "box" {
		return errors.New("-inside adds users and mounts, so it is only for tools/sandbox")
	}
	// The sandbox starts this with Ctrl-C ignored, which playc would inherit.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	engine, err := filepath.Abs(o.engine)
	if err == nil {
		err = prepare(engine, min(o.jobs, o.seeds))
	}
	if err != nil {
		return err
	}
	start, seeds, tallies, failed := time.Now(), make(chan int), map[fault]tally{}, 0
	var mu sync.Mutex
	var workers sync.WaitGroup
	for n := range min(o.jobs, o.seeds) {
		workers.Go(func() {
			for seed := range seeds {
				t := newTrial(seed, host{n})
				err := t.run()
				mu.Lock()
				count := tallies[t.fault]
				if count.seeds++; t.struck.Load() {
					count.struck++
				}
				if err != nil {
					failed++
					count.failed++
					fmt.Printf("seed %d (%s in task %d, %s; %s client): %v\n", seed, t.fault, t.target, t.steps[t.target].kind, t.client, err)
					if o.verbose {
						fmt.Printf("%s\n%s\n", t.playbook(), t.transcript.String())
					}
				}
				tallies[t.fault] = count
				mu.Unlock()
			}
		})
	}
	for seed := range o.seeds {
		seeds <- o.first + seed
	}
	close(seeds)
	workers.Wait()
	for _, f := range slices.Sorted(maps.Keys(tallies)) {
		fmt.Printf("%-18s %4d seeds, %4d struck during the run, %4d failed\n", f, tallies[f].seeds, tallies[f].struck, tallies[f].failed)
	}
	fmt.Printf("%d seeds in %.0f s\n", o.seeds, time.Since(start).Seconds())
	if failed > 0 {
		return fmt.Errorf("%d seeds failed; -first SEED -seeds 1 -v shows one", failed)
	}
	return nil
}
