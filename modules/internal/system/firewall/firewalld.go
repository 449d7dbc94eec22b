package firewall

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type firewalldArgs struct {
	State              string                     `choices:"absent|disabled|enabled|present" is:"required" doc:"enabled or disabled for a setting; present or absent for a zone or its target."`
	Zone               string                     `doc:"The zone. By default the default one."`
	Permanent          bool                       `default:"false" doc:"Change the stored configuration."`
	Immediate          bool                       `default:"false" doc:"Change the running firewall, as is done anyway without 'permanent'."`
	Offline            bool                       `default:"false" doc:"Leave out the immediate change if firewalld is not running."`
	Timeout            int                        `default:"0" doc:"Seconds after which an immediate change lapses."`
	Service            argspec.Opt[string]        `doc:"A service to let in."`
	Port               argspec.Opt[string]        `doc:"'PORT/PROTOCOL' or 'FIRST-LAST/PROTOCOL' to let in."`
	Protocol           argspec.Opt[string]        `doc:"A protocol to let in."`
	PortForward        argspec.Opt[[]*value.Dict] `doc:"One forwarding, with port, proto, toport and perhaps toaddr."`
	RichRule           argspec.Opt[string]        `doc:"A rule in firewalld's language."`
	Source             argspec.Opt[string]        `doc:"A network that belongs to the zone."`
	Interface          argspec.Opt[string]        `doc:"An interface that belongs to the zone."`
	ICMPBlock          argspec.Opt[string]        `doc:"An ICMP type to block."`
	ICMPBlockInversion argspec.Opt[bool]          `doc:"Block all other ICMP types instead."`
	Masquerade         argspec.Opt[bool]          `doc:"Masquerade what leaves the zone."`
	Forward            argspec.Opt[bool]          `doc:"Forward within the zone."`
	Target             argspec.Opt[string]        `choices:"default|ACCEPT|DROP|%%REJECT%%" doc:"What becomes of packets that nothing matches."`
}

var firewalldSpec = module.Spec{
	Name:  "ansible.posix.firewalld",
	Doc:   "Changes one setting of a firewalld zone, or adds or removes the zone.",
	Check: true,
	Rules: argspec.Rules{
		RequiredBy: []argspec.Requirement{{Param: "interface", Needs: []string{"zone"}}, {Param: "target", Needs: []string{"zone"}}},
		MutuallyExclusive: [][]string{{"icmp_block", "icmp_block_inversion", "service", "protocol", "port", "port_forward", "rich_rule",
			"interface", "forward", "masquerade", "source", "target"}},
	},
	Result:        &ir.Record{Name: "firewalld"},
	TestedAgainst: "firewalld, running and stopped",
	Main:          module.Func[firewalldArgs](manageFirewalld),
}

// zoneSetting pairs a parameter with the word for it in firewall-cmd's options. One that is timed can lapse.
type zoneSetting struct {
	param, option string
	timed         bool
	argument      argspec.Optional
}

func (a *firewalldArgs) settings() []zoneSetting {
	return []zoneSetting{
		{"service", "service", true, a.Service}, {"port", "port", true, a.Port}, {"protocol", "protocol", true, a.Protocol},
		{"port_forward", "forward-port", true, a.PortForward}, {"rich_rule", "rich-rule", true, a.RichRule}, {"icmp_block", "icmp-block", true, a.ICMPBlock},
		{"source", "source", false, a.Source}, {"interface", "interface", false, a.Interface},
		{"icmp_block_inversion", "icmp-block-inversion", false, a.ICMPBlockInversion},
		{"masquerade", "masquerade", false, a.Masquerade}, {"forward", "forward", false, a.Forward},
	}
}

func (s zoneSetting) text() string { return value.Text(module.Value(s.argument)) }

type firewalld struct {
	*module.Handle
	args         *firewalldArgs
	stored, live []string // the commands for each configuration that is to be changed; nil for one that is not
	offline      bool
	zone         string
}

