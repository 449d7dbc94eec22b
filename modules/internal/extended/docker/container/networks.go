package container

import (
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// findNetworks keeps the engine's description of each of the task's networks.
func (t *task) findNetworks() {
	if len(t.Networks) == 0 {
		return
	}
	all := t.e.Networks()
	for _, n := range t.Networks {
		i := slices.IndexFunc(all, func(network value.Value) bool { return engine.Text(network, "Name") == n.Name })
		if i < 0 {
			t.e.Failf("Parameter error: network named %s could not be found. Does it exist?", n.Name)
		}
		t.joined = append(t.joined, all[i])
	}
}

// isDefaultNetwork allows for engines from 26.1 on, which store the network that default stands for.
func isDefaultNetwork(t *task, want, have value.Value) bool {
	system := map[string]string{"bridge": "linux", "nat": "windows"}[value.Text(have)]
	return value.Text(want) == "default" && system != "" && system == engine.Text(t.e.Info(), "OSType")
}

func withColons(mac text) text { return text{V: strings.ReplaceAll(mac.V, "-", ":"), Given: mac.Given} }

// linkEnds returns the container and the alias of NAME:ALIAS, or of a name alone.
func linkEnds(link string) []string {
	if ends := strings.SplitN(link, ":", 2); len(ends) == 2 {
		return ends
	}
	return []string{link, link}
}

func (t *task) link(link string) string {
	ends := linkEnds(link)
	return "/" + ends[0] + ":/" + t.Name + "/" + ends[1]
}

func (n *endpoint) links() (links []string) {
	for _, link := range n.Links {
		links = append(links, strings.Join(linkEnds(link), ":"))
	}
	slices.SortFunc(links, func(a, b string) int { return slices.Compare(linkEnds(a), linkEnds(b)) })
	return links
}

// shown is how results give an endpoint's settings.
func (n *endpoint) shown() *value.Dict {
	return module.Fields("ipv4_address", str(n.IPv4Address), "ipv6_address", str(n.IPv6Address), "aliases", strs(n.Aliases),
		"links", each(n.Links, linkEnds), "mac_address", str(withColons(n.MacAddress)), "driver_opts", n.DriverOpts, "gw_priority", nil)
}

// sent is how the engine takes them.
func (n *endpoint) sent() *value.Dict {
	addresses := engine.WithoutNone(module.Fields("IPv4Address", engine.NonEmpty(n.IPv4Address.V), "IPv6Address", engine.NonEmpty(n.IPv6Address.V)))
	return engine.WithoutNone(module.Fields("Links", engine.NonEmpty(n.links()), "Aliases", engine.NonEmpty(n.Aliases),
		"MacAddress", engine.NonEmpty(withColons(n.MacAddress).V), "DriverOpts", engine.NonEmpty(n.DriverOpts), "IPAMConfig", engine.NonEmpty(addresses)))
}

// checkDriverOptions comes before the container is taken down or off a network, which could not be made good.
func (t *task) checkDriverOptions() {
	for _, n := range t.Networks {
		for name, v := range n.DriverOpts.All() {
			if _, isText := v.(value.Str); !isText && !t.e.Check {
				t.e.Failf("Error creating container: driver_opts values must be strings, got %s for key '%s'", v.TypeName(), name)
			}
		}
	}
}

// metBy reports whether a container's place on a network is as asked.
func (n *endpoint) metBy(have value.Value) bool {
	at := func(want text, key string) bool {
		return want.V == "" || engine.SameAddress(want.V, engine.Text(have, "IPAMConfig", key))
	}
	return at(n.IPv4Address, "IPv4Address") && at(n.IPv6Address, "IPv6Address") &&
		set.matches(value.Strings(n.Aliases), engine.At(have, "Aliases"), false) &&
		set.matches(value.Strings(n.links()), engine.At(have, "Links"), false) &&
		(n.MacAddress.V == "" || withColons(n.MacAddress).V == engine.Text(have, "MacAddress"))
}

// firstNetworks are those that a container is made with. Older engines take only one.
func (t *task) firstNetworks() []endpoint {
	switch {
	case !t.NetworksCliCompatible:
		return nil
	case t.e.AtLeast("1.44"):
		return t.Networks
	}
	return t.Networks[:min(1, len(t.Networks))]
}

// connect puts the container on its networks and, if the comparison is strict, takes it off others.
func (t *task) connect(isNew bool) {
	current := engine.Dict(t.container, "NetworkSettings", "Networks")
	var differing, surplus []value.Value
	for i := range t.Networks {
		n, have := &t.Networks[i], current.At(t.Networks[i].Name)
		if t.strictness["networks"] == ignore && !isNew || have != value.None && n.metBy(have) {
			continue
		}
		t.checkDriverOptions()
		id := engine.Text(t.joined[i], "Id")
		want := module.Fields("name", n.Name).Update(n.shown()).Set("id", value.String(id))
		if have != value.None {
			have = module.Fields("name", n.Name, "ipv4_address", engine.At(have, "IPAMConfig", "IPv4Address"),
				"ipv6_address", engine.At(have, "IPAMConfig", "IPv6Address"), "aliases", engine.At(have, "Aliases"),
				"links", engine.At(have, "Links"), "mac_address", engine.At(have, "MacAddress"))
			t.disconnect(n.Name, id)
		}
		differing = append(differing, module.Fields("parameter", want, "container", have))
		t.changes.Add("network."+n.Name, want, have)
		if t.act("added_to_network", n.Name, "network_parameters", want) {
			_, err := t.e.Post("/networks/"+id+"/connect", module.Fields("Container", t.id(), "EndpointConfig", n.sent()))
			t.e.Checked(err, "Error connecting container to network %s - ", n.Name)
		}
	}
	for name, have := range current.All() {
		if t.strictness["networks"] == strict && t.Networks != nil && !slices.ContainsFunc(t.Networks, func(n endpoint) bool { return n.Name == name }) {
			surplus = append(surplus, module.Fields("name", name, "id", engine.At(have, "NetworkID")))
			t.changes.Add("network."+name, nil, surplus[len(surplus)-1])
			t.disconnect(name, name)
		}
	}
	if differing != nil {
		t.reasons = append(t.reasons, module.Fields("network_differences", differing))
	}
	if surplus != nil {
		t.reasons = append(t.reasons, module.Fields("purge_networks", surplus))
	}
	if differing != nil || surplus != nil {
		t.refresh()
	}
}

func (t *task) disconnect(name, id string) {
	if t.act("removed_from_network", name) {
		_, err := t.e.Post("/networks/"+id+"/disconnect", module.Fields("Container", t.id()))
		t.e.Checked(err, "Error disconnecting container from network %s - ", name)
	}
}
