package module

import "playc/ir/value"

// Given reports whether the task itself has an argument of that name, rather than getting its default.
func (h *Handle) Given(name string) bool { return h.request.Args.At(name) != value.None }
