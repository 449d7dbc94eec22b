// Package network holds the filters and tests of ansible.utils over IP addresses.
//
// They sort input as much as they compute: what is not an address gives false, a query that does
// not apply gives none, and a list keeps only the items that give something.
package network

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
)

// names adds the two older names that the reference redirects.
func names(name string) string {
	return "ansible.utils." + name + " ansible.netcommon." + name + " " + name
}

// Rows lists the filters.
func Rows() []define.Row {
	ofVersion := func(version int) define.Impl {
		return define.F2(func(v, query value.Value) (value.Value, error) { return ipaddr(v, query, value.Int(version), "") })
	}
	return []define.Row{
		define.New(names("ipaddr"), "value, query='', version=none, alias='ipaddr'", define.F4(ipaddr), "Checks addresses, or answers a query such as network or prefix."),
		define.New(names("ipmath"), "value, amount", define.F2(ipmath), "Adds a number to an address."),
		define.New(names("ipsubnet"), "value, query='', index=none", define.F3(ipsubnet), "Counts, picks or places subnets."),
		define.New(names("ipv4"), "value, query=''", ofVersion(4), "Is ipaddr for IPv4 alone."),
		define.New(names("ipv6"), "value, query=''", ofVersion(6), "Is ipaddr for IPv6 alone."),
		define.New(names("ipwrap"), "value, query=''", define.F2(ipwrap), "Puts IPv6 addresses in brackets, and leaves the rest alone."),
		define.New(names("next_nth_usable"), "value, offset", define.F2(nextUsable), "Gives the usable address at an offset."),
	}
}

// Tests lists the tests.
func Tests() []define.Row {
	test := func(name string, version int, networks bool, doc string) define.Row {
		return define.New("ansible.utils."+name, "ip", define.Total1(func(text define.Text) bool {
			a, ok := parse(string(text), 0)
			spelt := strings.ContainsAny(string(text), ".:")
			return ok && spelt && cmp.Or(version, a.version()) == a.version() && (a.bare || networks && a.isFirst())
		}), doc)
	}
	return []define.Row{
		test("ip", 0, true, "It is an IP address or network."),
		test("ip_address", 0, false, "It is an IP address."),
		test("ipv4", 4, true, "It is an IPv4 address or network."),
		test("ipv4_address", 4, false, "It is an IPv4 address."),
		test("ipv6", 6, true, "It is an IPv6 address or network."),
		test("ipv6_address", 6, false, "It is an IPv6 address."),
	}
}

func queryText(query value.Value) string {
	if query == value.None {
		return ""
	}
	return value.Text(query)
}

func ipaddr(v, query, version value.Value, _ define.Text) (value.Value, error) {
	switch v.(type) {
	case value.Str, value.Int, value.BigInt, value.Bool, *value.List:
		wanted, _ := strconv.Atoi(value.Text(version))
		return ask(v, queryText(query), wanted)
	}
	return nil, define.Mismatch("an address, a number or a list", v)
}

func ask(v value.Value, query string, version int) (value.Value, error) {
	if list, ok := v.(*value.List); ok {
		kept := value.NewList()
		for _, item := range list.Items() {
			if answer, err := ask(item, query, version); err != nil {
				return nil, err
			} else if value.Truth(answer) {
				kept.Append(answer)
			}
		}
		return kept, nil
	}
	given := value.Text(v)
	a, ok := parse(given, version)
	if !ok || !value.Truth(v) || version != 0 && a.version() != version {
		return value.False, nil
	}
	if !strings.ContainsAny(given, ".:") {
		given = a.cidr()
	}
	return a.answer(query, given)
}

