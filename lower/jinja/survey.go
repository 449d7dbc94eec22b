package jinja

import (
	"slices"
	"strings"

	"playc/ir/value"
	syntax "playc/parse/jinja"
)

// unit is what holds for a whole template.
type unit struct {
	origin  *value.Origin
	header  string // the #jinja2: settings, which included files inherit
	embeds  bool   // a string literal may itself be a template, as in a conditional
	reading reading
	lone    string // the variable that is the whole template, if it may keep its type for that

	scoped   bool            // names live in scopes, not in registers
	open     bool            // other templates can set names that this one reads
	mutates  bool            // it may change a list or a dict in place
	assigned map[string]bool // every name that it sets anywhere
	blocks   []*syntax.Block
	extends  bool
	extended []syntax.Stmt // the tags that need an extension
	dumped   []syntax.Expr // what it writes as YAML
}

func (u *unit) survey(body []syntax.Stmt) {
	syntax.Walk(func(node syntax.Node) bool {
		u.surveyNode(node)
		return true
	}, body...)
	// YAML gets an anchor where one object occurs twice, and objects only have an identity where they can be changed.
	u.mutates = u.mutates || slices.ContainsFunc(u.dumped, u.mayRepeatMembers)
	u.open = u.open || u.extends
	u.scoped = u.scoped || u.open || u.mutates || u.blocks != nil
}

func (u *unit) surveyNode(node syntax.Node) {
	switch n := node.(type) {
	case *syntax.Call:
		u.mutates = u.mutates || namesMutator(n.Fn)
	case *syntax.Filter:
		if name := strings.TrimPrefix(n.Name, "ansible.builtin."); name == "to_yaml" || name == "to_nice_yaml" {
			u.dumped = append(u.dumped, n.X)
		}
	case *syntax.If:
		u.scoped = u.scoped || assignsInScope(n.Then) || assignsInScope(n.Else)
	case *syntax.For:
		u.assignTargets(n.Target)
		u.assign("loop")
		u.scoped = u.scoped || n.Recursive
	case *syntax.Set:
		u.assignTargets(n.Target)
		u.mutates = u.mutates || namesMutator(n.X)
	case *syntax.Capture:
		u.assignTargets(n.Target)
	case *syntax.With:
		u.assignTargets(n.Targets...)
	case *syntax.Macro:
		u.assign(n.Name, "caller", "varargs", "kwargs")
		for _, param := range n.Params {
			u.assign(param.Name)
		}
		u.scoped = true
	case *syntax.Block:
		u.assign("self", "super")
		u.blocks = append(u.blocks, n)
	case *syntax.Extends:
		u.extends = true
	case *syntax.Include:
		u.scoped = true
	case *syntax.Import:
		u.assign(n.As)
		for _, name := range n.Names {
			u.assign(name.As)
		}
		u.mutates = true // an imported macro may change its arguments
	case *syntax.Do, *syntax.LoopControl:
		u.extended = append(u.extended, n)
	}
}

// mayRepeatMembers is false for a variable or a part of one, of which the reference makes a copy that shares nothing.
func (u *unit) mayRepeatMembers(x syntax.Expr) bool {
	switch x := x.(type) {
	case *syntax.Name:
		return u.assigned[x.Name]
	case *syntax.Attr:
		return u.mayRepeatMembers(x.X)
	case *syntax.Item:
		return u.mayRepeatMembers(x.X)
	}
	return true
}

func (u *unit) assign(names ...string) {
	if u.assigned == nil {
		u.assigned = map[string]bool{}
	}
	for _, name := range names {
		u.assigned[name] = true
	}
}

func (u *unit) assignTargets(targets ...syntax.Expr) {
	for _, target := range targets {
		switch t := target.(type) {
		case *syntax.Name:
			u.assign(t.Name)
		case *syntax.List:
			u.assignTargets(t.Items...)
		}
	}
}

// assignsInScope reports whether one of the statements itself sets a name.
func assignsInScope(body []syntax.Stmt) bool {
	for _, stmt := range body {
		var target syntax.Expr
		switch s := stmt.(type) {
		case *syntax.Set:
			target = s.Target
		case *syntax.Capture:
			target = s.Target
		}
		if _, isAttr := target.(*syntax.Attr); target != nil && !isAttr {
			return true
		}
	}
	return false
}

// namesMutator reports whether x may be a method that changes its receiver.
func namesMutator(x syntax.Expr) bool {
	switch x := x.(type) {
	case *syntax.Attr:
		return value.Mutates(x.Name)
	case *syntax.Item:
		key, ok := x.Key.(*syntax.Const)
		return ok && value.Mutates(value.Text(key.Value))
	}
	return false
}

// mentions reports whether the name occurs in body.
func mentions(body []syntax.Stmt, name string) (found bool) {
	syntax.Walk(func(node syntax.Node) bool {
		if n, ok := node.(*syntax.Name); ok && n.Name == name {
			found = true
		}
		return !found
	}, body...)
	return found
}

// looksAhead reports whether a loop's body may ask about items that are still to come.
func looksAhead(body []syntax.Stmt) (found bool) {
	syntax.Walk(func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.Name:
			found = found || n.Name == "loop"
		case *syntax.For:
			found = found || looksAhead([]syntax.Node{n.Over, n.Test}) || looksAhead(n.Else)
			return false
		case *syntax.Attr:
			if _, ofName := n.X.(*syntax.Name); ofName {
				switch n.Name {
				case "index", "index0", "first", "previtem", "cycle", "changed", "depth", "depth0":
					return false
				}
			}
		}
		return !found
	}, body...)
	return found
}

// readBeforeSet lists the names that the top level sets without reading them first, and that a loop
// or macro reads before then. Jinja takes them for the template's own, which hide the variables from the start.
func (u *unit) readBeforeSet(body []syntax.Stmt) (names []string) {
	if u.assigned == nil || u.blocks != nil {
		return nil
	}
	const atTop, within = 1, 2
	seen, includes := map[string]int{}, false
	var note func(place int, nodes ...syntax.Node)
	note = func(place int, nodes ...syntax.Node) {
		syntax.Walk(func(node syntax.Node) bool {
			switch n := node.(type) {
			case *syntax.Name:
				seen[n.Name] |= place
			case *syntax.For:
				note(place, n.Over)
				note(within, slices.Concat([]syntax.Node{n.Test}, n.Body, n.Else)...)
				return false
			case *syntax.Macro:
				note(within, n.Body...)
				return place == atTop && n.Call != nil
			case *syntax.Include, *syntax.Import:
				includes = true // the other file would see the variable
			}
			return true
		}, nodes...)
	}
	for _, stmt := range body {
		if set, ok := stmt.(*syntax.Set); ok {
			note(atTop, set.X)
			if name, ok := set.Target.(*syntax.Name); ok && seen[name.Name] == within && !includes {
				names = append(names, name.Name)
			}
		}
		note(atTop, stmt)
	}
	return names
}
