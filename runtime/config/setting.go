package config

import (
	"iter"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"playc/ir/diag"
	"playc/ir/nss"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/parse/kv"
)

// Type says how a setting's text is read.
type Type uint8

// The types. Paths are made absolute, from the folder of the file that sets them.
const (
	Text Type = iota
	Boolean
	Integer
	Float
	List // separated by commas
	Path
	PathSpec // paths separated as in PATH
	PathList // paths separated by commas
)

func (t Type) String() string {
	return [...]string{"string", "boolean", "integer", "float", "list", "path", "pathspec", "pathlist"}[t]
}

// State says what playc does with a setting.
type State uint8

// The states.
const (
	Honoured State = iota
	NoEffect       // by construction, no value of it can change the outcome
	Refused        // a run stops if it differs from its default and is not among Accepts
)

func (s State) String() string { return [...]string{"honoured", "no effect", "refused"}[s] }

const (
	none       = "\x00"     // a Default: the setting has no value
	homeMarker = "{{HOME}}" // starts a Default that lies under ANSIBLE_HOME
)

// Setting is one row of the table. Env, INI, Choices and Accepts are words separated by spaces.
type Setting struct {
	Name    string
	Type    Type
	Default string
	Env     string // later variables win
	INI     string // section.key, or key alone under [defaults]; later ones win
	Choices string
	Accepts string
	State   State
	Note    string // the reason for the state, or what one of playc's own settings does
	Secret  bool
}

// Settings returns the table.
func Settings() []Setting { return slices.Clone(settings[:]) }

// ServerSettings returns the rows of one server of GALAXY_SERVER_LIST, named galaxy_server.SERVER.KEY.
func ServerSettings(server string) []Setting {
	var rows []Setting
	for key := range strings.FieldsSeq("url username password token auth_url validate_certs client_id client_secret timeout") {
		name := "galaxy_server." + server + "." + key
		rows = append(rows, Setting{
			Name: name, INI: name, Env: strings.ToUpper("ANSIBLE_GALAXY_SERVER_" + server + "_" + key), Default: none,
			Type:   map[string]Type{"validate_certs": Boolean, "timeout": Integer}[key],
			Secret: key == "password" || key == "token" || key == "client_secret",
		})
	}
	return rows
}

var index = sync.OnceValue(func() map[string]*Setting {
	byName := make(map[string]*Setting, len(settings))
	for i := range settings {
		byName[settings[i].Name] = &settings[i]
	}
	return byName
})

// Find returns the row of a setting, which the caller must not change, or nil.
func Find(name string) *Setting { return index()[name] }

// Keys yields the section and key of each option of ansible.cfg that sets s.
func (s *Setting) Keys() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for word := range strings.FieldsSeq(s.INI) {
			section, key := "defaults", word
			if dot := strings.LastIndexByte(word, '.'); dot >= 0 {
				section, key = word[:dot], word[dot+1:]
			}
			if !yield(section, key) {
				return
			}
		}
	}
}

// DefaultText returns the default as a user would write it, or false if there is none.
func (s *Setting) DefaultText() (string, bool) {
	if s.Default == none {
		return "", false
	}
	return strings.Replace(s.Default, homeMarker, "~/.ansible", 1), true
}

func (s *Setting) allows(v value.Value) bool { return s.Choices == "" || within(v, s.Choices) }

// within reports whether v, or each of its items, is among the words.
func within(v value.Value, words string) bool {
	items := []string{value.Text(v)}
	if _, ok := v.(*value.List); ok {
		items = texts(v)
	}
	allowed := strings.Fields(words)
	return !slices.ContainsFunc(items, func(item string) bool { return !slices.Contains(allowed, item) })
}

func parseNumber(text string) (float64, bool) {
	f, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 64)
	return f, err == nil
}

// convert reads text as a value of type t, or returns nil. Text with a position comes from the file.
func (c *Config) convert(t Type, text, base string, pos diag.Pos) value.Value {
	switch t {
	case Boolean:
		result, _ := value.ParseBool(value.String(text)) // as in the reference, any other word is false
		return value.Bool(result)
	case Integer, Float:
		f, ok := parseNumber(text)
		if ok && t == Float {
			return value.Float(f)
		} else if ok && f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
			return value.Int(f)
		}
		return nil
	case Path:
		return value.Authored(c.pathFrom(base, text), pos)
	case List, PathSpec, PathList:
		separator := ","
		if t == PathSpec {
			separator = string(os.PathListSeparator)
		}
		list := value.NewList()
		for item := range strings.SplitSeq(text, separator) {
			if t != PathSpec {
				item = strings.TrimSpace(item)
			}
			if t == List {
				list.Append(value.String(kv.Unquote(item)))
			} else {
				list.Append(value.String(c.pathFrom(base, item)))
			}
		}
		return list
	}
	if pos.File != "" {
		text = kv.Unquote(text)
	}
	return value.Authored(text, pos)
}

// Path expands variables and ~ in path, and makes it absolute.
func (c *Config) Path(path string) string { return c.orDefaults().pathFrom(c.Dir(), path) }

func (c *Config) pathFrom(base, path string) string {
	path = pypath.ExpandUser(pypath.ExpandVars(strings.ReplaceAll(path, "{{CWD}}", c.cwd), c.Env), c.Env, nss.Home)
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

func worldWritable(dir string) bool {
	info, err := os.Stat(dir)
	// Go reports every writable folder on Windows as 0777.
	return err == nil && info.Mode()&0o002 != 0 && runtime.GOOS != "windows"
}
