package trace

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/symbolic"
	"playc/vm/play"
)

// batch is the world of one batch of a play.
type batch struct {
	abstract.Offline
	tracer  *tracer
	written *ir.Play
	members []string

	machine *play.Batch
	nobody  abstract.Stage
	shared  []func(host string) abstract.Stage // one for each set of vars_files
	actors  []actor                            // by their index in the batch
	byName  map[string]*actor
	once    *actor // who has run the step in hand for all

	step     stepState
	taker    play.Turn
	site     site
	outcomes []play.Outcome
	taken    []*play.Outcome
}

// actor is a host in a batch.
type actor struct {
	host   *Host
	stage  abstract.Stage
	shared int      // the number of its set of vars_files
	stand  standing // at the step in hand
}

func (b *batch) Open(hosts []string) play.World {
	b.actors, b.byName, b.shared = make([]actor, len(hosts)), make(map[string]*actor, len(hosts)), nil
	stages, room := map[symbolic.Key]int{}, len(b.written.Body.Tasks)*5/4
	b.nobody, _ = b.enter(stages, hosts, &Host{})
	for i, name := range hosts {
		h := b.tracer.host(name)
		h.Turns, h.Calls = slices.Grow(h.Turns, room), slices.Grow(h.Calls, room)
		b.actors[i].host = h
		b.actors[i].stage, b.actors[i].shared = b.enter(stages, hosts, h)
		b.byName[name] = &b.actors[i]
	}
	return b
}

func (b *batch) Drive(machine *play.Batch) error {
	b.machine = machine
	b.start()
	err := abstract.Steps(machine, b.take)
	for i := range b.actors {
		b.watch(&b.actors[i], nil, b.written.Scope, nil)
	}
	return err
}

// playKeywords steer a play's hosts, and are no part of any task.
var playKeywords = []ir.Keyword{ir.Strategy, ir.Serial, ir.Order, ir.MaxFailPercentage, ir.ForceHandlers}

// start records how each host is steered and reached.
func (b *batch) start() {
	t := b.tracer
	steering := &Turn{Play: b.written, Clock: t.clock}
	if u := b.turnAt(&Host{}, b.nobody, b.written.Scope, nil); u != nil {
		c := &Call{Turn: u.Turn, Action: PlayAction}
		for _, keyword := range playKeywords {
			if v, _ := u.Render(b.written.Setting(keyword).Written); v != nil && v != value.None && v != value.False {
				c.Fields = append(c.Fields, Field{keyword.String(), v})
			}
		}
		if t.logins = addLogins(t.logins, value.Strings(u.place.Names()).Items()); c.Fields != nil {
			c.Halts, t.fleet.Coupled = c.Field(ir.MaxFailPercentage.String()) != nil, true
			t.seal(c)
			steering, u.Calls = u.Turn, []*Call{c}
		}
	}
	for i := range b.actors {
		a := &b.actors[i]
		a.host.add(steering)
		a.host.Plays = append(a.host.Plays, b.written)
		if u := b.turnAt(a.host, a.stage, b.written.Scope, nil); u != nil && len(t.logins) > 0 {
			c := &Call{Turn: u.Turn, Action: ConnectionAction, Fields: u.logins(t.logins)}
			if t.seal(c); c.Key != a.host.connection && (c.Fields != nil || a.host.connection != 0) {
				u.Calls, a.host.connection = []*Call{c}, c.Key
				a.host.add(u.Turn)
			}
		}
	}
}

// addLogins adds the names of variables that may say how a host is reached, or as whom.
func addLogins(logins []string, names []value.Value) []string {
	const others = " ansible_facts ansible_local ansible_managed ansible_version ansible_check_mode ansible_diff_mode ansible_forks ansible_config_file " +
		"ansible_inventory_sources ansible_skip_tags ansible_run_tags ansible_verbosity ansible_limit ansible_playbook_python ansible_search_path " +
		"ansible_collection_name ansible_current_hosts ansible_failed_hosts ansible_group_priority "
	for _, key := range names {
		name := value.Text(key)
		if !strings.HasPrefix(name, "ansible_") || strings.HasPrefix(name, "ansible_play_") || strings.Contains(name, "_role_") || strings.Contains(others, " "+name+" ") {
			continue
		}
		if i, found := slices.BinarySearch(logins, name); !found {
			logins = slices.Insert(slices.Clip(logins), i, name)
		}
	}
	return logins
}

