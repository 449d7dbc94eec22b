package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/check/internal/guess"
	"playc/optimize/finding"
)

// names is what the whole walk shows about variables. A gap is judged only at the end,
// when it is known whether anything anywhere defines its name, or tests for it.
type names struct {
	inputs    map[string]bool     // given from outside, or at a prompt
	declared  map[string]bool     // demanded by an assert, a fail or an argument spec
	shared    map[string]bool     // set on one host by another
	grouped   bool                // by a group_by that the walk has followed
	regrouped bool                // add_host or group_by has changed the groups
	defined   map[string]diag.Pos // anywhere, for any host
	inventory map[string]string   // the level at which the inventory sets it for some host
	setBy     map[string]*ir.Task // a task that sets it for some host
	tested    map[string]bool     // by "is defined", default and the like
	suspects  map[gapKey]*suspect
	order     []*suspect
	learnt    map[*value.Dict]bool
	arguments map[*value.Dict]bool    // of the tasks
	opened    map[*value.Vaulted]bool // a run cannot do without them
	veils     map[value.Value]value.Value
	factNames []string

	anyVariables  value.Value // hostvars, one of its members, or vars
	skippedResult *value.Dict
}

func newNames(inputs []string) names {
	n := names{
		inputs: map[string]bool{}, declared: map[string]bool{}, defined: map[string]diag.Pos{}, inventory: map[string]string{},
		setBy: map[string]*ir.Task{}, tested: map[string]bool{}, suspects: map[gapKey]*suspect{}, learnt: map[*value.Dict]bool{},
		arguments: map[*value.Dict]bool{}, opened: map[*value.Vaulted]bool{}, veils: map[value.Value]value.Value{},
		factNames: strings.Fields(commonFacts), anyVariables: guess.Of(ir.Dict), skippedResult: skippedResult(),
	}
	for _, name := range inputs {
		n.inputs[name], n.defined[name] = true, diag.Pos{}
	}
	return n
}

func (n *names) learnName(name string, pos diag.Pos) {
	if _, ok := n.defined[name]; !ok {
		n.defined[name] = pos
	}
}

func (n *names) learn(dicts ...*value.Dict) {
	for _, d := range dicts {
		if d.Len() > 0 && !n.learnt[d] {
			n.learnt[d] = true
			for _, e := range d.Entries() {
				n.learnName(value.Text(e.Key), posOf(e.Key, diag.Pos{}))
			}
		}
	}
}

func (n *names) learnScope(scope *ir.Scope) {
	for ; scope != nil; scope = scope.Parent {
		if n.learn(scope.Vars, scope.Params); scope.Role != nil {
			n.learn(scope.Role.Defaults, scope.Role.Vars, scope.Role.Params, scope.Role.EntryVars)
		}
	}
}

func (n *names) learnPlay(play *ir.Play) {
	for _, role := range play.Roles {
		n.learnScope(&ir.Scope{Role: role})
	}
	for _, prompt := range value.Listed(play.Keywords.At("vars_prompt")) {
		if d, ok := prompt.(*value.Dict); ok {
			n.inputs[value.Text(d.At("name"))] = true
			n.learnName(value.Text(d.At("name")), value.PosOf(d, play.Pos))
		}
	}
}

func (c *checker) learnInventory(play *ir.Play) {
	for _, layer := range c.World.InventoryVariables(play) {
		if !c.learnt[layer.Vars] {
			c.learn(layer.Vars)
			for name := range layer.Vars.All() {
				c.inventory[name] = layer.Label
			}
		}
	}
}

// mention notes a variable that is asked for by its name as text.
func (n *names) mention(name value.Value) {
	if text, ok := guess.Text(name); ok {
		n.tested[text] = true
	}
}

// guards notes that the author allows for v being undefined.
func (w *walker) guards(v value.Value) {
	u, ok := v.(*guess.Unknown)
	if !ok {
		return
	}
	demands := w.asserting || w.task != nil && w.task.Resolved == "ansible.builtin.fail"
	for _, gap := range u.Gaps {
		if w.tested[gap.Name] = true; demands && w.now() != dead {
			w.declared[gap.Name] = true
		}
	}
}

type gapKey struct {
	name string
	pos  diag.Pos
	kind guess.GapKind
}

