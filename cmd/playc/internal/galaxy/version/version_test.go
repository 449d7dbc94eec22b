package version

import "testing"

func TestOrder(t *testing.T) {
	ascending := []string{"main", "0.9", "1.0.0-1", "1.0.0-alpha", "1.0.0-alpha.2", "1.0.0-alpha.10", "1.0.0+build", "v1.2.0", "1.10.0"}
	for i, a := range ascending {
		for _, b := range ascending[i+1:] {
			if Compare(a, b) >= 0 || Compare(b, a) <= 0 || Compare(a, a) != 0 {
				t.Errorf("%s must come before %s", a, b)
			}
		}
	}
}

func TestRanges(t *testing.T) {
	for spec, want := range map[string]bool{
		"*": true, "1.2.0": true, "==1.2": true, ">=1.2.0, <2": true, "<=1.2.0,!=1.1.0": true,
		">1.2.0": false, "!=1.2.0": false, "=1.3.0": false, ">=1,<1.2.0": false,
	} {
		if CheckRange(spec) != nil || Within("1.2.0", spec) != want {
			t.Errorf("1.2.0 within %q: want %v", spec, want)
		}
	}
	for _, spec := range []string{"", "~=1.0", "^1", "=>1", "latest"} {
		if CheckRange(spec) == nil {
			t.Errorf("%q was accepted", spec)
		}
	}
}
