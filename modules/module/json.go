package module

import (
	"errors"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyjson"
)

func toJSON(v value.Value) (value.Value, error) {
	switch v := v.(type) {
	case value.Str:
		return value.String(strings.TrimSpace(v.Text)), nil
	case *value.List, *value.Dict:
		text, err := pyjson.Encode(v, pyjson.Options{})
		return value.String(text), err
	}
	return nil, cannotConvert(v, "a json string")
}

// parseDict reads a dict that is written as JSON or as Python prints it.
func parseDict(text string) (value.Value, error) {
	v, err := pyjson.Decode(text)
	if err != nil {
		v, err = pyjson.Decode(literalAsJSON(text))
	}
	if err != nil {
		return nil, errors.New("unable to evaluate string as dictionary")
	}
	return v, nil
}

// literalAsJSON respells Python's quotes and constants.
func literalAsJSON(text string) string {
	constants := strings.NewReplacer("True", "true", "False", "false", "None", "null", "(", "[", ")", "]")
	var out strings.Builder
	for {
		start := strings.IndexAny(text, `'"`)
		if start < 0 {
			return out.String() + constants.Replace(text)
		}
		out.WriteString(constants.Replace(text[:start]) + `"`)
		quote := text[start]
		for text = text[start+1:]; text != "" && text[0] != quote; {
			r, _, rest, err := strconv.UnquoteChar(text, quote)
			if err != nil {
				return ""
			}
			if text = rest; r < ' ' || r == '"' || r == '\\' {
				out.WriteString(`\u` + strconv.FormatInt(0x10000+int64(r), 16)[1:])
			} else {
				out.WriteRune(r)
			}
		}
		if text == "" {
			return ""
		}
		out.WriteByte('"')
		text = text[1:]
	}
}
