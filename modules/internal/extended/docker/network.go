package docker

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

var networkSpec = module.Spec{
	Name: "community.docker.docker_network", Aliases: []string{"community.general.docker_network"},
	Doc:   "Keeps a network as described, with the containers that are on it.",
	Check: true, Diff: true, TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_network", Fields: []ir.Field{{Name: "network"}, {Name: "actions"}}},
	Main:   module.Func[networkArgs](runNetwork),
}

type networkArgs struct {
	engine.Options
	Name              string              `aliases:"network_name" is:"required" doc:"The network."`
	State             string              `default:"present" choices:"present|absent" doc:"Whether it is to exist."`
	Connected         []string            `aliases:"containers" default:"[]" doc:"The containers to be on it. With none, those that are stay."`
	Appends           bool                `aliases:"incremental" default:"false" doc:"Leave other containers on it too."`
	Force             bool                `default:"false" doc:"Make it anew in any case."`
	Driver            string              `default:"bridge" doc:"Its driver."`
	DriverOptions     *value.Dict         `default:"{}" doc:"The driver's settings."`
	ConfigFrom        argspec.Opt[string] `doc:"The network whose settings it takes."`
	ConfigOnly        argspec.Opt[bool]   `doc:"It only holds settings for others."`
	IpamDriver        argspec.Opt[string] `doc:"The driver that hands out addresses."`
	IpamDriverOptions *value.Dict         `doc:"That driver's settings."`
	IpamConfig        []pool              `doc:"Its subnets."`
	EnableIPv4        argspec.Opt[bool]   `name:"enable_ipv4" doc:"Whether it has IPv4. It is handed over."`
	EnableIPv6        argspec.Opt[bool]   `name:"enable_ipv6" doc:"Whether it has IPv6."`
	Internal          argspec.Opt[bool]   `doc:"Cut it off from outside."`
	Labels            *value.Dict         `default:"{}" doc:"Its labels."`
	Scope             argspec.Opt[string] `choices:"local|global|swarm" doc:"How far it reaches."`
	Attachable        argspec.Opt[bool]   `doc:"Let plain containers join a swarm's network."`
	Ingress           argspec.Opt[bool]   `doc:"It is a swarm's routing mesh."`
}

type pool struct {
	Subnet       argspec.Opt[string] `doc:"The subnet, as ADDRESS/BITS."`
	Iprange      argspec.Opt[string] `doc:"The part of it that containers get."`
	Gateway      argspec.Opt[string] `doc:"Its gateway."`
	AuxAddresses *value.Dict         `doc:"Names and addresses that no container gets."`
}

func (p pool) fields(subnet, span, gateway, reserved string) *value.Dict {
	return module.Fields(subnet, engine.Given(p.Subnet), span, engine.Given(p.Iprange), gateway, engine.Given(p.Gateway), reserved, p.AuxAddresses)
}

func (p pool) asked() *value.Dict { return p.fields("subnet", "iprange", "gateway", "aux_addresses") }
func (p pool) sent() *value.Dict {
	return p.fields("Subnet", "IPRange", "Gateway", "AuxiliaryAddresses")
}

// metBy reports whether a subnet of the engine's has all that is asked for, in whatever spelling.
func (p pool) metBy(have value.Value) bool {
	for key, want := range engine.WithoutNone(p.sent()).All() {
		if key != "AuxiliaryAddresses" && !engine.SameAddress(value.Text(want), engine.Text(have, key)) {
			return false
		}
	}
	reserved := engine.Dict(have, "AuxiliaryAddresses")
	for name, want := range p.AuxAddresses.All() {
		if !engine.SameAddress(value.Text(want), engine.Text(reserved, name)) {
			return false
		}
	}
	return p.AuxAddresses == nil || reserved != nil && reserved.Len() == p.AuxAddresses.Len()
}

type networkTask struct {
	*networkArgs
	outcome
}

func runNetwork(h *module.Handle, a *networkArgs) *value.Dict {
	e := engine.Connect(h, &a.Options)
	defer e.Close()
	t := networkTask{a, outcome{e: e}}
	t.prepare()
	network, present := e.Network(a.Name), a.State == "present"
	t.changes.Add("exists", present, network != nil)
	members := membersOf(network)
	if len(a.Connected) == 0 {
		a.Connected = members
	}
	if network != nil && present {
		t.compare(network)
	}
	exists := network != nil
	if exists && (!present || a.Force || t.differences != nil) {
		t.remove(network)
		exists, members = false, nil
	}
	if present {
		if !exists {
			t.create()
		}
		t.connect(members)
	}
	if t.actions != nil && present {
		network = e.Network(a.Name)
	}
	return t.result(a.Debug, present, "network", network)
}

func (t *networkTask) prepare() {
	t.e.Needs("1.30", "config_from", t.ConfigFrom.Given)
	t.e.Needs("1.30", "config_only", t.ConfigOnly.Given)
	t.e.Uncompared("1.47", "enable_ipv4", t.EnableIPv4.Given)
	t.e.Needs("1.30", "scope", t.Scope.Given)
	t.e.Needs("1.26", "attachable", t.Attachable.Given)
	t.Labels, t.DriverOptions = t.e.Labels(t.Labels), engine.Worded(t.DriverOptions)
	if t.ConfigOnly.V {
		t.Driver = "null"
	}
	for _, p := range t.IpamConfig {
		if _, err := netip.ParsePrefix(p.Subnet.V); err != nil {
			t.e.Failf(`"%s" is not a valid CIDR`, p.Subnet.V)
		}
	}
}

