// Package mask keeps a run's secrets out of all that playc shows beyond the reference's transcript.
//
// A template's result does not know where its parts came from, so the texts themselves are looked
// for: as they are, and however a template or a module has quoted, escaped, folded or encoded them.
package mask

import (
	"encoding/base64"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"playc/ir/secret"
	"playc/ir/value"
	"playc/parse/yaml"
)

const (
	stars = "********"
	// shortest keeps values such as 1 or "on" from blotting out everything.
	shortest = 4
	// bulky is the size from which a text is an archive or a dump rather than a password. Only its own lines are looked for.
	bulky = 256 << 10
)

// Set is the secrets that are known so far. It is safe for concurrent use, and a nil *Set hides nothing.
type Set struct {
	mu          sync.Mutex
	known       map[string]bool
	exact, bare index
	opened      func() [][]byte
	spared      func() []string
	read        int // how many of the opened vaults have been added
	logins      map[string]bool
}

// New returns a Set. opened, which may be nil, gives the plain text of the vaults that have been opened so far, oldest first.
func New(opened func() [][]byte) *Set {
	return &Set{known: map[string]bool{}, logins: map[string]bool{}, exact: index{}, bare: index{}, opened: opened, spared: func() []string { return nil }}
}

// Spare keeps the names of hosts readable, even where a vault holds them. The recap shows them anyway.
func (s *Set) Spare(hosts []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spared = sync.OnceValue(func() []string { return slices.Sorted(slices.Values(hosts)) })
}

// Add takes every text and number in v as a secret.
func (s *Set) Add(v value.Value) { s.learn(v, true) }

// AddLogin is Add for what opens a host or a vault, and so may not be stored even under encryption.
func (s *Set) AddLogin(v value.Value) {
	if s == nil || !value.Truth(v) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logins[plain(v)] = true
	s.addValue(v, true)
}

// Logins returns a Set of what AddLogin has been given.
func (s *Set) Logins() *Set {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	logins := New(nil)
	logins.spared = s.spared
	for text := range s.logins {
		logins.addText(text)
	}
	return logins
}

// Name reports whether a value under this name counts as a secret. Two that every host reports only look like one.
func Name(name string) bool { return name != "PWD" && name != "pw_name" && secret.Name(name) }

// AddNamed takes as secrets those parts of v that came out of a vault or a hidden prompt, or stand under a name such as password.
func (s *Set) AddNamed(v value.Value) { s.learn(v, false) }

func (s *Set) learn(v value.Value, all bool) {
	if s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.addValue(v, all)
	}
}

func (s *Set) addValue(v value.Value, all bool) {
	switch v := v.(type) {
	case *value.Dict:
		for name, member := range v.All() {
			switch member.(type) {
			case *value.Dict, *value.List: // such as getent_passwd
				s.addValue(member, all)
			default:
				if s.addValue(member, all || Name(name)); secret.IsLogin(name) && value.Truth(member) && !value.IsLazy(member) {
					s.logins[plain(member)] = true
				}
			}
		}
	case *value.List:
		for _, item := range v.Items() {
			s.addValue(item, all)
		}
	case value.Str, value.Bytes, value.Int, value.BigInt, value.Float:
		if all || secret.Vaulted(v) {
			s.addText(plain(v))
		}
	}
}

func plain(v value.Value) string {
	if data, ok := v.(value.Bytes); ok {
		return string(data)
	}
	return value.Text(v)
}

// addText also takes each line as a secret of its own, since diffs and live output come in lines.
func (s *Set) addText(text string) {
	if len(text) < shortest || s.known[text] {
		return
	}
	s.known[text] = true
	for _, line := range append(value.SplitLines(text, false), text) {
		line = strings.TrimSpace(line)
		if _, isHost := slices.BinarySearch(s.spared(), line); isHost || len(line) < shortest || slices.Contains([]string{"true", "false", "none", "null"}, strings.ToLower(line)) {
			continue
		}
		if len(text) >= bulky {
			s.exact.add(line)
			continue
		}
		for _, form := range forms(line) {
			s.exact.add(form)
			bare, _ := skeleton(form, false)
			s.bare.add(bare)
		}
	}
}

