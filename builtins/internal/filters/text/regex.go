package text

import (
	"fmt"
	"strconv"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pyre"
)

func regexEscape(s define.Decoded, kind string) (string, error) {
	switch kind {
	case "python":
		return pyre.Escape(string(s)), nil
	case "posix_basic":
		return strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, ".", `\.`, "^", `\^`, "$", `\$`, "*", `\*`).Replace(string(s)), nil
	case "posix_extended":
		return "", fmt.Errorf("Regex type (%s) not yet implemented", kind)
	}
	return "", fmt.Errorf("Invalid regex type (%s): use python or posix_basic", kind)
}

func regexReplace(s define.Decoded, pattern, template string, ignoreCase, multiline bool, count int, mandatory value.Value) (string, error) {
	re, err := define.Pattern(pattern, ignoreCase, multiline)
	if err != nil {
		return "", err
	}
	replaced, made, err := re.Sub(string(s), template, count)
	if err == nil && value.Truth(mandatory) && !value.Equal(mandatory, value.Int(made)) {
		return "", fmt.Errorf("'%s' should match %s times, but matches %d times", pattern, value.Repr(mandatory), made)
	}
	return replaced, err
}

func regexFindAll(s define.Decoded, pattern string, multiline, ignoreCase bool) ([]value.Value, error) {
	re, err := define.Pattern(pattern, ignoreCase, multiline)
	if err != nil {
		return nil, err
	}
	matches, err := re.FindAll(string(s))
	found := make([]value.Value, len(matches))
	for i, m := range matches {
		if re.Groups() <= 1 {
			found[i] = value.String(m.Group(re.Groups()))
			continue
		}
		groups := make([]value.Value, re.Groups())
		for g := range groups {
			groups[g] = value.String(m.Group(g + 1))
		}
		found[i] = value.NewTuple(groups...)
	}
	return found, err
}

func regexSearch(s define.Decoded, pattern string, references define.Rest, flags define.Keywords) (value.Value, error) {
	re, err := define.Pattern(pattern, value.Truth(flags.At("ignorecase")), value.Truth(flags.At("multiline")))
	if err != nil {
		return nil, err
	}
	groups := make([]int, len(references))
	for i, reference := range references {
		if groups[i], err = groupNumber(re, value.Text(reference)); err != nil {
			return nil, err
		}
	}
	m, err := re.Search(string(s))
	if m == nil {
		return value.None, err
	} else if len(groups) == 0 {
		return value.String(m.Group(0)), nil
	}
	found := value.NewList()
	for i, group := range groups {
		if group < 0 || group > re.Groups() {
			return nil, fmt.Errorf("no such group: %s", value.Text(references[i]))
		} else if start, _ := m.Span(group); start < 0 {
			found.Append(value.None)
		} else {
			found.Append(value.String(m.Group(group)))
		}
	}
	return found, nil
}

// groupNumber reads \1 or \g<name>. A name that the pattern lacks gives -1.
func groupNumber(re *pyre.Regexp, reference string) (int, error) {
	if rest, named := strings.CutPrefix(reference, `\g<`); named {
		if name, _, closed := strings.Cut(rest, ">"); closed {
			return re.GroupIndex(name), nil
		}
	} else if rest, ok := strings.CutPrefix(reference, `\`); ok {
		if n, err := strconv.Atoi(strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789"))); err == nil {
			return n, nil
		}
	}
	return 0, fmt.Errorf(`Unknown argument %q: name a group as \1 or \g<name>`, reference)
}
