package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/secret"
	"playc/optimize/abstract/guess"
	"playc/optimize/check/corpus"
	"playc/optimize/finding"
)

func (c *checker) judgeGaps() {
	c.learnTwins()
	var unseen []*suspect
	for _, s := range c.order {
		var f *finding.Finding
		switch {
		case s.Kind != guess.Variable:
			f = c.judgeField(s)
		case c.isReturnedFact(s.Name):
		default:
			var mayBeGiven bool
			if f, mayBeGiven = c.judgeVariable(s); mayBeGiven {
				unseen = append(unseen, s)
			}
		}
		s.locate(f)
	}
	c.judgeUnseen(unseen)
	if c.InputsUnknown {
		c.judgeUnread()
	}
}

func (s *suspect) locate(f *finding.Finding) {
	if f == nil {
		return
	}
	if f.Task, f.Hosts = s.task, s.hosts; s.task.File != s.Pos.File && s.task.File != "" {
		f.Notes = append(f.Notes, diag.Note{Pos: s.task, Text: "this task needs it"})
	}
}

// isReturnedFact reports whether a module that returns facts, and that a task has called, has the name in its text.
func (c *checker) isReturnedFact(name string) bool {
	for _, source := range c.factModules {
		if corpus.HasWord(source, name) {
			return true
		}
	}
	return false
}

func isSecretName(name string) bool { return secret.Name(name) || strings.Contains(name, "vault") }

// readsAsResult reports whether a name is read as only a registered result is, and nothing in the project registers it.
func (c *checker) readsAsResult(s *suspect) bool {
	text := c.corpus.Text(s.Pos.File)
	return slices.ContainsFunc([]string{".stdout", ".stat.", ".rc ", ".changed", " is changed", " is succe", " is failed"}, func(use string) bool {
		return strings.Contains(text, s.Name+use)
	}) && !c.corpus.Provides(s.Name)
}

// judgeVariable reports a read of a variable that is not there, unless a run may well be given it.
func (c *checker) judgeVariable(s *suspect) (f *finding.Finding, mayBeGiven bool) {
	_, elsewhere := c.defined[s.Name]
	used := len(s.hosts) > 0
	if c.tested[s.Name] && (!s.certain || !used) {
		if elsewhere {
			return nil, false
		} else if t := c.twinOf(s.Name); t.likeness == plainly || t.likeness == near && !c.corpus.Reads(t.name) {
			f = c.report(finding.MisspeltVariable, false, s.Pos, s.Name, "nothing defines '%s', so its default always counts", s.Name)
			c.suggestTwin(f, t.name)
		}
		return f, false
	} else if elsewhere {
		return c.judgeOutOfReach(s), false
	}
	t := c.twinOf(s.Name)
	grave := !s.tolerated && t.likeness == plainly && (s.unguarded && !c.corpus.Names(s.Name) || len(c.corpus.Uses(s.Name)) <= 1) || s.sure && !c.InputsUnknown && (c.WillRun || !c.corpus.Provides(s.Name))
	grave = grave || s.settled && !c.InputsUnknown && c.readsAsResult(s) // which no vault holds
	switch {
	case grave, t.likeness == plainly, c.readsAsResult(s), t.name != "" && (used || len(c.corpus.Uses(s.Name)) == 1) && (t.likeness >= near || !s.sealed || !isSecretName(s.Name)):
	case slices.Contains([]string{"present", "absent", "latest", "yes", "no", "null", "started", "stopped"}, s.Name) && !s.sealed:
		f = c.report(finding.UndefinedVariable, s.sure, s.Pos, s.Name, "nothing defines '%s'", s.Name)
		f.Hint = "if the word itself is meant, put it in quotes"
		return f, false
	case c.isStray(s):
	case !used || c.corpus.Provides(s.Name):
		return nil, false
	case s.open || c.InputsUnknown && len(c.corpus.Uses(s.Name)) > 1:
		return nil, true
	}
	f = c.report(finding.UndefinedVariable, grave, s.Pos, s.Name, "nothing defines '%s'", s.Name)
	f.Hint = "define it or give it a default; if it comes from -e, declare it with --input"
	c.suggestTwin(f, cmp.Or(t.name, diag.Nearest(s.Name, c.twins.candidates)))
	return f, false
}

// judgeUnread reports a definition that nothing reads, and that is a slip away from a name that is read.
func (c *checker) judgeUnread() {
	for _, name := range c.twins.candidates {
		meant := diag.Misspelt(name, c.twins.candidates)
		if !differInLongWords(name, meant) || strings.HasPrefix(name, "ansible_") {
			continue
		}
		if uses := c.corpus.Uses(name); len(uses) == 1 && uses[0].Sets() && !uses[0].IsProse() && c.corpus.Reads(meant) {
			c.report(finding.MisspeltVariable, false, uses[0].Pos, name, "nothing reads '%s'", name).Hint = fmt.Sprintf("did you mean '%s'?", meant)
		}
	}
}

