package check

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/catalog"
	"playc/cmd/playc/internal/check/repository"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize"
	checker "playc/optimize/check"
	"playc/optimize/finding"
	"playc/vm"
)

// unloaded is the finding for a playbook that does not compile. One that only a run can put together is no mistake.
func unloaded(err error, playbook string) *finding.Finding {
	f := checker.FromError(err, diag.Pos{File: playbook})
	if errors.Is(err, vm.ErrImpure) || errors.Is(err, value.ErrUndefined) {
		f.Name, f.Severity, f.Exit = finding.UnfollowedInclude, diag.Warning, 0
		f.Text = "the playbook was not checked, since only a run can name what it imports: " + f.Text
	}
	return f
}

// forgetInstalled keeps a misspelt name in an installed collection from being taken for a collection that is missing.
func forgetInstalled(findings []*finding.Finding, installed *catalog.Catalog) {
	for _, f := range findings {
		absent, _ := errors.AsType[optimize.Absent](f.Cause)
		if name := collectionOf(absent.Plugin + absent.Role); name == "ansible.builtin" || name == "ansible.legacy" || name != "" && installed.CollectionDir(name) != "" {
			f.Cause = nil
		}
	}
}

func collectionOf(name string) string {
	if parts := strings.SplitN(name, ".", 3); len(parts) == 3 && !strings.Contains(name, "/") {
		return parts[0] + "." + parts[1]
	}
	return ""
}

// sourceOfShortName returns what a module's short name may come from: a collection that the project requires and that is not
// installed, or the project's own file, if nobody has told how it is run. It gives "" for a name that is gone or misspelt.
func (c *checking) sourceOfShortName(f *finding.Finding, name string) string {
	if name == "" || f.Exit == diag.ExitError {
		return ""
	} else if c.whole && slices.ContainsFunc(c.repository().Files, func(file repository.File) bool { return filepath.Base(file.Path) == name+".py" }) {
		return name + ".py, which is on no search path"
	} else if f.Name != finding.UnknownModule || diag.Nearest(name, catalog.NativeNames()) != "" {
		return ""
	}
	for _, collection := range c.expected().Collections {
		if strings.Contains(collection, ".") && c.catalog.CollectionDir(collection) == "" {
			return collection
		}
	}
	return ""
}

// sumUpAbsent leaves one finding for each role, collection or file of variables that is not there,
// and one warning for all that the project expects to be installed or to be made by its user.
func (c *checking) sumUpAbsent(findings []*finding.Finding) []*finding.Finding {
	expected, first := c.expected, map[string]*finding.Finding{}
	var summary *finding.Finding
	var names []string
	findings = slices.DeleteFunc(findings, func(f *finding.Finding) bool {
		absent, ok := errors.AsType[optimize.Absent](f.Cause)
		if _, input := errors.AsType[checker.MayBeGiven](f.Cause); input || f.Name == finding.SkippedInCheckMode || f.Name == finding.UnfollowedInclude && f.Pos.Line == 0 {
			kind := "\x00" + f.Name // each inventory and configuration has given one
			if first[kind] = cmp.Or(first[kind], f); first[kind] != f && first[kind].Text != f.Text {
				first[kind].Notes = append(first[kind].Notes, diag.Note{Pos: f.Pos, Text: f.Text})
			}
			return first[kind] != f
		} else if !ok || absent.Handler != "" || f.Concealed && absent.File != "" {
			return false
		}
		name := cmp.Or(collectionOf(absent.Role+absent.Plugin), absent.Role, absent.File)
		source := c.sourceOfShortName(f, absent.Plugin)
		if name != "" {
			source = expected().Source(name, absent.File != "")
		}
		if source != "" {
			if !slices.Contains(names, source) {
				names = append(names, source)
			}
			summary = cmp.Or(summary, f)
			return summary != f
		} else if name == "" || absent.File != "" && f.Severity == diag.Error {
			return false
		}
		if first[name] = cmp.Or(first[name], f); first[name] != f {
			first[name].Severity = min(first[name].Severity, f.Severity)
			first[name].Notes = append(first[name].Notes, diag.Note{Pos: f.Pos, Text: "it is needed here too"})
		}
		return first[name] != f
	})
	if summary != nil {
		if summary.Name == finding.Syntax {
			summary.Name = finding.MissingInclude
		}
		summary.Severity, summary.Exit = diag.Warning, 0
		summary.Text = "what the project keeps outside its repository is not there, and was not checked: " + strings.Join(names, ", ")
		summary.Hint = "install its requirements and submodules, and make the files that git ignores"
	}
	return findings
}
