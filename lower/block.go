package lower

import (
	"slices"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/playbook"
)

// file lowers a play's section, or the tasks of a file. Each run of tasks outside its blocks counts as a block.
func (u *unit) file(nodes []playbook.Node, scope *ir.Scope, onFail ir.Operand) error {
	for len(nodes) > 0 {
		run := slices.IndexFunc(nodes, func(node playbook.Node) bool { _, is := node.(*playbook.Block); return is })
		if run < 0 {
			run = len(nodes)
		}
		var err error
		if run == 0 {
			run, err = 1, u.nodes(nodes[:1], scope, onFail)
		} else {
			err = u.section(&ir.Block{Pos: scope.Pos}, ir.Body, nodes[:run], scope, onFail)
		}
		if err != nil {
			return err
		}
		nodes = nodes[run:]
	}
	return nil
}

// within lowers a section of a block.
func (u *unit) within(block *ir.Block, section ir.Section, body func() error) error {
	outer := u.region
	defer func() { u.region = outer }()
	u.region = &ir.Region{Block: block, Section: section, Parent: outer}
	return body()
}

// section lowers a list of tasks as a section of a block.
func (u *unit) section(block *ir.Block, section ir.Section, nodes []playbook.Node, scope *ir.Scope, onFail ir.Operand) error {
	return u.within(block, section, func() error { return u.nodes(nodes, scope, onFail) })
}

// nodes lowers a list of tasks. A host that fails in one goes to onFail.
func (u *unit) nodes(nodes []playbook.Node, scope *ir.Scope, onFail ir.Operand) error {
	for _, node := range nodes {
		var err error
		switch node := node.(type) {
		case *playbook.Block:
			err = u.block(node, scope, onFail)
		case *playbook.Task:
			switch playbook.ShortName(node.Action.Text) {
			case "import_tasks":
				err = u.importTasks(node, scope, false, func(nodes []playbook.Node, scope *ir.Scope) error {
					return u.file(nodes, scope, onFail)
				})
			case "import_role":
				err = u.importRole(node, scope, onFail)
			default:
				err = u.task(node, scope, onFail, taskKind{})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func newScope(parent *ir.Scope, h *playbook.Header) *ir.Scope {
	return &ir.Scope{Parent: parent, Pos: h.Pos, Vars: h.Vars, Keywords: h.Keywords, Role: parent.Role}
}

// block lays rescue and always out after the body, so that hosts that part ways meet again further on.
func (u *unit) block(block *playbook.Block, parent *ir.Scope, onFail ir.Operand) error {
	b, scope := u.b, newScope(parent, &block.Header)
	after, whole := onFail, &ir.Block{Pos: block.Pos, Always: len(block.Always) > 0}
	if len(block.Always) > 0 {
		after = b.Label()
	}
	if len(block.Rescue) == 0 {
		if err := u.section(whole, ir.Body, block.Body, scope, after); err != nil {
			return err
		}
	} else if err := u.rescued(block, whole, scope, after); err != nil {
		return err
	}
	if len(block.Always) == 0 {
		return nil
	}
	release := b.Label()
	b.Pos = block.Pos
	b.Mark(after)
	b.Emit(ir.OpHold)
	if err := u.section(whole, ir.Always, block.Always, scope, release); err != nil {
		return err
	}
	b.Pos = block.Pos
	b.Mark(release)
	b.Emit(ir.OpRelease, onFail)
	return nil
}

func (u *unit) rescued(block *playbook.Block, whole *ir.Block, scope *ir.Scope, onFail ir.Operand) error {
	b := u.b
	rescue, done := b.Label(), b.Label()
	body := &ir.Scope{Parent: scope, Pos: block.Pos, Role: scope.Role, Rescued: true}
	if err := u.section(whole, ir.Body, block.Body, body, rescue); err != nil {
		return err
	}
	b.Pos = block.Pos
	b.Emit(ir.OpJump, done)
	b.Mark(rescue)
	opening, firstTask := len(b.Func.Code), len(b.Func.Tasks)
	b.Emit(ir.OpRescue)
	if err := u.section(whole, ir.Rescue, block.Rescue, scope, onFail); err != nil {
		return err
	}
	b.Mark(done)
	// A rescue section that the tags leave empty rescues nobody.
	if !slices.ContainsFunc(b.Func.Tasks[firstTask:], func(t *ir.Task) bool { return !t.Excluded }) {
		b.Func.Code[opening] = ir.Instr{Op: ir.OpJump, A: onFail}
		body.Rescued = false
	}
	whole.Rescue = body.Rescued
	return nil
}

// eachHandler visits the tasks of a list of handlers, through imports and outermost blocks.
// opened is called where the reference starts a new group of handlers.
func (u *unit) eachHandler(nodes []playbook.Node, scope *ir.Scope, opened func(), visit func(*playbook.Task, *ir.Scope) error) error {
	for _, node := range nodes {
		var err error
		switch node := node.(type) {
		case *playbook.Block:
			err = u.handlerBlock(node, scope, opened, visit)
		case *playbook.Task:
			switch action := playbook.ShortName(node.Action.Text); action {
			case "import_tasks":
				err = u.importTasks(node, scope, true, func(nodes []playbook.Node, scope *ir.Scope) error {
					return u.eachHandler(nodes, scope, func() {}, visit)
				})
			case "import_role", "include_role":
				err = diag.Parsef(node.Pos, "Using '%s' as a handler is not supported.", action)
			default:
				err = visit(node, scope)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (u *unit) handlerBlock(block *playbook.Block, scope *ir.Scope, opened func(), visit func(*playbook.Task, *ir.Scope) error) error {
	for _, node := range block.Body {
		if inner, nested := node.(*playbook.Block); nested {
			return diag.Parsef(inner.Pos, "Using a block as a handler is not supported.").WithHint("give the tasks one 'listen' topic instead")
		}
	}
	if len(block.Rescue) > 0 {
		u.noEffect(block.Pos, "rescue", "a block of handlers")
	}
	if len(block.Always) > 0 {
		u.noEffect(block.Pos, "always", "a block of handlers")
	}
	opened()
	defer opened()
	return u.eachHandler(block.Body, newScope(scope, &block.Header), opened, visit)
}

// handlers adds a list of handlers to the play, each as a Func of its own.
func (u *unit) handlers(nodes []playbook.Node, scope *ir.Scope) error {
	outer, region := u.b, u.region
	defer func() { u.b, u.region = outer, region }()
	u.region = nil
	group := len(u.play.Handlers)
	return u.eachHandler(nodes, scope, func() { group = len(u.play.Handlers) }, func(t *playbook.Task, scope *ir.Scope) error {
		u.b = u.newBuilder("handler")
		end := u.b.Label()
		if err := u.task(t, scope, end, taskKind{handler: true}); err != nil {
			return err
		}
		u.b.Mark(end)
		u.b.Emit(ir.OpEnd)
		u.play.Handlers = append(u.play.Handlers, &ir.Handler{Listen: value.Listed(t.Keywords.At("listen")), Group: group, Body: u.b.Finish()})
		return nil
	})
}
