// Package report decides which findings count, and prints them for a person or for CI.
package report

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/optimize/check"
	"playc/optimize/finding"
	"playc/optimize/policy"
)

// Report holds the findings of one check.
type Report struct {
	Dir      string // paths are printed relative to this folder
	Root     string // the policy's folder, to which its paths and the baseline's are relative
	Folders  []Folder
	Findings []*finding.Finding
	Silenced int  // by the policy or by a comment
	Accepted int  // by the baseline
	Failed   bool // the command did not do what it was asked to, whatever the findings
	Strict   bool // warnings fail it too

	Tasks     map[diag.Pos]*check.Task
	ListTasks bool // show each of them, and not only their sum
	// Reached and InProject count the project's own tasks: those that were checked, and all. Both are 0 if that is not known.
	Reached, InProject int

	sources map[string][]string
}

// Apply raises and silences findings, as the policy and the comments in the files say.
// A file that does not load stays an error, since nothing in it was checked.
func (r *Report) Apply(p *policy.Policy) {
	r.Findings = slices.DeleteFunc(r.Findings, func(f *finding.Finding) bool {
		if slices.Contains(p.Errors, f.Name) {
			f.Severity = diag.Error
		}
		silenced := f.Name != finding.Syntax && (r.ignored(p, f) || r.commented(f.Pos, f.Name) || r.commented(f.Task, f.Name))
		if silenced {
			r.Silenced++
		}
		return silenced
	})
}

func (r *Report) ignored(p *policy.Policy, f *finding.Finding) bool {
	covers := func(pattern string) bool {
		for name := relative(r.Root, f.Pos.File); name != path.Dir(name); name = path.Dir(name) {
			if matches, _ := path.Match(path.Clean(pattern), name); matches {
				return true
			}
		}
		return false
	}
	return slices.ContainsFunc(p.Ignore, func(ignore policy.Ignore) bool {
		return ignore.Name == f.Name && (len(ignore.Paths) == 0 || slices.ContainsFunc(ignore.Paths, covers))
	})
}

// commented looks for "# playc: ignore NAME" on the line at pos, or alone on the line above.
func (r *Report) commented(pos diag.Pos, name string) bool {
	names := func(line string) bool {
		_, rest, ok := strings.Cut(line, "# playc: ignore ")
		return ok && slices.Contains(strings.Fields(strings.ReplaceAll(rest, ",", " ")), name)
	}
	above := r.line(pos.File, pos.Line-1)
	return names(r.line(pos.File, pos.Line)) || strings.HasPrefix(strings.TrimLeft(above, " \t{"), "#") && names(above)
}

// line returns a line of a file as it is on disk. A vault has none to show.
func (r *Report) line(file string, number int32) string {
	if number < 1 { // the file has perhaps not been read, nor may it be
		return ""
	}
	lines, ok := r.sources[file]
	if !ok {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			if data, err := os.ReadFile(file); err == nil && !strings.HasPrefix(string(data), "$ANSIBLE_VAULT") {
				lines = strings.Split(string(data), "\n")
			}
		}
		if r.sources == nil {
			r.sources = map[string][]string{}
		}
		r.sources[file] = lines
	}
	if int(number) > len(lines) {
		return ""
	}
	return strings.TrimRight(lines[number-1], "\r")
}

// ExitCode is 0 without errors, the pre-flight's code if it has findings among them, and otherwise 1.
func (r *Report) ExitCode() int {
	var refusals diag.List
	code := 0
	if r.Failed || r.Strict && len(r.Findings) > 0 {
		code = diag.ExitError
	}
	for _, f := range r.Findings {
		if f.Severity == diag.Error {
			if code = diag.ExitError; f.Exit != 0 {
				refusals = append(refusals, &f.Diagnostic)
			}
		}
	}
	if len(refusals) > 0 {
		return diag.ExitCode(refusals)
	}
	return code
}

func relative(dir, file string) string {
	if rel, err := filepath.Rel(dir, file); err == nil && filepath.IsLocal(rel) {
		file = rel
	}
	return filepath.ToSlash(file)
}

func (r *Report) shown(pos diag.Pos) diag.Pos {
	pos.File = relative(r.Dir, pos.File)
	return pos
}

func severity(f *finding.Finding) string {
	if f.Severity == diag.Error {
		return "error"
	}
	return "warning"
}
