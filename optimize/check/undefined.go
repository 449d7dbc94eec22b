package check

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"playc/ir/diag"
	"playc/ir/secret"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/check/corpus"
	"playc/optimize/finding"
)

const commonMagic = "inventory_hostname inventory_hostname_short inventory_dir group_names groups hostvars playbook_dir role_path role_name"

// twin is a defined name that an undefined one may have been meant for.
type twin struct {
	name  string
	plain bool // nothing else can have been meant
	close bool // it is a slip of the hand away
}

// longWord is the length from which a word is seldom one letter from another, as uid is from gid.
const longWord = 5

// twins finds and remembers them.
type twins struct {
	candidates []string
	of         map[string]twin
}

func (c *checker) judgeGaps() {
	c.twins = twins{slices.Concat(slices.Collect(maps.Keys(c.defined)), abstract.CommonFacts, strings.Fields(commonMagic)), map[string]twin{}}
	c.twins.candidates = slices.Compact(slices.Sorted(slices.Values(append(c.twins.candidates, c.corpus.Variables()...))))
	c.learnReadNames()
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

// learnReadNames takes as a twin a name that is left to the inventory, if it is read in more places than a slip for it.
func (c *checker) learnReadNames() {
	places := map[string]int{}
	for _, s := range c.order {
		if s.Kind == guess.Variable {
			places[s.Name]++
		}
	}
	names := slices.Sorted(maps.Keys(places))
	for _, name := range names {
		meant := diag.Misspelt(name, names)
		if own, other := differingWords(name, meant); meant != "" && min(len(own), len(other)) >= longWord && places[meant] > places[name] && !c.corpus.Provides(name) {
			c.twins.of[name] = twin{meant, true, true}
		}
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

func (c *checker) twinOf(name string) twin {
	t, known := c.twins.of[name]
	if known {
		return t
	}
	slip, near := diag.Misspelt(name, c.twins.candidates), diag.Nearest(name, c.twins.candidates)
	if near == "" && !c.tested[name] {
		near = oneWordApart(name, c.twins.candidates)
	}
	own, other := differingWords(name, near)
	setter := c.setBy[near]
	switch {
	case !c.tested[name] && c.joined(name) != "":
		t = twin{c.joined(name), true, true}
	case near == "" || c.tested[name] && slip == "" && !strings.EqualFold(strings.ReplaceAll(strings.TrimRight(own, "s0123456789"), "_", ""), strings.ReplaceAll(strings.TrimRight(other, "s0123456789"), "_", "")) ||
		c.corpus.Provides(name) || name == strings.ToUpper(name) && near != strings.ToUpper(near):
	case (c.itemBeside[name] == near || setter != nil && setter.Register() == near) && len(near) > 3 && (slip == near || strings.TrimRight(name, "s0123456789") == strings.TrimRight(near, "s0123456789")):
		t = twin{near, true, true} // which no file of variables holds
	case slip != "" && (!c.items[slip] || !c.tested[name]):
		own, other = differingWords(name, slip)
		t = twin{slip, min(len(own), len(other)) >= longWord || c.defined[slip].Line > 0 && !c.corpus.Reads(slip), true}
	case strings.ContainsFunc(own+other, unicode.IsDigit) || c.items[near]:
	case own == other+"s" || other == own+"s":
		t = twin{name: near, close: !c.corpus.Reads(near)}
	case own == "" || other == "" || min(len(own), len(other)) >= longWord && diag.Nearest(own, []string{other}) != "" || strings.EqualFold(own, other) || strings.ReplaceAll(own, "_", "") == strings.ReplaceAll(other, "_", "") || c.defined[near].Line > 0 && !c.corpus.Reads(near):
		t = twin{name: near, close: strings.EqualFold(strings.ReplaceAll(own, "_", ""), strings.ReplaceAll(other, "_", "")) && own != ""}
	}
	c.twins.of[name] = t
	return t
}

// oneWordApart returns a candidate that has one word more or less than a name of several words, or one word longer or shorter, or "".
func oneWordApart(name string, candidates []string) (best string) {
	const fewest = 2
	for _, candidate := range candidates {
		if rest, longer := strings.CutPrefix(candidate, name+"_"); longer && strings.Count(name, "_") >= fewest && slices.Contains([]string{"enabled", "enable", "path", "dir", "name", "list"}, rest) {
			return candidate
		} else if len(name) < 2 || candidate == "" || candidate[0] != name[0] || min(strings.Count(strings.Trim(name, "_"), "_"), strings.Count(strings.Trim(candidate, "_"), "_")) < fewest-1 || !strings.HasPrefix(candidate, name[:1+strings.IndexByte(name[1:], '_')]) || !strings.HasSuffix(candidate, name[len(name)-2:]) {
			continue
		}
		if own, other := differingWords(name, candidate); own != other && (strings.HasPrefix(own, other) || strings.HasPrefix(other, own)) && !strings.Contains(own+other, "_") && (best == "" || candidate < best) {
			best = candidate
		}
	}
	return best
}

// joined returns the defined name that an undefined one makes with what follows it, as in a.b or a-b for a_b, or "".
func (c *checker) joined(name string) string {
	if i, _ := slices.BinarySearch(c.twins.candidates, name+"_"); i == len(c.twins.candidates) || !strings.HasPrefix(c.twins.candidates[i], name+"_") {
		return ""
	}
	for _, u := range c.corpus.Uses(name) {
		rest := u.After[:len(u.After)-len(strings.TrimLeftFunc(u.After, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_.-/", r) }))]
		if whole := name + strings.NewReplacer(".", "_", "-", "_", "/", "_").Replace(rest); rest != "" && strings.Count(u.Before, "{{") > strings.Count(u.Before, "}}") && c.defined[whole].Line > 0 {
			return whole
		}
	}
	return ""
}

func isSecretName(name string) bool { return secret.Name(name) || strings.Contains(name, "vault") }

// readsAsResult reports whether a name is read as only a registered result is, and nothing in the project registers it.
func (c *checker) readsAsResult(s *suspect) bool {
	text := c.corpus.Text(s.Pos.File)
	return slices.ContainsFunc([]string{".stdout", ".stat.", ".rc ", ".changed", " is changed", " is succe", " is failed"}, func(use string) bool {
		return strings.Contains(text, s.Name+use)
	}) && !c.corpus.Provides(s.Name)
}

// differingWords returns what is left of two names without the words that they start and end with alike.
func differingWords(a, b string) (string, string) {
	first, second := strings.Split(a, "_"), strings.Split(b, "_")
	for len(first) > 0 && len(second) > 0 && first[0] == second[0] {
		first, second = first[1:], second[1:]
	}
	for len(first) > 0 && len(second) > 0 && first[len(first)-1] == second[len(second)-1] {
		first, second = first[:len(first)-1], second[:len(second)-1]
	}
	return strings.Join(first, "_"), strings.Join(second, "_")
}

// judgeVariable reports a read of a variable that is not there, unless a run may well be given it.
func (c *checker) judgeVariable(s *suspect) (f *finding.Finding, mayBeGiven bool) {
	_, elsewhere := c.defined[s.Name]
	used := len(s.hosts) > 0
	if c.tested[s.Name] && !(s.certain && used) {
		if elsewhere {
			return nil, false
		} else if t := c.twinOf(s.Name); t.close && (t.plain || !c.corpus.Reads(t.name)) {
			f = c.report(finding.MisspeltVariable, false, s.Pos, s.Name, "nothing defines '%s', so its default always counts", s.Name)
			c.suggestTwin(f, t.name)
		}
		return f, false
	} else if elsewhere {
		return c.judgeOutOfReach(s), false
	}
	t := c.twinOf(s.Name)
	grave := !s.tolerated && t.plain && (s.unguarded || len(c.corpus.Uses(s.Name)) <= 1) || s.sure && !c.InputsUnknown && !c.corpus.Provides(s.Name)
	switch {
	case grave, t.plain, c.readsAsResult(s), t.name != "" && (used || len(c.corpus.Uses(s.Name)) == 1) && (t.close || !s.sealed || !isSecretName(s.Name)):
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
		if own, other := differingWords(name, meant); meant == "" || min(len(own), len(other)) < longWord || strings.HasPrefix(name, "ansible_") {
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
	case len(s.hosts) == 0:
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
