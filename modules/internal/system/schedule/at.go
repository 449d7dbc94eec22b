package schedule

import (
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var atSpec = module.Spec{
	Name: "ansible.posix.at",
	Doc:  "Has a command run once, later.",
	Params: []argspec.Param{
		{Name: "command", Doc: "The command."},
		{Name: "script_file", Doc: "A script on the host, in its place."},
		{Name: "count", Type: argspec.Int, Doc: "How many `units` from now."},
		{Name: "units", Choices: []string{"minutes", "hours", "days", "weeks"}, Doc: "The unit of `count`."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Add a job, or remove those that hold the command."},
		{Name: "unique", Type: argspec.Bool, Default: false, Doc: "Add none if one holds the command already."},
	},
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"command", "script_file"}}, RequiredOneOf: [][]string{{"command", "script_file"}}},
	Result: &ir.Record{Name: "at", Fields: []ir.Field{
		{Name: "state", Type: ir.Str}, {Name: "script_file", Type: ir.Str}, {Name: "count", Type: ir.Int}, {Name: "units", Type: ir.Str},
	}},
	TestedAgainst: "at",
	Run:           manageJob,
}

func manageJob(h *module.Handle) *value.Dict {
	program, present, file, script := h.Require("at"), h.Str("state") == "present", h.Word("script_file"), h.Str("command")
	if present && (h.Int("count") == 0 || !h.Given("units")) {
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
	if !present || h.Bool("unique") {
		matching = jobsHolding(h, program, strings.TrimSpace(script))
	}
	result := module.Fields("changed", !present && matching != nil, "state", h.Str("state"))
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
	h.MustRun(module.Command{Args: []string{program, "-f", file, "now", "+", h.Str("count"), h.Str("units")}})
	return module.Add(result, "changed", true, "script_file", file, "count", h.Int("count"), "units", h.Str("units"))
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
