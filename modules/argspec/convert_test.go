package argspec

import (
	"testing"

	"playc/ir/value"
	"playc/ir/value/pypath"
)

func FuzzConvert(f *testing.F) {
	for _, seed := range []string{`{'a': '\x41"'}`, `a=1 b='\`, "1.5 Mb", "~root/${A}$B$", `{'`, "9e18E"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, to := range []Type{Str, Bool, Int, Float, List, Dict, JSON, Bytes, Bits} {
			if v, err := convert(to, value.String(text), nil); err == nil {
				if again, err := convert(to, v, nil); err != nil || value.Repr(again) != value.Repr(v) && to != Bytes && to != Bits {
					t.Errorf("%q as %s is %v, and then %v, %v", text, to, v, again, err)
				}
			}
		}
		if expanded := pypath.ExpandVars(text, func(string) (string, bool) { return "", false }); expanded != text {
			t.Errorf("%q expands to %q with no variables", text, expanded)
		}
	})
}
