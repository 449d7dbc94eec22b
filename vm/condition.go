package vm

import (
	"errors"
	"fmt"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/pystr"
)

func isEmptyCondition(v value.Value) bool {
	s, ok := v.(value.Str)
	return v == value.None || ok && pystr.Strip(s.Text) == ""
}

// verdict turns what a conditional gave into a Bool.
func (e *evaluator) verdict(v value.Value, from ir.Operand, pos diag.Pos) (value.Value, error) {
	if _, ok := v.(value.Bool); ok && from != ir.FromTemplate {
		return v, nil
	}
	if e.machine.Dialect.Has(ir.TruthyConditions) {
		return e.verdictByTruth(v, from)
	}
	if from == ir.FromPlaybook && !isEmptyCondition(v) && !e.machine.AllowBrokenConditionals {
		return nil, e.broken(pos, "Conditional expressions must be strings.")
	}
	v, err := e.finish(v)
	switch _, isText := v.(value.Str); {
	case err != nil:
		return nil, err
	case v == value.Omit:
		return nil, errors.New("a conditional cannot be omit")
	case from != ir.FromExpression && isEmptyCondition(v):
		return value.True, e.broken(pos, "Empty conditional expressions are not allowed.")
	case from == ir.FromTemplate && isText:
		return e.condition(v)
	case from == ir.FromTemplate:
		e.deprecate(pos, "Conditionals should not be surrounded by templating delimiters such as {{ }} or {% %}.")
	}
	if _, ok := v.(value.Bool); ok {
		return v, nil
	}
	result := value.Bool(value.Truth(v))
	return result, e.broken(pos, fmt.Sprintf("Conditional result (%s) was derived from value of type '%s'. Conditionals must have a boolean result.",
		value.Text(result), v.TypeName()))
}

func (e *evaluator) verdictByTruth(v value.Value, from ir.Operand) (value.Value, error) {
	switch _, isText := v.(value.Str); {
	case from != ir.FromExpression && isEmptyCondition(v):
		return value.Bool(from == ir.FromPlaybook), nil
	case from == ir.FromTemplate && isText:
		return e.condition(v)
	}
	holds, err := truth(v)
	return value.Bool(holds), err
}

// broken reports a conditional that is not boolean, as an error unless those are allowed.
func (e *evaluator) broken(pos diag.Pos, text string) error {
	if !e.machine.AllowBrokenConditionals {
		return &fault{cause: errors.New(text), pos: pos, hint: ir.TruthyConditions.Hint()}
	}
	e.deprecate(pos, text)
	return nil
}

func (e *evaluator) deprecate(pos diag.Pos, text string) {
	e.warn(&diag.Diagnostic{Severity: diag.Deprecation, Pos: pos, Text: text + " This feature will be removed from ansible-core version 2.23."})
}

// embedded renders a string literal that looks like a template, unless the settings forbid that.
func (e *evaluator) embedded(literal value.Str) value.Value {
	if e.machine.Dialect.Has(ir.NestedTemplates) {
		return e.force(literal)
	}
	if allowed, ok := e.setting("ALLOW_EMBEDDED_TEMPLATES"); ok && !value.Truth(allowed) {
		return value.String(literal.Text)
	}
	e.warn(diag.Warnf(literal.Pos(), "Jinja constant strings should not contain embedded templates. This feature will be disabled by default in ansible-core 2.23.").
		WithHint("Use the expression itself: `x == '{{ y }}'` becomes `x == y`."))
	return e.force(literal)
}

func (e *evaluator) requireExtension(extension, tag string) error {
	if enabled, ok := e.setting("DEFAULT_JINJA2_EXTENSIONS"); ok {
		if found, _ := value.Contains(enabled, value.String(extension)); found {
			return nil
		}
	}
	return fmt.Errorf("Syntax error in template: Encountered unknown tag '%s'. It needs %s in the setting jinja2_extensions.", tag, extension)
}
