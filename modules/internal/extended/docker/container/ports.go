package container

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// binding publishes one port.
type binding struct {
	address  string // "" for the default one
	hostPort string // "" for any, or a range to pick from
	port     int
	protocol string // "" if the task does not say
}

// portRange lists the ports of FIRST-LAST, or the one port.
func portRange(text string) ([]int, error) {
	from, to, isRange := strings.Cut(text, "-")
	first, err := strconv.Atoi(strings.TrimSpace(from))
	if !isRange {
		if err != nil {
			return nil, fmt.Errorf(`Invalid port: "%s"`, text)
		}
		return []int{first}, nil
	}
	last, err2 := strconv.ParseUint(strings.TrimSpace(to), 10, 16)
	if err != nil || err2 != nil || int(last) < first {
		return nil, fmt.Errorf(`Invalid port range: "%s"`, text)
	}
	ports := make([]int, int(last)-first+1)
	for i := range ports {
		ports[i] = first + i
	}
	return ports, nil
}

// splitOutsideBrackets splits at the colons that are not those of an IPv6 address.
func splitOutsideBrackets(text string) (parts []string, err error) {
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case ':':
			parts, start = append(parts, text[start:i]), i+1
		case '[':
			length := strings.IndexByte(text[i:], ']')
			if length < 0 {
				return nil, fmt.Errorf(`Cannot find closing "]" in input "%s" for opening "[" at index %d!`, text, i+1)
			}
			i += length
		}
	}
	return append(parts, text[start:]), nil
}

func madeOf(text, characters string) bool { return text != "" && strings.Trim(text, characters) == "" }

func isIPv4(text string) bool {
	parts := strings.Split(text, ".")
	return len(parts) == 4 && !slices.ContainsFunc(parts, func(part string) bool { return !madeOf(part, "0123456789") })
}

func isIPv6(text string) bool { return madeOf(text, "0123456789abcdefABCDEF:") }

func unbracketed(text string) (string, bool) {
	inner, opens := strings.CutPrefix(text, "[")
	inner, closes := strings.CutSuffix(inner, "]")
	return inner, opens && closes
}

func bindAddress(text string) (string, error) {
	inner, bracketed := unbracketed(text)
	switch address, zone, _ := strings.Cut(inner, "%"); {
	case bracketed && isIPv6(inner):
		return inner, nil
	case isIPv4(text), bracketed && isIPv6(address) && zone != "":
		return text, nil
	}
	return "", fmt.Errorf("Bind addresses for published ports must be IPv4 or IPv6 addresses, not hostnames. "+
		"Use the dig lookup to resolve hostnames. (Found hostname: %s)", text)
}

// parseBindings reads [[ADDRESS:]HOST:]INSIDE[/PROTOCOL]. Two ranges are paired as far as the shorter goes.
func parseBindings(text string) ([]binding, error) {
	if text == "all" {
		return nil, errors.New(`Specifying "all" in published_ports is no longer allowed. Set publish_all_ports to "true" instead ` +
			`to randomly assign port mappings for those not specified by published_ports.`)
	}
	parts, err := splitOutsideBrackets(text)
	if err != nil {
		return nil, err
	}
	inside, protocol, _ := strings.Cut(parts[len(parts)-1], "/")
	ports, err := portRange(inside)
	common := binding{protocol: protocol}
	switch {
	case err != nil:
	case len(parts) > 3:
		err = fmt.Errorf(`Invalid port description "%s" - expected 1 to 3 colon-separated parts, but got %d. `+
			`Maybe you forgot to use square brackets ([...]) around an IPv6 address?`, text, len(parts))
	case len(parts) == 3:
		common.hostPort = parts[1]
		common.address, err = bindAddress(parts[0])
	case len(parts) == 2:
		common.hostPort = parts[0]
	}
	var hostPorts []int
	if err == nil && len(ports) > 1 && common.hostPort != "" {
		hostPorts, err = portRange(common.hostPort)
		ports = ports[:min(len(ports), len(hostPorts))]
	}
	if err != nil {
		return nil, err
	}
	bindings := make([]binding, len(ports))
	for i, port := range ports {
		bindings[i] = common
		if bindings[i].port = port; hostPorts != nil {
			bindings[i].hostPort = strconv.Itoa(hostPorts[i])
		}
	}
	return bindings, nil
}

func portKey(port int, protocol string) string {
	return strconv.Itoa(port) + "/" + cmp.Or(protocol, "tcp")
}

// exposedPorts returns the exposed ports and the published ones, which it keeps in t.bindings.
func (t *task) exposedPorts() any {
	exposed := module.Fields()
	for _, text := range t.PublishedPorts {
		bindings, err := parseBindings(text)
		t.e.Checked(err, "")
		t.bindings = append(t.bindings, bindings...)
	}
	for _, b := range t.bindings {
		exposed.Set(portKey(b.port, b.protocol), module.Fields())
	}
	for _, text := range t.ExposedPorts {
		keys, err := expand(strings.TrimSpace(text))
		t.e.Checked(err, "Cannot parse port '%s': ", text)
		for _, key := range keys {
			exposed.Set(key, module.Fields())
		}
	}
	return exposed
}

// expand lists the ports of FIRST-LAST/PROTOCOL.
func expand(text string) (keys []string, err error) {
	span, protocol, _ := strings.Cut(text, "/")
	ports, err := portRange(span)
	for _, port := range ports {
		keys = append(keys, portKey(port, protocol))
	}
	return keys, err
}

func expectExposed(_ *task, asked value.Value, image *value.Dict) any {
	var keys []string
	for key := range module.Fields().Update(engine.Dict(image, "Config", "ExposedPorts")).Update(engine.Dict(asked)).All() {
		if !strings.Contains(key, "/") {
			key += "/tcp"
		}
		keys = append(keys, key)
	}
	return distinct(keys)
}

func findExposed(_ *task, found value.Value) any {
	var all []string
	for key := range engine.Dict(found).All() {
		keys, err := expand(key)
		if err != nil {
			keys = []string{key}
		}
		all = append(all, keys...)
	}
	return all
}

func (t *task) publishedPorts() any {
	if t.PublishedPorts == nil {
		return nil
	}
	// 80 and 80/tcp are gathered apart, and the later spelling wins: so the reference made the containers that exist.
	gathered, published, address := map[binding]*value.List{}, module.Fields(), ""
	if slices.ContainsFunc(t.bindings, func(b binding) bool { return b.address == "" }) {
		address = t.defaultAddress()
	}
	for _, b := range t.bindings {
		spelling := binding{port: b.port, protocol: b.protocol}
		if gathered[spelling] == nil {
			gathered[spelling] = value.NewList()
			published.Set(portKey(b.port, b.protocol), gathered[spelling])
		}
		gathered[spelling].Append(module.Fields("HostIp", cmp.Or(b.address, address), "HostPort", b.hostPort))
	}
	return published
}

func (t *task) checkDefaultAddress() {
	given := t.DefaultHostIP.V
	if inner, bracketed := unbracketed(given); given != "" && !isIPv4(given) && !isIPv6(given) && (!bracketed || !isIPv6(inner)) {
		t.e.Failf(`The value of default_host_ip must be an empty string, an IPv4 address, or an IPv6 address. Got "%s" instead.`, given)
	}
}

func (t *task) defaultAddress() string {
	if t.DefaultHostIP.Given {
		return t.DefaultHostIP.V
	}
	for _, network := range t.joined {
		if address := engine.Text(network, "Options", "com.docker.network.bridge.host_binding_ipv4"); address != "" && engine.Text(network, "Driver") == "bridge" {
			return address
		}
	}
	return "0.0.0.0"
}
