package module

import (
	"strings"
	"testing"
)

func FuzzModes(f *testing.F) {
	f.Add("u=rwX,go-w+s", uint32(0o644))
	f.Add("=,a", uint32(0))
	f.Fuzz(func(t *testing.T, mode string, perm uint32) {
		_, octal := parseOctal(mode)
		if got, err := ApplyMode(mode, Info{Mode: perm}, 0o22); err == nil && !octal && got > 0o7777 {
			t.Errorf("%q on %o gives %o", mode, perm, got)
		}
	})
}

func TestPasswordsStayOutOfMessages(t *testing.T) {
	got := Command{Args: []string{"get", "--password", "s3", "--passwd=s3", "https://me:s3@host/a@b"}}.String()
	if strings.Contains(got, "s3") || !strings.Contains(got, "https://me:") {
		t.Error(got)
	}
}
