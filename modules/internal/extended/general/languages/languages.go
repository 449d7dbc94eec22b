// Package languages has the modules for the package managers of Ruby, Python's applications, JavaScript, PHP and Perl.
package languages

import (
	"strings"

	"playc/ir/value"
	"playc/modules/module"
)

// Specs are the package's modules.
var Specs = []*module.Spec{&gemSpec, &pipxSpec, &yarnSpec, &composerSpec, &cpanmSpec}

// option returns a program's option with its argument, unless that is empty.
func option(flag, argument string) []string {
	if argument == "" {
		return nil
	}
	return []string{flag, argument}
}

// commandOr splits the command that a task gives, or else finds the usual program.
func commandOr(h *module.Handle, given, usual string) []string {
	if words := strings.Fields(given); len(words) > 0 {
		return words
	}
	return []string{h.Require(usual)}
}

// locate finds a program that is not given as a path.
func locate(h *module.Handle, program string) string {
	if strings.Contains(program, "/") {
		return program
	}
	return h.Require(program)
}

// inEnglish is a command whose answers can be read.
func inEnglish(h *module.Handle, effect module.Effect, argv []string, env ...string) module.Command {
	return module.Command{Args: h.Expanded(argv...), Effect: effect, Env: append(env, "LANGUAGE=C", "LC_ALL=C")}
}

// failWithCopies fails as pipx and cpanm do in the reference, with the result so far under two more keys.
func failWithCopies(h *module.Handle, result *value.Dict, msg string) {
	h.FailWith(module.Add(result.Copy(), "output", result, "vars", result), msg)
}

// member follows keys into decoded JSON. It gives None if one is missing.
func member(v value.Value, keys ...string) value.Value {
	for _, key := range keys {
		dict, _ := v.(*value.Dict)
		v = dict.At(key)
	}
	return v
}

func membersOf(v value.Value, keys ...string) *value.Dict {
	dict, _ := member(v, keys...).(*value.Dict)
	return dict
}
