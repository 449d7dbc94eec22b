package services

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/module"
)

type firewalldArgs struct {
	ActiveZones bool     `default:"false" doc:"Describe only the zones that are in use."`
	Zones       []string `doc:"Otherwise, describe only these."`
}

var firewalldSpec = module.Spec{
	Name:  "ansible.posix.firewalld_info",
	Doc:   "Describes the zones of the running firewalld.",
	Check: true,
	Result: &ir.Record{Name: "firewalld_info", Fields: []ir.Field{
		{Name: "active_zones", Type: ir.Bool}, {Name: "collected_zones", Type: ir.Strs}, {Name: "undefined_zones", Type: ir.Strs}, {Name: "firewalld_info", Type: ir.Dict},
	}},
	TestedAgainst: "firewalld",
	Main:          module.Func[firewalldArgs](describeFirewall),
}

const firewalldName = "org.fedoraproject.FirewallD1"

// askFirewalld goes over the bus, since firewall-cmd is slow to start and sorts what it lists.
func askFirewalld(h *module.Handle, verb, part string, words ...string) value.Value {
	argv := append([]string{"busctl", "--json=short", "--auto-start=no", "--", verb, firewalldName, "/org/fedoraproject/FirewallD1", firewalldName + part}, words...)
	out, err := h.TryRun(module.Command{Args: argv, Effect: module.Consults})
	decoded, _ := pyjson.Decode(out.Stdout)
	if err != nil || out.Code != 0 || decoded == nil {
		h.Refuse("a firewalld that busctl cannot ask: " + strings.TrimSpace(out.Stderr))
	}
	return value.Listed(dataOf(decoded))[0]
}

// dataOf takes a value out of the object in which busctl gives it with its type.
func dataOf(typed value.Value) value.Value {
	object, _ := typed.(*value.Dict)
	return object.At("data")
}

func describeFirewall(h *module.Handle, args *firewalldArgs) *value.Dict {
	listing := "getZones"
	if args.ActiveZones {
		listing = "getActiveZones"
	}
	listed, err := value.Items(askFirewalld(h, "call", ".zone", listing))
	h.Must(err)
	var names, undefined []string
	for _, name := range listed {
		names = append(names, value.Text(name))
	}
	if known := names; !args.ActiveZones && len(args.Zones) > 0 {
		names = nil
		for _, name := range slices.Compact(slices.Sorted(slices.Values(args.Zones))) {
			if slices.Contains(known, name) {
				names = append(names, name)
			} else {
				undefined = append(undefined, name)
			}
		}
	}
	if undefined != nil {
		h.Warn("Please note: zone:(" + strings.Join(undefined, ",") + ") have been ignored in the gathering process.")
	}
	zones := module.Fields()
	for _, name := range names {
		zones.Set(name, describeZone(h, name))
	}
	return module.Fields("changed", false, "active_zones", args.ActiveZones, "collected_zones", names, "undefined_zones", undefined, "firewalld_info",
		module.Fields("version", askFirewalld(h, "get-property", "", "version"), "default_zone", askFirewalld(h, "call", "", "getDefaultZone"), "zones", zones))
}

func describeZone(h *module.Handle, name string) *value.Dict {
	none := []string{}
	zone := module.Fields("target", "default", "icmp_block_inversion", false, "interfaces", none, "sources", none, "services", none, "ports", none, "protocols", none,
		"masquerade", false, "forward_ports", none, "source_ports", none, "icmp_blocks", none, "rich_rules", none, "forward", false)
	settings, _ := askFirewalld(h, "call", ".zone", "getZoneSettings2", "s", name).(*value.Dict)
	for key, typed := range settings.All() {
		if key == "rules_str" {
			key = "rich_rules"
		}
		if setting := dataOf(typed); zone.Has(key) && value.Text(setting) != "{chain}_{zone}" { // the default target's inner name
			zone.Set(key, setting)
		}
	}
	return zone
}
