package golden

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"playc/golden/generate"
)

var resumeSeeds = flag.Int("resume-seeds", 2, "how many generated playbooks to stop at each task, and resume")

// awaitAgents waits for the end of every process that has the project as its home.
func (p *project) awaitAgents() {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		files, _ := filepath.Glob("/proc/[0-9]*/environ")
		left := ""
		for _, file := range files {
			if environ, _ := os.ReadFile(file); bytes.Contains(environ, []byte("HOME="+p.dir+"\x00")) {
				left = file
			}
		}
		if left == "" {
			return
		} else if time.Now().After(deadline) {
			p.t.Fatalf("%s is still running", filepath.Dir(left))
		}
	}
}

// attempt is run for a command whose exit code is not known beforehand.
func (p *project) attempt(args ...string) (output string, code int) {
	cmd := p.command("playc", args...)
	said, _ := cmd.CombinedOutput()
	return string(said), cmd.ProcessState.ExitCode()
}

// traces counts the runs of each task, and empties out/. Those that may run again count once.
func (p *project) traces(traced generate.Traced) map[string]int {
	runs := map[string]int{}
	files, _ := filepath.Glob(p.dir + "/out/*+*")
	for _, file := range files {
		trace, _, _ := strings.Cut(filepath.Base(file), "+")
		if runs[trace]++; strings.Contains(trace, generate.Always) || traced.Forced && strings.Contains(trace, generate.Handler) {
			runs[trace] = 1
		}
		must(p.t, os.Remove(file))
	}
	return runs
}

func TestAResumedRunEndsAsOneThatNeverStopped(t *testing.T) {
	t.Parallel()
	trials, resumed := 0, 0
	for seed := *firstSeed; seed < *firstSeed+*resumeSeeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			traced, p := generate.Trace(uint64(seed)), newProject(t, "")
			defer p.awaitAgents()
			must(t, generate.Write(p.dir, traced.Files))
			p.env = append(p.env, "PLAYC_BATCH_PAUSE=0")
			_, wantCode := p.attempt("run", "-i", "hosts", "site.yml")
			want := p.traces(traced)
			for i, task := range traced.Tasks {
				for _, signal := range []string{"", []string{"INT", "TERM"}[(seed+i)%2]} {
					if signal == "" && traced.Rescued[task] {
						continue
					}
					fault := "fault=" + task + " victim=" + "abc"[(seed+i)%3:][:1]
					if signal != "" {
						fault += " signal=" + signal
					}
					story, code := p.attempt("run", "-i", "hosts", "site.yml", "-e", fault)
					if trials++; code != 0 && strings.Contains(story, "playc resume") {
						if i%4 == 0 && signal == "" { // nothing has been mended yet
							again, _ := p.attempt("resume")
							story += again
						}
						var rest string
						rest, code = p.attempt("resume", "-e", "fault=none")
						story, resumed = story+rest, resumed+1
					} else if signal != "" { // it came too late to stop anything
						code = wantCode
					}
					if diff := cmp.Diff(want, p.traces(traced)); diff != "" || code != wantCode {
						t.Fatalf("%s: exit code %d (-uninterrupted +resumed):\n%s\n%s", fault, code, diff, story)
					}
				}
			}
		})
	}
	if t.Logf("%d faults, of which %d stopped a run", trials, resumed); resumed == 0 {
		t.Error("no fault stopped a run")
	}
}

// These playbooks have what generate.Trace lacks, such as meta actions and failures that spread, and they fail by themselves.
func TestEveryGeneratedPlaybookFindsItsPlaceAgain(t *testing.T) {
	t.Parallel()
	resumed := 0
	for seed := *firstSeed; seed < *firstSeed+10**resumeSeeds; seed++ {
		p := newProject(t, "")
		must(t, generate.Write(p.dir, generate.Playbook(uint64(seed))))
		story, code := p.attempt("run", "-i", "hosts", "site.yml")
		for round, said := 0, story; code == 2 && strings.Contains(said, "playc resume"); round++ {
			said, code = p.attempt("resume", fmt.Sprint("--skip-failed=", round > 0))
			if story, resumed = story+said, resumed+1; code != 0 && code != 2 || round > 100 || strings.Contains(said, "has changed behind") {
				t.Errorf("seed %d: exit code %d in round %d:\n%s", seed, code, round, story)
				break
			}
		}
	}
	if t.Logf("%d resumptions", resumed); resumed == 0 {
		t.Error("no playbook failed")
	}
}
