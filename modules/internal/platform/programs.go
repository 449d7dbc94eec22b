package platform

import (
	"path"
	"strings"
	"time"

	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/module"
)

// SpeakPlainly makes a module's commands answer in English, which is what it can read.
func SpeakPlainly(h *module.Handle) {
	locale := "C"
	if Root.Exists("/usr/lib/locale/C.utf8") || Root.Exists("/usr/lib/locale/C.UTF-8") {
		locale = "C.UTF-8"
	}
	h.Env = append(h.Env, "LANG="+locale, "LC_ALL="+locale, "LANGUAGE="+locale)
}

// IsStock reports whether a program is a compiled one in the system's own folders, and so no wrapper or stand-in.
// Only such a program's answers can be foreseen.
func IsStock(program string) bool {
	dir := strings.TrimPrefix(path.Dir(program), "/usr")
	return (dir == "/bin" || dir == "/sbin") && Root.Start(program, 4) == "\x7fELF"
}

// Operands fails the module if a program would take one of the names for an option.
func Operands(h *module.Handle, names ...string) {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			h.Failf("invalid name '%s': it must not start with a dash", name)
		}
	}
}

// Words splits an argument that holds part of a command line.
func Words(h *module.Handle, param, text string) []string {
	words, err := shlex.Split(text)
	if err != nil {
		h.Failf("cannot split %s into words: %v", param, err)
	}
	return words
}

// Flag returns a program's flag, if it is on.
func Flag(flag string, on bool) []string {
	if !on {
		return nil
	}
	return []string{flag}
}

// Option returns a program's option with the argument, if that is given.
func Option(flag string, argument argspec.Optional) []string {
	if argument.Any() == nil {
		return nil
	}
	return []string{flag, value.Text(module.Value(argument))}
}

// Python returns the interpreter that the inventory has chosen, or the one that the reference would discover, or "".
func Python(h *module.Handle, chosen string) string {
	if words := strings.Fields(chosen); len(words) > 0 {
		return h.Which(words[len(words)-1]) // the last word, for "/usr/bin/env python3"
	}
	for _, name := range [...]string{"python3.14", "python3.13", "python3.12", "python3.11", "python3.10", "python3.9", "/usr/bin/python3", "python3"} {
		// A version manager's shim is a script that takes a tenth of a second, and often only to fail.
		if program := h.Which(name); program != "" && Root.Start(program, 2) != "#!" {
			return program
		}
	}
	return Root.Program("python3")
}

// PythonVersion reads an interpreter's version from its headers. It gives "" if they are not installed.
func PythonVersion(program string) string {
	dir, name := path.Split(Root.Real(program))
	_, rest, _ := strings.Cut(Root.Text(dir+"../include/"+name+"/patchlevel.h"), "#define PY_VERSION ")
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Trim(line, " \t\"")
}

// Pause waits, unless the task is cancelled.
func Pause(h *module.Handle, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-h.Context().Done():
	}
}

// SettingText is an argument as a configuration file has it, given the words for truth and what separates a list's items.
func SettingText(v value.Value, yes, no, separator string) string {
	var items []string
	for _, item := range value.Listed(v) {
		switch item {
		case value.True:
			items = append(items, yes)
		case value.False:
			items = append(items, no)
		default:
			items = append(items, value.Text(item))
		}
	}
	return strings.Join(items, separator)
}
