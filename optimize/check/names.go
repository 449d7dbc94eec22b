package check

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/abstract/guess"
	"playc/vm/play"
)

// names is what the whole walk shows about variables. A gap is judged only at the end,
// when it is known whether anything anywhere defines its name, or tests for it.
type names struct {
	defined     map[string]diag.Pos // anywhere, for any host
	setBy       map[string]*ir.Task // a task that sets it for some host
	tested      map[string]bool     // by "is defined", default and the like
	suspects    map[gapKey]*suspect
	order       []*suspect
	learnt      map[*value.Dict]bool
	arguments   map[*value.Dict]bool     // of the tasks
	opened      map[*value.Vaulted]bool  // a run cannot do without them
	waiting     map[hostsName][]*suspect // reads of variables that a later task may turn out to set
	items       map[string]bool          // the variables of loops
	itemBeside  map[string]string        // the item that is at hand where an undefined name is read
	factModules map[string]string        // the source of each module that was called and returns facts
	twins       twins
}

type hostsName struct {
	host *abstract.Host
	name string
}

func newNames(inputs []string) names {
	n := names{
		defined: map[string]diag.Pos{}, setBy: map[string]*ir.Task{}, tested: map[string]bool{}, suspects: map[gapKey]*suspect{},
		learnt: map[*value.Dict]bool{}, arguments: map[*value.Dict]bool{}, opened: map[*value.Vaulted]bool{}, waiting: map[hostsName][]*suspect{},
		items: map[string]bool{}, itemBeside: map[string]string{}, factModules: map[string]string{},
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
	task         diag.Pos
	tolerated    bool     // wherever it is read, a failure is rescued or ignored
	hosts        []string // that use it in live code
	unguarded    bool     // one of them does so under no condition that only a run knows
	sure         bool     // and has no variables that were not seen, and nothing tolerates its failure
	settled      bool     // it is sure, but for a vault or an inventory that was not read
	certain      bool     // the value that it needs cannot be anything but undefined
	open, sealed bool     // each of them may have variables that were not seen; one of them, in a vault
	ofLiteral    bool     // it is read in a loop whose items are written on the task
	direct       bool     // it is not only read in a template whose branch the condition of an include may rule out
	setLater     *ir.Task
	skippedAt    *ir.Task // the task that would have set it
}

// sees records a gap, whether or not anything comes to use it.
func (c *checker) sees(w *abstract.Walker, gap *guess.Gap) {
	key := gapKey{gap.Name, gap.Pos, gap.Kind}
	s := c.suspects[key]
	if s == nil {
		s = &suspect{Gap: gap, tolerated: true, open: true}
		c.suspects[key], c.order = s, append(c.order, s)
	}
	if w.Task != nil && len(s.hosts) == 0 {
		s.task = w.Task.Pos
	}
	if w.Task != nil && w.Task.Loop != nil && w.Local(loopVariable(w.Task)) {
		c.itemBeside[gap.Name] = loopVariable(w.Task)
	}
	s.sealed = s.sealed || w.Sealed()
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
	unguarded := r == play.Certain && !u.Guarded
	_, listed := w.Task.Loop.(*value.List)
	s.unguarded, s.open, s.ofLiteral = s.unguarded || unguarded, s.open && !w.Sure(), listed
	s.settled = s.settled || unguarded && !w.Host.Open && !w.Tolerated()
	s.sure = s.sure || unguarded && w.Sure() && !w.Tolerated()
	s.direct = s.direct || unguarded || len(w.Includes) == 0 || s.Pos.File == w.Task.Pos.File
	root, _, _ := strings.Cut(s.Name, ".")
	if setter := w.Host.Setter(root); setter != nil {
		s.skippedAt = setter
	}
	s.certain = s.certain || unguarded && (u.Exact || s.Kind == guess.MaybeSkipped && (s.skippedAt == nil || !c.demands.cover(s.skippedAt)))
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
		s.sure, s.settled = s.sure && s.Name != name, s.settled && s.Name != name
	}
}
