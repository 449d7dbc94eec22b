// Package grants reads privileges, as a task writes them and as SHOW GRANTS does.
package grants

import (
	"errors"
	"slices"
	"strings"

	"playc/modules/internal/extended/database"
)

// Option stands among the privileges for WITH GRANT OPTION.
const Option = "GRANT"

// Grant is the privileges on one object, such as `shop`.* or FUNCTION `shop`.`total`.
type Grant struct {
	On         string
	Privileges []string // those on columns are spelt SELECT (a, b)
}

// List has each object once.
type List []Grant

// Find returns the privileges on an object, or nil.
func (l List) Find(on string) []string {
	if at := l.index(on); at >= 0 {
		return l[at].Privileges
	}
	return nil
}

func (l List) index(on string) int {
	return slices.IndexFunc(l, func(g Grant) bool { return g.On == on })
}

// Equal reports whether two lists are the same, in order too.
func (l List) Equal(other List) bool {
	return slices.EqualFunc(l, other, func(a, b Grant) bool { return a.On == b.On && slices.Equal(a.Privileges, b.Privileges) })
}

// cut is strings.Cut outside quotes and brackets.
func cut(text, separator string) (before, after string, found bool) {
	for rest, depth := text, 0; rest != ""; {
		if depth == 0 && strings.HasPrefix(rest, separator) {
			return text[:len(text)-len(rest)], rest[len(separator):], true
		}
		switch rest[0] {
		case '`', '"', '\'':
			if _, following, closed := database.CutQuoted(rest); closed {
				rest = following
				continue
			}
		case '(':
			depth++
		case ')':
			depth--
		}
		rest = rest[1:]
	}
	return text, "", false
}

func split(list string) (items []string) {
	for more := true; more; {
		var item string
		item, list, more = cut(list, ",")
		items = append(items, item)
	}
	return items
}

// bare is a name without its quotes, if it has any.
func bare(name, mark string) string {
	if quoted, rest, closed := database.CutQuoted(name); closed && rest == "" && strings.HasPrefix(name, mark) {
		return strings.ReplaceAll(quoted[1:len(quoted)-1], mark+mark, mark)
	}
	return strings.Trim(name, mark)
}

// columns takes SELECT (a, b) apart.
func columns(privilege string) (word string, names []string) {
	word, list, ok := strings.Cut(privilege, "(")
	if !ok {
		return word, nil
	}
	for _, name := range split(strings.TrimSuffix(strings.TrimSpace(list), ")")) {
		names = append(names, bare(bare(strings.TrimSpace(name), "`"), `"`))
	}
	return strings.TrimSpace(word), names
}

// even spells a privilege on columns in one way, and leaves any other alone.
func even(privilege string) string {
	word, names := columns(privilege)
	if slices.Sort(names); names == nil {
		return word
	}
	return word + " (" + strings.Join(names, ", ") + ")"
}

// Parse reads db.table:PRIV,PRIV/db.table:PRIV. Names get the server's mark, so that they compare with what it shows.
func Parse(text, mark string, keepCase bool) (list List, err error) {
	for item := range strings.SplitSeq(strings.TrimSpace(text), "/") {
		item = strings.TrimSpace(item)
		colon := strings.LastIndexByte(item, ':')
		if colon < 0 {
			return nil, errors.New("invalid privileges string: write db.table:PRIVILEGE,PRIVILEGE, with / between objects, and not '" + item + "'")
		}
		grant, privileges := Grant{On: object(item[:colon], mark)}, item[colon+1:]
		onColumns := strings.Contains(privileges, "(")
		if !onColumns || !keepCase {
			privileges = strings.ToUpper(privileges)
		}
		for _, privilege := range split(privileges) {
			if onColumns {
				privilege = strings.TrimLeft(privilege, " ")
			}
			grant.Privileges = append(grant.Privileges, even(privilege))
		}
		if at := list.index(grant.On); at >= 0 {
			list[at] = grant
		} else {
			list = append(list, grant)
		}
	}
	return list, nil
}

func object(text, mark string) string {
	kind := ""
	if word, rest, ok := strings.Cut(text, " "); ok && (word == "FUNCTION" || word == "PROCEDURE") {
		kind, text = word+" ", rest
	}
	quote := func(name string) string {
		if name = bare(name, "`"); name == "*" {
			return name
		}
		return database.Quote(name, mark)
	}
	if dot := strings.LastIndexByte(text, '.'); dot >= 0 {
		return kind + quote(text[:dot]) + "." + quote(text[dot+1:])
	}
	return kind + quote(text)
}

// Shown reads the lines of SHOW GRANTS. It passes over an account's roles, and what those bring.
func Shown(lines []string, ofRole bool) (list List, err error) {
	for _, line := range lines {
		if strings.HasPrefix(line, "SET DEFAULT ROLE ") {
			continue
		}
		rest, isGrant := strings.CutPrefix(line, "GRANT ")
		what, whom, found := cut(rest, " TO ")
		if !isGrant || !found {
			head, _, _ := cut(line, " IDENTIFIED ")
			return nil, errors.New("unable to parse the MySQL grant string: " + head)
		}
		privileges, on, isPrivilege := cut(what, " ON ")
		if _, _, toAccount := cut(whom, "@"); !isPrivilege || !toAccount && !ofRole {
			continue
		}
		if list.index(on) < 0 {
			list = append(list, Grant{On: on})
		}
		held := &list[list.index(on)].Privileges
		for _, privilege := range split(privileges) {
			if privilege = even(strings.TrimSpace(privilege)); privilege == "ALL PRIVILEGES" {
				privilege = "ALL"
			}
			*held = append(*held, privilege)
		}
		if _, _, passesOn := cut(whom, " WITH GRANT OPTION"); passesOn && !ofRole {
			*held = append(*held, Option)
		}
	}
	return list, nil
}

// SQL spells privileges for GRANT or REVOKE, without Option. One that is not just words and columns is an error.
func SQL(privileges []string) (string, error) {
	var spelt []string
	for _, privilege := range privileges {
		word, names := columns(privilege)
		if strings.Trim(strings.ToUpper(word), "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_ ") != "" {
			return "", errors.New(privilege + " is no privilege")
		}
		for i, name := range names {
			names[i] = database.Quote(name, "`")
		}
		if names != nil {
			word += " (" + strings.Join(names, ", ") + ")"
		}
		if word != Option {
			spelt = append(spelt, word)
		}
	}
	return strings.Join(spelt, ","), nil
}
