package database

import (
	"strings"
	"testing"
)

// Whatever a name holds, each part is one closed quotation, so nothing of it is read as SQL.
func FuzzQuoteParts(f *testing.F) {
	for _, name := range []string{"a", "a.b", `"a.b".c`, `a"; DROP TABLE b; --`, `"a`, `"a"b`, ".a", "a.", `""`, ""} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		parts, err := QuoteParts(name, `"`)
		if err == nil && len(parts) == 0 {
			t.Fatal("no parts and no error")
		}
		for _, part := range parts {
			if _, rest, closed := CutQuoted(part); !strings.HasPrefix(part, `"`) || !closed || rest != "" {
				t.Fatalf("%q has the part %s", name, part)
			}
		}
	})
}
