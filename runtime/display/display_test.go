package display

import (
	"testing"

	"playc/runtime/config"
)

func TestColorFollowsTheTerminalAndTheSettings(t *testing.T) {
	for _, test := range []struct {
		columns int
		environ []string
		want    string
	}{
		{0, nil, "x"},
		{80, nil, "\x1b[0;32mx\x1b[0m"},
		{80, []string{"NO_COLOR=anything"}, "x"},
		{80, []string{"TERM=dumb"}, "x"},
		{0, []string{"ANSIBLE_FORCE_COLOR=1", "ANSIBLE_COLOR_OK=bright magenta"}, "\x1b[1;35mx\x1b[0m"},
		{80, []string{"ANSIBLE_COLOR_OK=rgb520"}, "\x1b[38;5;208mx\x1b[0m"},
	} {
		cfg, err := config.Load(append(test.environ, "HOME="+t.TempDir()), t.TempDir(), nil)
		if err != nil {
			t.Fatal(err)
		}
		display := New(nil, nil, Style{Config: cfg, Columns: test.columns})
		if got := display.Paint("x", OK); got != test.want {
			t.Errorf("%d columns, %q: got %q, want %q", test.columns, test.environ, got, test.want)
		}
	}
}
