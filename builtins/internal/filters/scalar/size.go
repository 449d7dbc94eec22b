package scalar

import (
	"fmt"
	"math"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pystr"
)

// unitLetters stand for the powers of 1024, from the 0th.
const unitLetters = "BKMGTPEZY"

func fileSize(v value.Value, binary bool) (string, error) {
	size, ok := parseFloat(v)
	base, letters, suffix := 1000.0, "BkMGTPEZY", "B"
	if binary {
		base, letters, suffix = 1024, unitLetters, "iB"
	}
	switch {
	case !ok:
		return "", define.Mismatch("a number", v)
	case size == 1:
		return "1 Byte", nil
	case size < base:
		return fmt.Sprintf("%d Bytes", int64(size)), nil
	}
	rank, next := 1, base*base
	for ; size >= next && rank < len(letters)-1; rank++ {
		next *= base
	}
	return fmt.Sprintf("%.1f %c%s", base*size/next, letters[rank], suffix), nil
}

func humanReadable(size float64, bits bool, unit value.Value) (string, error) {
	name := "Bytes"
	if bits {
		name = "bits"
	}
	for rank := len(unitLetters) - 1; rank > 0; rank-- {
		letter, scaled := unitLetters[rank:rank+1], math.Ldexp(size, -10*rank)
		if unit == value.None && scaled >= 1 || strings.EqualFold(value.Text(unit), letter) {
			return fmt.Sprintf("%.2f %s%c", scaled, letter, name[0]), nil
		}
	}
	return fmt.Sprintf("%.2f %s", size, name), nil
}

func humanToBytes(size define.Text, defaultUnit value.Value, bits bool) (value.Value, error) {
	rest := strings.TrimLeft(string(size), "0123456789.")
	digits, unit := string(size[:len(size)-len(rest)]), pystr.Strip(rest)
	if unit == "" && defaultUnit != value.None {
		unit = value.Text(defaultUnit)
	}
	number, ok := pystr.ParseFloat(digits)
	rank := unitRank(unit, bits)
	if !ok || rank < 0 || strings.HasSuffix(digits, ".") {
		return nil, fmt.Errorf("human_to_bytes() can't interpret %q: write a size as 10, 2.5M, 10 MB or, with isbits, 10 Mb", size)
	}
	return whole(math.RoundToEven(math.Ldexp(number, 10*rank)))
}

// unitRank gives the power of 1024 that a unit such as M, MB or megabyte stands for, or -1.
func unitRank(unit string, bits bool) int {
	word, symbol := "byte", "B"
	if bits {
		word, symbol = "bit", "b"
	}
	for rank, prefix := range [...]string{"", "kilo", "mega", "giga", "tera", "peta", "exa", "zeta", "yotta"} {
		letter := unitLetters[rank : rank+1]
		if unit == "" || strings.EqualFold(unit, letter) || strings.EqualFold(unit, prefix+word) || rank > 0 && unit == letter+symbol {
			return rank
		}
	}
	return -1
}