func (b *batch) Render(at play.Where, v value.Value) (value.Value, error) {
	// A handler's name is rendered in the middle of the turn that notifies it.
	t, h, stage := b.tracer, &Host{}, b.nobody
	current, state := t.turn, *t.eval
	*t.eval = symbolic.Evaluator{Keys: state.Keys, Secrets: state.Secrets, Seal: state.Seal}
	defer func() { t.turn, *t.eval = current, state }()
	if a := b.byName[at.Host]; a != nil {
		h, stage = a.host, a.stage
	}
	if u := b.turnAt(h, stage, at.Scope, at.Items); u != nil {
		if rendered, err := u.Render(v); err == nil {
			return rendered, nil
		}
	}
	return symbolic.New(symbolic.Leaf, value.Text(v)), nil // a run may be given what is missing
}

func (*batch) Same(a, b value.Value) play.Reach { return abstract.Same(a, b, symbolic.Patterns) }

func (b *batch) Selected() ([]string, error) { return b.members, nil }

func (b *batch) Apply(write play.Write) error {
	switch write := write.(type) {
	case play.SetVariables:
		b.setVariables(write)
	case play.DoubtSince:
		b.doubtSince(b.byName[write.Host], write.Clock)
	case play.AddRoles:
		for _, stage := range b.shared {
			stage("").AddRoles(write.Roles)
		}
	case play.DoubtAll:
		b.tracer.blind(b.step.task.Pos, "", "only a run knows the hosts after "+b.step.task.Meta.String())
	}
	return nil
}

// enter starts the play for a host. Its vars_files are named here, since their names may hold lookups or facts.
func (b *batch) enter(stages map[symbolic.Key]int, hosts []string, h *Host) (abstract.Stage, int) {
	t, files, doubted := b.tracer, value.NewList(), &value.Dict{}
	open := func() (abstract.Stage, int) {
		key := t.Keys.Of(files).With(t.Keys.Of(doubted))
		if _, known := stages[key]; !known {
			resolved, scope := *b.written, *b.written.Scope
			scope.Vars = scope.Vars.Copy().Update(doubted)
			resolved.Scope, resolved.Keywords = &scope, resolved.Keywords.Copy().Set("vars_files", value.NewList(slices.Clone(files.Items())...))
			if files.Len() == 0 {
				resolved.Keywords.Delete("vars_files")
			}
			stages[key], b.shared = len(b.shared), append(b.shared, t.world.Stages(&resolved, b.members, hosts))
		}
		return b.shared[stages[key]](h.Name), stages[key]
	}
	var stage abstract.Stage
	for _, entry := range value.Listed(b.written.Keywords.At("vars_files")) {
		if stage == nil || value.IsLazy(entry) {
			stage, _ = open()
		}
		u := b.turnAt(h, stage, b.written.Scope, nil)
		if u == nil {
			continue
		}
		for _, way := range u.varsFile(entry) {
			data, err := u.LoadData(value.Text(way.Value))
			switch vars, _ := data.(*value.Dict); {
			case err != nil && way.If == nil:
				t.blind(value.PosOf(entry, b.written.Pos), h.Name, "the play fails: "+diag.Message(err))
			case way.If == nil:
				files.Append(way.Value)
			default:
				for _, e := range vars.Entries() {
					before, set := doubted.Lookup(e.Key)
					if !set {
						before = weaker{}
					}
					doubted.Put(e.Key, t.eval.Lazily(way.If, t.unsealed(value.Text(e.Key), e.Value), before))
				}
			}
		}
	}
	return open()
}
