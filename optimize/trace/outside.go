package trace

import (
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/optimize/abstract/guess"
	"playc/optimize/symbolic"
	"playc/vm"
)

// builtinsOf leaves out the plugins, unless they may run.
type builtinsOf struct {
	vm.Library
	tracer *tracer
}

func (l builtinsOf) Find(kind vm.BuiltinKind, name string) *vm.Builtin {
	if !l.tracer.Trusted && l.tracer.world.IsPlugin(kind, name) {
		return nil
	}
	return l.Library.Find(kind, name)
}

const (
	// readers are the built-in lookups that only read the project, through the controller.
	readers = " file template unvault ini csvfile first_found fileglob filetree inventory_hostnames "
	// fickle builtins give something else each time, unless they have a seed. password would also write a file.
	fickle = " random shuffle random_mac random_choice password password_hash vault strftime "
)

// notRun ends what is said of a plugin.
const notRun = " is not run, and may read any file or variable"

// outside carries out a builtin that reads the controller, where that reads only the project or the user has allowed it.
func (t *tracer) outside(env vm.Env, b *vm.Builtin, call vm.Call, unknown *symbolic.Symbol) (value.Value, error) {
	u, isLookup := t.turn, unknown.Kind == symbolic.Function
	if b == nil && isLookup {
		u.blinds = append(u.blinds, "the lookup "+value.Text(unknown.Args[0])+notRun)
		return u.withFiles(unknown, u.mentioned(value.NewList(slices.Clone(call.Rest)...), true)), nil
	} else if b == nil {
		return unknown, nil
	}
	name := symbolic.ShortName(b.Name)
	is := func(names string) bool {
		return strings.HasPrefix(b.Name, "ansible.builtin.") && strings.Contains(names, " "+name+" ") || name == "filetree" && names == readers
	}
	switch {
	case isLookup && name == "first_found" && holds(call):
		return u.firstFound(env, b, call, unknown), nil
	case isLookup && is(readers) && (!holds(call) || name == "template" && !slices.ContainsFunc(call.Rest, symbolic.Holds)):
		return u.read(env, b, call, unknown)
	case isLookup && is(readers):
		return u.restingOn(unknown, name, call), nil
	case is(fickle):
		if v, err := seeded(env, b, call); v != nil || err != nil {
			t.eval.Inherit(v, call.Args[0])
			return v, err
		}
	case t.Trusted && !holds(call):
		return b.Fn(env, call)
	case isLookup:
		return u.withFiles(unknown, u.mentioned(value.NewList(slices.Clone(call.Rest)...), b.Effects&ir.Changes != 0)), nil
	case len(call.Args) > 0 && !holds(call) && strings.HasPrefix(value.Text(call.Args[0]), t.Root) && t.world.Holds(value.Text(call.Args[0])):
		return b.Fn(env, call) // it asks about a path in the project
	}
	return unknown, nil
}

func holds(call vm.Call) bool {
	return slices.ContainsFunc(call.Args, symbolic.Holds) || slices.ContainsFunc(call.Rest, symbolic.Holds) || symbolic.Holds(call.Keywords.Copy())
}

// seeded gives the result of a filter that has been given a seed or a salt, and otherwise nil.
func seeded(env vm.Env, b *vm.Builtin, call vm.Call) (value.Value, error) {
	i := slices.IndexFunc(b.Params, func(p vm.Param) bool { return p.Name == "seed" || p.Name == "salt" })
	if i <= 0 || call.Args[i] == value.None || holds(call) || b.Effects&ir.Changes != 0 {
		return nil, nil
	}
	return b.Fn(env, call)
}

