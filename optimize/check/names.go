package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/optimize/finding"
	"playc/vm/play"
)

// names is what the whole walk shows about variables. A gap is judged only at the end,
// when it is known whether anything anywhere defines its name, or tests for it.
type names struct {
	defined   map[string]diag.Pos // anywhere, for any host
	setBy     map[string]*ir.Task // a task that sets it for some host
	tested    map[string]bool     // by "is defined", default and the like
	suspects  map[gapKey]*suspect
	order     []*suspect
	learnt    map[*value.Dict]bool
	arguments map[*value.Dict]bool     // of the tasks
	opened    map[*value.Vaulted]bool  // a run cannot do without them
	waiting   map[hostsName][]*suspect // reads of variables that a later task may turn out to set
}

type hostsName struct {
	host *abstract.Host
	name string
}

func newNames(inputs []string) names {
	n := names{
		defined: map[string]diag.Pos{}, setBy: map[string]*ir.Task{}, tested: map[string]bool{}, suspects: map[gapKey]*suspect{},
		learnt: map[*value.Dict]bool{}, arguments: map[*value.Dict]bool{}, opened: map[*value.Vaulted]bool{}, waiting: map[hostsName][]*suspect{},
	}
	for _, name := range inputs {
		n.defined[name] = diag.Pos{}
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
				n.learnName(value.Text(e.Key), abstract.PosOf(e.Key, diag.Pos{}))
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

// sees records a gap, whether or not anything comes to use it.
func (c *checker) sees(w *abstract.Walker, gap *guess.Gap) {
	key := gapKey{gap.Name, gap.Pos, gap.Kind}
	s := c.suspects[key]
	if s == nil {
		s = &suspect{Gap: gap, tolerated: true}
		c.suspects[key], c.order = s, append(c.order, s)
	}
	if w.Task != nil && len(s.hosts) == 0 {
		s.task = w.Task.Pos
	}
	s.tolerated = s.tolerated && w.Tolerated()
}

func (c *checker) fails(w *abstract.Walker, u abstract.Needs) {
	r, s := w.Now(), c.suspects[gapKey{u.Gap.Name, u.Gap.Pos, u.Gap.Kind}]
	if r == play.Never || w.Doomed {
		return
	}
	if !slices.Contains(s.hosts, w.Host.Name) {
		s.hosts, s.task = append(s.hosts, w.Host.Alike...), w.Task.Pos
		key := hostsName{w.Host, s.Name}
		c.waiting[key] = append(c.waiting[key], s)
	}
	s.sure = s.sure || w.Sure() && !w.Tolerated()
	s.certain = s.certain || r == play.Certain && (u.Exact || s.Kind == guess.MaybeSkipped)
	root, _, _ := strings.Cut(s.Name, ".")
	if setter := w.Host.Setter(root); setter != nil {
		s.skippedAt = setter
	}
}

func (c *checker) noteSetter(w *abstract.Walker, name string, r play.Reach) {
	if r != play.Never {
		c.setBy[name] = w.Task
	}
	for _, s := range c.waiting[hostsName{w.Host, name}] {
		if s.setLater == nil && s.skippedAt == nil && r != play.Never {
			s.setLater = w.Task
		}
	}
}

func (c *checker) judgeGaps() {
	candidates := slices.Concat(slices.Collect(maps.Keys(c.defined)), abstract.CommonFacts, strings.Fields(commonMagic))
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
		slip = diag.Misspelt(s.Name, candidates)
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
	case c.walk.InventoryLevel(s.Name) != "":
		f = c.report(finding.UndefinedForHosts, grave, s.Pos, s.Name, "'%s' is undefined for %s", s.Name, c.nameHosts(s.hosts))
		f.Notes = []diag.Note{{Pos: where, Text: "other hosts have it from " + c.walk.InventoryLevel(s.Name)}}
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
	for group, members := range c.walk.World.Groups().All() {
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

// retract takes back what rests on a variable that a host has read, and that another may have set before that.
func (n *names) retract(name string) {
	for _, s := range n.order {
		s.sure = s.sure && s.Name != name
	}
}
