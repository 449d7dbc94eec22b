// Package pyre is Python's re module.
//
// A pattern is checked by Python's rules and rewritten for a backtracking
// engine. Offsets count bytes. A byte that is not UTF-8 is one character, and
// comes back unchanged. A search that backtracks for too long is an error.
package pyre

import (
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/dlclark/regexp2"
)

// Flags are the flags of re.compile.
type Flags uint8

// The flags.
const (
	IgnoreCase Flags = 1 << iota
	Multiline
	DotAll
	Verbose
	ASCII // also right for a pattern that Python would compile from bytes
)

const (
	cacheSize = 4096
	longText  = 16 << 10 // characters
)

// timeLimits are for one search, in a short text and in a long one. Nothing else ends a search, so an interrupt waits for them.
var timeLimits = [...]time.Duration{2 * time.Second, 10 * time.Second}

// anchoring says where a match may lie.
type anchoring uint8

const (
	anywhere anchoring = iota
	atStart
	whole
	advancing // anywhere, but not empty at the place where the search starts
	anchorings
)

// Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string
	translation
	engines [len(timeLimits)][anchorings]func() (*regexp2.Regexp, error)
	piece   int // how much of a long text Sub searches at once; 0 where a match may span lines
}

type cacheKey struct {
	pattern string
	flags   Flags
}

var cache struct {
	sync.RWMutex
	patterns map[cacheKey]*Regexp
}

// Compile is re.compile. It remembers recent patterns, so callers need not.
func Compile(pattern string, flags Flags) (*Regexp, error) {
	key := cacheKey{pattern, flags}
	cache.RLock()
	re := cache.patterns[key]
	cache.RUnlock()
	if re != nil {
		return re, nil
	}
	re, err := compile(pattern, flags)
	if err != nil {
		return nil, err
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.patterns == nil || len(cache.patterns) >= cacheSize {
		cache.patterns = map[cacheKey]*Regexp{}
	}
	cache.patterns[key] = re
	return re, nil
}

func compile(pattern string, flags Flags) (*Regexp, error) {
	translated, err := translate(pattern, flags)
	if err != nil {
		return nil, err
	}
	re := &Regexp{pattern: pattern, translation: translated}
	if staysOnItsLine(pattern, flags) {
		re.piece = 64 << 10
	}
	frames := [anchorings]string{anywhere: `%s`, atStart: `\A(?:%s)`, whole: `\A(?:%s)\z`, advancing: `(?:%s)(?!\G)`}
	for size, limit := range timeLimits {
		for i, frame := range frames {
			re.engines[size][i] = sync.OnceValues(func() (*regexp2.Regexp, error) {
				engine, err := regexp2.Compile(fmt.Sprintf(frame, re.source), regexp2.None)
				if err != nil {
					return nil, fmt.Errorf("cannot compile the regular expression %q: %w", pattern, err)
				}
				engine.MatchTimeout = limit
				return engine, nil
			})
		}
	}
	return re, nil
}

// staysOnItsLine reports whether a pattern surely neither matches a line break nor looks past one.
func staysOnItsLine(pattern string, flags Flags) bool {
	if flags&DotAll != 0 || flags&Multiline == 0 && strings.ContainsAny(pattern, "^$") || strings.Contains(pattern, "[^") {
		return false
	}
	for i := 0; i < len(pattern); i++ {
		switch c, rest := pattern[i], pattern[i+1:]; {
		case c < ' ', c == '(' && len(rest) > 1 && rest[0] == '?' && !strings.Contains(":P=!<", rest[1:2]):
			return false
		case c == '\\' && rest != "":
			isSign := rest[0] >= ' ' && !unicode.IsLetter(rune(rest[0])) && !unicode.IsDigit(rune(rest[0]))
			if i++; !isSign && !strings.Contains("dwS", rest[:1]) && (rest[0] != 'b' || strings.HasPrefix(rest, "b-")) {
				return false
			}
		}
	}
	return true
}

// String returns the pattern.
func (re *Regexp) String() string { return re.pattern }

// Groups is the number of capturing groups.
func (re *Regexp) Groups() int { return len(re.names) }

// GroupIndex returns the number of a named group, or -1.
func (re *Regexp) GroupIndex(name string) int { return re.groupIndex(name) }

// Search returns the first match in text, or nil.
func (re *Regexp) Search(text string) (*Match, error) { return re.first(text, anywhere) }

// Match returns the match at the start of text, or nil.
func (re *Regexp) Match(text string) (*Match, error) { return re.first(text, atStart) }

// FullMatch returns the match of all of text, or nil.
func (re *Regexp) FullMatch(text string) (*Match, error) { return re.first(text, whole) }

// FindAll returns every match, as finditer does.
func (re *Regexp) FindAll(text string) ([]*Match, error) { return re.all(text, 0) }

func (re *Regexp) first(text string, where anchoring) (*Match, error) {
	if !strings.Contains(text, re.required) {
		return nil, nil
	}
	m, _, err := re.find(newSubject(text), 0, where)
	return m, err
}

// all returns up to limit matches. A limit of 0 means every one.
func (re *Regexp) all(text string, limit int) ([]*Match, error) {
	if !strings.Contains(text, re.required) {
		return nil, nil
	}
	var matches []*Match
	s, at, where := newSubject(text), 0, anywhere
	for limit == 0 || len(matches) < limit {
		m, end, err := re.find(s, at, where)
		if m == nil {
			return matches, err
		}
		matches = append(matches, m)
		if at, where = end, anywhere; m.Start() == m.End() {
			where = advancing
		}
	}
	return matches, nil
}

// find searches from the character at, and also returns the character after the match.
func (re *Regexp) find(s subject, at int, where anchoring) (*Match, int, error) {
	engine, err := re.engines[min(len(s.runes)/longText, 1)][where]()
	if err != nil {
		return nil, 0, err
	}
	found, err := engine.FindRunesMatchStartingAt(s.runes, at)
	if err != nil {
		// The engine's own error quotes the text, which may be a secret.
		return nil, 0, fmt.Errorf("the regular expression %q was still backtracking after %v: avoid repeating a group that itself repeats", re.pattern, engine.MatchTimeout)
	}
	if found == nil {
		return nil, 0, nil
	}
	m := &Match{re: re, text: s.text, spans: make([]int, 0, 2*re.Groups()+2)}
	for i := range re.Groups() + 1 {
		if group := found.GroupByNumber(i); i > 0 && (group == nil || len(group.Captures) == 0) {
			m.spans = append(m.spans, -1, -1)
		} else {
			m.spans = append(m.spans, s.offset(group.Index), s.offset(group.Index+group.Length))
		}
	}
	return m, found.Index + found.Length, nil
}

// Escape is re.escape.
func Escape(text string) string {
	var b strings.Builder
	for i := range len(text) {
		if strings.IndexByte("()[]{}?*+-|^$\\.&~# \t\n\r\v\f", text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}
