package facts

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"playc/ir/value"
)

// routing is the kernel's view of the machine's addresses.
type routing struct {
	addresses          []address
	default4, default6 route
	local4, local6     []netip.Prefix
}

type address struct {
	link      int64 // the interface's index
	prefix    netip.Prefix
	broadcast netip.Addr
	label     string // IPv4 only: the interface's name, or an alias such as eth0:1
	scope     string
	secondary bool
}

type route struct {
	link            int64
	source, gateway netip.Addr
}

// networkFacts gathers the facts of each interface and what is derived from all of them.
type networkFacts struct {
	routing
	interfaces           *value.Dict
	defaults4, defaults6 *value.Dict
	all4, all6           []string
}

func (g *gatherer) network(facts *value.Dict) {
	table, err := readRouting()
	if err != nil {
		g.warn("No network facts were gathered: " + err.Error())
		return
	}
	g.describeNetwork(table, facts)
}

func (g *gatherer) describeNetwork(table routing, facts *value.Dict) {
	n := networkFacts{routing: table, interfaces: value.NewDict(4), defaults4: value.NewDict(0), defaults6: value.NewDict(0)}
	names := g.tree.Names("/sys/class/net")
	ethtool := g.which("ethtool")
	links, indexes := make([]*value.Dict, len(names)), make([]int64, len(names))
	g.each(len(names), ethtool != "", func(i int) {
		var ok bool
		if indexes[i], ok = g.tree.Number("/sys/class/net/" + names[i] + "/ifindex"); !ok {
			if indexes[i] = -1; !g.tree.IsDir("/sys/class/net/" + names[i]) {
				return
			}
		}
		links[i] = g.link(names[i])
		if ethtool != "" {
			g.offloads(ethtool, names[i], links[i])
		}
	})
	for i, link := range links {
		if link != nil {
			n.addLink(names[i], indexes[i], link)
		}
	}
	facts.Set("interfaces", value.NewList(n.interfaces.Keys()...)).Update(n.interfaces).
		Set("default_ipv4", n.defaults4).Set("default_ipv6", n.defaults6).
		Set("all_ipv4_addresses", value.Strings(n.all4)).Set("all_ipv6_addresses", value.Strings(n.all6)).
		Set("locally_reachable_ips", value.NewDict(2).Set("ipv4", rangeList(n.local4)).Set("ipv6", rangeList(n.local6)))
}

func (n *networkFacts) addLink(name string, index int64, link *value.Dict) {
	n.interfaces.Set(strings.ReplaceAll(name, ":", "_"), link)
	n.default4.describe(n.defaults4, index, name)
	n.default6.describe(n.defaults6, index, name)
	for _, secondary := range []bool{false, true} {
		for _, a := range n.addresses {
			switch {
			case a.link != index || a.secondary != secondary:
			case a.prefix.Addr().Is4():
				n.add4(a, name, link)
			default:
				n.add6(a, link)
			}
		}
	}
}

func (r route) describe(into *value.Dict, index int64, name string) {
	if r.link != index {
		return
	}
	into.Set("interface", text(name))
	if r.gateway.IsValid() {
		into.Set("gateway", text(r.gateway.String()))
	}
	if r.source.IsValid() {
		into.Set("address", text(r.source.String()))
	}
}

func (n *networkFacts) add4(a address, name string, link *value.Dict) {
	own, broadcast := a.prefix.Addr(), ""
	if a.broadcast.IsValid() {
		broadcast = a.broadcast.String()
	}
	entry := value.NewDict(5).Set("address", text(own.String())).Set("broadcast", text(broadcast)).
		Set("netmask", text(net.IP(net.CIDRMask(a.prefix.Bits(), 32)).String())).
		Set("network", text(a.prefix.Masked().Addr().String())).Set("prefix", text(strconv.Itoa(a.prefix.Bits())))
	owner := link
	if a.label != name {
		owner = value.NewDict(1)
		n.interfaces.Set(strings.ReplaceAll(a.label, ":", "_"), owner)
		if a.secondary {
			appendTo(link, "ipv4_secondaries", entry)
		}
	}
	if a.secondary || owner.Has("ipv4") {
		appendTo(owner, "ipv4_secondaries", entry)
	} else {
		owner.Set("ipv4", entry)
	}
	if own == n.default4.source {
		describeHardware(n.defaults4.Update(entry).Set("alias", text(a.label)), link)
	}
	if !own.IsLoopback() {
		n.all4 = append(n.all4, own.String())
	}
}

func (n *networkFacts) add6(a address, link *value.Dict) {
	own := a.prefix.Addr()
	entry := value.NewDict(3).Set("address", text(own.String())).Set("prefix", text(strconv.Itoa(a.prefix.Bits()))).Set("scope", text(a.scope))
	appendTo(link, "ipv6", entry)
	if own == n.default6.source {
		describeHardware(n.defaults6.Update(entry), link)
	}
	if !own.IsLoopback() {
		n.all6 = append(n.all6, own.String())
	}
}

func describeHardware(defaults, link *value.Dict) {
	mac, ok := link.Get("macaddress")
	if !ok {
		mac = text("")
	}
	defaults.Set("macaddress", mac).Set("mtu", link.At("mtu")).Set("type", link.At("type"))
}

func rangeList(ranges []netip.Prefix) *value.List {
	var texts []string
	for _, r := range ranges {
		name := r.String()
		if r.IsSingleIP() {
			name = r.Addr().String()
		}
		if !slices.Contains(texts, name) {
			texts = append(texts, name)
		}
	}
	return value.Strings(texts)
}

