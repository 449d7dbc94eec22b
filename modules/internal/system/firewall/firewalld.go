package firewall

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var firewalldSpec = module.Spec{
	Name:  "ansible.posix.firewalld",
	Doc:   "Changes one setting of a firewalld zone, or adds or removes the zone.",
	Check: true,
	Params: []argspec.Param{
		{Name: "state", Required: true, Choices: []string{"absent", "disabled", "enabled", "present"},
			Doc: "enabled or disabled for a setting; present or absent for a zone or its target."},
		{Name: "zone", Doc: "The zone. By default the default one."},
		{Name: "permanent", Type: argspec.Bool, Default: false, Doc: "Change the stored configuration."},
		{Name: "immediate", Type: argspec.Bool, Default: false, Doc: "Change the running firewall, as is done anyway without `permanent`."},
		{Name: "offline", Type: argspec.Bool, Default: false, Doc: "Leave out the immediate change if firewalld is not running."},
		{Name: "timeout", Type: argspec.Int, Default: 0, Doc: "Seconds after which an immediate change lapses."},
		{Name: "service", Doc: "A service to let in."},
		{Name: "port", Doc: "`PORT/PROTOCOL` or `FIRST-LAST/PROTOCOL` to let in."},
		{Name: "protocol", Doc: "A protocol to let in."},
		{Name: "port_forward", Type: argspec.List, Elements: argspec.Dict, Doc: "One forwarding, with port, proto, toport and perhaps toaddr."},
		{Name: "rich_rule", Doc: "A rule in firewalld's language."},
		{Name: "source", Doc: "A network that belongs to the zone."},
		{Name: "interface", Doc: "An interface that belongs to the zone."},
		{Name: "icmp_block", Doc: "An ICMP type to block."},
		{Name: "icmp_block_inversion", Type: argspec.Bool, Doc: "Block all other ICMP types instead."},
		{Name: "masquerade", Type: argspec.Bool, Doc: "Masquerade what leaves the zone."},
		{Name: "forward", Type: argspec.Bool, Doc: "Forward within the zone."},
		{Name: "target", Choices: []string{"default", "ACCEPT", "DROP", "%%REJECT%%"}, Doc: "What becomes of packets that nothing matches."},
	},
	Rules: argspec.Rules{
		RequiredBy: []argspec.Requirement{{Param: "interface", Needs: []string{"zone"}}, {Param: "target", Needs: []string{"zone"}}},
		MutuallyExclusive: [][]string{{"icmp_block", "icmp_block_inversion", "service", "protocol", "port", "port_forward", "rich_rule",
			"interface", "forward", "masquerade", "source", "target"}},
	},
	Result:        &ir.Record{Name: "firewalld"},
	TestedAgainst: "firewall-offline-cmd, and a stand-in for firewall-cmd",
	Run:           manageFirewalld,
}

// zoneSetting pairs a parameter with the word for it in firewall-cmd's options. One that is timed can lapse.
type zoneSetting struct {
	param, option string
	timed         bool
}

var zoneSettings = []zoneSetting{
	{"service", "service", true}, {"port", "port", true}, {"protocol", "protocol", true}, {"port_forward", "forward-port", true},
	{"rich_rule", "rich-rule", true}, {"icmp_block", "icmp-block", true}, {"source", "source", false}, {"interface", "interface", false},
	{"icmp_block_inversion", "icmp-block-inversion", false}, {"masquerade", "masquerade", false}, {"forward", "forward", false},
}

type firewalld struct {
	*module.Handle
	stored, live []string // the commands for each configuration that is to be changed; nil for one that is not
	offline      bool
	zone         string
}

func connectFirewalld(h *module.Handle) *firewalld {
	program, permanent := h.Require("firewall-cmd"), h.Bool("permanent")
	if h.Bool("offline") && !permanent {
		h.Fail("offline cannot be enabled unless permanent changes are allowed")
	}
	f := &firewalld{Handle: h, offline: h.Query(program, "--state").Code != 0, stored: []string{program, "--permanent"}}
	if immediate := h.Bool("immediate") || !permanent; immediate && !f.offline {
		f.live = []string{program}
	} else if immediate && !h.Bool("offline") {
		h.Fail("firewall is not currently running, unable to perform immediate actions without a running firewall daemon")
	}
	if f.offline {
		program = h.Require("firewall-offline-cmd")
		f.stored = []string{program}
	} else if !permanent {
		f.stored = nil
	}
	if f.zone = h.Str("zone"); f.zone == "" {
		f.zone = strings.TrimSpace(f.run(module.Reads, []string{program}, "--get-default-zone").Stdout)
	}
	return f
}

// run lets only a query answer no.
func (f *firewalld) run(effect module.Effect, command []string, args ...string) module.Output {
	if effect == module.Changes && f.Check {
		f.Exit(module.Fields("changed", true))
	}
	out := f.Run(module.Command{Args: slices.Concat(command, args), Effect: effect})
	if out.Code != 0 && strings.TrimSpace(out.Stdout) != "no" {
		f.Fail("ERROR: Exception caught: " + strings.TrimSpace(cmp.Or(out.Stderr, out.Stdout)))
	}
	return out
}

