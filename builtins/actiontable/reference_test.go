package actiontable_test

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"

	"playc/builtins/actiontable"
	"playc/modules"
	"playc/modules/argspec"
	"playc/modules/module"
)

// directives are the items of ansible.builtin that the compiler handles, and that therefore have no spec.
var directives = []string{"import_playbook", "import_role", "import_tasks", "include_role", "include_tasks", "meta"}

// specs returns every task that has a spec, by full name. An action's spec beats its module's.
func specs() []*module.Spec {
	var all []*module.Spec
	for _, a := range actiontable.All() {
		if spec := cmp.Or(a.Spec, modules.Find(a.Name)); spec != nil {
			named := *spec
			named.Name, named.Aliases = a.Name, slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Aliases, spec.Aliases))))
			all = append(all, &named)
		}
	}
	for _, spec := range modules.All() {
		if actiontable.Find(spec.Name) == nil {
			all = append(all, spec)
		}
	}
	slices.SortFunc(all, func(a, b *module.Spec) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// recording returns the rows of module, parameter, aliases and choices. A module's own row has no parameter.
func recording(t *testing.T) (rows [][4]string) {
	text, err := os.ReadFile("testdata/reference-params.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		var row [4]string
		copy(row[:], strings.Split(line, "\t"))
		rows = append(rows, row)
	}
	return rows
}

func specNamed(all []*module.Spec, name string) *module.Spec {
	if i := slices.IndexFunc(all, func(s *module.Spec) bool { return s.Answers(name) }); i >= 0 {
		return all[i]
	}
	return nil
}

func findOption(params []argspec.Param, path string) *argspec.Param {
	name, inner, nested := strings.Cut(path, ".")
	p := argspec.Find(params, name)
	if p == nil || !nested || p.Options == nil {
		return p
	}
	return findOption(p.Options, inner)
}

// What playc does not honour must still be declared, with Param.Refused: the pre-flight and the page then name it.
func TestSpecsHaveEveryParameterOfTheReference(t *testing.T) {
	all, recorded := specs(), map[string]bool{}
	for _, row := range recording(t) {
		name, path, spec := row[0], row[1], specNamed(all, row[0])
		recorded[name] = true
		// The reference documents bare text, and the keys of set_fact, as if they were parameters.
		if spec == nil || path == "" || slices.Contains([]string{"free_form", "free-form", "key_value"}, path) {
			continue
		}
		p := findOption(spec.AllParams(), path)
		if p == nil {
			t.Errorf("%s lacks the parameter %s", name, path)
			continue
		}
		for alias := range strings.FieldsFuncSeq(row[2], isComma) {
			if alias != p.Name && !slices.Contains(p.Aliases, alias) {
				t.Errorf("%s: %s lacks the alias %s", name, path, alias)
			}
		}
		for choice := range strings.FieldsFuncSeq(row[3], isComma) {
			if p.Choices != nil && !slices.Contains(p.Choices, choice) {
				t.Errorf("%s: %s lacks the choice %s", name, path, choice)
			}
		}
	}
	for _, spec := range all {
		if !recorded[spec.Name] && !slices.Contains(playcsOwn, spec.Name) {
			t.Errorf("%s is not in the recording: run tools/module-params %[1]s", spec.Name)
		}
	}
}

// playcsOwn are the modules that the reference does not document.
var playcsOwn = []string{}

func isComma(r rune) bool { return r == ',' }

func TestSpecsAreWellFormed(t *testing.T) {
	all := specs()
	for _, spec := range all {
		if spec.Doc == "" {
			t.Errorf("%s has no Doc", spec.Name)
		}
		if other := specNamed(all, spec.ShortName()); other != spec {
			t.Errorf("%s and %s answer to the same short name", spec.Name, other.Name)
		}
		named := slices.Concat(spec.Rules.MutuallyExclusive, spec.Rules.RequiredTogether, spec.Rules.RequiredOneOf)
		for _, rule := range slices.Concat(spec.Rules.RequiredIf, spec.Rules.RequiredBy) {
			named = append(named, rule.Needs, []string{rule.Param})
		}
		for _, name := range slices.Concat(named...) {
			if spec.Param(name) == nil {
				t.Errorf("%s: a rule names %s, which is no parameter", spec.Name, name)
			}
		}
		for _, p := range spec.OwnParams() {
			if p.Doc == "" && !strings.HasPrefix(p.Name, "_") {
				t.Errorf("%s: %s has no Doc", spec.Name, p.Name)
			}
			if p.Default == nil {
				continue
			}
			for _, problem := range argspec.Validate([]argspec.Param{p}, argspec.Rules{}, nil, nil).Problems {
				t.Errorf("%s: the default of %s is not valid: %s", spec.Name, p.Name, problem.Message)
			}
		}
	}
}
