package argspec

import (
	"errors"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pyliteral"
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
	if v, err := pyjson.Decode(text); err == nil {
		return v, nil
	} else if d, ok := pyliteral.Parse(text, value.String).(*value.Dict); ok {
		return d, nil
	}
	return nil, errors.New("unable to evaluate string as dictionary")
}
