package vault

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
)

// Embedded is a vault as it lies in a text: a whole file, a YAML scalar of any style, or a JSON string.
type Embedded struct {
	Start, End int // from the header's first byte to the last digit
	Line       int
	Whole      bool   // it is the file
	Comment    bool   // it is commented out
	Key        string // the one that it is the value of, if that can be told

	header []byte
	gaps   [][]byte // what stands before each row
	rows   [][]byte
}

type patterns struct{ header, lineEnd, row, key *regexp.Regexp }

var embeddedPatterns = sync.OnceValue(func() patterns {
	return patterns{
		header:  regexp.MustCompile(`^\$ANSIBLE_VAULT;[ \t]*[0-9.]+[ \t]*;[ \t]*\w+(;[^\r\n\\"]*[^\s\\"])?`),
		lineEnd: regexp.MustCompile(`^[ \t]*([\r\n]|\\+[nr])`),
		// The body is the hex form of hex digits and line ends, so its only letter is the a of 0a.
		row: regexp.MustCompile(`^((?:\s|\\+[nr]|\\\r?\n|\\ |#)+)([0-9aA]+)(?:[ \t]*(?:[\r\n\\"']|$)|[ \t]+[0-9aA])`),
		key: regexp.MustCompile(`([\w.-]+)["']?\s*[:=]\s*(?:&\S+\s+)?(!vault\S*\s*|\{\s*"__ansible_vault"\s*:\s*)?(?:[|>][-+0-9]*\s*(?:#.*\s*)?|["'])?$`),
	}
})

// Find returns the vaults in a text, damaged ones too. A header with no body counts only where a vault must stand.
func Find(text []byte) (found []Embedded) {
	const lookBack = 200
	p, line, counted := embeddedPatterns(), 1, 0
	for at := 0; ; {
		next := bytes.Index(text[at:], []byte(magic))
		if next < 0 {
			return found
		}
		start := at + next
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		before := text[max(0, start-lookBack):start]
		e := Embedded{Start: start, Line: line, Whole: start == 0, header: p.header.Find(text[start:min(len(text), start+lookBack)])}
		e.Comment = bytes.HasPrefix(bytes.TrimSpace(before[bytes.LastIndexByte(before, '\n')+1:]), []byte("#"))
		e.End = start + max(len(e.header), len(magic))
		for e.header != nil {
			row := p.row.FindSubmatch(text[e.End:])
			if row != nil && len(e.rows) == 0 && !p.lineEnd.Match(row[1]) {
				break
			} else if row == nil || !e.Comment && bytes.Contains(row[1], []byte("#")) {
				break
			}
			e.gaps, e.rows, e.End = append(e.gaps, row[1]), append(e.rows, row[2]), e.End+len(row[1])+len(row[2])
		}
		tagged := false
		if key := p.key.FindSubmatch(before); key != nil {
			e.Key, tagged = string(key[1]), len(key[2]) > 0
		}
		if at = e.End; len(e.rows) > 0 || e.Whole || tagged {
			found = append(found, e)
		}
	}
}

// Envelope parses the vault.
func (e *Embedded) Envelope() (*Envelope, error) {
	return Parse(slices.Concat(e.header, []byte("\n"), bytes.Join(e.rows, nil)))
}

// Respell lays another vault out as this one is, to stand between Start and End. With one label and salts of one length, only digits differ.
func (e *Embedded) Respell(vault []byte) []byte {
	header, body, _ := bytes.Cut(vault, []byte("\n"))
	digits, out := bytes.Join(bytes.Fields(body), nil), slices.Clone(header)
	if old, err := e.Envelope(); err == nil {
		if now, err := Parse(vault); err == nil && now.ID == old.ID {
			out = slices.Clone(e.header)
		}
	}
	for i := 0; len(digits) > 0; i++ {
		gap, width := e.gaps[min(i, len(e.gaps)-1)], len(e.rows[0])
		if i < len(e.rows)-1 || i == len(e.rows)-1 && len(digits) == len(e.rows[i]) {
			width = len(e.rows[i])
		}
		width = min(width, len(digits))
		out, digits = append(append(out, gap...), digits[:width]...), digits[width:]
	}
	return out
}
