package journal

import (
	"fmt"
	"hash/crc32"
	"os"
	"strings"

	"playc/ir/value"
	"playc/runtime/mask"
)

// A text that holds the value of one of the controller's environment variables is stored as a gap with more to it: the
// variable's name, a check and the parts around it. It is whole again if the variable still has that value.

// checkOf is too short to tell a secret by.
func checkOf(text string) value.Int { return value.Int(crc32.ChecksumIEEE([]byte(text)) >> 16) }

// borrow returns a text of the variable name without what it has from the environment.
func (s *sieve) borrow(v value.Value, text, name string) value.Value {
	for _, variable := range s.environ {
		secret := os.Getenv(variable)
		if _, isText := v.(value.Str); !isText || !strings.Contains(text, secret) {
			continue
		}
		gap := []value.Value{value.Omit, value.String(s.secrets.Text(name)), value.String(variable), checkOf(secret)}
		for part := range strings.SplitSeq(text, secret) {
			gap = append(gap, s.borrow(value.String(part), part, name))
		}
		return value.NewTuple(gap...)
	}
	if s.borrowed.Text(text) != text { // it is encoded, or is a line of one
		return s.gap(name)
	}
	return v
}

// giveBack undoes borrow.
func (d *decoder) giveBack(gap []value.Value) value.Value {
	name, variable := value.Text(gap[1]), value.Text(gap[2])
	secret := os.Getenv(variable)
	if secret == "" || gap[3] != checkOf(secret) {
		d.lacking = append(d.lacking, "$"+variable+" (which is no longer as it was)")
		return &value.Undefined{Broken: true, Err: fmt.Errorf("a part of '%s' came from $%s, and was not stored with the run: set that as it was, or give '%[1]s' with -e", name, variable)}
	}
	var parts []string
	for _, part := range gap[4:] {
		whole := d.restore(part)
		text, isText := whole.(value.Str)
		if !isText {
			return whole
		}
		parts = append(parts, text.Text)
	}
	return value.String(strings.Join(parts, secret))
}

// hostEnviron leaves out of a host's environment, without naming them, the variables that nothing mentions.
func (s *sieve) hostEnviron(environ *value.Dict, name string, hidden bool) value.Value {
	kept := s.dict(environ, name, hidden, false)
	if members, ok := kept.(*value.Dict); ok {
		for variable := range environ.All() {
			if !mask.Ordinary(variable) && !s.mentioned[variable] {
				members.Set(variable, silentGap(name))
			}
		}
	}
	return kept
}
