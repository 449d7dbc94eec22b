package platform

import (
	"context"
	"net"
	"slices"
	"strings"
)

// FullName is the fqdn fact: the first dotted name of the address that host resolves to.
// DNS is asked only if /etc/hosts does not know the host.
func (t Tree) FullName(ctx context.Context, host string) string {
	names := t.namesInHosts(host)
	if names == nil && t.asksDNS() {
		names = namesInDNS(ctx, host)
	}
	for _, name := range names {
		if strings.Contains(name, ".") {
			return name
		}
	}
	if len(names) > 0 {
		return names[0]
	}
	return host
}

// namesInHosts finds host's address, IPv4 before IPv6, and returns the names on the first line for that address.
func (t Tree) namesInHosts(host string) []string {
	var entries [][]string
	address := ""
	for _, line := range t.Lines("/etc/hosts") {
		line, _, _ = strings.Cut(line, "#")
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		entries = append(entries, fields)
		named := slices.ContainsFunc(fields[1:], func(name string) bool { return strings.EqualFold(name, host) })
		if named && (address == "" || strings.Contains(address, ":") && !strings.Contains(fields[0], ":")) {
			address = fields[0]
		}
	}
	for _, fields := range entries {
		if fields[0] == address {
			return fields[1:]
		}
	}
	return nil
}

func (t Tree) asksDNS() bool {
	for _, line := range t.Lines("/etc/nsswitch.conf") {
		if sources, ok := strings.CutPrefix(line, "hosts:"); ok {
			return ContainsAny(sources, "dns", "resolve")
		}
	}
	return true
}

func namesInDNS(ctx context.Context, host string) []string {
	addresses, err := net.DefaultResolver.LookupHost(ctx, host)
	if err != nil || len(addresses) == 0 {
		return nil
	}
	names, _ := net.DefaultResolver.LookupAddr(ctx, addresses[0])
	for i, name := range names {
		names[i] = strings.TrimSuffix(name, ".")
	}
	return names
}
