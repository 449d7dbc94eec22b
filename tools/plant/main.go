// Command plant measures `playc check`: it plants one mistake at a time in a copy of a working
// project, and counts how often a new error is reported. Other checkers can be counted beside it.
//
// Each line of the projects file is a folder, relative to that file, and the arguments that
// check it, the playbook last. Sites are drawn at random from the tasks that the playbook can load,
// but for those whose failure is ignored.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"unicode"
)

type options struct {
	playc   string
	each    int
	seed    uint64
	others  []string
	verbose bool
}

// score counts, for one kind of mistake, those planted and those that each checker found.
type score struct {
	planted int
	found   []int
}

func main() {
	var o options
	flag.StringVar(&o.playc, "playc", "bin/playc", "the `binary` to measure")
	flag.IntVar(&o.each, "n", 2, "mistakes of each kind in each project")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the draw")
	flag.BoolVar(&o.verbose, "v", false, "print each mistake that playc misses")
	flag.Func("also", "another checker's `command`, which gets the same arguments; may be repeated", func(command string) error {
		o.others = append(o.others, command)
		return nil
	})
	flag.Parse()
	if err := o.run(flag.Arg(0)); err != nil {
		fmt.Fprintln(os.Stderr, "plant:", err)
		os.Exit(1)
	}
}

func (o *options) run(list string) (err error) {
	if o.playc, err = filepath.Abs(o.playc); err != nil {
		return err
	}
	text, err := os.ReadFile(list)
	if err != nil {
		return fmt.Errorf("name a file that lists projects: %w", err)
	}
	scores := make([]score, len(kinds))
	for i := range scores {
		scores[i].found = make([]int, 1+len(o.others))
	}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); len(words) > 1 {
			if err := o.measure(filepath.Join(filepath.Dir(list), words[0]), words[1:], scores); err != nil {
				return fmt.Errorf("%s: %w", words[0], err)
			}
		}
	}
	return o.print(scores)
}

func (o *options) measure(dir string, args []string, scores []score) error {
	scratch, err := os.MkdirTemp("", "plant-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	p := &project{playc: o.playc, dir: filepath.Join(scratch, "project"), args: args}
	if err := errors.Join(os.CopyFS(p.dir, os.DirFS(dir)), p.survey()); err != nil {
		return err
	}
	if len(p.tasks) == 0 {
		return errors.New("none of the playbook's tasks lies within the folder")
	}
	before, err := p.errors()
	if err != nil {
		return err
	}
	baselines := make([]map[string]int, len(o.others))
	for i, command := range o.others {
		baselines[i] = p.complaints(command)
	}
	for k, kind := range kinds {
		random, planted := rand.New(rand.NewPCG(o.seed, uint64(k))), 0
		for _, at := range random.Perm(len(p.tasks)) {
			if planted == o.each {
				break
			}
			edit := kind.plant(p, p.tasks[at], random)
			if edit == nil {
				continue
			}
			planted++
			scores[k].planted++
			err := p.with(edit, func() error {
				after, err := p.errors()
				if hasNew(after, before) {
					scores[k].found[0]++
				} else if o.verbose {
					fmt.Printf("missed %s: %s:%d: %s\n", kind.name, filepath.Join(dir, p.tasks[at].file), p.tasks[at].first+1, edit.note)
				}
				for i, command := range o.others {
					if hasNew(p.complaints(command), baselines[i]) {
						scores[k].found[1+i]++
					}
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// errors counts playc's errors by name, file and subject, which planting does not shift.
func (p *project) errors() (map[string]int, error) {
	out, _ := p.command(p.playc, "check", "--format", "json").Output() // findings make it fail
	var report struct {
		Findings []struct{ Name, Severity, File, Subject string }
	}
	if err := json.Unmarshal(out, &report); err != nil {
		return nil, fmt.Errorf("playc check gave no report: %w", err)
	}
	counts := map[string]int{}
	for _, f := range report.Findings {
		if f.Severity == "error" {
			counts[f.Name+" "+f.File+" "+f.Subject]++
		}
	}
	return counts, nil
}

func hasNew(after, before map[string]int) bool {
	for key, n := range after {
		if n > before[key] {
			return true
		}
	}
	return false
}

// complaints counts the lines that another checker prints if it fails, without their numbers, which planting shifts.
func (p *project) complaints(command string) map[string]int {
	out, err := p.command(strings.Fields(command)...).CombinedOutput()
	counts := map[string]int{}
	if _, failed := errors.AsType[*exec.ExitError](err); failed {
		for line := range strings.Lines(string(out)) {
			counts[strings.Join(strings.FieldsFunc(line, unicode.IsDigit), "")]++
		}
	}
	return counts
}

func (o *options) print(scores []score) error {
	out := bufio.NewWriter(os.Stdout)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(append([]string{"mistake", "planted", "playc check"}, o.others...), "\t"))
	total := score{found: make([]int, 1+len(o.others))}
	for k, s := range scores {
		fmt.Fprintf(table, "%s\t%d", kinds[k].name, s.planted)
		total.planted += s.planted
		for i, found := range s.found {
			fmt.Fprintf(table, "\t%d", found)
			total.found[i] += found
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintf(table, "all\t%d", total.planted)
	for _, found := range total.found {
		fmt.Fprintf(table, "\t%d (%.1f%%)", found, 100*float64(found)/float64(max(total.planted, 1)))
	}
	fmt.Fprintln(table)
	return errors.Join(table.Flush(), out.Flush())
}
