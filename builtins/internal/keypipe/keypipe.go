// Package keypipe has the action that makes a private key on the controller, so that no host sees it.
package keypipe

import (
	"playc/builtins/action"
	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

const name = "community.crypto.openssl_privatekey_pipe"

// Actions is this family's row in the table of actions.
var Actions = []*action.Action{{Name: name, Local: true, Effects: ir.ReadsController, Run: run}}

func run(t action.Task) (*value.Dict, error) {
	content := t.Args().At("content")
	result, err := t.Module(action.ModuleCall{Name: name, Args: t.Args(), OnController: true})
	// A key that stays is the secret argument itself, and so came back masked. The task has asked for it.
	if err == nil && content != value.None && result.At("changed") == value.False && result.Has("privatekey") {
		text := value.String(value.Text(content))
		if value.Text(result.At("privatekey")) == value.Text(module.Mask(text, []string{text.Text})) {
			result.Set("privatekey", text)
		}
	}
	return result, err
}
