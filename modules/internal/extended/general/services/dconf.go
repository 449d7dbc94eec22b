package services

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type dconfArgs struct {
	Key   string      `is:"required" doc:"The setting's path."`
	Value value.Value `doc:"Its value, in GVariant's text form: a string needs quotes of its own."`
	State string      `default:"present" choices:"present|absent|read" doc:"Set it, reset it, or only read it."`
}

var dconfSpec = module.Spec{
	Name:          "community.general.dconf",
	Doc:           "Reads, sets and resets a setting in the user's dconf database.",
	Check:         true,
	Rules:         argspec.Rules{RequiredIf: []argspec.Requirement{{Param: "state", Value: "present", Needs: []string{"value"}}}},
	Result:        &ir.Record{Name: "dconf", Fields: []ir.Field{{Name: "value", Type: ir.Any}, {Name: "out", Type: ir.Str}, {Name: "err", Type: ir.Str}}},
	TestedAgainst: "dconf, with and without a session",
	Main:          module.Func[dconfArgs](manageDconf),
}

func manageDconf(h *module.Handle, args *dconfArgs) *value.Dict {
	program, key := h.Require("dconf"), h.Word(args.Key)
	expect := func(out module.Output, doing string) {
		if out.Code != 0 {
			h.Fail("dconf failed while "+doing+" with error: "+out.Stderr, "out", out.Stdout, "err", out.Stderr)
		}
	}
	out := h.Query(program, "read", key)
	expect(out, "reading the value")
	have := strings.TrimRight(out.Stdout, "\n")
	if args.State == "read" {
		return module.Fields("changed", false, "value", argspec.Opt[string]{V: have, Given: have != ""})
	}
	changed, command, doing := have != "", []string{program, "reset", key}, "resetting the value"
	if args.State == "present" {
		want := value.Text(args.Value)
		if _, isBool := args.Value.(value.Bool); isBool {
			want = strings.ToLower(want)
		}
		same, err := sameVariant(have, want)
		if err != nil {
			h.Refuse(err.Error())
		}
		changed, command, doing = !same, []string{program, "write", key, h.Word(want)}, "writing key "+args.Key+", value "+want
	}
	if changed && !h.Check {
		expect(h.Run(inSession(h, command)), doing)
	}
	return module.Fields("changed", changed)
}

// inSession has a command use the bus of a session that the user has open, so that its programs hear of the change, or else a bus of its own.
func inSession(h *module.Handle, argv []string) module.Command {
	const variable = "DBUS_SESSION_BUS_ADDRESS"
	if !h.Exists("/proc/self/environ") {
		h.Refuse("finding a session without Linux's /proc")
	}
	processes := h.Glob("/proc/[0-9]*")
	slices.SortFunc(processes, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	var addresses []string
	for _, process := range processes {
		if strings.Contains(platform.Root.Text(process+"/status"), fmt.Sprintf("\nUid:\t%d\t", os.Getuid())) {
			addresses = append(addresses, module.Environment(strings.Split(platform.Root.Text(process+"/environ"), "\x00")).Get(variable))
		}
	}
	tried := map[string]bool{"": true}
	for _, address := range append(addresses, h.Env.Get(variable)) {
		if !tried[address] && h.Run(module.Command{Args: []string{h.Require("dbus-send"), "--address=" + address, "--type=signal", "/", "com.example.test"}, Effect: module.Consults}).Code == 0 {
			return module.Command{Args: argv, Env: []string{variable + "=" + address}}
		}
		tried[address] = true
	}
	return module.Command{Args: append([]string{h.Require("dbus-run-session")}, argv...)}
}