// isStray is true of a name that stands nowhere else, in a role whose other inputs are all defined or documented.
func (c *checker) isStray(s *suspect) bool {
	if !c.InputsUnknown || s.sealed || c.blind != nil || isSecretName(s.Name) || !c.isUnprovided(s) || len(c.corpus.Uses(s.Name)) > 2 {
		return false
	}
	others := map[string]bool{}
	for _, other := range c.order {
		if filepath.Dir(filepath.Dir(other.Pos.File)) == filepath.Dir(filepath.Dir(s.Pos.File)) && c.isUnprovided(other) {
			others[other.Name] = true
		}
	}
	return len(others) <= 2
}

func (c *checker) isUnprovided(s *suspect) bool {
	_, defined := c.defined[s.Name]
	return s.Kind == guess.Variable && !defined && !c.tested[s.Name] && !c.corpus.Provides(s.Name)
}

func (c *checker) suggestTwin(f *finding.Finding, near string) {
	if near == "" {
		return
	}
	if f.Hint = fmt.Sprintf("did you mean '%s'?", near); c.defined[near].Line > 0 {
		text := "'%s' is defined here"
		if !c.corpus.Reads(near) {
			text += ", and nothing reads it"
		}
		f.Notes = []diag.Note{{Pos: c.defined[near], Text: fmt.Sprintf(text, near)}}
	}
}

// judgeOutOfReach is for a variable that other hosts have, or that is defined later or in another scope.
func (c *checker) judgeOutOfReach(s *suspect) (f *finding.Finding) {
	where, level := c.defined[s.Name], c.walk.InventoryLevel(s.Name)
	grave := s.sure && (s.certain || s.skippedAt == nil) && !c.InputsUnknown
	switch {
	case !s.direct:
	case s.setLater != nil && (!s.open || s.setLater.Register() == s.Name):
		f = c.report(finding.UsedBeforeSet, grave || s.unguarded && !s.tolerated && s.setLater.Register() == s.Name, s.Pos, s.Name, "'%s' is read before the task that sets it", s.Name)
		f.Notes = []diag.Note{{Pos: s.setLater.Pos, Text: "it is set here"}}
	case s.open || !s.unguarded:
	case c.InputsUnknown && s.skippedAt == nil && c.setBy[s.Name] == nil: // it may come from -e, or the play be meant for fewer hosts
	case s.skippedAt != nil || c.setBy[s.Name] != nil:
		f = c.report(finding.UndefinedForHosts, grave, s.Pos, s.Name, "'%s' is undefined for %s", s.Name, c.nameHosts(s.hosts))
		f.Notes = []diag.Note{{Pos: cmp.Or(c.setBy[s.Name], s.skippedAt).Pos, Text: "the task that sets it does not run there"}}
	case level != "":
		f = c.report(finding.UndefinedForHosts, grave, s.Pos, s.Name, "'%s' is undefined for %s", s.Name, c.nameHosts(s.hosts))
		f.Notes = []diag.Note{{Pos: where, Text: "other hosts have it from " + level}}
	default:
		f = c.report(finding.UndefinedVariable, grave, s.Pos, s.Name, "'%s' is undefined here", s.Name)
		f.Notes = []diag.Note{{Pos: where, Text: "this definition does not reach that far"}}
	}
	return f
}

// MayBeGiven is the cause of the one finding for all the variables that a run may get from elsewhere.
type MayBeGiven struct{}

func (MayBeGiven) Error() string { return "the variables may be given from elsewhere" }

// judgeUnseen gives one line to all the names that may come from what the check cannot see. If that has a finding, the line is a note of it.
func (c *checker) judgeUnseen(unseen []*suspect) {
	unseen = slices.DeleteFunc(unseen, func(s *suspect) bool { return s.sealed && isSecretName(s.Name) })
	var names []string
	for _, s := range unseen {
		if name := "'" + s.Name + "'"; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return
	}
	const few = 8
	listed := strings.Join(names[:min(few, len(names))], ", ")
	if len(names) > few {
		listed += fmt.Sprintf(" and %d more", len(names)-few)
	}
	if c.blind != nil {
		c.blind.Notes = append(c.blind.Notes, diag.Note{Pos: unseen[0].Pos, Text: "it may define what nothing else does: " + listed})
		return
	}
	f := c.report(finding.UndefinedVariable, false, unseen[0].Pos, unseen[0].Name, "nothing defines %s", listed)
	f.Hint = "they may come from -e, or from an inventory or a vault that was not read; declare them with --input"
	f.Cause = MayBeGiven{}
	unseen[0].locate(f)
}
