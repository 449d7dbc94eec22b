// Package builtins is what a program calls on the controller. Library gives its filters, tests
// and lookups; the packages below it hold the actions.
//
// Each family lists its rows in a table. Nothing is built when the process starts: a
// namespace is indexed when it is first searched, and a builtin when it is first found.
package builtins

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playc/builtins/internal/define"
	"playc/builtins/internal/filters/codec"
	"playc/builtins/internal/filters/collection"
	"playc/builtins/internal/filters/location"
	"playc/builtins/internal/filters/network"
	"playc/builtins/internal/filters/scalar"
	"playc/builtins/internal/filters/text"
	"playc/builtins/internal/lookups"
	"playc/builtins/internal/tests"
	"playc/vm"
)

// Library returns every native filter, test and lookup. It is safe for concurrent use.
// The global functions belong to the VM.
func Library() vm.Library {
	l := &library{}
	l.namespaces[vm.Filter] = indexed(text.Rows, collection.Rows, scalar.Rows, codec.Rows, location.Rows, network.Rows)
	l.namespaces[vm.Test] = indexed(func() []define.Row { return tests.Rows(l.has) }, network.Tests)
	l.namespaces[vm.Lookup] = indexed(lookups.Rows)
	l.namespaces[vm.Global] = indexed()
	return l
}

type library struct {
	namespaces [vm.Global + 1]func() map[string]*entry
}

type entry struct {
	row   *define.Row
	built atomic.Pointer[vm.Builtin]
}

func indexed(families ...func() []define.Row) func() map[string]*entry {
	return sync.OnceValue(func() map[string]*entry {
		index := make(map[string]*entry, 32*len(families))
		for _, family := range families {
			rows := family()
			entries := make([]entry, len(rows))
			for i := range rows {
				entries[i].row = &rows[i]
				for name := range strings.FieldsSeq(rows[i].Names()) {
					index[name] = &entries[i]
				}
			}
		}
		return index
	})
}

func (l *library) Find(kind vm.BuiltinKind, name string) *vm.Builtin {
	if short := name[strings.LastIndexByte(name, '.')+1:]; len(short) < len(name) {
		switch name[:len(name)-len(short)] {
		case "ansible.builtin.", "ansible.legacy.":
			name = short
		}
	}
	e := l.namespaces[kind]()[name]
	if e == nil {
		return nil
	}
	if e.built.Load() == nil {
		e.built.CompareAndSwap(nil, e.row.Builtin())
	}
	return e.built.Load()
}

func (l *library) has(kind vm.BuiltinKind, name string) bool { return l.Find(kind, name) != nil }

// Names returns the short names of ansible.builtin's, and every name of the others, in order.
func (l *library) Names(kind vm.BuiltinKind) []string {
	var names []string
	for name := range l.namespaces[kind]() {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}
