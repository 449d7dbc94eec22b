package moduledoc

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"playc/modules/argspec"
	"playc/modules/module"
)

const widget = `#!/usr/bin/python
DOCUMENTATION = r"""
extends_documentation_fragment: [files, acme.tools.login.token]
options:
  name: {type: str, required: true, aliases: [id]}
  state:
    choices: {present: Make it., absent: Remove it.}
  token: {required: true}
"""
`

const login = `class ModuleDocFragment:
    DOCUMENTATION = '''
options: {user: {type: str}}
'''
    TOKEN = r'''
options: {token: {type: int}}
'''
`

func fragments(name string) ([]byte, bool) { return []byte(login), name == "acme.tools.login" }

func TestRead(t *testing.T) {
	want := &module.Spec{Name: "widget", Files: true, Main: module.Documented{
		{Name: "token", Type: argspec.Int, Required: true},
		{Name: "name", Type: argspec.Str, Required: true, Aliases: []string{"id"}},
		{Name: "state", Type: argspec.Raw, Choices: []string{"present", "absent"}},
	}}
	if diff := cmp.Diff(want, Read("widget", []byte(widget), fragments), cmp.AllowUnexported(module.Spec{})); diff != "" {
		t.Error(diff)
	}
	if Read("widget", []byte(widget), func(string) ([]byte, bool) { return nil, false }) != nil {
		t.Error("a spec was made without its fragment, and would refuse the fragment's options")
	}
	if spec := Read("beside", []byte("DOCUMENTATION:\n  options:\n    a: {type: bool}\n"), fragments); spec == nil || spec.Param("a") == nil {
		t.Errorf("a YAML file gave %+v", spec)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(widget)
	f.Fuzz(func(t *testing.T, source string) {
		if spec := Read("m", []byte(source), fragments); spec != nil && len(spec.OwnParams()) == 0 {
			t.Error("a spec without parameters would refuse every argument")
		}
	})
}
