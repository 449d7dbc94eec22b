// Package address reads the host names of inventories and patterns: a name or IP address,
// which may hold [begin:end:step] ranges and be followed by a port.
package address

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
)

// MaxHosts bounds what the ranges of one name expand to.
const MaxHosts = 1_000_000

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func madeOf(text, allowed string) bool { return text != "" && strings.Trim(text, allowed) == "" }

// Parse splits off the port, which is 0 if there is none. If what remains is no network
// name, it returns text as it is, and false.
func Parse(text string) (host string, port int, ok bool) {
	host = text
	if at := strings.LastIndexByte(text, ':'); at >= 0 && madeOf(text[at+1:], digits) {
		before := text[:at]
		bracketed := len(before) > 2 && before[0] == '[' && before[len(before)-1] == ']'
		if bracketed {
			before = before[1 : len(before)-1]
		}
		if bracketed || !strings.Contains(collapse(before, isNameRange), ":") {
			host = before
			port, _ = strconv.Atoi(text[at+1:]) // an absurd port saturates, and fails when it is dialled
		}
	}
	if !isName(collapse(host, isNameRange)) && !IsIP(collapse(host, isHexRange)) {
		return text, 0, false
	}
	return host, port, true
}

// IsIP reports whether text is an IPv4 or IPv6 address.
func IsIP(text string) bool {
	if text == "" || !madeOf(text[:1], digits) && !strings.Contains(text, ":") {
		return false
	}
	addr, err := netip.ParseAddr(text)
	return err == nil && addr.Zone() == ""
}

// collapse replaces each valid range by a digit.
func collapse(text string, valid func(begin, end string) bool) string {
	var done strings.Builder
	for {
		head, rest, _ := strings.Cut(text, "[")
		inside, tail, closed := strings.Cut(rest, "]")
		if !closed {
			return done.String() + text
		}
		bounds := strings.Split(inside, ":")
		stepped := len(bounds) == 3 && madeOf(bounds[2], digits)
		if len(bounds) != 2 && !stepped || !valid(bounds[0], bounds[1]) {
			return done.String() + text
		}
		done.WriteString(head + "1")
		text = tail
	}
}

func isLetter(text string) bool { return len(text) == 1 && madeOf(text, letters) }

func isNameRange(begin, end string) bool {
	return madeOf(begin, digits) && madeOf(end, digits) || isLetter(begin) && isLetter(end)
}

func isHexRange(begin, end string) bool {
	const hex = digits + "abcdefABCDEF"
	return madeOf(begin, hex) && madeOf(end, hex)
}

func isName(text string) bool {
	foreign := func(r rune) bool { return r != '_' && r != '-' && !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	for label := range strings.SplitSeq(text, ".") {
		if label == "" || label[0] == '-' || madeOf(label[len(label)-1:], "-_") || strings.ContainsFunc(label, foreign) {
			return false
		}
	}
	return true
}

// Expand returns the names that text stands for, and their port.
func Expand(text string) (names []string, port int, err error) {
	rest, port, _ := Parse(text)
	names = []string{""}
	for {
		head, after, ranged := strings.Cut(rest, "[")
		values := []string{""}
		if ranged {
			inside, tail, closed := strings.Cut(after, "]")
			if !closed {
				return nil, 0, errors.New("host range has no closing ]")
			}
			if values, err = sequence(inside); err != nil {
				return nil, 0, err
			}
			rest = tail
		}
		if len(names)*len(values) > MaxHosts {
			return nil, 0, errTooMany()
		}
		longer := make([]string, 0, len(names)*len(values))
		for _, name := range names {
			for _, v := range values {
				longer = append(longer, name+head+v)
			}
		}
		if names = longer; !ranged {
			return names, port, nil
		}
	}
}

func errTooMany() error { return fmt.Errorf("host range stands for more than %d hosts", MaxHosts) }

func sequence(inside string) ([]string, error) {
	bounds := strings.Split(inside, ":")
	if len(bounds) != 2 && len(bounds) != 3 {
		return nil, errors.New("host range must be begin:end or begin:end:step")
	}
	bounds = append(bounds, "1")
	width := 0
	switch begin, end := bounds[0], bounds[1]; {
	case end == "":
		return nil, errors.New("host range must specify end value")
	case begin == "":
		bounds[0] = "0"
	case begin[0] == '0' && len(begin) > 1:
		if width = len(begin); width != len(end) {
			return nil, errors.New("host range must specify equal-length begin and end formats")
		}
	}
	alphabetic := isLetter(bounds[0]) && isLetter(bounds[1])
	var n [3]int
	for i := range n {
		var err error
		if alphabetic && i < 2 {
			n[i] = strings.Index(letters, bounds[i])
		} else if n[i], err = strconv.Atoi(bounds[i]); err != nil || n[i] < 0 || i == 2 && n[i] == 0 {
			return nil, fmt.Errorf("host range [%s] must have two numbers or two letters, and a positive step", inside)
		}
	}
	begin, end, step := n[0], n[1], n[2]
	switch {
	case begin > end && alphabetic:
		return nil, errors.New("host range must have begin <= end")
	case begin > end:
		return nil, nil
	case (end-begin)/step >= MaxHosts:
		return nil, errTooMany()
	}
	values := make([]string, (end-begin)/step+1)
	for i := range values {
		if at := begin + i*step; alphabetic {
			values[i] = letters[at : at+1]
		} else {
			values[i] = fmt.Sprintf("%0*d", width, at)
		}
	}
	return values, nil
}
