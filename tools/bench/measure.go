//go:build linux

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

type contender struct {
	name      string
	argv, env []string
	dir       string // if it is not workDir
	runs      []timing
	first     time.Duration // of the run that converged a project, if it made that
	commands  time.Duration // what a floor adds to each run
}

type timing struct {
	Seconds float64 `json:"seconds"`
	MB      float64 `json:"mb"`              // the peak of the largest process
	Files   int     `json:"files,omitempty"` // the most that were seen open
	First   float64 `json:"first,omitempty"` // the seconds of a project's first run
	output  string
}

const engine, reference, floor = "playc", "reference", "floor"

// contenders returns playc and then its peers.
func contenders(opts options, load workload) (field []*contender, err error) {
	if load.name == checkWorkload {
		return checkers(opts), nil
	}
	python := "none"
	if load.name == "python" || load.isProject() && !opts.noPython {
		python = opts.reference + "/python"
	}
	env := []string{
		"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "LANG=C.UTF-8", "ANSIBLE_PIPELINING=true",
		fmt.Sprint("ANSIBLE_FORKS=", max(load.sshHosts, 5)), "ANSIBLE_PYTHON_INTERPRETER=/usr/bin/python3", "PLAYC_PYTHON=" + python,
	}
	if load.sshHosts > 0 {
		env = append(env, "ANSIBLE_SSH_COMMON_ARGS=-F "+clientConfig)
	}
	if load.name == "diff" {
		return diffContenders(opts, env), nil
	}
	playbook := func(dir string) []string { return []string{dir + "/ansible-playbook", "-i", "hosts", load.playbook} }
	field = []*contender{{name: engine, argv: playbook(workDir), env: env}}
	if load.isProject() {
		field, err = projectContenders(opts, load, env)
	} else if !opts.alone {
		field = append(field, &contender{name: reference, argv: playbook(opts.reference), env: env})
	}
	if !opts.alone && opts.mitogen != "" && load.name != "scale" && !load.isProject() { // Mitogen only speeds up connections
		mitogen := []string{"ANSIBLE_STRATEGY=mitogen_linear", "ANSIBLE_STRATEGY_PLUGINS=" + opts.mitogen + "/ansible_mitogen/plugins/strategy"}
		field = append(field, &contender{name: "mitogen", argv: playbook(opts.reference), env: slices.Concat(env, mitogen)})
	}
	logins, wide := "true", 0
	switch {
	case load.name == "crowd":
		logins, wide = `grep -o 'node.*' /etc/hosts`, 64
	case load.sshHosts > 0:
		logins = `printf '%s\n'`
		for n := range load.sshHosts {
			logins += " " + address(n)
		}
	case !load.isProject():
		return field, err
	}
	command := "sudo true"
	if load.name == "crowd" { // it becomes nobody
		command = "true"
	}
	if load.sshHosts > 0 {
		logins += fmt.Sprintf(" | xargs -P%d -I@ ssh -F %s -p %d -l deploy @ %s", wide, clientConfig, load.port, command)
	}
	return append(field, &contender{name: floor, argv: []string{"sh", "-c", logins}, env: env}), err
}

// watchFiles samples how many files a process has open, until the function that it returns is called.
func watchFiles(pid int) (peak func() int) {
	stop, most := make(chan struct{}), make(chan int)
	go func() {
		for n := 0; ; {
			select {
			case <-stop:
				most <- n
				return
			case <-time.After(100 * time.Millisecond):
				open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", pid)) // it may have just ended
				n = max(n, len(open))
			}
		}
	}()
	return func() int { close(stop); return <-most }
}

func (c *contender) time() (timing, error) {
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return timing{}, err
	}
	defer os.RemoveAll(scratch)
	out, err := os.Create(filepath.Join(scratch, "output"))
	if err != nil {
		return timing{}, err
	}
	defer out.Close()
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = cmp.Or(c.dir, workDir), out, out
	cmd.Env = append(slices.Clone(c.env), "ANSIBLE_SSH_CONTROL_PATH_DIR="+scratch+"/sockets")

	start := time.Now()
	if err := cmd.Start(); err != nil {
		return timing{}, err
	}
	peakFiles := watchFiles(cmd.Process.Pid)
	failure := cmd.Wait()
	elapsed, files := time.Since(start), peakFiles()

	sockets, _ := filepath.Glob(scratch + "/sockets/*")
	for _, socket := range sockets {
		_ = exec.Command("ssh", "-S", socket, "-O", "exit", "host").Run() // a master that has gone needs no telling
	}
	text, err := os.ReadFile(out.Name())
	if err = errors.Join(failure, err); err != nil {
		return timing{}, fmt.Errorf("%s: %w\n%s", c.name, err, text[max(0, len(text)-3000):])
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	return timing{Seconds: (elapsed + c.commands).Seconds(), MB: peak, Files: files, output: string(text)}, nil
}