// link describes an interface from sysfs.
func (g *gatherer) link(name string) *value.Dict {
	t, dir := g.tree, "/sys/class/net/"+name+"/"
	link := value.NewDict(12).Set("device", text(name))
	if mac := t.Text(dir + "address"); mac != "" && mac != "00:00:00:00:00:00" {
		link.Set("macaddress", text(mac))
	}
	mtu, _ := t.Number(dir + "mtu")
	link.Set("mtu", value.Int(mtu)).Set("active", value.Bool(t.Text(dir+"operstate") != "down")).Set("type", text(linkType(t.Text(dir+"type"))))
	if device := t.LinkName(dir + "device"); device != "" {
		link.Set("pciid", text(device))
		setIfAny(link, "module", t.LinkName(dir+"device/driver/module"))
	}
	if t.Exists(dir + "bridge") {
		link.Set("type", text("bridge")).Set("interfaces", value.Strings(t.Names(dir+"brif"))).
			Set("id", text(t.Text(dir+"bridge/bridge_id"))).Set("stp", value.Bool(t.Text(dir+"bridge/stp_state") == "1"))
	}
	if t.Exists(dir + "bonding") {
		link.Set("type", text("bonding")).Set("slaves", value.Strings(strings.Fields(t.Text(dir+"bonding/slaves"))))
		for _, setting := range []string{"mode", "miimon", "lacp_rate"} {
			word, _, _ := strings.Cut(t.Text(dir+"bonding/"+setting), " ")
			link.Set(setting, text(word))
		}
		if primary := t.Text(dir + "bonding/primary"); primary != "" {
			link.Set("primary", text(primary)).Set("all_slaves_active", value.Bool(t.Text(dir+"bonding/all_slaves_active") == "1"))
		}
	}
	setIfAny(link, "perm_macaddress", t.Text(dir+"bonding_slave/perm_hwaddr"))
	if speed, ok := t.Number(dir + "speed"); ok {
		link.Set("speed", value.Int(speed))
	}
	flags, _ := t.Number(dir + "flags")
	const promiscuous = 0x100
	return link.Set("promisc", value.Bool(flags&promiscuous != 0))
}

// linkType names an ARP hardware type.
func linkType(code string) string {
	switch code {
	case "1":
		return "ether"
	case "32":
		return "infiniband"
	case "512":
		return "ppp"
	case "772":
		return "loopback"
	case "65534":
		return "tunnel"
	}
	return "unknown"
}

// offloads asks ethtool, since the facts carry its names for the features and not the kernel's.
func (g *gatherer) offloads(ethtool, name string, link *value.Dict) {
	if out, ok := g.output(ethtool, "-k", name); ok {
		features := value.NewDict(64)
		for line := range strings.Lines(out) {
			if feature, state, ok := strings.Cut(strings.TrimSpace(line), ": "); ok {
				features.Set(strings.ReplaceAll(feature, "-", "_"), text(state))
			}
		}
		link.Set("features", features)
	}
	out, ok := g.output(ethtool, "-T", name)
	if !ok {
		return
	}
	var stamps, filters []string
	for _, word := range strings.FieldsFunc(out, func(r rune) bool { return strings.ContainsRune(" \t\n()", r) }) {
		if stamp, ok := strings.CutPrefix(word, "SOF_TIMESTAMPING_"); ok {
			stamps = append(stamps, strings.ToLower(stamp))
		} else if filter, ok := strings.CutPrefix(word, "HWTSTAMP_FILTER_"); ok {
			filters = append(filters, strings.ToLower(filter))
		}
	}
	link.Set("timestamping", value.Strings(stamps)).Set("hw_timestamp_filters", value.Strings(filters))
	if clock, err := strconv.Atoi(labelled(out, "PTP Hardware Clock")); err == nil {
		link.Set("phc_index", value.Int(clock))
	}
}

func (g *gatherer) dns(facts *value.Dict) {
	dns := value.NewDict(3)
	for _, line := range g.tree.Lines("/etc/resolv.conf") {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		switch keyword, rest := words[0], words[1:]; keyword {
		case "nameserver":
			for _, server := range rest {
				appendTo(dns, "nameservers", text(server))
			}
		case "domain":
			if len(rest) > 0 {
				dns.Set(keyword, text(rest[0]))
			}
		case "search", "sortlist":
			dns.Set(keyword, value.Strings(rest))
		case "options":
			options := value.NewDict(len(rest))
			for _, option := range rest {
				name, setting, _ := strings.Cut(option, ":")
				setIfAny(options.Set(name, value.True), name, setting)
			}
			dns.Set(keyword, options)
		}
	}
	facts.Set("dns", dns)
}

func (g *gatherer) iscsi(facts *value.Dict) {
	const key = "InitiatorName="
	facts.Set("iscsi_iqn", text(strings.TrimPrefix(g.firstLine("/etc/iscsi/initiatorname.iscsi", key), key)))
}

func (g *gatherer) nvme(facts *value.Dict) {
	facts.Set("hostnqn", text(g.firstLine("/etc/nvme/hostnqn", "nqn.")))
}

func (g *gatherer) firstLine(file, prefix string) string {
	for _, line := range g.tree.Lines(file) {
		if strings.HasPrefix(line, prefix) {
			return strings.TrimSuffix(line, "\r")
		}
	}
	return ""
}

func (g *gatherer) fibreChannel(facts *value.Dict) {
	var names []string
	for _, host := range g.tree.Names("/sys/class/fc_host") {
		names = append(names, strings.TrimPrefix(g.tree.Text("/sys/class/fc_host/"+host+"/port_name"), "0x"))
	}
	facts.Set("fibre_channel_wwn", value.Strings(names))
}
