// Package credential finds the secrets that stand inside a module's arguments, where no_log does not reach:
// a member of a dict, a name=value setting, or the password of a URL.
package credential

import (
	"slices"
	"strings"

	"playc/ir/value"
)

const stars = "********"

// Set holds such secrets. It masks one only where it stands as a credential, so a password such as
// "postgres" does not blot out, and so give away, the user of that name.
type Set []string

// isName reports whether a name ends as that of a secret does. password_file and password_encryption do not.
func isName(name string) bool {
	name = strings.ToLower(name)
	if last := name[strings.LastIndexAny(name, "_-. ")+1:]; last == "pass" || last == "cookie" {
		return true
	}
	return slices.ContainsFunc([]string{
		"password", "passwd", "passphrase", "_pwd", "secret", "token", "authorization", "apikey", "api_key", "api-key", "secret_key", "access_key",
	}, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// isText knows the arguments and results that hold the author's own text or code, which is shown as the reference shows it.
func isText(name string) bool {
	switch name {
	case "_raw_params", "cmd", "argv", "stdin", "command", "job", "content", "line", "block", "regexp", "replace", "search_string",
		"query", "query_result", "query_all_results", "stdout", "stdout_lines", "stderr", "stderr_lines", "invocation":
		return true
	}
	return false
}

// AddInside adds what stands inside the members of arguments or of a result. Whether a whole member is secret is for its module to say.
func (s *Set) AddInside(members *value.Dict) {
	for name, v := range members.All() {
		if !isText(name) {
			s.learn(v)
		}
	}
}

// Add adds one secret, unless it is only a switch or has been masked already.
func (s *Set) Add(secret string) {
	_, isSwitch := value.ParseBool(value.String(secret))
	if secret != "" && !isSwitch && secret != stars && !slices.Contains(*s, secret) && !strings.HasPrefix(secret, "VALUE_SPECIFIED_IN_NO_LOG") {
		*s = append(*s, secret)
	}
}

func isScalar(v value.Value) bool {
	switch v.(type) {
	case value.Str, value.Int, value.BigInt:
		return true
	}
	return false
}

func (s *Set) learn(v value.Value) {
	switch v := v.(type) {
	case *value.Dict:
		for name, member := range v.All() {
			if isScalar(member) && isName(name) {
				s.Add(value.Text(member))
			} else {
				s.learn(member)
			}
		}
	case *value.List:
		for _, item := range v.Items() {
			s.learn(item)
		}
	case value.Str:
		for start, end := range places(v.Text) {
			s.Add(v.Text[start:end])
		}
	}
}

// places yields where each credential in a text starts, and where it seems to end.
func places(text string) func(yield func(start, end int) bool) {
	upTo := func(from int, enders string) int {
		if n := strings.IndexAny(text[from:], enders); n >= 0 {
			return from + n
		}
		return len(text)
	}
	return func(yield func(start, end int) bool) {
		for at := upTo(0, "=:"); at < len(text); at = upTo(at+1, "=:") {
			start, end := at+1, at+1
			before := strings.TrimRight(text[:at], `"'\ `)
			name := before[len(strings.TrimRightFunc(before, isOfName)):]
			switch {
			case strings.HasPrefix(text[at:], "://"):
				start, end = InAuthority(text[at+3 : upTo(at+3, "/ \t\r\n")])
				start, end = at+3+start, at+3+end
			case !isName(name):
			case len(name) == at && text[at] == '=' && name == strings.ToUpper(name): // an entry of an environment
				end = len(text)
			default:
				start = len(text) - len(strings.TrimLeft(text[start:], `"'\ `))
				if end = upTo(start, "\"'\\ \t\r\n,;&"); text[start-1] == '"' || text[start-1] == '\'' {
					end = upTo(start, text[start-1:start]+"\n")
				}
			}
			if start < end && !yield(start, end) {
				return
			}
		}
	}
}

// InAuthority says where the secret is in what follows a URL's "://": the password, or a lone name that is as long as a token. Without one, start is not before end.
func InAuthority(authority string) (start, end int) {
	const shortestToken = 20
	end = max(0, strings.LastIndexByte(authority, '@'))
	if colon := strings.IndexByte(authority[:end], ':'); colon >= 0 {
		return colon + 1, end
	} else if end < shortestToken || strings.ContainsAny(authority[:end], "/@") {
		return 0, 0
	}
	return 0, end
}

func isOfName(r rune) bool {
	return r == '_' || r == '-' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z'
}

// Text returns text with stars for each of the set's secrets that stands there as a credential.
func (s Set) Text(text string) string {
	var masked strings.Builder
	done := 0
	for start := range places(text) {
		length := 0
		for _, secret := range s {
			if start >= done && strings.HasPrefix(text[start:], secret) {
				length = max(length, len(secret))
			}
		}
		if length > 0 {
			masked.WriteString(text[done:start] + stars)
			done = start + length
		}
	}
	return masked.String() + text[done:]
}

// Dict is Value for a dict, which may be nil.
func (s Set) Dict(d *value.Dict) *value.Dict {
	if d == nil {
		return nil
	}
	masked := value.NewDict(d.Len())
	for _, e := range d.Entries() {
		if isScalar(e.Value) && slices.Contains(s, value.Text(e.Value)) && isName(value.Text(e.Key)) {
			masked.Put(e.Key, value.String(stars))
		} else {
			masked.Put(e.Key, s.Value(e.Value))
		}
	}
	return masked
}

// Value returns a copy of v with the set's secrets masked.
func (s Set) Value(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Dict:
		return s.Dict(v)
	case *value.List:
		masked := value.NewList()
		for _, item := range v.Items() {
			masked.Append(s.Value(item))
		}
		return masked
	case value.Str:
		if masked := s.Text(v.Text); masked != v.Text {
			return value.String(masked)
		}
	}
	return v
}

// Hidden returns arguments without the secrets inside them.
func Hidden(args *value.Dict) *value.Dict {
	var found Set
	if found.AddInside(args); found == nil {
		return args
	}
	return found.Dict(args)
}
