package yaml

import (
	"errors"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"playc/ir/value"
)

// maxDigits is Python's limit on reading an integer from text.
const maxDigits = 4300

// resolve types a plain scalar by the rules of YAML 1.1. It returns nil for a string.
func resolve(text string) (value.Value, error) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return value.None, nil
	}
	if first := text[0]; !isDigit(first) && first != '-' && first != '+' && first != '.' {
		return resolveBool(text), nil
	}
	var v value.Value
	switch {
	case looksLikeInt(text):
		v = parseInt(text)
	case looksLikeFloat(text):
		v = parseFloat(text)
	case len(text) >= len("2001-01-02") && text[4] == '-':
		return parseTimestamp(text)
	default:
		return nil, nil
	}
	if v == nil {
		return nil, errors.New("a number, but is not a valid one")
	}
	return v, nil
}

func resolveBool(text string) value.Value {
	switch text {
	case "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return value.True
	case "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return value.False
	}
	return nil
}

const decimal = "0123456789_"

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func only(text, allowed string) bool { return strings.Trim(text, allowed) == "" }

func cutSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func looksLikeInt(text string) bool {
	text, _ = cutSign(text)
	switch {
	case text == "" || !isDigit(text[0]):
		return false
	case strings.HasPrefix(text, "0b"):
		return len(text) > 2 && only(text[2:], "01_")
	case strings.HasPrefix(text, "0x"):
		return len(text) > 2 && only(text[2:], decimal+"abcdefABCDEF")
	case text[0] == '0':
		return only(text, "01234567_")
	}
	return isBase60(text)
}

// isBase60 accepts digits, followed by any number of ":NN" below 60.
func isBase60(text string) bool {
	head, tail, more := strings.Cut(text, ":")
	if !only(head, decimal) {
		return false
	}
	for more {
		head, tail, more = strings.Cut(tail, ":")
		if head == "" || len(head) > 2 || !only(head, "0123456789") || len(head) == 2 && head[0] > '5' {
			return false
		}
	}
	return true
}

func looksLikeFloat(text string) bool {
	unsigned, _ := cutSign(text)
	signed := unsigned != text
	switch unsigned {
	case ".inf", ".Inf", ".INF":
		return true
	case ".nan", ".NaN", ".NAN":
		return !signed
	}
	whole, fraction, found := strings.Cut(unsigned, ".")
	switch {
	case !found:
		return false
	case whole == "":
		if signed || fraction == "" || !isDigit(fraction[0]) {
			return false
		}
	case !isDigit(whole[0]) || !isBase60(whole):
		return false
	}
	exponent := strings.TrimLeft(fraction, decimal)
	return exponent == "" || !strings.Contains(whole, ":") && len(exponent) > 2 &&
		only(exponent[:1], "eE") && only(exponent[1:2], "+-") && only(exponent[2:], "0123456789")
}

func parseInt(text string) value.Value {
	digits, negative := cutSign(strings.ReplaceAll(text, "_", ""))
	if len(digits) > maxDigits {
		return nil
	}
	base := 10
	switch {
	case strings.HasPrefix(digits, "0b"):
		base, digits = 2, digits[2:]
	case strings.HasPrefix(digits, "0x"):
		base, digits = 16, digits[2:]
	case strings.HasPrefix(digits, "0"):
		base, digits = 8, strings.TrimPrefix(digits, "0o")
	}
	if n, err := strconv.ParseInt(digits, base, 64); err == nil {
		if negative {
			n = -n
		}
		return value.Int(n)
	}
	total := new(big.Int)
	for part := range strings.SplitSeq(digits, ":") {
		n, ok := new(big.Int).SetString(part, base)
		if !ok {
			return nil
		}
		total.Add(total.Mul(total, big.NewInt(60)), n)
	}
	if negative {
		total.Neg(total)
	}
	if total.IsInt64() {
		return value.Int(total.Int64())
	}
	return value.BigInt{Int: total}
}

func parseFloat(text string) value.Value {
	digits, negative := cutSign(strings.ToLower(strings.ReplaceAll(text, "_", "")))
	total := 0.0
	switch digits {
	case ".nan":
		return value.Float(math.NaN())
	case ".inf":
		total = math.Inf(1)
	default:
		for part := range strings.SplitSeq(digits, ":") {
			f, err := strconv.ParseFloat(part, 64)
			if errors.Is(err, strconv.ErrSyntax) {
				return nil
			}
			total = total*60 + f
		}
	}
	if negative {
		total = -total
	}
	return value.Float(total)
}

var timestampPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|[-+])(?:(\d\d?)(?::(\d\d))?)?)?)?$`)
})

// parseTimestamp returns nil and no error for text that is not shaped like a date.
func parseTimestamp(text string) (value.Value, error) {
	m := timestampPattern().FindStringSubmatch(text)
	if m == nil || m[4] == "" && len(text) != len("2001-01-02") || m[8] != "" && (m[8] == "Z") != (m[9] == "") {
		return nil, nil
	}
	m[7] = (m[7] + "000000")[:6]
	var n [11]int
	for i := range m {
		n[i], _ = strconv.Atoi(m[i]) // absent parts are 0
	}
	zone, offset := time.UTC, n[9]*3600+n[10]*60
	if m[8] == "-" {
		zone = time.FixedZone("", -offset)
	} else if offset != 0 {
		zone = time.FixedZone("", offset)
	}
	t := time.Date(n[1], time.Month(n[2]), n[3], n[4], n[5], n[6], n[7]*1000, zone)
	if n[1] == 0 || int(t.Month()) != n[2] || t.Day() != n[3] || n[4] > 23 || n[5] > 59 || n[6] > 59 || offset >= 24*3600 {
		return nil, errors.New("a date, but there is no such date or time")
	}
	if m[4] == "" {
		return value.Date{Time: t}, nil
	}
	return value.DateTime{Time: t, Aware: m[8] != ""}, nil
}
