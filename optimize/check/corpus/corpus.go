// Package corpus searches the text of a whole project, for what its author has written outside the playbooks that are checked.
package corpus

import (
	"path/filepath"
	"slices"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

// File is a text file of the project.
type File struct {
	Path string
	Text string
}

// Corpus reads the files when it is first asked.
type Corpus struct {
	files func() []File
	uses  map[string][]Use
}

// New takes nil for a project of which nothing is known.
func New(files func() []File) *Corpus {
	if files == nil {
		files = func() []File { return nil }
	}
	return &Corpus{files, map[string][]Use{}}
}

// Use is a word or phrase in a line, with the text on both sides of it.
type Use struct {
	Pos           diag.Pos
	Before, After string
}

// Uses lists where a text stands as a whole word.
func (c *Corpus) Uses(word string) []Use {
	all, searched := c.uses[word]
	if searched || word == "" {
		return all
	}
	for _, f := range c.files() {
		line, counted := int32(1), 0
		for at := range occurrences(f.Text, word) {
			line, counted = line+int32(strings.Count(f.Text[counted:at], "\n")), at
			after, _, _ := strings.Cut(f.Text[at+len(word):], "\n")
			all = append(all, Use{diag.Pos{File: f.Path, Line: line}, f.Text[strings.LastIndexByte(f.Text[:at], '\n')+1 : at], after})
		}
	}
	c.uses[word] = all
	return all
}

// Text returns a file's text, or "" if it is no small text file of the project.
func (c *Corpus) Text(path string) string {
	if i := slices.IndexFunc(c.files(), func(f File) bool { return f.Path == path }); i >= 0 {
		return c.files()[i].Text
	}
	return ""
}

// Prints reports whether a template of the project starts with a name.
func (c *Corpus) Prints(name string) bool {
	return slices.ContainsFunc(c.Uses(name), func(u Use) bool { return strings.HasSuffix(strings.TrimRight(u.Before, " "), "{{") })
}

// Variables lists the names that the project's files of variables define, whether or not a checked host gets them.
func (c *Corpus) Variables() (names []string) {
	for _, f := range c.files() {
		if path := filepath.ToSlash(f.Path); !strings.Contains(path, "_vars/") && !strings.Contains(path, "/defaults/") {
			continue
		}
		for line := range strings.Lines(f.Text) {
			if name, _, ok := strings.Cut(line, ":"); ok && value.ValidName(name) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// HasWord reports whether a word stands in a text as a whole.
func HasWord(text, word string) bool {
	for range occurrences(text, word) {
		return true
	}
	return false
}

func occurrences(text, word string) func(yield func(int) bool) {
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && (text[at] == '_' || text[at]|0x20 >= 'a' && text[at]|0x20 <= 'z' || text[at] >= '0' && text[at] <= '9')
	}
	return func(yield func(int) bool) {
		for at := 0; word != ""; at += len(word) {
			i := strings.Index(text[at:], word)
			if at += i; i < 0 || !inWord(at-1) && !inWord(at+len(word)) && !yield(at) {
				return
			}
		}
	}
}

// Sets reports whether the word is given a value, as in YAML, an inventory or a command line.
func (u Use) Sets() bool {
	after := strings.TrimLeft(u.After, `"'\ `)
	return (strings.HasPrefix(after, ":") || strings.HasPrefix(after, "=") && !strings.HasPrefix(after, "==")) && !u.InBraces() ||
		strings.HasSuffix(strings.TrimRight(u.Before, `"' `), "register:")
}

// InBraces reports whether it stands within {{ }}.
func (u Use) InBraces() bool { return strings.Count(u.Before, "{{") > strings.Count(u.Before, "}}") }

// IsProse reports whether it stands in a document or a comment.
func (u Use) IsProse() bool {
	return slices.Contains([]string{".md", ".rst", ".txt", ".adoc", ".org"}, filepath.Ext(u.Pos.File)) ||
		filepath.Ext(u.Pos.File) != ".j2" && strings.HasPrefix(strings.TrimSpace(u.Before), "#")
}

// Provides reports whether the project sets or documents a variable somewhere, be it only in a sample or a script.
func (c *Corpus) Provides(name string) bool {
	return slices.ContainsFunc(c.Uses(name), func(u Use) bool {
		if strings.Contains(name, "_") {
			return u.Sets() || u.IsProse()
		}
		// A plain word stands everywhere, and is the name of many a parameter.
		inCode := strings.Contains(u.Pos.File, "tasks") || strings.Contains(u.Pos.File, "templates") || strings.HasSuffix(u.Pos.File, ".py")
		return u.Sets() && (!inCode || strings.Contains(u.Before, "register")) || u.IsProse() && strings.HasSuffix(u.Before, "`")
	})
}

// Names reports whether a word is given as some task's name parameter, as it is to a plugin that sets a variable.
func (c *Corpus) Names(word string) bool {
	return slices.ContainsFunc(c.Uses(word), func(u Use) bool { return strings.HasSuffix(strings.TrimRight(u.Before, `"' `), "name:") })
}

// Reads reports whether anything in the project may read a variable.
func (c *Corpus) Reads(name string) bool {
	return slices.ContainsFunc(c.Uses(name), func(u Use) bool { return !u.Sets() && !u.IsProse() })
}
