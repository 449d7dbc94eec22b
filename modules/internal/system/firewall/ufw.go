package firewall

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type ufwArgs struct {
	State            string              `choices:"enabled|disabled|reloaded|reset" doc:"What the firewall is to do."`
	Default          argspec.Opt[string] `aliases:"policy" choices:"allow|deny|reject" doc:"The policy for 'direction'."`
	Logging          string              `choices:"full|high|low|medium|off|on" doc:"How much it logs."`
	Rule             argspec.Opt[string] `choices:"allow|deny|limit|reject" doc:"What a rule does."`
	Direction        string              `choices:"in|incoming|out|outgoing|routed" doc:"The traffic that the rule or policy is for."`
	Delete           bool                `default:"false" doc:"Remove the rule."`
	Route            bool                `default:"false" doc:"The rule is for forwarded packets."`
	Insert           argspec.Opt[int]    `doc:"The rule's place."`
	InsertRelativeTo string              `default:"zero" choices:"zero|first-ipv4|last-ipv4|first-ipv6|last-ipv6" doc:"The rule that 'insert' counts from."`
	Interface        string              `aliases:"if" doc:"The interface, in 'direction'."`
	InterfaceIn      argspec.Opt[string] `aliases:"if_in" doc:"The interface that packets come in by."`
	InterfaceOut     argspec.Opt[string] `aliases:"if_out" doc:"The interface that they leave by."`
	FromIP           string              `aliases:"from src" default:"any" doc:"The source address."`
	FromPort         string              `doc:"The source port."`
	ToIP             string              `aliases:"dest to" default:"any" doc:"The destination address."`
	ToPort           string              `aliases:"port" doc:"The destination port."`
	Proto            string              `aliases:"protocol" choices:"ah|any|esp|ipv6|tcp|udp|gre|igmp|vrrp" doc:"The protocol."`
	Name             string              `aliases:"app" doc:"An application's profile."`
	Log              bool                `default:"false" doc:"Log the new connections that match."`
	Comment          string              `doc:"A comment on the rule."`
}

var ufwSpec = module.Spec{
	Name:  "community.general.ufw",
	Doc:   "Switches ufw on and off, and sets its rules, policies and logging.",
	Check: true,
	Rules: argspec.Rules{
		MutuallyExclusive: [][]string{{"name", "proto", "logging"}, {"direction", "interface_in"}, {"direction", "interface_out"}},
		RequiredOneOf:     [][]string{{"state", "default", "rule", "logging"}},
		RequiredBy:        []argspec.Requirement{{Param: "interface", Needs: []string{"direction"}}},
	},
	Result:        &ir.Record{Name: "ufw", Fields: []ir.Field{{Name: "commands", Type: ir.Strs}}},
	TestedAgainst: "a stand-in for ufw",
	Main:          module.Func[ufwArgs](manageUFW),
}

// ufw tells a change by the status and the rules before and after; check mode has to predict it.
type ufw struct {
	*module.Handle
	args            *ufwArgs
	program, status string
	commands        []string
}

func (u *ufw) run(effect module.Effect, args ...string) string {
	args = append([]string{u.program}, slices.DeleteFunc(args, func(word string) bool { return word == "" })...)
	u.commands = append(u.commands, shlex.Join(args...))
	out := u.Run(module.Command{Args: u.Expanded(args...), Effect: effect})
	if out.Code != 0 {
		u.Fail(cmp.Or(out.Stderr, out.Stdout), "commands", u.commands)
	}
	return out.Stdout
}

func (u *ufw) change(args ...string) {
	if !u.Check {
		u.run(module.Changes, args...)
	}
}

// tuples picks the lines in which ufw records its rules.
func tuples(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !strings.HasPrefix(line, "### tuple") })
}

func storedRules() []string {
	var rules []string
	for _, dir := range []string{"/lib/ufw/", "/etc/ufw/", "/var/lib/ufw/"} {
		rules = slices.Concat(rules, tuples(platform.Root.Text(dir+"user.rules")), tuples(platform.Root.Text(dir+"user6.rules")))
	}
	return rules
}

