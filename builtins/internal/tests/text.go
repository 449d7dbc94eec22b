package tests

import (
	"errors"
	"fmt"
	"slices"

	"playc/builtins/internal/define"
	"playc/builtins/internal/urls"
	"playc/builtins/internal/version"
	"playc/ir/value"
)

func textRows() []define.Row {
	const regexParams = "value, pattern='', ignorecase=false, multiline=false"
	matching := func(how string) define.Impl {
		return define.F4(func(s define.Decoded, pattern string, ignoreCase, multiline bool) (bool, error) {
			return matches(s, pattern, ignoreCase, multiline, how)
		})
	}
	return []define.Row{
		define.New("match", regexParams, matching("match"), "It starts with a match of the pattern."),
		define.New("regex", regexParams+", match_type='search'", define.F5(matches), "It passes search, match or fullmatch."),
		define.New("search", regexParams, matching("search"), "It holds a match of the pattern."),
		define.New("uri", "value, schemes=none", define.Total2(isURI), "It is a URI, of one of the schemes if any are given."),
		define.New("url", "value, schemes=none", define.Total2(isURL), "It is a URI with a host, or a file URI."),
		define.New("urn", "value", define.Total1(func(v value.Value) bool { return isURI(v, value.Strings([]string{"urn"})) }), "It is a URN."),
		define.New("version version_compare", "value, version, operator='eq', strict=none, version_type=none", define.F5(compareVersions), "It compares so with a loose, strict, semver or pep440 version."),
	}
}

func matches(s define.Decoded, pattern string, ignoreCase, multiline bool, how string) (bool, error) {
	re, err := define.Pattern(pattern, ignoreCase, multiline)
	if err != nil {
		return false, err
	}
	find := re.Search
	switch how {
	case "search":
	case "match":
		find = re.Match
	case "fullmatch":
		find = re.FullMatch
	default:
		return false, errors.New("Invalid match_type specified. Expected one of: search, match, fullmatch.")
	}
	m, err := find(string(s))
	return m != nil, err
}

func isURI(v, schemes value.Value) bool {
	s, isText := v.(value.Str)
	u, err := urls.Split(s.Text)
	if err != nil || !isText && value.Truth(v) {
		return false
	}
	listed, _ := value.Contains(schemes, value.String(u.Scheme))
	return listed || !value.Truth(schemes)
}

func isURL(v, schemes value.Value) bool {
	u, _ := urls.Split(value.Text(v))
	return isURI(v, schemes) && (u.Netloc != "" || u.Scheme == "file")
}

// acceptedOrders gives the results of version.Compare for which an operator holds.
func acceptedOrders(operator string) []int {
	switch operator {
	case "==", "=", "eq":
		return []int{0}
	case "!=", "<>", "ne":
		return []int{-1, 1}
	case "<", "lt":
		return []int{-1}
	case "<=", "le":
		return []int{-1, 0}
	case ">", "gt":
		return []int{1}
	case ">=", "ge":
		return []int{0, 1}
	}
	return nil
}

func compareVersions(a, b value.Value, operator define.Text, strict, kind value.Value) (bool, error) {
	scheme, accepted := "loose", acceptedOrders(string(operator))
	switch {
	case strict != value.None && kind != value.None:
		return false, errors.New("Cannot specify both 'strict' and 'version_type'")
	case !value.Truth(a):
		return false, errors.New("Input version value cannot be empty")
	case !value.Truth(b):
		return false, errors.New("Version parameter to compare against cannot be empty")
	case accepted == nil:
		return false, fmt.Errorf("Invalid operator type (%s). Must be one of ==, =, eq, <, lt, <=, le, >, gt, >=, ge, !=, <>, ne", operator)
	case value.Truth(strict):
		scheme = "strict"
	case value.Truth(kind):
		scheme = value.Text(kind)
	}
	order, err := version.Compare(define.Raw(a), define.Raw(b), scheme)
	return slices.Contains(accepted, order), err
}
