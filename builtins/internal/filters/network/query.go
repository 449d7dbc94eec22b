package network

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"playc/ir/value"
)

const multicast = "224.0.0.0/4 ff00::/8"

// when gives text if the condition holds, and otherwise None.
func when(condition bool, text string) value.Value {
	if !condition {
		return value.None
	}
	return value.String(text)
}

// answer runs one of ipaddr's queries on an address that was written as given.
func (a address) answer(query, given string) (value.Value, error) {
	for _, family := range [...]func(query, given string) value.Value{a.describe, a.selects, a.convert} {
		if v := family(query, given); v != nil {
			return v, nil
		}
	}
	if v, err := a.neighbour(query); v != nil || err != nil {
		if a.bare {
			return nil, errors.New("Not a network address")
		}
		return v, err
	}
	if index, ok := new(big.Int).SetString(query, 10); ok {
		return a.nth(index), nil
	}
	network, ok := parse(query, 0)
	if !ok {
		return nil, fmt.Errorf("unknown filter type: %s", query)
	}
	return when(network.contains(a), given), nil
}

func (a address) asWritten() string {
	if a.bare {
		return a.ip()
	}
	return a.cidr()
}

func (a address) nth(index *big.Int) value.Value {
	if a.hostBits() == 0 {
		return value.String(a.asWritten())
	}
	if index.Sign() < 0 {
		index.Add(index, a.size())
	}
	if index.Sign() < 0 || index.Cmp(a.size()) >= 0 {
		return value.False
	}
	return value.String(a.at(index.Add(index, a.first())).cidr())
}

// describe gives a part or a property of the address. Like its siblings, it gives nil for another's query.
func (a address) describe(query, _ string) value.Value {
	small := a.hostBits() < 2 // too small to have a network and a broadcast address
	switch query {
	case "":
		return value.String(a.asWritten())
	case "address", "ip":
		return when(small || !a.isFirst() || a.version() == 6, a.ip())
	case "address/prefix", "gateway", "gw", "host/prefix", "hostnet", "router":
		if !small && (a.isFirst() || a.n.Cmp(a.last()) == 0) {
			return value.False
		}
		return value.String(a.cidr())
	case "bool":
		return value.True
	case "broadcast":
		return when(!small, a.spell(a.last()))
	case "cidr":
		return value.String(a.cidr())
	case "host":
		return when(small || !a.isFirst(), a.cidr())
	case "hostmask", "wildcard":
		return value.String(a.spell(a.hostmask()))
	case "ip/prefix":
		return when(a.hostBits() == 1 || !a.isFirst(), a.cidr())
	case "ip_netmask":
		return when(a.hostBits() == 1 || !a.isFirst(), a.ip()+" "+a.spell(a.netmask()))
	case "net":
		return when(a.isNetwork(), a.cidr())
	case "netmask":
		return value.String(a.spell(a.netmask()))
	case "network", "network_id":
		return value.String(a.subnet().ip())
	case "network/prefix", "subnet":
		return value.String(a.subnet().cidr())
	case "network_netmask":
		return value.String(a.subnet().ip() + " " + a.spell(a.netmask()))
	case "network_wildcard":
		return value.String(a.subnet().ip() + " " + a.spell(a.hostmask()))
	case "prefix":
		return value.Int(a.prefix)
	case "size":
		return value.FromBig(a.size())
	case "size_usable":
		if small {
			return value.Int(2 * a.hostBits())
		}
		return value.FromBig(plus(a.size(), -2))
	case "type":
		if a.isNetwork() {
			return value.String("network")
		}
		return value.String("address")
	case "version":
		return value.Int(a.version())
	}
	return nil
}

// selects gives the address back if it is of a kind.
func (a address) selects(query, given string) value.Value {
	wholly := a.isIn(multicast) && a.subnet().isIn(multicast) && a.at(a.last()).isIn(multicast)
	switch query {
	case "link-local":
		return when(a.isIn("169.254.0.0/16 fe80::/10"), given)
	case "lo", "loopback":
		return when(a.isIn("127.0.0.0/8 ::1"), given)
	case "multicast":
		return when(wholly, given)
	case "unicast":
		return when(!wholly, given)
	case "private":
		return when(!a.isGlobal(), given)
	case "public":
		return when(a.isGlobal() && !a.isIn(multicast) && maskLength(a.ip(), a.width) < 0, given)
	}
	return nil
}

// convert gives another spelling of the address.
func (a address) convert(query, given string) value.Value {
	const mapped = 0xffff << 32
	switch v6 := a.version() == 6; {
	case query == "int" && a.bare:
		return value.FromBig(a.n)
	case query == "int":
		return value.String(fmt.Sprintf("%s/%d", a.n, a.prefix))
	case query == "revdns":
		return value.String(a.reverseName())
	case query == "6to4":
		return a.sixToFour(given)
	case query == "wrap" && v6:
		return value.String("[" + a.ip() + "]" + strings.TrimPrefix(a.asWritten(), a.ip()))
	case (query == "ipv4" || query == "v4") && v6:
		if a.prefix < 96 || !a.isIn("::/96 ::ffff:0:0/96") {
			return value.False
		}
		return value.String(address{n: big.NewInt(a.n.Int64() &^ mapped), width: 32, prefix: a.prefix - 96}.cidr())
	case (query == "ipv6" || query == "v6") && !v6:
		return value.String(address{n: big.NewInt(a.n.Int64() | mapped), width: 128, prefix: a.prefix + 96}.cidr())
	case slices.Contains([]string{"wrap", "ipv4", "v4", "ipv6", "v6"}, query):
		return value.String(given)
	}
	return nil
}

func (a address) reverseName() string {
	labels, zone := strings.Split(a.ip(), "."), ".in-addr.arpa."
	if a.version() == 6 {
		labels, zone = strings.Split(fmt.Sprintf("%032x", a.n), ""), ".ip6.arpa."
	}
	slices.Reverse(labels)
	return strings.Join(labels, ".") + zone
}

func (a address) sixToFour(given string) value.Value {
	switch {
	case a.version() == 6 && a.isIn("2002::/16") && (a.bare || !a.isFirst()):
		return value.String(given)
	case a.version() == 6 || a.isNetwork() || a.selects("public", given) == value.None && a.isGlobal():
		return value.False
	}
	return value.String(fmt.Sprintf("2002:%04x:%04x::1/48", a.n.Int64()>>16, a.n.Int64()&0xffff))
}

// neighbour gives another address of the same network.
func (a address) neighbour(query string) (value.Value, error) {
	first, last := a.usable()
	switch query {
	case "first_usable":
		return when(a.hostBits() > 0, a.spell(first)), nil
	case "last_usable":
		return when(a.hostBits() > 0, a.spell(last)), nil
	case "range_usable":
		return when(a.hostBits() > 0, a.spell(first)+"-"+a.spell(last)), nil
	case "next_usable":
		return a.step(bigInt(1)), nil
	case "previous_usable":
		return a.step(bigInt(-1)), nil
	case "peer":
		if a.hostBits() < 1 || a.hostBits() > 2 || a.step(bigInt(0)) == value.None {
			return nil, errors.New(a.cidr() + " is not one end of a point-to-point network")
		}
		return value.String(a.spell(new(big.Int).Xor(a.n, a.hostmask()))), nil
	}
	return nil, nil
}