// suspect is a gap with all that has been seen of it.
type suspect struct {
	*guess.Gap
	task      diag.Pos
	tolerated bool     // wherever it is read, a failure is rescued or ignored
	hosts     []string // that use it in live code
	sure      bool     // one of them has no variables that were not seen, and nothing tolerates its failure
	certain   bool     // no condition stands in the way
	setLater  *ir.Task
	skippedAt *ir.Task // the task that would have set it
}

// use is a gap in a value that is needed. It is exact if the value cannot be anything but undefined.
type use struct {
	gap   *guess.Gap
	exact bool
}

// sees records a gap, whether or not anything comes to use it.
func (w *walker) sees(gap *guess.Gap) *guess.Gap {
	key := gapKey{gap.Name, gap.Pos, gap.Kind}
	s := w.suspects[key]
	if s == nil {
		s = &suspect{Gap: gap, tolerated: true}
		w.suspects[key], w.order = s, append(w.order, s)
	}
	if w.task != nil && len(s.hosts) == 0 {
		s.task = w.task.Pos
	}
	s.tolerated = s.tolerated && w.tolerated()
	return gap
}

func (w *walker) fails(u use) {
	r, s := w.now(), w.suspects[gapKey{u.gap.Name, u.gap.Pos, u.gap.Kind}]
	if r == dead || w.doomed {
		return
	}
	if !slices.Contains(s.hosts, w.host.name) {
		s.hosts, s.task = append(s.hosts, w.host.alike...), w.task.Pos
		w.host.waiting[s.Name] = append(w.host.waiting[s.Name], s)
	}
	s.sure = s.sure || w.sure() && !w.tolerated()
	s.certain = s.certain || r == certain && (u.exact || s.Kind == guess.MaybeSkipped)
	root, _, _ := strings.Cut(s.Name, ".")
	if setter := w.host.setters[root]; setter != nil {
		s.skippedAt = setter
	}
}

func (w *walker) noteSetter(name string, r reach) {
	if w.task == nil {
		return
	}
	if w.host.setters[name] = w.task; r != dead {
		w.setBy[name] = w.task
	}
	for _, s := range w.host.waiting[name] {
		if s.setLater == nil && s.skippedAt == nil && r != dead {
			s.setLater = w.task
		}
	}
}

func (c *checker) judgeGaps() {
	candidates := slices.Concat(slices.Collect(maps.Keys(c.defined)), c.factNames, strings.Fields(commonMagic))
	places := map[string]int{}
	for _, s := range c.order {
		places[s.Name]++
	}
	for _, s := range c.order {
		var f *finding.Finding
		if s.Kind == guess.Variable {
			f = c.judgeVariable(s, candidates, places[s.Name] == 1)
		} else {
			f = c.judgeField(s)
		}
		if f == nil {
			continue
		}
		if f.Task, f.Hosts = s.task, s.hosts; s.task.File != s.Pos.File && s.task.File != "" {
			f.Notes = append(f.Notes, diag.Note{Pos: s.task, Text: "this task needs it"})
		}
	}
}

const commonMagic = "inventory_hostname inventory_hostname_short inventory_dir group_names groups hostvars playbook_dir role_path role_name"

func (c *checker) judgeVariable(s *suspect, candidates []string, once bool) *finding.Finding {
	where, elsewhere := c.defined[s.Name]
	tested, used := c.tested[s.Name], len(s.hosts) > 0
	// An input that the playbook leaves to its user is seldom one slip away from another name, and read just once.
	slip := ""
	if !elsewhere && !tested && (once || used) {
		slip = misspelling(s.Name, candidates)
	}
	grave := s.sure && (s.certain || !tested && s.skippedAt == nil) || slip != "" && once && !s.tolerated ||
		s.setLater != nil && s.setLater.Keywords.Has("register") && !tested && !s.tolerated
	if !grave && slip == "" && (!used || tested && !s.certain || elsewhere && !s.sure && !s.tolerated && s.setLater == nil) {
		return nil
	}
	var f *finding.Finding
	switch {
	case s.setLater != nil:
		f = c.report(finding.UsedBeforeSet, grave, s.Pos, s.Name, "'%s' is read before the task that sets it", s.Name)
		f.Notes = []diag.Note{{Pos: s.setLater.Pos, Text: "it is set here"}}
	case s.skippedAt != nil || c.setBy[s.Name] != nil && used:
		f = c.report(finding.UndefinedForHosts, grave, s.Pos, s.Name, "'%s' is undefined for %s", s.Name, c.nameHosts(s.hosts))
		f.Notes = []diag.Note{{Pos: cmp.Or(c.setBy[s.Name], s.skippedAt).Pos, Text: "the task that sets it does not run there"}}
	case c.inventory[s.Name] != "":
		f = c.report(finding.UndefinedForHosts, grave, s.Pos, s.Name, "'%s' is undefined for %s", s.Name, c.nameHosts(s.hosts))
		f.Notes = []diag.Note{{Pos: where, Text: "other hosts have it from " + c.inventory[s.Name]}}
	case elsewhere:
		f = c.report(finding.UndefinedVariable, grave, s.Pos, s.Name, "'%s' is undefined here", s.Name)
		f.Notes = []diag.Note{{Pos: where, Text: "this definition does not reach that far"}}
	default:
		f = c.report(finding.UndefinedVariable, grave, s.Pos, s.Name, "nothing defines '%s'", s.Name)
		f.Hint = "define it or give it a default; if it comes from -e, declare it with --input"
		if near := cmp.Or(slip, diag.Nearest(s.Name, candidates)); near != "" {
			if f.Hint = fmt.Sprintf("did you mean '%s'?", near); c.defined[near].Line > 0 {
				f.Notes = []diag.Note{{Pos: c.defined[near], Text: fmt.Sprintf("'%s' is defined here", near)}}
			}
		}
	}
	return f
}