func manageFirewalld(h *module.Handle) *value.Dict {
	platform.SpeakPlainly(h)
	f := connectFirewalld(h)
	messages := []string{"Permanent and Non-Permanent(immediate) operation"}
	if f.live == nil {
		messages[0] = "Permanent operation"
	} else if f.stored == nil {
		messages[0] = "Non-permanent operation"
	}
	news, ofZone := "", h.Str("state") == "present" || h.Str("state") == "absent"
	at := slices.IndexFunc(zoneSettings, func(s zoneSetting) bool { return h.Given(s.param) })
	switch {
	case at >= 0 && ofZone:
		h.Fail("absent and present state can only be used in zone level operations")
	case at >= 0:
		news = f.changeSetting(zoneSettings[at])
	case !ofZone && !h.Given("target"):
		messages = nil
	case f.live != nil:
		h.Fail("Zone operations must be permanent. Make sure you didn't set the 'permanent' flag to 'false' or the 'immediate' flag to 'true'.")
	case h.Given("target"):
		news = f.changeTarget()
	default:
		news = f.changeZone()
	}
	if news != "" {
		messages = append(messages, news)
	}
	if f.offline {
		messages = append(messages, "(offline operation: only on-disk configs were altered)")
	}
	return module.Fields("changed", news != "", "msg", strings.Join(messages, ", "))
}

func (f *firewalld) operand(param string) string {
	switch text := strings.TrimSpace(f.Str(param)); param {
	case "port":
		if _, protocol, _ := strings.Cut(text, "/"); protocol == "" {
			f.Fail("improper port format (missing protocol?)")
		}
		return text
	case "port_forward":
		if len(f.List(param)) != 1 {
			f.Fail("Only one port forward supported at a time")
		}
		forward, _ := f.List(param)[0].(*value.Dict)
		var parts []string
		for _, key := range []string{"port", "proto", "toport", "toaddr"} {
			if part, given := forward.Get(key); given {
				parts = append(parts, key+"="+value.Text(part))
			} else if key != "toaddr" {
				f.Fail(strings.Replace(key, "proto", "proto udp/tcp", 1) + " must be specified for port forward")
			}
		}
		return strings.Join(parts, ":")
	default:
		return text
	}
}

// changeSetting returns the news, or "" if nothing changed.
func (f *firewalld) changeSetting(s zoneSetting) (news string) {
	wanted, item, operand := f.Str("state") == "enabled", s.param, ""
	if on, isSwitch := f.Arg(s.param).(value.Bool); isSwitch {
		wanted = wanted == bool(on)
	} else {
		item = f.operand(s.param)
		operand = "=" + item
	}
	for _, command := range [][]string{f.stored, f.live} {
		zone := "--zone=" + f.zone
		if command == nil || (f.run(module.Reads, command, zone, "--query-"+s.option+operand).Code == 0) == wanted {
			continue
		}
		change, isLive := []string{zone, "--add-" + s.option + operand}, f.live != nil && len(command) == len(f.live)
		switch {
		case !wanted && f.offline && s.param == "service":
			change[1] = "--remove-service-from-zone" + operand // the offline tool's --remove-service knows no zones
		case !wanted:
			change[1] = "--remove-" + s.option + operand
		case s.param == "interface":
			change[1] = "--change-interface" + operand
		case s.timed && isLive && f.Int("timeout") > 0:
			change = append(change, "--timeout="+f.Str("timeout"))
		}
		f.run(module.Changes, command, change...)
		news = f.describe(s, item, wanted)
	}
	return news
}

func (f *firewalld) describe(s zoneSetting, item string, added bool) string {
	switch belongs := slices.Contains([]string{"source", "interface", "masquerade", "forward"}, s.param); {
	case !belongs && strings.HasPrefix(s.param, "icmp"):
		return "Changed " + s.option + " " + f.Str(s.param) + " to " + f.Str("state")
	case !belongs:
		return "Changed " + s.param + " " + item + " to " + f.Str("state")
	case !added:
		return "Removed " + item + " from zone " + f.zone
	case s.param == "interface":
		return "Changed " + item + " to zone " + f.zone
	}
	return "Added " + item + " to zone " + f.zone
}

func (f *firewalld) changeTarget() (news string) {
	zone, target := "--zone="+f.zone, f.Str("target")
	has := strings.Trim(f.run(module.Reads, f.stored, zone, "--get-target").Stdout, "% \n") == strings.Trim(target, "%")
	switch wanted := f.Str("state") == "present" || f.Str("state") == "enabled"; {
	case wanted && !has:
		f.run(module.Changes, f.stored, zone, "--set-target="+target)
		return "Set zone " + f.zone + " target to " + target
	case !wanted && has:
		f.run(module.Changes, f.stored, zone, "--set-target=default")
		return "Reset zone " + f.zone + " target to default"
	}
	return ""
}

func (f *firewalld) changeZone() (news string) {
	state, option, verb := f.Str("state"), "--delete-zone=", "Removed"
	if slices.Contains(strings.Fields(f.run(module.Reads, f.stored, "--get-zones").Stdout), f.zone) == (state == "present") {
		return ""
	} else if state == "present" {
		option, verb = "--new-zone=", "Added"
	}
	f.run(module.Changes, f.stored, option+f.zone)
	return verb + " zone " + f.zone + ", Changed zone " + f.zone + " to " + state
}
