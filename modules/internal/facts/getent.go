package facts

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

type getentArgs struct {
	Database string              `is:"required" doc:"The database, such as passwd or hosts."`
	Key      argspec.Opt[string] `doc:"The entry to look up. Without it, all are listed."`
	Service  argspec.Opt[string] `doc:"The one name service to ask."`
	Split    string              `doc:"What separates the fields: a colon for accounts, and otherwise any space."`
	FailKey  bool                `default:"true" doc:"Fail if there is no such entry."`
}

var getent = module.Spec{
	Name:          "ansible.builtin.getent",
	Doc:           "Looks in a name service database, and sets the fact `getent_DATABASE`.",
	Check:         true,
	Result:        &ir.Record{Name: "getent", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict}}},
	Facts:         []string{"getent_{database}"},
	TestedAgainst: "getent",
	Main:          module.Func[getentArgs](lookUp),
}

func lookUp(h *module.Handle, args *getentArgs) *value.Dict {
	database, separator := args.Database, args.Split
	if separator == "" && slices.Contains([]string{"passwd", "shadow", "group", "gshadow"}, database) {
		separator = ":"
	}
	command := module.Command{Args: []string{h.Require("getent")}, Effect: module.Reads}
	if strings.Contains(database, "hosts") {
		command.Effect = module.Consults
	}
	if args.Service.Given {
		command.Args = append(command.Args, "-s", args.Service.V)
	}
	if strings.HasPrefix(database, "-") || strings.HasPrefix(args.Key.V, "-") {
		command.Args = append(command.Args, "--") // musl's getent does not know this, so it is given only where needed
	}
	if command.Args = append(command.Args, database); args.Key.Given {
		command.Args = append(command.Args, args.Key.V)
	}
	command.Args = h.Expanded(command.Args...)
	out, entries := h.Run(command), value.NewDict(1)
	result := module.Fields("ansible_facts", module.Fields("getent_"+database, entries))
	switch out.Code {
	case 0:
	case 1:
		h.Fail("Missing arguments, or database unknown.")
	case 2:
		const missing = "One or more supplied key could not be found in the database."
		if args.FailKey {
			h.Fail(missing)
		}
		entries.Put(module.Value(args.Key), value.None)
		return module.Add(result, "msg", missing)
	case 3:
		h.Fail("Enumeration not supported on this database.")
	default:
		h.Fail("Unexpected failure!")
	}
	records := map[string][]value.Value{}
	for line := range strings.Lines(out.Stdout) {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		} else if separator != "" {
			fields = strings.Split(strings.TrimSuffix(line, "\n"), separator)
		}
		key := fields[0]
		if records[key] = append(records[key], value.Strings(fields[1:])); len(records[key]) == 1 {
			entries.Set(key, records[key][0])
		} else {
			entries.Set(key, value.NewList(records[key]...))
		}
	}
	return result
}
