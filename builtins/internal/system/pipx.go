package system

import (
	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules"
)

const pipxName = "community.general.pipx"

// Pipx is the row of the action that tells the pipx module which Python the host is to use.
var Pipx = []*action.Action{{Name: pipxName, Spec: modules.Find(pipxName), Effects: changes, Async: true, Run: runPipx}}

func runPipx(t action.Task) (*value.Dict, error) {
	return t.Module(action.ModuleCall{Name: pipxName, Args: withPython(t, t.Args())})
}
