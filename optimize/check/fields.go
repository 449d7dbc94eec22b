package check

import (
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/optimize/abstract/guess"
	"playc/optimize/finding"
)

// judgeField is for a gap that is no variable's.
func (c *checker) judgeField(s *suspect) (f *finding.Finding) {
	name := s.Name[strings.LastIndexByte(s.Name, '.')+1:]
	tested, used := c.tested[s.Name], len(s.hosts) > 0
	switch s.Kind {
	case guess.Broken, guess.BrokenByNull:
		if used && (s.Kind == guess.Broken || s.unguarded && !s.open) {
			f = c.report(finding.FailingExpression, s.sure, s.Pos, "", "%s", s.Owner)
		}
	case guess.Field:
		if used || !tested {
			f = c.unknownField(s, name, !s.tolerated && (s.unguarded || !used))
		}
	case guess.Key:
		root, _, _ := strings.Cut(s.Name, ".")
		slip := diag.Misspelt(name, s.Others) != "" && len(c.corpus.Uses(name)) <= 1
		switch needed := used && (s.certain || !tested); {
		case root == "groups" && c.InputsUnknown: // the play may be meant for another inventory
		case needed && s.sure, needed && s.unguarded && (!s.open || s.ofLiteral && c.items[root]), slip && (used || !tested):
			f = c.unknownField(s, name, s.sure)
		case slip:
			f = c.report(finding.MisspeltVariable, false, s.Pos, s.Name, "%s has no field '%s', so its default always counts", s.Owner, name)
			suggest(f, name, s.Others)
		}
	case guess.Skipped:
		if used && s.unguarded && !s.open && (s.certain || !tested) {
			f = s.skippedField(c.report(finding.SkippedField, s.sure, s.Pos, s.Name, "'%s' is not set for %s, where its task is skipped", s.Name, c.nameHosts(s.hosts)))
		}
	case guess.MaybeSkipped:
		if s.certain {
			f = s.skippedField(c.report(finding.SkippedField, false, s.Pos, s.Name, "'%s' is not set if its task is skipped", s.Name))
		}
	case guess.Variable:
	}
	return f
}

func (c *checker) unknownField(s *suspect, name string, grave bool) *finding.Finding {
	f := c.report(finding.UnknownField, grave, s.Pos, s.Name, "%s has no field '%s'", s.Owner, name)
	if suggest(f, name, s.Others); slices.Contains(s.Others, "results") && f.Hint == "" {
		f.Hint = "each item's result is in the list 'results'"
	}
	return f
}

func (s *suspect) skippedField(f *finding.Finding) *finding.Finding {
	if f.Hint = "give this task the same condition, or test the result with 'is not skipped'"; s.skippedAt != nil {
		f.Notes = []diag.Note{{Pos: s.skippedAt.Pos, Text: "this is the task"}}
	}
	return f
}