// read runs a lookup over the project's files. What it cannot find there, a task may make or the controller may have.
func (u *turn) read(env vm.Env, b *vm.Builtin, call vm.Call, unknown *symbolic.Symbol) (value.Value, error) {
	t, before := u.batch.tracer, len(u.Files)
	u.outside = false
	v, err := b.Fn(symbolicEnv{Env: env, tracer: t}, call)
	switch name := symbolic.ShortName(b.Name); {
	case u.outside:
		return unknown, nil
	case name == "fileglob" && slices.ContainsFunc(value.Listed(v), func(path value.Value) bool { return !t.world.Holds(value.Text(path)) }):
		return unknown, nil
	case name == "filetree" && err == nil:
		for _, entry := range value.Listed(v) {
			for _, ofCheckout := range [...]string{"uid", "gid", "owner", "group", "mtime", "ctime"} {
				entry.(*value.Dict).Set(ofCheckout, t.leaf("item."+ofCheckout))
			}
		}
	case err != nil && name != "first_found" && (name != "template" || len(u.Files) == before):
		return u.withFiles(unknown, u.Files[before:]), nil
	}
	return v, err
}

// SomeFile names the Symbol for the files that a lookup may read.
const SomeFile = "a file"

// withFiles is a lookup's Symbol that also rests on the content of some files.
func (u *turn) withFiles(unknown *symbolic.Symbol, files []*File) *symbolic.Symbol {
	contents := symbolic.New(symbolic.Leaf, SomeFile)
	for _, f := range files {
		if contents.Args = append(contents.Args, f.Content); !slices.Contains(u.Files, f) {
			u.Files = append(u.Files, f)
		}
	}
	if files != nil {
		unknown.Args = append(unknown.Args, symbolic.New(symbolic.Named, "reading", contents))
	}
	return unknown
}

// restingOn is the Symbol of a lookup whose file only a run can name. It rests on each file that may be meant.
func (u *turn) restingOn(unknown *symbolic.Symbol, name string, call vm.Call) *symbolic.Symbol {
	subdir := "files"
	if name == "template" {
		subdir = "templates"
	} else if name != "file" && name != "unvault" {
		u.blinds = append(u.blinds, "only a run knows what the lookup "+name+" reads")
		return unknown
	}
	var files []*File
	for _, term := range call.Rest {
		for _, way := range u.candidates(term, subdir) {
			found, _ := u.content(subdir, way.Value, nil) // one that fails has no text to differ
			files = append(files, found...)
		}
	}
	return u.withFiles(unknown, files)
}

// firstFound has the lookup itself list its candidates, with a token in the place of each Symbol.
func (u *turn) firstFound(env vm.Env, b *vm.Builtin, call vm.Call, unknown *symbolic.Symbol) value.Value {
	var symbols, names []value.Value
	var subdirs []string
	var token func(value.Value) value.Value
	token = func(v value.Value) value.Value {
		if s, is := v.(*symbolic.Symbol); is && s.Kind == symbolic.Text {
			return symbolic.Join(append(symbolic.Map(value.NewList(s.Args...), token).(*value.List).Items(), value.String(""))...)
		} else if !is {
			return v
		}
		symbols = append(symbols, v)
		return value.String(guess.Hole + strconv.Itoa(len(symbols)-1) + guess.Hole)
	}
	call.Rest = symbolic.Map(value.NewList(slices.Clone(call.Rest)...), token).(*value.List).Items()
	call.Args = symbolic.Map(value.NewList(slices.Clone(call.Args)...), token).(*value.List).Items()
	u.finding = func(subdir, name string) {
		var pieces []value.Value
		for i, part := range strings.Split(name, guess.Hole) {
			if n, _ := strconv.Atoi(part); i%2 == 1 {
				pieces = append(pieces, symbols[n])
			} else if part != "" {
				pieces = append(pieces, value.String(part))
			}
		}
		names, subdirs = append(names, symbolic.Join(pieces...)), append(subdirs, subdir)
	}
	_, err := b.Fn(env, call)
	if u.finding = nil; names == nil {
		return unknown
	}
	found := u.firstOf(names, subdirs, value.None)
	if found == value.None && err == nil {
		return value.NewList()
	} else if found == value.None {
		return unknown
	}
	return value.NewList(found)
}
