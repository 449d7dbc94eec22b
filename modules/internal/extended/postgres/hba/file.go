// Package hba reads, orders and writes pg_hba.conf, and has the module that edits it.
package hba

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"unicode"
)

const (
	connectionTypes = "local|host|hostssl|hostnossl|hostgssenc|hostnogssenc"
	methods         = "trust|reject|md5|password|gss|sspi|krb5|ident|peer|ldap|radius|cert|pam|scram-sha-256"
)

func isAmong(word, choices string) bool { return slices.Contains(strings.Split(choices, "|"), word) }

// kind is what a line is. Sorting puts the kinds in this order.
type kind uint8

const (
	remark kind = iota
	rule
	inclusion
	blank
)

// key is the connections that a rule is for. A file needs only one rule with each.
type key struct {
	contype, databases, users string
	network                   netip.Prefix
	host                      string // a name or a keyword, if there is no network
}

// entry is a line, with those that continue it.
type entry struct {
	kind kind
	key
	method  string
	options map[string]string
	comment string
	text    string // as the file has it
	line    int    // 0 for a new one
}

// words splits a line at the spaces outside quotes, and cuts off its comment.
func words(line string) (found []string, comment string, err error) {
	start, quoted := -1, false
	for i, r := range line + " " {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == '#' || unicode.IsSpace(r):
			if start >= 0 {
				found = append(found, line[start:i])
			}
			if start = -1; r == '#' {
				return found, strings.TrimSpace(line[i:]), nil
			}
			continue
		}
		if start < 0 {
			start = i
		}
	}
	if quoted {
		return nil, "", errors.New("Unterminated quote")
	}
	return found, "", nil
}

func unquote(word string) string {
	if len(word) > 1 && word[0] == '"' {
		return word[1 : len(word)-1]
	}
	return word
}

