package check

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/optimize"
	"playc/optimize/finding"
)

// Conceal takes the values out of the findings that concern a task with no_log.
func (r *Result) Conceal(findings []*finding.Finding) {
	places := slices.SortedFunc(maps.Keys(r.Written), diag.Pos.Compare)
	// hidden is true of a line that belongs to such a task: it starts there, or is the last to start above.
	hidden := func(pos diag.Pos) bool {
		i, _ := slices.BinarySearchFunc(places, diag.Pos{File: pos.File, Line: pos.Line + 1}, diag.Pos.Compare)
		for i--; i >= 0 && places[i].File == pos.File; i-- {
			if r.Written[places[i]].NoLog || places[i].Line < pos.Line {
				return r.Written[places[i]].NoLog
			} else if i > 0 && places[i-1].Line < pos.Line {
				break
			}
		}
		return false
	}
	for _, f := range findings {
		if task := r.Written[f.Task]; task == nil || !task.NoLog {
			if !hidden(f.Pos) && !f.Concealed {
				continue
			}
		}
		f.Concealed = true
		switch f.Name {
		case finding.InvalidArgument, finding.DecimalMode, finding.RoleArgument, finding.TemplateSyntax, finding.MissingFile, finding.MissingInclude, finding.UnfollowedInclude,
			finding.FailingExpression, finding.MissingBraces, finding.ConstantCondition:
		case finding.Unsupported:
			if !errors.Is(f.Cause, optimize.ErrRefusedValue) {
				continue
			}
		default: // the others name only variables, parameters and the like
			continue
		}
		kind := finding.All[slices.IndexFunc(finding.All[:], func(kind finding.Kind) bool { return kind.Name == f.Name })]
		f.Text, f.Hint = strings.ToLower(kind.Summary[:1])+strings.TrimSuffix(kind.Summary[1:], "."), "the task has no_log, so its values are not shown"
		if isParameter := f.Name == finding.DecimalMode || f.Name == finding.InvalidArgument && !strings.Contains(f.Subject, " "); isParameter {
			f.Text = "'" + f.Subject + "': " + f.Text
		} else {
			f.Subject, f.Plain = "", f.Subject
		}
	}
}
