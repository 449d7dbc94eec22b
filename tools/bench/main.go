//go:build linux

// Command bench times playc beside the reference, as root, in one sandbox.
//
//	go run ./tools/bench -engine bin/playc [WORKLOAD...]
//
// Each SSH host is its own OpenSSH server with its own home and /srv/app, and
// every run starts with no connection open. The reference is tuned: pipelining,
// ControlPersist, one fork for each SSH host. "floor" is `ssh HOST sudo true` on
// all hosts at once. Recaps that differ void a result. A figure is the median of
// the runs; a peer that takes over 10 s is run once.
package main

import (
	"cmp"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

//go:embed workloads
var playbooks embed.FS

const workDir = "/srv/bench"

type workload struct {
	name, playbook string
	sshHosts, port int
	converged      bool // an untimed run comes first
	size           int  // how many hosts, tasks or items, where -size can change that
	summary        string
}

var workloads = []workload{
	{"noop", "noop.yml", 0, 0, false, 0, "one debug task on localhost"},
	{"local", "local.yml", 0, 0, true, 0, "facts and eight tasks on localhost"},
	{"first", "site.yml", 10, directPort, false, 0, "site.yml on 10 empty SSH hosts that no engine has seen"},
	{"fleet", "site.yml", 10, directPort, true, 0, "site.yml on 10 converged SSH hosts, one of which has drifted"},
	{"wan", "site.yml", 3, delayedPort, true, 0, "site.yml on 3 converged SSH hosts, 50 ms away"},
	{"python", "python.yml", 3, directPort, true, 0, "30 calls of a Python module on each of 3 SSH hosts"},
	{"tree", "tree.yml", 1, directPort, false, 0, "a tree of 1,000 small files copied to one SSH host that lacks them"},
	{"scale", "scale.yml", 0, 0, false, 1000, "six controller-side tasks on 1,000 hosts"},
}

// byName are workloads that run only when they are named. Most would take the reference very long.
var byName = []workload{
	{"crowd", "crowd.yml", 4, directPort, true, 1000, "facts and two tasks over 1,000 SSH connections to 4 servers"},
	{"tasks", "tasks.yml", 0, 0, false, 10000, "a playbook of 10,000 tasks"},
	{"items", "items.yml", 0, 0, false, 100000, "a loop of 100,000 items"},
	{"peers", "peers.yml", 0, 0, false, 5000, "5,000 hosts that each compute the same thing from all the others"},
	{"diff", "site.yml", 0, 0, false, 1000, "playc diff of 200 tasks and 20 templates on 1,000 hosts, beside the reference's --syntax-check"},
	{checkWorkload, "", 0, 0, true, 0, "playc check on the project that -project names, beside the reference's --syntax-check"},
}

type options struct {
	engine, mitogen, reference, chart                   string
	project, arguments                                  string
	alone, json, inside, noPython, referenceFirst, show bool
	runs, size                                          int
}

func main() {
	var opts options
	flag.StringVar(&opts.engine, "engine", "bin/playc", "the `binary` to time")
	flag.StringVar(&opts.mitogen, "mitogen", "", "also time the reference with Mitogen from this `folder`")
	flag.StringVar(&opts.reference, "reference", "", "the `folder` of the reference's commands (default: what tools/reference prints)")
	flag.BoolVar(&opts.alone, "alone", false, "leave out the slow peers")
	flag.BoolVar(&opts.json, "json", false, "print a line of JSON for each workload")
	flag.BoolVar(&opts.inside, "inside", false, "this is the sandbox already")
	flag.IntVar(&opts.runs, "runs", 3, "runs of each workload")
	flag.IntVar(&opts.size, "size", 0, "another number of hosts, tasks or items for scale, crowd, tasks, items, peers and diff")
	flag.BoolVar(&opts.noPython, "no-python", false, "turn playc's Python bridge off for a project")
	flag.BoolVar(&opts.referenceFirst, "reference-first", false, "have the reference make a project's first run, in playc's place")
	flag.BoolVar(&opts.show, "show", false, "print the output of playc's last run")
	flag.StringVar(&opts.project, "project", "", "the `folder` for the workloads check, here, near and far")
	flag.StringVar(&opts.arguments, "arguments", "-i hosts site.yml", "the inventory and playbook within that folder, as command-line `words`")
	flag.StringVar(&opts.chart, "chart", "", "draw the times in this SVG `file`")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] [WORKLOAD...], from the root of the checkout")
		for _, load := range slices.Concat(workloads, byName, projectWorkloads) {
			fmt.Fprintf(os.Stderr, "  %-8s%s\n", load.name, load.summary)
		}
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(opts, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(opts options, names []string) error {
	chosen := workloads
	if len(names) > 0 {
		chosen = slices.DeleteFunc(slices.Concat(workloads, byName, projectWorkloads), func(load workload) bool { return !slices.Contains(names, load.name) })
	}
	switch {
	case (slices.Contains(names, checkWorkload) || slices.ContainsFunc(chosen, workload.isProject)) != (opts.project != ""):
		return errors.New("-project goes with the workloads check, here, near and far")
	case opts.alone && opts.referenceFirst:
		return errors.New("-alone leaves the reference out")
	case len(chosen) < len(names):
		return fmt.Errorf("not every one of %q is a workload; -help lists them", names)
	case opts.runs < 1:
		return errors.New("-runs must be at least 1")
	case os.Geteuid() != 0:
		return errors.New("the sandbox needs root")
	case !opts.inside:
		return enterSandbox(opts, slices.ContainsFunc(chosen, workload.isProject))
	}
	if name, _ := os.Hostname(); name != "box" { // what follows replaces /root/.ssh
		return errors.New("-inside is only for tools/sandbox")
	}
	if err := prepare(&opts); err != nil {
		return err
	}
	if err := startHosts(slices.MaxFunc(chosen, func(a, b workload) int { return a.sshHosts - b.sshHosts }).sshHosts); err != nil {
		return err
	}
	if slices.ContainsFunc(chosen, workload.isProject) {
		if err := installProject(opts); err != nil {
			return err
		}
	}
	var drawn chart
	for _, load := range chosen {
		load.size = cmp.Or(opts.size, load.size)
		field, err := measure(opts, load)
		if err != nil {
			return fmt.Errorf("%s: %w", load.name, err)
		}
		if err := report(opts, load, field); err != nil {
			return err
		}
		drawn.add(load, field)
	}
	if opts.chart == "" {
		return nil
	}
	return drawn.save(opts.chart)
}

func enterSandbox(opts options, booted bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if opts.reference == "" {
		install := exec.Command("tools/reference")
		install.Stderr = os.Stderr
		out, err := install.Output()
		if err != nil {
			return fmt.Errorf("tools/reference: %w", err)
		}
		opts.reference = strings.TrimSpace(string(out))
	}
	args := []string{"tools/sandbox", "--keep", filepath.Dir(self), "--keep", filepath.Dir(opts.engine)}
	if opts.project != "" {
		args = append(args, "--keep", opts.project)
	}
	if opts.chart != "" {
		args = append(args, "--keep", filepath.Dir(opts.chart))
	}
	if booted {
		args = append(args, "tools/booted")
	}
	args = append(args, self, "-inside", "-reference", opts.reference)
	return syscall.Exec(args[0], append(args, os.Args[1:]...), os.Environ())
}

func prepare(opts *options) (err error) {
	for _, path := range []*string{&opts.engine, &opts.mitogen, &opts.project} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	files, err := fs.Sub(playbooks, "workloads")
	if err != nil {
		return err
	}
	if err := os.CopyFS(workDir, files); err != nil {
		return err
	}
	return os.Symlink(opts.engine, filepath.Join(workDir, "ansible-playbook"))
}

func shell(format string, args ...any) error {
	cmd := exec.Command("bash", "-euc", fmt.Sprintf(format, args...))
	cmd.Stderr = os.Stderr
	return cmd.Run()
}