func connectFirewalld(h *module.Handle, args *firewalldArgs) *firewalld {
	program, permanent := h.Require("firewall-cmd"), args.Permanent
	if args.Offline && !permanent {
		h.Fail("offline cannot be enabled unless permanent changes are allowed")
	}
	f := &firewalld{Handle: h, args: args, offline: h.Query(program, "--state").Code != 0, stored: []string{program, "--permanent"}}
	if immediate := args.Immediate || !permanent; immediate && !f.offline {
		f.live = []string{program}
	} else if immediate && !args.Offline {
		h.Fail("firewall is not currently running, unable to perform immediate actions without a running firewall daemon")
	}
	if f.offline {
		program = h.Require("firewall-offline-cmd")
		f.stored = []string{program}
	} else if !permanent {
		f.stored = nil
	}
	if f.zone = args.Zone; f.zone == "" {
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

func manageFirewalld(h *module.Handle, args *firewalldArgs) *value.Dict {
	platform.SpeakPlainly(h)
	f := connectFirewalld(h, args)
	messages := []string{"Permanent and Non-Permanent(immediate) operation"}
	if f.live == nil {
		messages[0] = "Permanent operation"
	} else if f.stored == nil {
		messages[0] = "Non-permanent operation"
	}
	news, ofZone := "", args.State == "present" || args.State == "absent"
	at := slices.IndexFunc(args.settings(), func(s zoneSetting) bool { return s.argument.Any() != nil })
	switch {
	case at >= 0 && ofZone:
		h.Fail("absent and present state can only be used in zone level operations")
	case at >= 0:
		news = f.changeSetting(args.settings()[at])
	case !ofZone && !args.Target.Given:
		messages = nil
	case f.live != nil:
		h.Fail("Zone operations must be permanent. Make sure you didn't set the 'permanent' flag to 'false' or the 'immediate' flag to 'true'.")
	case args.Target.Given:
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

func (f *firewalld) operand(s zoneSetting) string {
	switch text := strings.TrimSpace(s.text()); s.param {
	case "port":
		if _, protocol, _ := strings.Cut(text, "/"); protocol == "" {
			f.Fail("improper port format (missing protocol?)")
		}
		return text
	case "port_forward":
		if len(f.args.PortForward.V) != 1 {
			f.Fail("Only one port forward supported at a time")
		}
		forward := f.args.PortForward.V[0]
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
	wanted, item, operand := f.args.State == "enabled", s.param, ""
	if on, isSwitch := s.argument.Any().(bool); isSwitch {
		wanted = wanted == on
	} else {
		item = f.operand(s)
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
		case s.timed && isLive && f.args.Timeout > 0:
			change = append(change, "--timeout="+strconv.Itoa(f.args.Timeout))
		}
		f.run(module.Changes, command, change...)
		news = f.describe(s, item, wanted)
	}
	return news
}

func (f *firewalld) describe(s zoneSetting, item string, added bool) string {
	switch belongs := slices.Contains([]string{"source", "interface", "masquerade", "forward"}, s.param); {
	case !belongs && strings.HasPrefix(s.param, "icmp"):
		return "Changed " + s.option + " " + s.text() + " to " + f.args.State
	case !belongs:
		return "Changed " + s.param + " " + item + " to " + f.args.State
	case !added:
		return "Removed " + item + " from zone " + f.zone
	case s.param == "interface":
		return "Changed " + item + " to zone " + f.zone
	}
	return "Added " + item + " to zone " + f.zone
}

func (f *firewalld) changeTarget() (news string) {
	zone, target := "--zone="+f.zone, f.args.Target.V
	has := strings.Trim(f.run(module.Reads, f.stored, zone, "--get-target").Stdout, "% \n") == strings.Trim(target, "%")
	switch wanted := f.args.State == "present" || f.args.State == "enabled"; {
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
	state, option, verb := f.args.State, "--delete-zone=", "Removed"
	if slices.Contains(strings.Fields(f.run(module.Reads, f.stored, "--get-zones").Stdout), f.zone) == (state == "present") {
		return ""
	} else if state == "present" {
		option, verb = "--new-zone=", "Added"
	}
	f.run(module.Changes, f.stored, option+f.zone)
	return verb + " zone " + f.zone + ", Changed zone " + f.zone + " to " + state
}
