package libpq

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"playc/ir/value"
)

func TestPhrasesStayInTheirPlace(t *testing.T) {
	for text, want := range map[string]bool{
		"f(int, text)": true, `"$user", public`: true, `'a;--'`: true, `"a""b"`: true,
		"f(); DROP TABLE t": false, "f() --": false, "a /* b": false, "$$": false, "f(": false, ") (": false, `'a`: false, `E'\' x '`: false,
	} {
		if IsPhrase(text) != want {
			t.Errorf("IsPhrase(%q) is not %v", text, want)
		}
	}
}

func FuzzValues(f *testing.F) {
	for _, text := range []string{"", "NULL", `a "b" \`, `{{1,NULL},{"x`, "[1:2]={", "1 year -3 days 04:05", "infinity", "24:00:00+02"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, oid := range []uint32{pgtype.Int4ArrayOID, pgtype.IntervalArrayOID, pgtype.IntervalOID, pgtype.TimetzOID, pgtype.DateOID, pgtype.ByteaOID} {
			decode(oid, []byte(text))
		}
		pointAt(text, len(text)/2)
		spelt := `{"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `",NULL}`
		if got := decode(pgtype.TextArrayOID, []byte(spelt)); !value.Equal(got, value.NewList(value.String(text), value.None)) {
			t.Fatalf("%s reads as %s", spelt, value.Repr(got))
		}
	})
}