func (t timing) recap() string {
	return strings.Join(regexp.MustCompile(`(?m)^\S+ +: ok=.*`).FindAllString(t.output, -1), "\n")
}

// lap sets the hosts up for the workload and times one run.
func (c *contender) lap(load workload) error {
	const drifting = "/srv/hosts/7/app/etc/app.conf"
	drifts := load.name == "fleet" && c.name != floor
	var err error
	if load.name == "first" {
		err = shell("find /srv/hosts -mindepth 3 -delete")
	} else if load.name == "tree" {
		err = shell(`rm -rf /srv/hosts/*/app/tree; [ -d %[1]s ] || for d in {1..20}; do
			mkdir -p %[1]s/$d; for f in {1..50}; do seq $f $((d + f + 200)) >%[1]s/$d/$f.txt; done; done`, workDir+"/files/tree")
	} else if drifts {
		err = shell("sed -i s/1024/256/ %s", drifting)
	}
	if err != nil {
		return err
	}
	run, err := c.time()
	if err == nil && drifts && shell("grep -q 1024 %s", drifting) != nil {
		return fmt.Errorf("%s left the drift in place", c.name)
	}
	c.runs = append(c.runs, run)
	return err
}

func measure(opts options, load workload) ([]*contender, error) {
	if err := writeInputs(load); err != nil {
		return nil, err
	}
	field, err := contenders(opts, load)
	if err == nil && load.converged {
		err = converge(opts, load, field)
	}
	if err != nil {
		return nil, err
	}
	for range opts.runs {
		for _, c := range field {
			if c.name != engine && len(c.runs) > 0 && c.runs[0].Seconds > 10 {
				continue
			}
			if err := c.lap(load); err != nil {
				return nil, err
			}
			if got, want := c.runs[len(c.runs)-1].recap(), field[0].runs[0].recap(); c.name != floor && load.name != checkWorkload && load.name != "diff" && (got != want || got == "") {
				return nil, fmt.Errorf("the recaps differ. playc:\n%.1000s\n%s:\n%.1000s", want, c.name, got)
			}
		}
	}
	return field, nil
}

// converge makes the untimed runs. Some projects settle only in their second.
func converge(opts options, load workload, field []*contender) error {
	c := field[0]
	if opts.referenceFirst {
		c = field[1]
	}
	run, err := c.time()
	if err != nil || !load.isProject() {
		return err
	}
	c.first = time.Duration(run.Seconds * float64(time.Second))
	if _, err := field[0].time(); err != nil {
		return err
	}
	field[len(field)-1].commands, err = ownCommands(field[0], load)
	return err
}

func (c *contender) figure() timing {
	runs := slices.SortedFunc(slices.Values(c.runs), func(a, b timing) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return timing{
		First:   c.first.Seconds(),
		Seconds: (runs[(len(runs)-1)/2].Seconds + runs[len(runs)/2].Seconds) / 2,
		MB:      slices.MaxFunc(runs, func(a, b timing) int { return cmp.Compare(a.MB, b.MB) }).MB,
		Files:   slices.MaxFunc(runs, func(a, b timing) int { return a.Files - b.Files }).Files,
	}
}

func report(opts options, load workload, field []*contender) error {
	figures := map[string]timing{}
	var cells []string
	for _, c := range field {
		figure := c.figure()
		figures[c.name] = figure
		cell := fmt.Sprintf("%s %.3f s", c.name, figure.Seconds)
		if c.name != floor {
			cell += fmt.Sprintf(" %.0f MB", figure.MB)
		}
		if load.name == "crowd" {
			cell += fmt.Sprintf(" %d files", figure.Files)
		}
		if c.name != engine {
			cell += fmt.Sprintf(" (%.2fx)", figure.Seconds/figures[engine].Seconds)
		}
		if c.first > 0 {
			cell += fmt.Sprintf(", after an untimed run of %.1f s", figure.First)
		}
		cells = append(cells, cell)
	}
	if opts.show {
		fmt.Print(field[0].runs[len(field[0].runs)-1].output)
	}
	if opts.json {
		return json.NewEncoder(os.Stdout).Encode(map[string]any{load.name: figures})
	}
	_, err := fmt.Printf("%-7s%s\n", load.name, strings.Join(cells, " | "))
	return err
}