func ipwrap(v, query value.Value) (value.Value, error) {
	wrap := func(item value.Value, respell bool) value.Value {
		if answer, err := ask(item, queryText(query), 0); err == nil && value.Truth(answer) {
			if respell {
				item = answer
			}
			item, _ = ask(item, "wrap", 0)
		}
		return item
	}
	switch v := v.(type) {
	case value.Str, value.Bool:
		return wrap(v, true), nil
	case *value.List:
		wrapped := value.NewList()
		for _, item := range v.Items() {
			wrapped.Append(wrap(item, false))
		}
		return wrapped, nil
	}
	return nil, define.Mismatch("an address or a list", v)
}

func ipmath(text define.Text, amount value.Value) (string, error) {
	a, ok := parse(string(text), 0)
	offset, err := integer(amount)
	if !ok || !strings.ContainsAny(string(text), ".:") {
		return "", fmt.Errorf("You must pass a valid IP address; %s is invalid", text)
	} else if err != nil {
		return "", err
	}
	if n := new(big.Int).Add(a.n, offset); n.Sign() >= 0 && n.BitLen() <= a.width {
		return a.spell(n), nil
	}
	return "", errOutOfRange
}

func nextUsable(text define.Text, amount value.Value) (value.Value, error) {
	a, ok := parse(string(text), 0)
	offset, err := integer(amount)
	if !ok || err != nil {
		return value.False, err
	}
	return a.step(offset), nil
}

func ipsubnet(text define.Text, query, index value.Value) (value.Value, error) {
	a, ok := parse(string(text), 0)
	if !ok {
		return value.False, nil
	}
	a = a.subnet()
	prefix, notPrefix := strconv.ParseUint(queryText(query), 10, 31)
	switch {
	case queryText(query) == "":
		return value.String(a.cidr()), nil
	case notPrefix != nil:
		return positionIn(a, queryText(query))
	case int(prefix) > a.width:
		return value.False, nil
	case a.hostBits() == 0:
		return supernet(a, int(prefix), index)
	}
	return subnet(a, int(prefix), index)
}

// positionIn says which of the outer network's subnets of a's size a is, from 1.
func positionIn(a address, outerText string) (value.Value, error) {
	outer, ok := parse(outerText, 0)
	if !ok {
		return nil, fmt.Errorf("You must pass a valid subnet or IP address; %s is invalid", outerText)
	} else if !outer.contains(a) {
		return nil, fmt.Errorf("%s is not in the subnet %s", a.cidr(), outer.subnet().cidr())
	}
	offset := new(big.Int).Sub(a.n, outer.first())
	return value.String(plus(offset.Rsh(offset, uint(a.hostBits())), 1).String()), nil
}

// supernet picks from the networks around one address, from the given prefix inwards.
func supernet(a address, prefix int, index value.Value) (value.Value, error) {
	at, count := 0, a.width-prefix
	if index != value.None {
		n, err := integer(index)
		if err != nil {
			return nil, err
		}
		if at = int(n.Int64()); !n.IsInt64() || at > (a.width+1)/2 || at < -count {
			return value.False, nil
		}
	}
	if at >= count {
		return nil, errors.New("there is no such network around " + a.ip())
	}
	return value.String(a.within(prefix + (at+count)%count).subnet().cidr()), nil
}

// subnet counts a network's subnets of one size, or picks one.
func subnet(a address, prefix int, index value.Value) (value.Value, error) {
	if prefix < a.prefix && index == value.Int(0) {
		return value.String(a.within(prefix).cidr()), nil
	} else if prefix < a.prefix && index != value.None {
		return value.False, nil
	} else if prefix < a.prefix {
		return nil, fmt.Errorf("Requested subnet size of %d is invalid", prefix)
	}
	count := powerOfTwo(prefix - a.prefix)
	if index == value.None {
		return value.String(count.String()), nil
	}
	n, err := integer(index)
	if err != nil || n.Cmp(count) >= 0 || n.CmpAbs(count) > 0 {
		return value.False, err
	}
	offset := new(big.Int).Mod(n, count)
	offset.Lsh(offset, uint(a.width-prefix))
	return value.String(a.at(offset.Add(offset, a.n)).within(prefix).cidr()), nil
}
