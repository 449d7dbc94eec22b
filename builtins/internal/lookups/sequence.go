package lookups

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"playc/builtins/internal/define"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/kv"
)

// shorthand is [start-]end[/stride][:format].
var shorthand = sync.OnceValue(func() *regexp.Regexp {
	const number = `(0?x?[\da-f]+)`
	return regexp.MustCompile(`(?i)^(?:` + number + `-)?` + number + `(?:/` + number + `)?(?::(.+))?$`)
})

func sequence(terms define.Rest, o define.Options) (numbers []value.Value, err error) {
	texts, err := define.Strings(terms)
	if len(terms) == 0 && !o.Equal(o.Defaults()) {
		texts = []string{""}
	}
	for _, term := range texts {
		given, err := sequenceTerm(term)
		if err == nil {
			numbers, err = appendSequence(numbers, o.With(given))
		}
		if invalid := o.Err(); invalid != nil {
			return nil, diag.Formerly(invalid, "%s", cmp.Or(formerComplaint(given, o), invalid.Error()))
		} else if err != nil {
			return nil, err
		}
	}
	return numbers, err
}

// formerComplaint is what was said of a term's options before ansible-core 2.19, or "".
func formerComplaint(given *value.Dict, o define.Options) string {
	for name, v := range given.All() {
		if !o.Has(name) {
			return fmt.Sprintf("unrecognized arguments to with_sequence: ['%s']", name)
		} else if _, err := strconv.Atoi(value.Text(v)); err != nil && name != "format" {
			return fmt.Sprintf("can't parse %s=%s as integer", name, value.Text(v))
		}
	}
	return ""
}

func sequenceTerm(term string) (*value.Dict, error) {
	m := shorthand().FindStringSubmatch(term)
	if m == nil {
		return kv.Parse(value.String(term), false)
	}
	given := value.NewDict(4)
	for i, name := range [...]string{"start", "end", "stride", "format"} {
		if m[i+1] != "" {
			given.Set(name, value.String(m[i+1]))
		}
	}
	return given, nil
}

func appendSequence(numbers []value.Value, o define.Options) ([]value.Value, error) {
	start, end, stride, format := o.Int("start"), o.Int("end"), o.Int("stride"), o.Text("format")
	if o.IsSet("count") {
		end = start + o.Int("count")*stride - 1
	}
	switch {
	case o.IsSet("count") && o.IsSet("end"):
		return nil, errors.New("can't specify both count and end in with_sequence")
	case !o.IsSet("count") && !o.IsSet("end"):
		return nil, errors.New("must specify count or end in with_sequence")
	case stride == 0 || o.IsSet("count") && o.Int("count") == 0:
		return numbers, nil
	case stride > 0 && end < start:
		return nil, errors.New("to count backwards make stride negative")
	case stride < 0 && end > start:
		return nil, errors.New("to count forward don't make stride negative")
	case strings.Count(format, "%") != 1:
		return nil, fmt.Errorf("bad formatting string: %s", format)
	case (end-start)/stride >= ir.MaxLoop:
		return nil, fmt.Errorf("a sequence has at most %d items", ir.MaxLoop)
	}
	for i := range (end-start)/stride + 1 {
		text, err := value.Percent(format, value.Int(start+i*stride))
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, value.String(text))
	}
	return numbers, nil
}
