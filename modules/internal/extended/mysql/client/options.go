package client

import (
	"errors"
	"fmt"
	"strings"

	"playc/ir/value/pyini"
)

// Options are the [client] section of an option file.
type Options map[string]string

// ParseOptions reads an option file as PyMySQL does, which follows no !include.
func ParseOptions(content string) (Options, error) {
	file, err := pyini.Dialect{BareNames: true, AnyBytes: true, FirstSection: "\x00"}.Parse(strings.TrimPrefix(content, "\ufeff"))
	if fault, ok := errors.AsType[*pyini.Error](err); ok { // whose text may be a password
		return nil, fmt.Errorf("line %d is not a [section] or an option, or repeats one", fault.Line)
	}
	options := Options{}
	if file.Index("client") < 0 {
		return options, err
	}
	for _, option := range file.Options("client") {
		text := option.Value
		if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
			text = text[1:last]
		}
		options[option.Name] = text
	}
	return options, err
}

// PasswordSection is an option file's text that gives MySQL's own programs a password.
func PasswordSection(password string) string {
	return "[client]\npassword=\"" + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(password) + "\"\n"
}
