package repos

import "testing"

func TestAnIDIsNotTheStartOfAnother(t *testing.T) {
	for id, want := range map[string]bool{"org.case.code": false, "org.case.code-oss": true, "editor": true} {
		if got := isListed("my editor\torg.case.code-oss\t1\tstable\n", id); got != want {
			t.Errorf("%s: got %t", id, got)
		}
	}
}
