package module_test

import (
	"testing"

	"playc/ir/value"
	"playc/modules/module"
)

func TestExpandedLeavesPasswordsAlone(t *testing.T) {
	for password, want := range map[string]string{
		"pa$WORD": "['/home/ann/x', '--exclude=kept', 'key=pa$WORD']",
		"exclude": "['/home/ann/x', '--exclude=kept', 'key=pakept']",
	} {
		var got string
		type args struct {
			Password string `is:"secret"`
		}
		spec := module.Spec{Name: "sample", Main: module.Func[args](func(h *module.Handle, _ *args) *value.Dict {
			got = value.Repr(value.Strings(h.Expanded("~/x", "--exclude=$WORD", "key=pa$WORD")))
			return module.Fields()
		})}
		module.Run(t.Context(), &spec, &module.Request{Args: module.Fields("password", password), Env: []string{"HOME=/home/ann", "WORD=kept"}}, nil)
		if got != want {
			t.Errorf("with the password %q: got %s, want %s", password, got, want)
		}
	}
}
