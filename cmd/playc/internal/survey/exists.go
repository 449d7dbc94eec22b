package survey

import (
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/vm"
)

// seeingFiles is the library for the names of imports. It lets them ask whether a file of the project exists.
type seeingFiles struct {
	vm.Library
	survey *Survey
}

func (l seeingFiles) Find(kind vm.BuiltinKind, name string) *vm.Builtin {
	b := l.Library.Find(kind, name)
	if b == nil || kind != vm.Test || !slices.Contains([]string{"exists", "file", "directory"}, playbook.ShortName(b.Name)) {
		return b
	}
	bounded := *b
	bounded.Effects, bounded.Fn = ir.ReadsVariables, func(env vm.Env, call vm.Call) (value.Value, error) {
		if !l.survey.bounds.Holds(value.Text(call.Args[0])) {
			return nil, vm.ErrImpure
		}
		return b.Fn(env, call)
	}
	return &bounded
}
