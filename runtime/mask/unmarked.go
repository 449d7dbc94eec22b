package mask

import (
	"os"
	"slices"
	"strings"
	"unicode"

	"playc/ir/value"
)

// Words is the names that some texts may use.
type Words map[string]bool

// Add takes in the words of a text, and returns those that are new.
func (w Words) Add(text string) (added []string) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !w[word] {
			w[word], added = true, append(added, word)
		}
	}
	return added
}

// AddFile is Add for a file, unless it is too large to be a playbook or a template.
func (w Words) AddFile(path string) (added []string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 4<<20 {
		return nil
	}
	text, _ := os.ReadFile(path)
	return w.Add(string(text))
}

// WordsIn returns those of some files.
func WordsIn(files []string) Words {
	words := Words{}
	for _, path := range files {
		words.AddFile(path)
	}
	return words
}

var ordinary = strings.Fields("HOME HOSTNAME LANG LOGNAME PWD SHELL SSH_AUTH_SOCK SSH_CLIENT SSH_CONNECTION SUDO_GID SUDO_UID SUDO_USER TERM TMPDIR USER _")

// Ordinary reports whether a variable of an environment is one that describes a login, and so is no secret.
func Ordinary(name string) bool {
	return slices.Contains(ordinary, name) || strings.HasPrefix(name, "LC_") || strings.HasPrefix(name, "XDG_") || strings.HasSuffix(name, "PATH") || strings.HasSuffix(name, "_HOME")
}

// Environment returns the names of the process's variables that the words name and that may hold a secret, and a Set of their values.
// A lookup's result does not know where it came from, and nothing marks it as a secret.
func (w Words) Environment() (names []string, values *Set) {
	values = New(nil)
	for _, pair := range os.Environ() {
		if name, text, _ := strings.Cut(pair, "="); w[name] && !Ordinary(name) {
			if values.Add(value.String(text)); values.Text(text) != text { // not one such as "true"
				names = append(names, name)
			}
		}
	}
	return names, values
}
