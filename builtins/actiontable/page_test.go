package actiontable_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/modules.md")

const (
	pagePath = "../../docs/modules.md"
	marker   = "<!-- The rest is generated: go test ./builtins/actiontable -update -->\n"
)

func TestModulePageIsCurrent(t *testing.T) {
	page, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	prose, old, found := strings.Cut(string(page), marker)
	if !found {
		t.Fatalf("docs/modules.md lacks the line %s", marker)
	}
	fresh := generate(t)
	if *update {
		if err := os.WriteFile(pagePath, []byte(prose+marker+fresh), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if old != fresh {
		t.Error("docs/modules.md is stale: run go test ./builtins/actiontable -update")
	}
}

func generate(t *testing.T) string {
	var page strings.Builder
	all := specs()
	page.WriteString("\n## Index\n\n| Module | Check | Diff | Tested against |\n|---|---|---|---|\n")
	for _, spec := range all {
		fmt.Fprintf(&page, "| [%s](#%s) | %s | %s | %s |\n", spec.Name, strings.ReplaceAll(spec.Name, ".", ""), yes(spec.Check), yes(spec.Diff), spec.TestedAgainst)
	}
	page.WriteString("\n## What is refused\n\n| Module | What | Why |\n|---|---|---|\n")
	for _, row := range recording(t) {
		if row[1] == "" && specNamed(all, row[0]) == nil && !slices.Contains(directives, strings.TrimPrefix(row[0], "ansible.builtin.")) {
			fmt.Fprintf(&page, "| %s | the whole module | it is not built |\n", row[0])
		}
	}
	for _, spec := range all {
		writeRefusals(&page, spec.Name, "", spec.OwnParams())
	}
	page.WriteString("\n## File parameters\n\nThe modules that say so take these too.\n")
	writeParams(&page, (&module.Spec{Files: true}).AllParams())
	page.WriteString("\n## Reference\n")
	for _, spec := range all {
		writeSpec(&page, spec)
	}
	return page.String()
}

func yes(supported bool) string {
	if supported {
		return "yes"
	}
	return "no"
}

func code(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }

func cell(text string) string { return strings.NewReplacer("|", `\|`, "\n", `\n`).Replace(text) }

func writeRefusals(page *strings.Builder, name, prefix string, params []argspec.Param) {
	for _, p := range params {
		if what := "`" + prefix + p.Name + "`"; p.RefusedValues != nil {
			fmt.Fprintf(page, "| %s | %s: %s | %s |\n", name, what, code(p.RefusedValues), cell(p.Refused))
		} else if p.Refused != "" {
			fmt.Fprintf(page, "| %s | %s | %s |\n", name, what, cell(p.Refused))
		}
		writeRefusals(page, name, prefix+p.Name+".", p.Options)
	}
}

func writeSpec(page *strings.Builder, spec *module.Spec) {
	notes := []string{spec.Doc}
	if len(spec.Aliases) > 0 {
		notes = append(notes, "Also called "+code(spec.Aliases)+".")
	}
	if spec.FreeForm {
		notes = append(notes, "Takes free-form text.")
	}
	if spec.Files {
		notes = append(notes, "Takes the [file parameters](#file-parameters).")
	}
	fmt.Fprintf(page, "\n### %s\n\n%s\n", spec.Name, strings.Join(notes, " "))
	writeParams(page, spec.OwnParams())
	if spec.Result != nil && len(spec.Result.Fields) > 0 {
		var names []string
		for _, field := range spec.Result.Fields {
			names = append(names, field.Name)
		}
		fmt.Fprintf(page, "\nReturns %s.\n", code(names))
	}
}

func writeParams(page *strings.Builder, params []argspec.Param) {
	if rows := paramRows("", params); rows != "" {
		page.WriteString("\n| Parameter | Type | Default | Meaning |\n|---|---|---|---|\n" + rows)
	}
}

func paramRows(prefix string, params []argspec.Param) (rows string) {
	for _, p := range params {
		if strings.HasPrefix(p.Name, "_") { // passed between an action and its module
			continue
		}
		kind, fallback, meaning := string(cmp.Or(p.Type, argspec.Str)), "", p.Doc
		if p.Elements != "" {
			kind += " of " + string(p.Elements)
		}
		if v := module.Value(p.Default); p.Required {
			fallback = "required"
		} else if truth, ok := v.(value.Bool); ok {
			fallback = fmt.Sprint(bool(truth))
		} else if value.Truth(v) || v == value.Int(0) {
			fallback = "`" + value.Text(v) + "`"
		}
		if p.Choices != nil {
			meaning += " One of " + code(p.Choices) + "."
		}
		if p.Refused != "" {
			meaning += " See [what is refused](#what-is-refused)."
		}
		rows += fmt.Sprintf("| %s | %s | %s | %s |\n", code(append([]string{prefix + p.Name}, p.Aliases...)), kind, cell(fallback), cell(meaning))
		rows += paramRows(prefix+p.Name+".", p.Options)
	}
	return rows
}
