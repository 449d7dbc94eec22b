package hba

import (
	"slices"
	"strings"
	"testing"

	"playc/ir/value"
)

// A file that parses is written back as it was, and sorting loses no line but the empty ones.
func FuzzFile(f *testing.F) {
	f.Add("# a\nhost all all 0.0.0.0/0 reject\n\ninclude x\nlocal all a peer # b\nhost b,a \"c d\" 10.1.2.3 255.255.0.0 \\\n ldap a=\"#\"\n \n")
	f.Add("host all all ::1/128 md5\r\nhost all all .x trust")
	f.Fuzz(func(t *testing.T, content string) {
		entries, err := parse(content)
		if err != nil {
			return
		}
		if got := render(entries); got != strings.ReplaceAll(content, "\r\n", "\n") {
			t.Fatalf("written back as %q", got)
		}
		ordered := sorted(slices.Clone(entries))
		for _, e := range entries {
			if e.text != "" && !slices.ContainsFunc(ordered, func(other entry) bool { return other.line == e.line }) {
				t.Fatalf("sorting lost %q", e.text)
			}
		}
	})
}

// No argument adds a second rule, or hides the line that follows.
func FuzzWish(f *testing.F) {
	f.Add("10.0.0.0/8", "a=b", "note")
	f.Add("all\ttrust\nhost\tall\tall\tall", "", "")
	f.Add("all", "a=\"\nlocal all all trust\n\"", "")
	f.Add("all", "", "x\nlocal all all trust")
	f.Add("all", "", `x\`)
	f.Fuzz(func(t *testing.T, address, options, comment string) {
		e, err := Wish{Contype: "host", Address: address, Method: "md5", Options: value.String(options), Comment: comment}.entry()
		if e.databases, e.users = "all", "all"; err != nil || e.staysItself() != nil {
			return
		}
		read, err := parse(e.String() + "\nlocal all all reject")
		rules := slices.DeleteFunc(read, func(e entry) bool { return e.kind == remark || e.kind == blank })
		if err != nil || len(rules) != 2 || rules[0].method != "md5" || rules[1].method != "reject" {
			t.Fatalf("%q reads as %v: %v", e, rules, err)
		}
	})
}
