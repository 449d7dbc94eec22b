package moduledoc

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/diag"
	"playc/modules/argspec"
	"playc/modules/module"
)

// Confirm keeps of a documented Spec what the module's code bears out. It returns nil if the code validates nothing.
func Confirm(spec *module.Spec, source []byte, powerShell bool) *module.Spec {
	code := withoutDocumentation(string(source))
	if spec == nil || powerShell && !strings.Contains(code, "Ansible.Basic") { // Parse-Args ignores what it does not know
		return nil
	}
	// No test holds a project's own module, or one in PowerShell, to its documentation.
	confirm(spec.OwnParams(), code, powerShell || strings.HasPrefix(spec.Name, "ansible.legacy."))
	if strings.Contains(code, "exit_json(") {
		spec.Result = result(spec.ShortName(), source, code)
	}
	return spec
}

func withoutDocumentation(source string) string {
	for _, name := range [...]string{"DOCUMENTATION", "EXAMPLES", "RETURN"} {
		if body := pythonString(source, name); body != "" {
			source = strings.Replace(source, body, "", 1)
		}
	}
	return source
}

func confirm(params []argspec.Param, code string, distrusted bool) {
	quoted := func(text string) bool {
		return strings.Contains(code, `"`+text+`"`) || strings.Contains(code, "'"+text+"'")
	}
	declares := strings.Contains(code, "AnsibleModule") || strings.Contains(code, "argument_spec") // its parameters itself
	for i := range params {
		p := &params[i]
		if slices.ContainsFunc(p.Choices, func(choice string) bool {
			return strings.ContainsAny(choice, "*<") || declares && (!strings.Contains(code, "choices") || !quoted(choice))
		}) {
			p.Choices = nil // they only describe what it takes
		}
		if p.Required && distrusted {
			p.Required = declaresRequired(code, p.Name)
		} else if declares && (!strings.Contains(code, p.Name) || strings.Contains(code, "env_fallback")) { // the environment may stand in for it
			p.Required = false
		}
		confirm(p.Options, code, distrusted)
	}
}

func declaresRequired(code, name string) bool {
	for _, form := range [...][3]string{{"=dict(", ")", "required=True"}, {" = @{", "}", "required = $true"}} {
		_, declaration, _ := strings.Cut(code, name+form[0])
		if declaration, _, _ = strings.Cut(declaration, form[1]); strings.Contains(declaration, form[2]) {
			return true
		}
	}
	return false
}

// result has the documented fields, and each word of the code that could be taken for a mistake if it were left out.
func result(name string, source []byte, code string) *ir.Record {
	record := &ir.Record{Name: name}
	var documented []string
	for field := range section(source, "RETURN").All() {
		documented = append(documented, field)
		record.Fields = append(record.Fields, ir.Field{Name: field})
	}
	if documented == nil {
		return nil
	}
	usual := strings.Fields("rc cmd stdout stderr stdout_lines stderr_lines stat results content")
	words := strings.FieldsFunc(code, func(c rune) bool { return c != '_' && (c < 'a' || c > 'z') && (c < '0' || c > '9') })
	slices.Sort(words)
	for _, word := range slices.Compact(words) {
		if record.Field(word) == nil && (slices.Contains(usual, word) || slices.Contains(documented, word+"s") || diag.Misspelt(word, documented) != "") {
			record.Fields = append(record.Fields, ir.Field{Name: word})
		}
	}
	return record
}
