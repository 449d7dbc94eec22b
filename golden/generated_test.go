package golden

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"playc/golden/generate"
)

var (
	firstSeed = flag.Int("seed", 0, "the first generated playbook")
	seeds     = flag.Int("seeds", 150, "how many generated playbooks to run")
	recording = flag.Bool("record-generated", false, "run the generated playbooks under the reference, and record what it does")
)

// recordedRuns has a line for each seed: a digest of the playbook, and one of what the reference printed,
// whole or by host.
const recordedRuns = "generate/recorded.txt"

// listed are the seeds that differ as docs/differences.md says. In 565 the reference's hosts fall out of step, and so take the
// items of an include in another order. In the others it forgets a failure when meta ends the host in a nested always.
var listed = []int{405, 565, 616, 654}

func TestGeneratedPlaybooksEndAsUnderTheReference(t *testing.T) {
	text, err := os.ReadFile(recordedRuns)
	must(t, err)
	recorded := strings.Split(strings.TrimSpace(string(text)), "\n")
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			files, want := generate.Playbook(uint64(seed)), ""
			var whole []string
			for _, name := range slices.Sorted(maps.Keys(files)) {
				whole = append(whole, name, files[name])
			}
			prefix := fmt.Sprintf("%d %s ", seed, digest(whole...))
			got := endingOf(t, files, "ansible-playbook")
			if *recording {
				want = endingOf(t, files, filepath.Join(reference(t), "ansible-playbook"))
				recorded = append(recorded, make([]string, max(0, seed+1-len(recorded)))...)
				if recorded[seed] = prefix + digest(want); want != got {
					recorded[seed] = prefix + "by-host " + digest(byHost(want))
				}
				must(t, os.WriteFile(recordedRuns, []byte(strings.Join(recorded, "\n")+"\n"), 0o644))
			}
			if seed >= len(recorded) || !strings.HasPrefix(recorded[seed], prefix) {
				t.Fatal("this playbook has not been recorded; use -record-generated")
			}
			same := recorded[seed] == prefix+digest(got) || recorded[seed] == prefix+"by-host "+digest(byHost(got))
			if same == slices.Contains(listed, seed) {
				if !*recording {
					want = endingOf(t, files, filepath.Join(reference(t), "ansible-playbook"))
				}
				t.Errorf("(-reference +playc):\n%s", cmp.Diff(want, got))
			}
		})
	}
}

var (
	hostsOfLine = regexp.MustCompile(`^(?:\w+: \[(\w+)|included: \S+ for ([\w, ]*\w))`)
	taskBanner  = regexp.MustCompile(`^(TASK|RUNNING HANDLER) `)
)

// byHost keeps each host's own order of tasks and results, and drops how hosts are interleaved. In the reference that is
// a race at the end of a loop, and a host can fall out of step after a handler has notified an earlier one.
func byHost(ending string) string {
	stories, banner, hosts := map[string]string{}, "", []string{""}
	for line := range strings.Lines(ending) {
		switch match := hostsOfLine.FindStringSubmatch(line); {
		case taskBanner.MatchString(line):
			banner = line
			continue
		case match != nil:
			hosts, line = strings.Split(match[1]+match[2], ", "), banner+line
		case strings.HasPrefix(line, "PLAY "):
			hosts = []string{""}
		}
		for _, host := range hosts {
			stories[host] += line
		}
	}
	return fmt.Sprint(stories)
}

func digest(texts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(texts, "\x00"))))
}

// endingOf is the transcript with its recap, the exit code and the retry file. Only with one fork is the reference's order fixed.
func endingOf(t *testing.T, files map[string]string, command string) string {
	p := newProject(t, "")
	must(t, generate.Write(p.dir, files))
	cmd := p.command(command, "-i", "hosts", "site.yml")
	if cmd.Env = append(cmd.Env, "ANSIBLE_RETRY_FILES_ENABLED=1"); filepath.IsAbs(command) {
		cmd.Env = append(cmd.Env, "ANSIBLE_FORKS=1")
	}
	printed, _ := cmd.Output()
	retry, _ := os.ReadFile(filepath.Join(p.dir, "site.retry"))
	return fmt.Sprintf("%sexit %d\nretry %q", strings.ReplaceAll(generate.Transcript(string(printed)), p.dir, "."), cmd.ProcessState.ExitCode(), retry)
}