// membersOf names the running containers on a network.
func membersOf(network *value.Dict) (names []string) {
	for _, member := range engine.Dict(network, "Containers").All() {
		names = append(names, engine.Text(member, "Name"))
	}
	return names
}

func (t *networkTask) compare(network *value.Dict) {
	d, addressing := &t.differences, network.At("IPAM")
	flag := func(name string, want argspec.Opt[bool], key string) {
		d.Compare(name, engine.Given(want), engine.Or(network.At(key), false))
	}
	flag("config_only", t.ConfigOnly, "ConfigOnly")
	d.Compare("config_from", engine.Given(t.ConfigFrom), value.String(engine.Text(network, "ConfigFrom", "Network")))
	d.Compare("driver", engine.NonEmpty(t.Driver), network.At("Driver"))
	t.compareSettings("driver_options", t.DriverOptions, network.At("Options"))
	if t.IpamDriver.V != "" && t.IpamDriver.V != engine.Text(addressing, "Driver") {
		d.Add("ipam_driver", t.IpamDriver.V, addressing)
	}
	d.Compare("ipam_driver_options", module.Value(t.IpamDriverOptions), engine.Or(engine.At(addressing, "Options"), module.Fields()))
	t.comparePools(engine.At(addressing, "Config"))
	flag("enable_ipv6", t.EnableIPv6, "EnableIPv6")
	flag("internal", t.Internal, "Internal")
	d.Compare("scope", engine.Given(t.Scope), network.At("Scope"))
	flag("attachable", t.Attachable, "Attachable")
	flag("ingress", t.Ingress, "Ingress")
	t.compareSettings("labels", t.Labels, network.At("Labels"))
}

func (t *networkTask) pools(form func(pool) *value.Dict) (all []*value.Dict) {
	for _, p := range t.IpamConfig {
		all = append(all, form(p))
	}
	return all
}

func (t *networkTask) comparePools(have value.Value) {
	if len(t.IpamConfig) > 0 && !value.Truth(have) {
		t.differences.Add("ipam_config", t.pools(pool.asked), have)
		return
	}
	for i, p := range t.IpamConfig {
		if !slices.ContainsFunc(engine.Items(have), p.metBy) {
			t.differences.CompareMembers(fmt.Sprintf("ipam_config[%d]", i), engine.WithoutNone(p.asked()), nil)
		}
	}
}

func (t *networkTask) create() {
	if !t.act("Created network " + t.Name + " with driver " + t.Driver) {
		return
	}
	body := module.Fields("Name", t.Name, "Driver", t.Driver, "Options", t.DriverOptions, "ConfigOnly", engine.Given(t.ConfigOnly),
		"EnableIPv6", engine.Given(t.EnableIPv6), "Internal", engine.NonEmpty(t.Internal.V), "Scope", engine.Given(t.Scope),
		"Attachable", engine.Given(t.Attachable), "Ingress", engine.Given(t.Ingress), "Labels", t.Labels)
	if t.ConfigFrom.V != "" {
		body.Set("ConfigFrom", module.Fields("Network", t.ConfigFrom.V))
	}
	if t.IpamDriver.V != "" || t.IpamDriverOptions.Len() > 0 || len(t.IpamConfig) > 0 {
		body.Set("IPAM", module.Fields("Driver", engine.Given(t.IpamDriver), "Config", t.pools(pool.sent), "Options", t.IpamDriverOptions))
	}
	answer, err := t.e.Post("/networks/create", body)
	t.e.Must(err)
	t.e.PassWarnings(answer)
}

func (t *networkTask) remove(network *value.Dict) {
	for _, name := range membersOf(network) {
		t.disconnect(name)
	}
	if !t.act("Removed network " + t.Name) {
		return
	}
	_, err := t.e.Delete("/networks/" + t.Name)
	t.e.Must(err)
	for engine.Text(network, "Scope") == "swarm" && t.e.Network(t.Name) != nil { // a swarm removes it in its own time
		time.Sleep(50 * time.Millisecond)
	}
}

// connect brings the members of the network to those that are asked for.
func (t *networkTask) connect(members []string) {
	for _, name := range t.Connected {
		if slices.Contains(members, name) || t.e.Container(name) == nil {
			continue
		}
		if t.changes.Add("connected."+name, true, false); t.act("Connected container " + name) {
			_, err := t.e.Post("/networks/"+t.Name+"/connect", module.Fields("Container", name))
			t.e.Must(err)
		}
	}
	for _, name := range members {
		if !t.Appends && !slices.Contains(t.Connected, name) {
			t.disconnect(name)
		}
	}
}

func (t *networkTask) disconnect(name string) {
	if t.changes.Add("connected."+name, false, true); t.act("Disconnected container " + name) {
		_, err := t.e.Post("/networks/"+t.Name+"/disconnect", module.Fields("Container", name, "Force", true))
		t.e.Must(err)
	}
}
