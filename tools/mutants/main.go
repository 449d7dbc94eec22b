// Command mutants shows that the run-ahead test can fail: it takes one rule out of playc at a time, and expects the test to notice.
//
//	go run ./tools/mutants [RULE...]
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// mutant is playc without one rule: in file, old is replaced.
type mutant struct{ rule, file, old, replacement string }

var mutants = []mutant{
	{"count", "runtime/internal/ahead/ahead.go", "count != h.count", "false"},
	{"until-is-a-change", "runtime/internal/invoke/acting.go", "a.endWait == nil && c.Waits()", "false"},
	{"sleep-is-a-change", "runtime/internal/invoke/acting.go", "defer a.Runner.Changes.Begin()()", ""},
	{"scout-stops-at-failure", "runtime/internal/ahead/scout.go", " || o.Status == play.Failed && !o.Ignored", ""},
	{"scout-stops-where-unsure", "runtime/internal/ahead/scout.go", " || o.Unsure && s.steers(o.Task, unknown, named)", ""},
	{"scout-spoils-what-it-lacks", "runtime/internal/ahead/scout.go", "writes = append(writes, unknown)", ""},
	{"scout-spoils-hostvars", "runtime/internal/ahead/scout.go", "setup.Vars.SupposeHostVars(spoiled)", ""},
	{"scout-enters-includes", "vm/play/suppose.go", "!o.Task.Kind.Includes()", "true"},
	{"probes-wait-for-their-lead", "modules/agent/lead.go", "<-l.ended; !l.succeeded || ", ""},
	{"scout-reads-little", "runtime/internal/ahead/scout.go", "s.read > maxScoutedBytes", "false"},
	{"no-waiting-behind", "runtime/internal/ahead/ahead.go", "	<-own.arrived", "for _, a := range h.answers { <-a.arrived }; <-own.arrived"},
	{"probe-runs-no-script", "modules/module/probe.go", "		h.NoProbe()\n", ""},
	{"probe-opens-regular-files", "modules/module/probe.go", "!info.IsRegular() || ", ""},
	{"probe-reads-little", "modules/module/probe.go", "lookCost + info.Size", "lookCost"},
}

func main() {
	survived := false
	for _, m := range mutants {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], m.rule) {
			continue
		}
		verdict, err := m.try()
		if err != nil {
			verdict, survived = "NOT CAUGHT: "+err.Error(), true
		}
		fmt.Printf("%-26s %s\n", m.rule, verdict)
	}
	if survived {
		os.Exit(1)
	}
}

// try returns the first line of the test's complaint.
func (m mutant) try() (string, error) {
	source, err := os.ReadFile(m.file)
	if err != nil {
		return "", err
	} else if strings.Count(string(source), m.old) != 1 {
		return "", fmt.Errorf("%s no longer has %q once; bring this table up to date", m.file, m.old)
	}
	dir, err := os.MkdirTemp("", "playc-mutant-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	changed, overlay := filepath.Join(dir, "changed.go"), filepath.Join(dir, "overlay.json")
	replace, _ := json.Marshal(map[string]map[string]string{"Replace": {m.file: changed}}) // texts always encode
	mutated := strings.Replace(string(source), m.old, m.replacement, 1)
	if err := errors.Join(os.WriteFile(changed, []byte(mutated), 0o600), os.WriteFile(overlay, replace, 0o600)); err != nil {
		return "", err
	}
	out, err := exec.Command("go", "test", "-overlay", overlay, "-vet=off", "-count=1", "./runtime/engine",
		"-run", "^TestRunAheadIsInvisible$", "-ahead-seeds", "400").CombinedOutput()
	_, complaint, caught := strings.Cut(string(out), ": seed ")
	if err == nil || !caught {
		return "", fmt.Errorf("the test said:\n%s", out)
	}
	complaint, _, _ = strings.Cut(complaint, "\n")
	return "caught at seed " + complaint, nil
}
