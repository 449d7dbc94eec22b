package pystr

import (
	"errors"
	"math/big"
	"strconv"
	"strings"
	"unicode"

	"playc/ir/value"
)

const maxDigits = 4300 // Python's limit: reading longer integers takes quadratic time

// ParseInt is int(text, base).
func ParseInt(text string, base int) (value.Value, bool) {
	if base == 10 {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return value.Int(n), true
		}
	}
	digits, negative := strings.CutPrefix(strings.ToLower(asciiDigits(Strip(text))), "-")
	if !negative {
		digits = strings.TrimPrefix(digits, "+")
	}
	for i, prefix := range [...]string{"0b", "0o", "0x"} {
		if implied := [...]int{2, 8, 16}[i]; strings.HasPrefix(digits, prefix) && (base == 0 || base == implied) {
			digits, base = strings.TrimPrefix(digits[2:], "_"), implied
			break
		}
	}
	if base == 0 && (!strings.HasPrefix(digits, "0") || strings.Trim(digits, "0_") == "") {
		base = 10
	}
	digits, ok := withoutUnderscores(digits, func(c byte) bool { return c != '_' })
	if !ok || base < 2 || base > 36 || len(digits) > maxDigits || strings.ContainsAny(digits, "+-") {
		return nil, false
	}
	n, ok := new(big.Int).SetString(digits, base)
	if !ok {
		return nil, false
	}
	if negative {
		n.Neg(n)
	}
	return value.FromBig(n), true
}

// ParseFloat is float(text).
func ParseFloat(text string) (float64, bool) {
	text, ok := withoutUnderscores(asciiDigits(Strip(text)), func(c byte) bool { return '0' <= c && c <= '9' })
	if len(text) == 4 && strings.EqualFold(strings.TrimLeft(text, "+-"), "nan") {
		text = "nan"
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, ok && !strings.ContainsAny(text, "xX") && (err == nil || errors.Is(err, strconv.ErrRange))
}

// withoutUnderscores reports false unless each stands between two digits.
func withoutUnderscores(text string, isDigit func(byte) bool) (string, bool) {
	for i := range len(text) {
		if text[i] == '_' && (i == 0 || i == len(text)-1 || !isDigit(text[i-1]) || !isDigit(text[i+1])) {
			return "", false
		}
	}
	return strings.ReplaceAll(text, "_", ""), true
}

// asciiDigits replaces the decimal digits of other scripts. Each script has its ten in a row.
func asciiDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII || !unicode.IsDigit(r) {
			return r
		}
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}, text)
}