// forms lists a secret with those of its encodings that skeleton does not see through.
func forms(text string) []string {
	query, markup := url.QueryEscape(text), html.EscapeString(text)
	path := strings.ReplaceAll(query, "+", "%20")
	quoted := strconv.Quote(text)
	byByte := make([]rune, len(text)) // as Python shows bytes
	for i := range byByte {
		byByte[i] = rune(text[i])
	}
	all := []string{
		text, quoted[1 : len(quoted)-1], string(byByte), query, path, strings.ReplaceAll(path, "%2F", "/"),
		markup, strings.NewReplacer("&#34;", "&quot;", "&#39;", "&apos;").Replace(markup), strings.NewReplacer("&#34;", `"`, "&#39;", "'").Replace(markup),
	}
	// Within a longer text, a secret can start at any of the three bytes of a group.
	for shift := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString([]byte("  "[:shift] + text))
		if own := encoded[(8*shift+5)/6 : 8*(shift+len(text))/6]; len(own) >= 2*shortest-1 {
			all = append(all, own)
		}
	}
	return all
}

func (s *Set) addVaults() {
	if s.opened == nil {
		return
	}
	opened := s.opened()
	for _, plaintext := range opened[s.read:] {
		if len(plaintext) >= bulky && !utf8.Valid(plaintext) { // no output shows such a file
			continue
		}
		s.addText(string(plaintext))
		vars, _ := yaml.Load("vault", plaintext, yaml.Options{Secret: true})
		if s.addValue(vars, true); vars != nil && vars.TypeName() == "dict" {
			continue
		}
		for line := range strings.Lines(string(plaintext)) { // perhaps an INI or an environment file
			if _, setting, ok := strings.Cut(line, "="); ok && slices.Contains(plaintext, '\n') {
				s.addText(strings.Trim(setting, " \r\n\"'"))
			}
		}
	}
	s.read = len(opened)
}

// Text returns text with stars in the place of each secret.
func (s *Set) Text(text string) string {
	if s == nil || len(text) < shortest {
		return text
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.addVaults(); len(s.exact) == 0 {
		return text
	}
	found := s.exact.find(text)
	if bare, _ := skeleton(text, false); len(s.bare.find(bare)) > 0 {
		_, sources := skeleton(text, true)
		for _, at := range s.bare.find(bare) {
			found = append(found, span{sources[at.start].start, sources[at.end-1].end})
		}
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	var masked strings.Builder
	done := 0
	for i, at := range found {
		if i == 0 || at.start > done {
			masked.WriteString(text[done:at.start] + stars)
		}
		done = max(done, at.end)
	}
	return masked.String() + text[done:]
}

// Value returns a copy of v with each secret masked. Keys stay as they are, so that it can still be read as a result.
func (s *Set) Value(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Dict:
		masked := value.NewDict(v.Len())
		for _, e := range v.Entries() {
			name, _ := e.Key.(value.Str)
			stream, inLines := strings.CutSuffix(name.Text, "_lines")
			switch whole, isText := v.At(stream).(value.Str); {
			case secret.IsLogin(name.Text) && value.Truth(e.Value): // however short it is
				masked.Put(e.Key, value.String(stars))
			case inLines && isText: // stdout_lines would have a folded secret in parts
				masked.Put(e.Key, value.Strings(value.SplitLines(s.Text(whole.Text), false)))
			default:
				masked.Put(e.Key, s.Value(e.Value))
			}
		}
		return masked
	case *value.List:
		masked := value.NewList()
		for _, item := range v.Items() {
			masked.Append(s.Value(item))
		}
		return masked
	case value.Str, value.Bytes, value.Int, value.BigInt, value.Float:
		if masked := s.Text(plain(v)); masked != plain(v) {
			return value.String(masked)
		}
	}
	return v
}
