package golden

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"playc/golden/generate"
)

var (
	edits     = flag.Int("edits", 30, "how many random edits TestDiffIsSound tries")
	firstEdit = flag.Int("first-edit", 0, "the number of the first of them")
)

type diffReport struct {
	Changes    []diffChange
	CannotTell []diffChange `json:"cannot_tell"`
}

type diffChange struct {
	Kind, When, Why string
	Hosts, Handlers []string
	Tasks           []struct{ Name, Action, Target string }
	Parts           []struct{ Name, Old, New, Diff, Note string }
	Causes          []struct{ Place, What string }
}

func (p *project) diff(args ...string) (r diffReport) {
	p.t.Helper()
	out, _ := p.run(0, "playc", append([]string{"diff", "--format", "json"}, args...)...)
	must(p.t, json.Unmarshal([]byte(out), &r))
	return r
}

// writes reports whether a change names a file of a host.
func (c diffChange) writes(host, file string) bool {
	holes := regexp.MustCompile(`<[^>]*>+`)
	targets := []string{}
	for _, task := range c.Tasks {
		targets = append(targets, task.Target)
	}
	for _, part := range c.Parts {
		if part.Name == "dest" {
			targets = append(targets, strings.Trim(part.Old, `"`))
		}
	}
	return slices.Contains(c.Hosts, host) && slices.ContainsFunc(targets, func(target string) bool {
		matches, _ := filepath.Match(holes.ReplaceAllString(strings.ReplaceAll(target, "<inventory_hostname>", host), "*"), "/out/"+file)
		return matches
	})
}

// Each edit of a project is really run, on empty hosts. Every file that then differs must be in the diff, or under what it cannot tell.
func TestDiffIsSound(t *testing.T) {
	t.Parallel()
	const perProject = 10
	counts := map[string]int{}
	for seed := *firstEdit / perProject; seed < (*firstEdit+*edits)/perProject; seed++ {
		known := seed%3 == 0
		edited := generate.Fleet(uint64(seed), known)
		if seed%3 == 2 {
			edited = generate.Tangle(uint64(seed))
		}
		p := newProject(t, "")
		top := p.dir
		run := func(revision int) map[string]string {
			p.dir = filepath.Join(top, strconv.Itoa(revision))
			out := p.dir + "-out"
			must(t, cmp.Or(generate.Write(p.dir, edited.Files()), os.Mkdir(out, 0o755)))
			if p.command("playc", "run", "-i", "hosts", "site.yml", "-e", "out="+out).Run() != nil {
				known = false // the diff must hold all the same, but may now say that it cannot tell
			}
			files := map[string]string{}
			entries, err := os.ReadDir(out)
			must(t, err)
			for _, entry := range entries {
				files[entry.Name()] = p.read(filepath.Join("..", filepath.Base(out), entry.Name()))
			}
			return files
		}
		before := run(0)
		for revision := 1; revision <= perProject; revision++ {
			edited.Edit()
			after := run(revision)
			args := []string{"--from", fmt.Sprint("../", revision-1), "-i", "hosts", "site.yml", "-e", "out=/out"}
			if problems := judgeDiff(p.diff(args...), before, after, known, counts); problems != nil {
				text, _ := p.run(0, "playc", append([]string{"diff"}, args...)...)
				edit, _ := p.command("/usr/bin/diff", "-ru", args[1], ".").Output()
				t.Errorf("-first-edit %d, revision %d: %s\n%s%s", seed*perProject, revision, strings.Join(problems, "\n"), edit, text)
			}
			before = after
		}
	}
	if t.Log(counts); counts["exact"] == 0 {
		t.Error("no edit has changed a file whose text is known")
	}
}

func judgeDiff(r diffReport, before, after map[string]string, known bool, counts map[string]int) (problems []string) {
	if counts["edits"]++; len(r.Changes)+len(r.CannotTell) == 0 {
		counts["no change"]++
	}
	if known && len(r.CannotTell) > 0 {
		problems = append(problems, "all is known, and yet it cannot tell")
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	for file := range all {
		old, had := before[file]
		now, has := after[file]
		if had == has && old == now {
			continue
		}
		host, _, _ := strings.Cut(file, "-")
		named := slices.DeleteFunc(slices.Clone(r.Changes), func(c diffChange) bool { return !c.writes(host, file) })
		switch {
		case len(named) == 1 && known && has && (named[0].Kind == "changed" || named[0].Kind == "added") && len(named[0].Parts) == 1 && named[0].Parts[0].Diff != "":
			counts["exact"]++
			hunks := strings.ReplaceAll(named[0].Parts[0].Diff, "<inventory_hostname>", host)
			if named[0].Kind == "added" {
				old = ""
			}
			if !isPatch(hunks, old, now, len(named[0].Hosts) == 1) {
				problems = append(problems, fmt.Sprintf("%s goes from %q to %q, and not by\n%s", file, old, now, hunks))
			}
		case len(named) > 0:
			counts["named"]++
		case slices.ContainsFunc(r.CannotTell, func(c diffChange) bool { return c.writes(host, file) }):
			counts["named under cannot tell"]++
		case slices.ContainsFunc(r.CannotTell, func(c diffChange) bool { return c.Tasks == nil && slices.Contains(c.Hosts, host) }):
			counts["its host under cannot tell"]++
		case strings.Contains(file, "handler") && slices.ContainsFunc(slices.Concat(r.Changes, r.CannotTell), func(c diffChange) bool {
			return slices.Contains(c.Hosts, host) && strings.Contains(fmt.Sprint(c.Handlers, c.Parts), file[strings.LastIndexByte(file, '-')+1:])
		}):
			counts["its handler is named"]++
		default:
			problems = append(problems, fmt.Sprintf("%s goes from %q to %q, which is not told", file, old, now))
		}
	}
	return problems
}

// isPatch reports whether hunks turn old into now. Hosts that are shown together share only the lines that differ.
func isPatch(hunks, old, now string, withContext bool) bool {
	balance, source, patched, at := map[string]int{}, slices.Collect(strings.Lines(old)), "", 0
	for line := range strings.Lines(regexp.MustCompile("\n\\\\.*\n").ReplaceAllString(hunks, "\x00\n")) {
		text, start := strings.Replace(line[1:], "\x00\n", "", 1), 0
		if _, err := fmt.Sscanf(line, "@@ -%d", &start); err == nil {
			for ; at < min(start-1, len(source)); at++ {
				patched += source[at]
			}
			continue
		}
		if balance[text] += strings.Index("- +", line[:1]) - 1; line[0] != '+' {
			at++
		}
		if line[0] != '-' {
			patched += text
		}
	}
	for line := range strings.Lines(old) {
		balance[line]++
	}
	for line := range strings.Lines(now) {
		balance[line]--
	}
	maps.DeleteFunc(balance, func(_ string, n int) bool { return n == 0 })
	return len(balance) == 0 && (!withContext || patched+strings.Join(source[min(at, len(source)):], "") == now)
}