func (c *checker) judgeField(s *suspect) *finding.Finding {
	name := s.Name[strings.LastIndexByte(s.Name, '.')+1:]
	tested, used := c.tested[s.Name], len(s.hosts) > 0
	var f *finding.Finding
	switch {
	case s.Kind == guess.Field && (used || !tested), s.Kind == guess.Key && used && (s.certain || !tested) && (s.sure || s.tolerated):
		f = c.report(finding.UnknownField, !s.tolerated, s.Pos, s.Name, "%s has no field '%s'", s.Owner, name)
		if suggest(f, name, s.Others); slices.Contains(s.Others, "results") && f.Hint == "" {
			f.Hint = "each item's result is in the list 'results'"
		}
		return f
	case s.Kind == guess.Skipped && used && (s.certain || !tested):
		f = c.report(finding.SkippedField, s.sure, s.Pos, s.Name,
			"'%s' is not set for %s, where its task is skipped", s.Name, c.nameHosts(s.hosts))
	case s.Kind == guess.MaybeSkipped && s.certain:
		f = c.report(finding.SkippedField, false, s.Pos, s.Name, "'%s' is not set if its task is skipped", s.Name)
	default:
		return nil
	}
	if f.Hint = "give this task the same condition, or test the result with 'is not skipped'"; s.skippedAt != nil {
		f.Notes = []diag.Note{{Pos: s.skippedAt.Pos, Text: "this is the task"}}
	}
	return f
}

// nameHosts names a group if the hosts are just that group's, and otherwise the first few hosts.
func (c *checker) nameHosts(hosts []string) string {
	const few = 3
	if len(hosts) == 1 {
		return strings.Trim(hosts[0], "()")
	}
	sorted := slices.Sorted(slices.Values(hosts))
	for group, members := range c.World.Groups().All() {
		if list, _ := members.(*value.List); list.Len() == len(hosts) && group != "all" && !slices.ContainsFunc(list.Items(), func(v value.Value) bool {
			_, found := slices.BinarySearch(sorted, value.Text(v))
			return !found
		}) {
			return "the group " + group
		}
	}
	if len(hosts) <= few {
		return strings.Join(sorted, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(sorted[:few], ", "), len(hosts)-few)
}

// misspelling returns the candidate that is one slip of the hand away from name, or "".
// Names that differ in a digit, a leading underscore or a plural are often both meant.
func misspelling(name string, candidates []string) string {
	const shortest = 4
	best := ""
	for _, candidate := range candidates {
		a, b := name, candidate
		if len(b) < shortest || len(a) > len(b)+1 || len(b) > len(a)+1 || best != "" && best < candidate {
			continue
		}
		for a != "" && b != "" && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		swapped := len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
		if !swapped && (len(a) > 1 || len(b) > 1 || a == b) || strings.ContainsFunc(a+b, unicode.IsDigit) ||
			strings.TrimLeft(name, "_") == strings.TrimLeft(candidate, "_") || name == candidate+"s" || candidate == name+"s" {
			continue
		}
		best = candidate
	}
	return best
}
