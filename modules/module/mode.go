package module

import (
	"fmt"
	"strconv"
	"strings"
)

// FormatMode writes permissions as results show them, such as 0644.
func FormatMode(perm uint32) string { return fmt.Sprintf("0%03o", perm) }

func parseOctal(text string) (uint32, bool) {
	mode, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(text), "0o"), 8, 32)
	return uint32(mode), err == nil
}

// ApplyMode returns the permissions that a file has after chmod with an octal or symbolic mode.
func ApplyMode(mode string, file Info, umask uint32) (uint32, error) {
	if perm, ok := parseOctal(mode); ok {
		return perm, nil
	}
	perm := file.Perm()
	for clause := range strings.SplitSeq(mode, ",") {
		actions := strings.TrimLeft(clause, "ugoa")
		who, mask := clause[:len(clause)-len(actions)], uint32(0)
		if who == "" {
			mask = umask
		}
		if who == "" || who == "a" {
			who = "ugo"
		}
		if strings.Contains(who, "a") || strings.Trim(actions, "+-=rwxXstugo") != "" || actions != "" && !strings.ContainsAny(actions[:1], "+-=") {
			return 0, fmt.Errorf("bad symbolic permission for mode: %s", clause)
		}
		for actions != "" {
			rest := strings.TrimLeft(actions[1:], "rwxXstugo")
			for _, class := range who {
				perm = applyAction(perm, class, actions[0], actions[1:len(actions)-len(rest)], file.IsDir(), mask)
			}
			actions = rest
		}
	}
	return perm, nil
}

// applyAction carries out one operator, such as +rw, for one of u, g and o.
func applyAction(perm uint32, class rune, operator byte, letters string, isDir bool, umask uint32) uint32 {
	place := strings.IndexRune("ogu", class)
	shift, special := 3*place, uint32(0o1000)<<place
	var bits uint32
	for _, letter := range letters {
		switch letter {
		case 'r', 'w', 'x':
			bits |= 1 << strings.IndexRune("xwr", letter) << shift &^ umask
		case 'X':
			if isDir || perm&0o111 != 0 {
				bits |= 1 << shift
			}
		case 's':
			bits |= special & 0o6000
		case 't':
			bits |= special & 0o1000
		default:
			bits |= perm >> (3 * strings.IndexRune("ogu", letter)) & 7 << shift
		}
	}
	switch operator {
	case '+':
		return perm | bits
	case '-':
		return perm &^ bits
	}
	return perm&^(7<<shift|special) | bits
}
