// Package commands has the modules that run what the playbook's author wrote, and ping.
package commands

import (
	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&ping, &command, &shell, &expect, &makeSpec}

type pingArgs struct {
	Data string `default:"pong" doc:"The answer. 'crash' makes the task fail."`
}

var ping = module.Spec{
	Name:   "ansible.builtin.ping",
	Doc:    "Answers, to show that the host can be reached and can run modules.",
	Check:  true,
	Result: &ir.Record{Name: "ping", Fields: []ir.Field{{Name: "ping", Type: ir.Str}}},
	Main: module.Func[pingArgs](func(h *module.Handle, args *pingArgs) *value.Dict {
		if args.Data == "crash" {
			h.Fail("Task failed: Module failed: boom")
		}
		return module.Fields("ping", args.Data)
	}),
}
