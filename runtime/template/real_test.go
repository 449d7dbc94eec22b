package template

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"playc/ir/value"
)

func TestReal(t *testing.T) {
	data, _ := os.ReadFile("/tmp/jinja_real.jsonl")
	n, ok := 0, 0
	for line := range strings.Lines(string(data)) {
		var r []string
		if json.Unmarshal([]byte(line), &r) != nil { continue }
		e := New(Options{SearchPath: []string{r[0] + "/templates"}})
		e.machine.Library = harmless{e.machine.Library}
		v, _ := e.loader.LoadDict(r[0] + "/defaults/main.yml")
		f, _ := e.loader.LoadDict("/tmp/jinja_real/facts.yml")
		v = v.Copy().Update(f)
		var got string
		var err error
		if r[1] == "v" {
			var x value.Value
			x, err = e.Value(t.Context(), "{{ "+r[2]+" }}", v)
			got = outcome(x, err)
		} else if got, err = e.File(t.Context(), r[2], v); err != nil {
			got = outcome(nil, err)
		}
		n++
		if !strings.HasPrefix(r[3], "!") { ok++ }
		if got != r[3] && !(err != nil && strings.Contains(err.Error(), "No filter named")) {
			i := 0
			for i < len(got) && i < len(r[3]) && got[i] == r[3][i] { i++ }
			i = max(0, i-30)
			t.Errorf("%s: ref %.80q got %.80q %v", strings.TrimPrefix(r[2], "/tmp/jinja_real/"), r[3][i:], got[i:], err)
		}
	}
	t.Log(n, ok)
}
