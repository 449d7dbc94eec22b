package nss

import (
	"context"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
)

// hasOtherSources reports whether host names come from more than the two sources that Go reads by itself.
func hasOtherSources() bool {
	table, _ := os.ReadFile("/etc/nsswitch.conf")
	for line := range strings.Lines(string(table)) {
		line, _, _ = strings.Cut(line, "#")
		if sources, ok := strings.CutPrefix(strings.TrimSpace(line), "hosts:"); ok {
			return slices.ContainsFunc(strings.Fields(sources), func(source string) bool { return source != "files" && source != "dns" })
		}
	}
	return false
}

// systemAddresses is nil where Go's own resolver is to answer.
func systemAddresses(ctx context.Context, host string) (addresses []netip.Addr) {
	// Only the C library reads the short forms of an address, such as 127.1.
	isShortForm := strings.Trim(host, "0123456789.") == ""
	if _, err := netip.ParseAddr(host); err == nil || !isShortForm && !hasOtherSources() {
		return nil
	}
	for line := range strings.Lines(getent(ctx, "ahosts", host)) {
		first, _, _ := strings.Cut(line, " ")
		if address, err := netip.ParseAddr(first); err == nil && !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// Addresses resolves a host's name.
func Addresses(ctx context.Context, host string) ([]netip.Addr, error) {
	if addresses := systemAddresses(ctx, host); addresses != nil {
		return addresses, nil
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// Dial connects by TCP to the first of a host's addresses that answers.
func Dial(ctx context.Context, dialer *net.Dialer, host, port string) (conn net.Conn, err error) {
	addresses := systemAddresses(ctx, host)
	if addresses == nil {
		return dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, port))
	}
	for _, address := range addresses {
		if conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.String(), port)); err == nil {
			break
		}
	}
	return conn, err
}
