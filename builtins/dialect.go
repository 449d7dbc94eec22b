package builtins

import (
	"slices"
	"sync"

	"playc/builtins/internal/older"
	"playc/ir"
	"playc/vm"
)

// LibraryFor is Library as a dialect has it. textFilters is the setting dont_type_filters.
func LibraryFor(d ir.Dialect, textFilters []string) vm.Library {
	if !d.IsOlder() {
		return Library()
	}
	return &olderLibrary{Library: Library(), dialect: d, textFilters: textFilters}
}

type olderLibrary struct {
	vm.Library
	dialect     ir.Dialect
	textFilters []string
	amended     [vm.Global + 1]sync.Map // from a name as it was written to its *vm.Builtin
}

func (l *olderLibrary) Find(kind vm.BuiltinKind, name string) *vm.Builtin {
	found, ok := l.amended[kind].Load(name)
	if !ok {
		b := l.Library.Find(kind, name)
		if b == nil {
			return nil
		}
		// As in ansible-core 2.16, the setting has to_json and so does not cover ansible.builtin.to_json.
		final := kind == vm.Filter && slices.Contains(l.textFilters, name)
		found, _ = l.amended[kind].LoadOrStore(name, older.Amend(l.dialect, kind, *b, final))
	}
	return found.(*vm.Builtin)
}
