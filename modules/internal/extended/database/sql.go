// Package database is what the modules for PostgreSQL and MySQL share: names and values in SQL, TLS, and the
// programs that dump and restore.
package database

import (
	"errors"
	"strings"

	"playc/ir/value"
)

// Quote encloses text in a quotation mark, which is doubled inside.
func Quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }

// CutQuoted splits text after the quotation that it starts with.
func CutQuoted(text string) (quoted, rest string, closed bool) {
	for i := 1; i < len(text); i++ {
		if text[i] != text[0] {
			continue
		}
		if i++; i == len(text) || text[i] != text[0] {
			return text[:i], text[i:], true
		}
	}
	return "", text, false
}

// QuoteParts quotes each part of a name such as schema.table. A part may be quoted already.
func QuoteParts(name, mark string) (parts []string, err error) {
	for name != "" {
		if quoted, rest, closed := CutQuoted(name); closed && strings.HasPrefix(name, mark) {
			if parts = append(parts, quoted); rest == "" {
				return parts, nil
			} else if rest[0] != '.' {
				return nil, errors.New("User escaped identifiers must escape extra quotes")
			}
			name = rest[1:]
			continue
		}
		part, rest, _ := strings.Cut(name, ".")
		if part == "" || rest == "" {
			return append(parts, Quote(name, mark)), nil
		}
		parts, name = append(parts, Quote(part, mark)), rest
	}
	return nil, errors.New("Identifier name unspecified or unquoted trailing dot")
}

// Bind puts a task's arguments, a list or a dict, in place of the %s or %(name)s of a query. With None, % is plain text.
func Bind(query string, args value.Value, literal func(value.Value) (string, error)) (string, error) {
	var literals value.Value
	switch args := args.(type) {
	case *value.Dict:
		named := value.NewDict(args.Len())
		for _, e := range args.Entries() {
			if !strings.Contains(query, "%("+value.Text(e.Key)+")") {
				continue
			}
			text, err := literal(e.Value)
			if err != nil {
				return "", err
			}
			named.Put(e.Key, value.String(text))
		}
		if strings.Contains(strings.ReplaceAll(query, "%%", ""), "%s") { // which would stand for the dict's own text
			return "", errors.New("the query has %s, which needs positional_args: with named_args, write %(name)s")
		}
		literals = named
	case *value.List:
		positional := make([]value.Value, args.Len())
		for i, item := range args.Items() {
			text, err := literal(item)
			if err != nil {
				return "", err
			}
			positional[i] = value.String(text)
		}
		literals = value.NewTuple(positional...)
	default:
		return query, nil
	}
	return value.Percent(query, literals)
}

// Arguments are the parameters that fill a query's placeholders.
type Arguments struct {
	PositionalArgs []value.Value `elements:"raw" doc:"The values for each %s."`
	NamedArgs      *value.Dict   `doc:"The values for each %(name)s."`
}

// Given returns those that the task has, or None.
func (a Arguments) Given() value.Value {
	switch {
	case len(a.PositionalArgs) > 0:
		return value.NewList(a.PositionalArgs...)
	case a.NamedArgs.Len() > 0:
		return a.NamedArgs
	}
	return value.None
}

// When is an optional part of a statement.
func When(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
