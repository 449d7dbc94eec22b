package schedule

import (
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

type atArgs struct {
	Command    string              `doc:"The command."`
	ScriptFile string              `doc:"A script on the host, in its place."`
	Count      int                 `doc:"How many 'units' from now."`
	Units      argspec.Opt[string] `choices:"minutes|hours|days|weeks" doc:"The unit of 'count'."`
	State      string              `default:"present" choices:"absent|present" doc:"Add a job, or remove those that hold the command."`
	Unique     bool                `default:"false" doc:"Add none if one holds the command already."`
}

var atSpec = module.Spec{
	Name:  "ansible.posix.at",
	Doc:   "Has a command run once, later.",
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"command", "script_file"}}, RequiredOneOf: [][]string{{"command", "script_file"}}},
	Result: &ir.Record{Name: "at", Fields: []ir.Field{
		{Name: "state", Type: ir.Str}, {Name: "script_file", Type: ir.Str}, {Name: "count", Type: ir.Int}, {Name: "units", Type: ir.Str},
	}},
	TestedAgainst: "at",
	Main:          module.Func[atArgs](manageJob),
}

func manageJob(h *module.Handle, args *atArgs) *value.Dict {
	program, present, file, script := h.Require("at"), args.State == "present", h.Word(args.ScriptFile), args.Command
	if present && (args.Count == 0 || !args.Units.Given) {
		h.Fail("present state requires count and units")
	}
	if file != "" {
		var err error
		script, err = h.ReadText(file)
		h.Must(err)
	}
	if strings.TrimSpace(script) == "" {
		h.Fail("the command is empty, and would match every job")
	}
	var matching []string
	if !present || args.Unique {
		matching = jobsHolding(h, program, strings.TrimSpace(script))
	}
	result := module.Fields("changed", !present && matching != nil, "state", args.State)
	if !present && matching != nil {
		h.MustRun(module.Command{Args: append([]string{program, "-r"}, matching...)})
	}
	if !present || matching != nil {
		return result
	}
	if file == "" {
		file = h.TempDir() + "/at"
		h.Must(h.WriteInPlace(file, script+"\n", 0o600))
	}
	h.MustRun(module.Command{Args: []string{program, "-f", file, "now", "+", strconv.Itoa(args.Count), args.Units.V}})
	return module.Add(result, "changed", true, "script_file", file, "count", args.Count, "units", args.Units.V)
}

func jobsHolding(h *module.Handle, program, script string) []string {
	read := func(args ...string) string { return h.MustRun(module.Command{Args: args, Effect: module.Reads}).Stdout }
	var jobs []string
	for line := range strings.Lines(read(h.Require("atq"))) {
		if words := strings.Fields(line); len(words) > 0 && strings.Contains(read(program, "-c", words[0]), script) {
			jobs = append(jobs, words[0])
		}
	}
	return jobs
}
