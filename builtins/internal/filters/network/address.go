package network

import (
	"errors"
	"math/big"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/ir/value/pystr"
)

var errOutOfRange = errors.New("the result is outside the range of addresses")

// address is an IP address within its network.
type address struct {
	n             *big.Int
	width, prefix int  // in bits
	bare          bool // it was written without a prefix
}

func bigInt(n int) *big.Int { return big.NewInt(int64(n)) }

func plus(a *big.Int, b int) *big.Int { return new(big.Int).Add(a, bigInt(b)) }

func powerOfTwo(exponent int) *big.Int { return new(big.Int).Lsh(bigInt(1), uint(exponent)) }

func parseHost(text string) (address, bool) {
	ip, err := netip.ParseAddr(text)
	return address{new(big.Int).SetBytes(ip.AsSlice()), ip.BitLen(), ip.BitLen(), true}, err == nil && ip.Zone() == ""
}

// parse reads an address or its number, and then perhaps a slash and a prefix, a netmask or a
// hostmask. A number is IPv4 if it fits, unless the version is 6.
func parse(text string, version int) (address, bool) {
	host, suffix, hasPrefix := strings.Cut(text, "/")
	a, ok := parseHost(host)
	prefix, notNumber := strconv.Atoi(suffix)
	if n, isNumber := new(big.Int).SetString(host, 10); isNumber && !strings.ContainsAny(host, "+-") {
		width := 32
		if n.BitLen() > width || prefix > width || version == 6 && !hasPrefix {
			width = 128
		}
		a, ok = address{n, width, width, true}, n.BitLen() <= width
	}
	if !hasPrefix || !ok {
		return a, ok
	}
	if notNumber != nil {
		prefix = maskLength(suffix, a.width)
	}
	a.prefix, a.bare = prefix, false
	return a, 0 <= prefix && prefix <= a.width
}

// maskLength returns -1 for what is neither a netmask nor a hostmask.
func maskLength(text string, width int) int {
	mask, ok := parseHost(text)
	if !ok || mask.width != width {
		return -1
	}
	ones := 0
	for _, word := range mask.n.Bits() {
		ones += bits.OnesCount(uint(word))
	}
	switch {
	case mask.n.Cmp(mask.within(ones).netmask()) == 0:
		return ones
	case mask.n.BitLen() == ones:
		return width - ones
	}
	return -1
}

func (a address) version() int {
	if a.width == 32 {
		return 4
	}
	return 6
}

func (a address) hostBits() int           { return a.width - a.prefix }
func (a address) size() *big.Int          { return powerOfTwo(a.hostBits()) }
func (a address) hostmask() *big.Int      { return plus(a.size(), -1) }
func (a address) netmask() *big.Int       { return new(big.Int).Sub(powerOfTwo(a.width), a.size()) }
func (a address) first() *big.Int         { return new(big.Int).AndNot(a.n, a.hostmask()) }
func (a address) last() *big.Int          { return new(big.Int).Or(a.n, a.hostmask()) }
func (a address) isFirst() bool           { return a.n.Cmp(a.first()) == 0 }
func (a address) isNetwork() bool         { return a.hostBits() > 0 && a.isFirst() }
func (a address) at(n *big.Int) address   { return address{n, a.width, a.prefix, a.bare} }
func (a address) within(bits int) address { return address{a.n, a.width, bits, false} }
func (a address) subnet() address         { return a.at(a.first()) }
func (a address) cidr() string            { return a.ip() + "/" + strconv.Itoa(a.prefix) }
func (a address) spell(n *big.Int) string { return a.at(n).ip() }

func (a address) ip() string {
	ip, _ := netip.AddrFromSlice(a.n.FillBytes(make([]byte, a.width/8)))
	if length := a.n.BitLen(); a.width == 128 && 16 < length && length <= 32 {
		return "::" + address{n: a.n, width: 32}.ip() // as the C library writes it
	}
	return ip.String()
}

// usable returns the first and last address that a host can have.
func (a address) usable() (first, last *big.Int) {
	if a.hostBits() < 2 {
		return a.first(), a.last()
	}
	return plus(a.first(), 1), plus(a.last(), -1)
}

// step returns the usable address at an offset, or None.
func (a address) step(offset *big.Int) value.Value {
	n := new(big.Int).Add(a.n, offset)
	if first, last := a.usable(); a.hostBits() == 0 || n.Cmp(first) < 0 || n.Cmp(last) > 0 {
		return value.None
	}
	return value.String(a.spell(n))
}

func (a address) contains(other address) bool {
	return a.width == other.width && a.prefix <= other.prefix && a.first().Cmp(other.within(a.prefix).first()) == 0
}

// isIn reports whether the address, whatever its prefix, is in one of the networks that spaces part.
func (a address) isIn(networks string) bool {
	return slices.ContainsFunc(strings.Fields(networks), func(text string) bool {
		network, _ := parse(text, 0)
		return network.contains(a.within(a.width))
	})
}

// isGlobal follows IANA's registries of special-purpose addresses.
func (a address) isGlobal() bool {
	return a.isIn("192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28") ||
		!a.isIn("0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 "+
			"192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 "+
			"::/127 ::ffff:0:0/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10")
}

// integer reads an argument as a module's would be: "3" and 3.0 are integers too.
func integer(v value.Value) (*big.Int, error) {
	if n, ok := pystr.ParseInt(strings.TrimSuffix(value.Text(v), ".0"), 10); ok {
		v = n
	}
	if n, ok := value.AsBig(v); ok {
		return n, nil
	}
	return nil, errors.New("expected an integer, got " + value.Repr(v))
}