func manageUFW(h *module.Handle, args *ufwArgs) *value.Dict {
	platform.SpeakPlainly(h)
	u, direction := &ufw{Handle: h, args: args, program: h.Require("ufw")}, args.Direction
	switch forRules := direction == "in" || direction == "out"; {
	case args.Default.Given && forRules:
		h.Fail(`For default, direction must be one of "outgoing", "incoming" and "routed", or direction must not be specified.`)
	case args.Rule.Given && !forRules && direction != "":
		h.Fail(`For rules, direction must be one of "in" and "out", or direction must not be specified.`)
	case args.Rule.Given && !args.Route && args.InterfaceIn.Given && args.InterfaceOut.Given:
		h.Fail("Only route rules can combine interface_in and interface_out")
	}
	u.status = u.run(module.Consults, "status", "verbose")
	rules, certain, predicted := storedRules(), false, false
	if state := args.State; state != "" {
		certain = state == "reloaded" || state == "reset"
		predicted = strings.Contains(u.status, " active") != (state == "enabled")
		u.change("-f", map[string]string{"enabled": "enable", "disabled": "disable", "reloaded": "reload", "reset": "reset"}[state])
	}
	if policy := args.Default.V; policy != "" {
		traffic := " (" + cmp.Or(direction, "incoming") + ")"
		predicted = predicted || !platform.ContainsAny(u.status, policy+traffic, "disabled"+traffic)
		u.change("default", policy, direction)
	}
	if args.Rule.Given && h.Check {
		predicted = u.wouldChange(rules, u.run(module.Consults, append([]string{"--dry-run"}, u.ruleWords()...)...)) || predicted
	} else if args.Rule.Given {
		u.change(u.ruleWords()...)
	}
	if level := args.Logging; level != "" {
		certain = certain || !platform.ContainsAny(u.status, "Logging: "+level, "Logging: on ("+level+")")
		u.change("logging", level)
	}
	if h.Check {
		return module.Fields("changed", certain || predicted, "commands", u.commands)
	}
	status := u.run(module.Consults, "status", "verbose")
	return module.Fields("changed", certain || status != u.status || !slices.Equal(rules, storedRules()),
		"commands", u.commands, "msg", strings.TrimRight(status, " \n"))
}

func (u *ufw) ruleWords() []string {
	a := u.args
	words := slices.Concat(platform.Flag("route", u.args.Route), platform.Flag("delete", u.args.Delete))
	if place, ok := u.place(); ok {
		words = append(words, "insert", strconv.Itoa(place))
	}
	words = append(words, u.args.Rule.V, u.args.Direction)
	add := func(pairs ...string) {
		for i := 0; i < len(pairs); i += 2 {
			if text := pairs[i]; text != "" {
				words = append(append(words, strings.Fields(pairs[i+1])...), text)
			}
		}
	}
	add(a.Interface, "on", a.InterfaceIn.V, "in on", a.InterfaceOut.V, "out on")
	words = append(words, platform.Flag("log", u.args.Log)...)
	add(a.FromIP, "from", a.FromPort, "port", a.ToIP, "to", a.ToPort, "port", a.Proto, "proto", a.Name, "app", a.Comment, "comment")
	return words
}

// place is the number to insert at. ufw takes none beyond its last rule, where a rule is appended instead.
func (u *ufw) place() (int, bool) {
	if !u.args.Insert.Given || u.args.Delete {
		return 0, false
	} else if u.args.InsertRelativeTo == "zero" {
		return u.args.Insert.V, true
	}
	last, last4 := 0, 0
	for line := range strings.Lines(u.run(module.Consults, "status", "numbered")) {
		if strings.HasPrefix(line, "[") {
			if last++; !strings.Contains(line, "(v6)") {
				last4 = last
			}
		}
	}
	place := u.args.Insert.V + map[string]int{"first-ipv4": 1, "last-ipv4": max(last4, 1), "first-ipv6": last4 + 1,
		"last-ipv6": max(last, last4+1)}[u.args.InsertRelativeTo]
	return place, place <= last
}

// wouldChange reads a dry run, which prints the rules of only the IP versions that it touches.
func (u *ufw) wouldChange(rules []string, dryRun string) bool {
	if lines := strings.Count(dryRun, "\n"); lines > 0 && strings.Count(dryRun, "Skipping") == lines {
		return false
	}
	after := tuples(dryRun)
	for _, end := range []string{u.args.FromIP, u.args.ToIP} {
		if own, ok := leadingAddress(end); ok {
			ofOtherVersion := func(tuple string) bool {
				return !slices.ContainsFunc(strings.Fields(tuple), func(word string) bool {
					address, ok := leadingAddress(word)
					return ok && address.Is4() == own.Is4()
				})
			}
			return !slices.Equal(slices.DeleteFunc(slices.Clone(rules), ofOtherVersion), slices.DeleteFunc(after, ofOtherVersion))
		}
	}
	return !slices.Equal(rules, after)
}

func leadingAddress(word string) (netip.Addr, bool) {
	word, _, _ = strings.Cut(word, "/")
	address, err := netip.ParseAddr(word)
	return address, err == nil
}