func parse(content string) (entries []entry, err error) {
	lines := strings.Split(strings.ReplaceAll(content, "\r\n", "\n"), "\n")
	for first, last := 0, 0; first < len(lines); first = last + 1 {
		for last = first; strings.HasSuffix(lines[last], `\`); last++ {
			if last+1 == len(lines) {
				return nil, errors.New(`The last line ended with a '\' (line continuation).`)
			}
		}
		e := entry{text: strings.Join(lines[first:last+1], "\n"), line: first + 1}
		if err := e.read(); err != nil {
			return nil, fmt.Errorf("Error in line %d: %w", e.line, err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

var errTooFew = errors.New("The rule has too few symbols")

func (e *entry) read() error {
	fields, comment, err := words(strings.ReplaceAll(e.text, "\\\n", ""))
	switch e.comment = comment; {
	case err != nil:
		return err
	case fields == nil && comment == "":
		e.kind = blank
	case fields == nil:
		e.kind = remark
	case strings.HasPrefix(fields[0], "include"):
		e.kind = inclusion
	case len(fields) < 4:
		return errTooFew
	case !isAmong(unquote(fields[0]), connectionTypes):
		return errors.New("Found an unknown connection-type " + fields[0])
	default:
		e.kind, e.contype, e.databases, e.users = rule, unquote(fields[0]), inOrder(fields[1]), inOrder(fields[2])
		return e.readRest(fields[3:])
	}
	return nil
}

// readRest reads what follows the users.
func (e *entry) readRest(fields []string) error {
	if e.contype != "local" {
		bare, err := e.setAddress(fields[0])
		if fields = fields[1:]; err != nil {
			return err
		}
		if bare && len(fields) > 0 {
			if _, err := netip.ParseAddr(unquote(fields[0])); err != nil {
				return errors.New("The rule either needs a hostname, full CIDR or an IP-address and a netmask")
			}
			if err := e.setMask(fields[0]); err != nil {
				return err
			}
			fields = fields[1:]
		}
	}
	if len(fields) == 0 {
		return errTooFew
	}
	if e.method = unquote(fields[0]); !isAmong(e.method, methods) {
		return errors.New("Found an unknown method: " + fields[0])
	}
	return e.setOptions(fields[1:])
}

// inOrder sorts a plain list of names.
func inOrder(list string) string {
	if strings.Contains(list, `"`) || strings.HasPrefix(list, "/") {
		return list
	}
	return strings.Join(slices.Sorted(strings.SplitSeq(list, ",")), ",")
}

// setAddress reports whether the address is a bare one, which needs a mask.
func (k *key) setAddress(word string) (bare bool, err error) {
	text := unquote(word)
	first, mask, hasMask := strings.Cut(text, "/")
	address, err := netip.ParseAddr(first)
	if err != nil {
		if k.host = word; !strings.ContainsAny(word, `:\/@+ `) && (strings.Count(text, ".") != 3 || strings.Trim(text, "0123456789.") != "") {
			return false, nil
		}
	} else if k.network = netip.PrefixFrom(address, address.BitLen()); !hasMask {
		return true, nil
	} else if network, notCIDR := netip.ParsePrefix(text); notCIDR == nil || k.setMask(mask) == nil {
		if notCIDR == nil {
			k.network = network.Masked()
		}
		if k.network.Addr() != address {
			return false, errors.New(text + " has host bits set")
		}
		return false, nil
	}
	return false, fmt.Errorf("The string '%s' is neither a valid IP address, network, hostname or keyword", word)
}

func (k *key) setMask(word string) error {
	mask, err := netip.ParseAddr(unquote(word))
	ones, size := net.IPMask(mask.AsSlice()).Size()
	switch {
	case err != nil:
		return fmt.Errorf("The string '%s' is not a valid netmask", unquote(word))
	case size == 0:
		return fmt.Errorf("IP mask %s is invalid (binary value has 1 after 0)", unquote(word))
	case size != k.network.Addr().BitLen():
		return errors.New("Can't mix IPv4 and IPv6 netmasks and addresses")
	}
	k.network = netip.PrefixFrom(k.network.Addr(), ones).Masked()
	return nil
}

func (e *entry) setOptions(options []string) error {
	e.options = map[string]string{}
	for _, option := range options {
		name, setting, _ := strings.Cut(unquote(option), "=")
		if name == "" || setting == "" {
			return fmt.Errorf("Found invalid option '%s'. Options need to be in the format 'key=value'", option)
		}
		if _, twice := e.options[name]; twice {
			return fmt.Errorf("The rule contains two options with the same key ('%s')", name)
		}
		e.options[name] = setting
	}
	return nil
}

func (k key) source() string {
	if k.network.IsValid() {
		return k.network.String()
	}
	return k.host
}

func (e entry) optionsText() string {
	var options []string
	for _, name := range slices.Sorted(maps.Keys(e.options)) {
		options = append(options, name+"="+e.options[name])
	}
	return strings.Join(options, " ")
}

func (e entry) String() string {
	if e.line > 0 {
		return e.text
	}
	fields := []string{e.contype, e.databases, e.users, e.source(), e.method, e.optionsText(), e.comment}
	return strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), "\t")
}

func render(entries []entry) string {
	lines := make([]string, len(entries))
	for i, e := range entries {
		lines[i] = e.String()
	}
	return strings.Join(lines, "\n")
}

// standsFor reports whether one entry would take the other's place.
func (e entry) standsFor(other entry) bool {
	return e.kind == other.kind && e.key == other.key && (e.kind == rule || strings.TrimSpace(e.String()) == strings.TrimSpace(other.String()))
}

// says reports whether two entries have the same effect. A rule's comment has none.
func (e entry) says(other entry) bool {
	return e.standsFor(other) && e.method == other.method && maps.Equal(e.options, other.options)
}

// sorted drops the empty lines, and puts narrow rules before wide ones, since the first that fits a connection decides.
func sorted(entries []entry) []entry {
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.String() == "" })
	slices.SortStableFunc(entries, func(a, b entry) int {
		switch {
		case a.kind != b.kind:
			return cmp.Compare(a.kind, b.kind)
		case a.kind != rule && a.line > 0 && b.line > 0:
			return cmp.Compare(a.line, b.line)
		case a.kind != rule:
			return cmp.Or(cmp.Compare(b.line, a.line), cmp.Compare(a.comment, b.comment))
		}
		return cmp.Or(cmp.Compare(b.narrowness(), a.narrowness()),
			cmp.Compare(a.databaseBreadth(), b.databaseBreadth()), cmp.Compare(breadth(a.users), breadth(b.users)),
			cmp.Compare(a.family(), b.family()), a.network.Addr().Compare(b.network.Addr()), cmp.Compare(a.host, b.host),
			cmp.Compare(a.String(), b.String()))
	})
	return entries
}

// narrowness is on the scale of an IPv6 prefix.
func (k key) narrowness() int {
	switch {
	case k.contype == "local":
		return 130
	case k.network.IsValid():
		return k.network.Bits() * 128 / k.network.Addr().BitLen()
	case k.host == "all":
		return 0
	case k.host == "samehost":
		return 129
	case k.host == "samenet":
		return 96
	case strings.HasPrefix(k.host, "."):
		return 64
	}
	return 128
}

// family orders IPv4, IPv6 and names.
func (k key) family() int { return cmp.Or(k.network.Addr().BitLen(), 129) }

func (k key) databaseBreadth() int {
	switch k.databases {
	case "replication":
		return -2
	case "samerole", "samegroup":
		return -1
	}
	return breadth(k.databases)
}

func breadth(list string) int {
	names := strings.Split(list, ",")
	switch {
	case strings.HasPrefix(list, `"`):
		return 0
	case slices.Contains(names, "all"):
		return 1 << 30
	}
	return len(names)
}
