package jinja

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"playc/ir/value"
)

// Syntax is how a template is written. The zero value is the reference's default.
type Syntax struct {
	BlockStart, BlockEnd       string
	VariableStart, VariableEnd string
	CommentStart, CommentEnd   string
	LineStatement, LineComment string
	Newline                    string
	NoTrimBlocks, LStripBlocks bool
	KeepTrailingNewline        bool
	// PlainBackslashes makes a backslash in a string between {{ and }} stand for itself, as it does in YAML.
	PlainBackslashes bool
	LooseHeader      bool // a switch in the header counts by its truth
}

const headerPrefix = "#jinja2:"

func (s Syntax) withDefaults() Syntax {
	s.BlockStart, s.BlockEnd = cmp.Or(s.BlockStart, "{%"), cmp.Or(s.BlockEnd, "%}")
	s.VariableStart, s.VariableEnd = cmp.Or(s.VariableStart, "{{"), cmp.Or(s.VariableEnd, "}}")
	s.CommentStart, s.CommentEnd = cmp.Or(s.CommentStart, "{#"), cmp.Or(s.CommentEnd, "#}")
	s.Newline = cmp.Or(s.Newline, "\n")
	return s
}

// IsTemplate reports whether text has a header or an opening delimiter.
func (s Syntax) IsTemplate(text string) bool {
	s = s.withDefaults()
	return strings.HasPrefix(text, headerPrefix) || strings.Contains(text, s.VariableStart) ||
		strings.Contains(text, s.BlockStart) || strings.Contains(text, s.CommentStart)
}

// WithHeader applies the settings of a #jinja2: line, given without that prefix.
func (s Syntax) WithHeader(header string) (Syntax, error) {
	for pair := range strings.SplitSeq(header, ",") {
		key, text, ok := strings.Cut(pair, ":")
		if !ok {
			return s, fmt.Errorf("the %s header needs key:value pairs, not %q", headerPrefix, pair)
		}
		key = strings.TrimSpace(key)
		literal, _ := ParseExpression(value.String(text))
		c, ok := literal.(*Const)
		if !ok {
			return s, fmt.Errorf("the value of %s in the %s header must be a quoted string, True, False or None", key, headerPrefix)
		}
		if err := s.set(key, c.Value); err != nil {
			return s, err
		}
	}
	if s.Newline != "" && s.Newline != "\n" && s.Newline != "\r\n" && s.Newline != "\r" {
		return s, errors.New(`newline_sequence must be '\n', '\r\n' or '\r'`)
	}
	return s, nil
}

func (s *Syntax) set(key string, v value.Value) error {
	flag, isFlag := v.(value.Bool)
	if s.LooseHeader {
		flag, isFlag = value.Bool(value.Truth(v)), true
	}
	text, isText := v.(value.Str)
	ok := isText && text.Text != ""
	switch key {
	case "block_start_string":
		s.BlockStart = text.Text
	case "block_end_string":
		s.BlockEnd = text.Text
	case "variable_start_string":
		s.VariableStart = text.Text
	case "variable_end_string":
		s.VariableEnd = text.Text
	case "comment_start_string":
		s.CommentStart = text.Text
	case "comment_end_string":
		s.CommentEnd = text.Text
	case "newline_sequence":
		s.Newline = text.Text
	case "line_statement_prefix":
		s.LineStatement, ok = text.Text, ok || v == value.None
	case "line_comment_prefix":
		s.LineComment, ok = text.Text, ok || v == value.None
	case "trim_blocks":
		s.NoTrimBlocks, ok = !bool(flag), isFlag
	case "lstrip_blocks":
		s.LStripBlocks, ok = bool(flag), isFlag
	case "keep_trailing_newline":
		s.KeepTrailingNewline, ok = bool(flag), isFlag
	default:
		return fmt.Errorf("the %s header has no setting %q", headerPrefix, key)
	}
	if !ok {
		return fmt.Errorf("%s in the %s header cannot be %s", key, headerPrefix, value.Repr(v))
	}
	return nil
}
