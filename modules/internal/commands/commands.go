// Package commands has the modules that run what the playbook's author wrote, and ping.
package commands

import (
	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&ping, &command, &shell, &expect, &makeSpec}

var ping = module.Spec{
	Name:  "ansible.builtin.ping",
	Doc:   "Answers, to show that the host can be reached and can run modules.",
	Check: true,
	Params: []argspec.Param{
		{Name: "data", Default: "pong", Doc: "The answer. `crash` makes the task fail."},
	},
	Result: &ir.Record{Name: "ping", Fields: []ir.Field{{Name: "ping", Type: ir.Str}}},
	Run: func(h *module.Handle) *value.Dict {
		if h.Str("data") == "crash" {
			h.Fail("Task failed: Module failed: boom")
		}
		return module.Fields("ping", h.Str("data"))
	},
}
