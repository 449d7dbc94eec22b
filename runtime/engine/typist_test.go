package engine_test

import (
	"bytes"
	"context"
	"io"
	"strings"
	"testing"

	"playc/runtime/engine"
)

// typist answers prompts with lines, in which ~ stands for a space.
type typist struct {
	lines []string
	out   *bytes.Buffer
}

func (y *typist) Interactive() bool { return len(y.lines) > 0 }

func (y *typist) Ask(_ context.Context, prompt string) (string, error) {
	y.out.WriteString(prompt)
	if len(y.lines) == 0 {
		return "", io.EOF
	}
	line := y.lines[0]
	y.lines = y.lines[1:]
	return strings.ReplaceAll(line, "~", " "), nil
}

func (y *typist) AskSecret(ctx context.Context, prompt string) (string, error) {
	return y.Ask(ctx, prompt)
}

func TestDebuggerMendsAndRedoesATask(t *testing.T) {
	p := newProject(t, map[string]string{"site.yml": `
- hosts: a
  gather_facts: false
  tasks:
    - {assert: {that: size == 2, fail_msg: "is {{ size }}"}, vars: {size: 1}, debugger: on_failed}
    - {fail: {msg: first}, debugger: on_failed, ignore_errors: true}
    - {debug: {var: size}}
`})
	p.input = "p~task.args['fail_msg'] task_vars['size']~=~2 task.args['success_msg']~=~'mended' update_task redo"
	printed, code := p.run()
	for _, want := range []string{"(debug)> 'is 1'", `"msg": "mended"`, "ok=3", "failed=0", "'size' is undefined"} {
		if !strings.Contains(printed, want) || code != 0 {
			t.Errorf("exit %d, and no %q in:\n%s", code, want, printed)
		}
	}
}

func TestStepRunsOnlyWhatIsConfirmed(t *testing.T) {
	p := newProject(t, map[string]string{"site.yml": `
- hosts: a
  gather_facts: false
  tasks: [{debug: {msg: one}}, {debug: {msg: two}}, {debug: {msg: three}}, {debug: {msg: four}}]
`})
	p.input, p.tweak = "y n c", func(o *engine.Options) { o.Step = true }
	printed, code := p.run()
	if code != 0 || strings.Contains(printed, `"two"`) || strings.Count(printed, `"msg"`) != 3 {
		t.Errorf("exit %d:\n%s", code, printed)
	}
}
