package pg

import (
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/database"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/module"
)

// FailsWith words each failed statement with a prefix.
func FailsWith(prefix string) func(string, error) string {
	return func(_ string, err error) string { return prefix + err.Error() }
}

// Dotted quotes a name of a kind that has up to so many parts.
func Dotted(h *module.Handle, name, kind string, most int) string {
	parts, err := database.QuoteParts(name, `"`)
	if h.Must(err); len(parts) > most {
		h.Failf("PostgreSQL does not support %s with more than %d dots", kind, most)
	}
	return strings.Join(parts, ".")
}

// Phrase admits an argument that is written as SQL.
func Phrase(h *module.Handle, param, text string) string {
	if !libpq.IsPhrase(text) {
		h.Failf("%s must close its quotes and brackets, and have no semicolon, dollar or comment outside quotes: %s", param, text)
	}
	return text
}

// CommentOn is the statement that sets a comment.
func CommentOn(kind, quotedName, comment string) string {
	return "COMMENT ON " + kind + " " + quotedName + " IS " + libpq.Text(comment)
}

// Clause is " KEYWORD argument", or nothing without an argument.
func Clause(keyword, argument string, quote func(string) string) string {
	if argument == "" {
		return ""
	}
	return " " + keyword + " " + quote(argument)
}

// When is an optional part of a statement.
func When(condition bool, text string) string { return database.When(condition, text) }

// Cell is a row's value as text, with "" for NULL.
func Cell(row *value.Dict, column string) string { return value.TextOrEmpty(row.At(column)) }

// Assignments are a dict's members as NAME = VALUE.
func Assignments(settings *value.Dict, spell func(value.Value) string) (all []string) {
	for name, v := range settings.All() {
		all = append(all, name+" = "+spell(v))
	}
	return all
}

// AsText quotes any value as a string.
func AsText(v value.Value) string { return libpq.Text(value.Text(v)) }

// SettingsIn reads an array of NAME=VALUE, which may be NULL.
func SettingsIn(array value.Value) *value.Dict {
	settings := module.Fields()
	items, _ := value.Items(array)
	for _, item := range items {
		name, text, _ := strings.Cut(value.Text(item), "=")
		module.Add(settings, name, text)
	}
	return settings
}
