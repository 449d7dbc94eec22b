package compile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/dump"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/optimize/check"
)

// shape is how one kind of node is drawn.
type shape struct{ kind, dot, open, shut string }

var (
	playShape    = shape{"play", "box3d", "[[", "]]"}
	roleShape    = shape{"role", "box", "[", "]"}
	includeShape = shape{"include", "note", "[/", "/]"}
	rescueShape  = shape{"rescue", "hexagon", "{{", "}}"}
	handlerShape = shape{"handler", "ellipse", "([", "])"}
)

type node struct {
	shape
	label string
	pos   diag.Pos // tells apart nodes whose labels are equal
}

type edge struct {
	from, to int
	label    string // a labelled edge is only taken sometimes, and is dashed
}

// graph has a node for each play, role, included file, rescue section and handler. Tasks are left out.
type graph struct {
	survey   *survey.Survey
	includes *check.Result
	nodes    []node
	edges    []edge
	ids      map[node]int
	linked   map[edge]bool

	play     int
	handlers []*ir.Handler
	notices  []notice
	followed map[diag.Pos]bool
}

type notice struct {
	from  int
	names value.Value
}

func draw(s *survey.Survey, program *ir.Program, result *check.Result, format string) string {
	g := graph{survey: s, includes: result, ids: map[node]int{}, linked: map[edge]bool{}}
	for _, play := range program.Plays {
		if result.Walked[play] {
			g.addPlay(play)
		}
	}
	if format == "dot" {
		return g.dot()
	}
	return g.mermaid()
}

func (g *graph) node(s shape, label string, pos diag.Pos) int {
	n := node{s, label, pos}
	id, ok := g.ids[n]
	if !ok {
		id, g.ids[n], g.nodes = len(g.nodes), len(g.nodes), append(g.nodes, n)
	}
	return id
}

func (g *graph) link(from, to int, label string) {
	if e := (edge{from, to, label}); from != to && !g.linked[e] {
		g.linked[e], g.edges = true, append(g.edges, e)
	}
}

func title(name value.Value) string {
	if secret.Vaulted(name) {
		return dump.Mask
	}
	return value.Text(name)
}

func (g *graph) addPlay(play *ir.Play) {
	name := play.Name
	if name == value.None {
		name = play.Keywords.At("hosts")
	}
	previous, first := g.play, len(g.nodes) == 0
	if g.play = g.node(playShape, title(name), play.Pos); !first {
		g.link(previous, g.play, "")
	}
	g.handlers, g.notices, g.followed = slices.Clone(play.Handlers), nil, map[diag.Pos]bool{}
	g.addTasks(play.Body, g.play, nil)
	for i := 0; i < len(g.handlers); i++ {
		g.addTasks(g.handlers[i].Body, g.handlerNode(g.handlers[i]), g.handlers[i].Body.Tasks[0].Scope.Role)
	}
	for _, n := range g.notices {
		for _, h := range g.handlers {
			if slices.ContainsFunc(value.Listed(n.names), func(name value.Value) bool {
				return slices.ContainsFunc(h.Names(), func(answer value.Value) bool { return value.Equal(name, answer) })
			}) {
				g.link(n.from, g.handlerNode(h), "notifies")
			}
		}
	}
}

func (g *graph) handlerNode(h *ir.Handler) int {
	task := h.Body.Tasks[0]
	if task.Name == value.None {
		return g.node(handlerShape, task.Action, task.Pos)
	}
	return g.node(handlerShape, title(task.Name), task.Pos)
}

// holder is the node that tasks belong to, unless they are of another role.
type holder struct {
	node int
	role *ir.Role
}

func (g *graph) addTasks(fn *ir.Func, root int, role *ir.Role) {
	rescues, last := map[*ir.Block]holder{}, holder{root, role}
	var holderOf func(*ir.Region) holder
	holderOf = func(r *ir.Region) holder {
		if r == nil {
			return holder{root, role}
		} else if r.Section != ir.Rescue {
			return holderOf(r.Parent)
		}
		if _, made := rescues[r.Block]; !made {
			rescues[r.Block] = holder{g.node(rescueShape, g.survey.Place(r.Block.Pos), diag.Pos{}), last.role}
			g.link(last.node, rescues[r.Block].node, "on failure")
		}
		return rescues[r.Block]
	}
	for _, task := range fn.Tasks {
		if !task.Excluded {
			last = holder{g.owner(task.Scope.Role, holderOf(task.Region)), task.Scope.Role}
			g.addTask(task, last.node)
		}
	}
}

// owner returns the node of a role, and links it to the roles that led there from the holder.
func (g *graph) owner(role *ir.Role, h holder) int {
	if role == h.role || role == nil {
		return h.node
	}
	id, label := g.node(roleShape, role.FullName(), diag.Pos{File: role.Path}), ""
	if role.Parent != nil {
		label = "depends on"
	}
	g.link(g.owner(cmp.Or(role.Parent, role.Includer), h), id, label)
	return id
}

func (g *graph) addTask(task *ir.Task, from int) {
	if names, ok := task.Written("notify"); ok {
		g.notices = append(g.notices, notice{from, names})
	}
	if g.followed[task.Pos] || task.Implicit {
		return
	}
	g.followed[task.Pos] = true
	for _, included := range g.includes.Includes[task.Pos] {
		g.handlers = append(g.handlers, included.Handlers...)
		root := from
		role := task.Scope.Role
		if len(included.Body.Tasks) > 0 {
			role = outerRole(included.Body.Tasks[0].Scope)
		}
		if task.Resolved == "ansible.builtin.include_tasks" {
			root = g.node(includeShape, g.survey.Place(diag.Pos{File: included.Body.Name}), diag.Pos{})
			g.link(from, root, "includes")
		}
		g.addTasks(included.Body, root, role)
	}
}

// outerRole is the role of the innermost dynamic include around a scope.
func outerRole(scope *ir.Scope) *ir.Role {
	for !scope.Dynamic {
		scope = scope.Parent
	}
	return scope.Role
}

func (g *graph) mermaid() string {
	escape := strings.NewReplacer("#", "#35;", `"`, "#quot;", "<", "#lt;", ">", "#gt;", "&", "#amp;", "`", "#96;", "%", "#37;", "\n", " ")
	var b strings.Builder
	b.WriteString("flowchart LR\n")
	for id, n := range g.nodes {
		fmt.Fprintf(&b, "  n%d%s\"%s: %s\"%s\n", id, n.open, n.kind, escape.Replace(n.label), n.shut)
	}
	for _, e := range g.edges {
		if e.label == "" {
			fmt.Fprintf(&b, "  n%d --> n%d\n", e.from, e.to)
		} else {
			fmt.Fprintf(&b, "  n%d -. %s .-> n%d\n", e.from, e.label, e.to)
		}
	}
	return b.String()
}

func (g *graph) dot() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", " ")
	var b strings.Builder
	b.WriteString("digraph playbook {\n  rankdir=LR;\n")
	for id, n := range g.nodes {
		fmt.Fprintf(&b, "  n%d [shape=%s, label=\"%s: %s\"];\n", id, n.dot, n.kind, escape.Replace(n.label))
	}
	for _, e := range g.edges {
		if e.label == "" {
			fmt.Fprintf(&b, "  n%d -> n%d;\n", e.from, e.to)
		} else {
			fmt.Fprintf(&b, "  n%d -> n%d [style=dashed, label=\"%s\"];\n", e.from, e.to, e.label)
		}
	}
	return b.String() + "}\n"
}
