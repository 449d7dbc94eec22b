package apt

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type debconfArgs struct {
	Name     string              `aliases:"pkg" is:"required" doc:"The package."`
	Question argspec.Opt[string] `aliases:"selection setting" doc:"The question."`
	Vtype    argspec.Opt[string] `choices:"boolean|error|multiselect|note|password|seen|select|string|text|title" doc:"The kind of answer."`
	Value    value.Value         `aliases:"answer" doc:"The answer; a list for multiselect."`
	Unseen   bool                `default:"false" doc:"Leave the question to be asked."`
}

var debconfSpec = module.Spec{
	Name:  "ansible.builtin.debconf",
	Doc:   "Answers a Debian package's question ahead of time, or lists its answers.",
	Check: true, Diff: true,
	Rules: argspec.Rules{RequiredTogether: [][]string{{"question", "vtype", "value"}}},
	Result: &ir.Record{Name: "debconf", Fields: []ir.Field{
		{Name: "current", Type: ir.Dict}, {Name: "previous", Type: ir.Dict}, {Name: "diff", Type: ir.Dict},
	}},
	TestedAgainst: "debconf",
	Main:          module.Func[debconfArgs](answerQuestion),
}

func answerQuestion(h *module.Handle, args *debconfArgs) *value.Dict {
	name, question, kind := h.Word(args.Name), args.Question.V, args.Vtype.V
	platform.Operands(h, name)
	answers := value.NewDict(8)
	for line := range strings.Lines(showAnswers(h, name)) {
		key, answer, _ := strings.Cut(line, ":")
		module.Add(answers, strings.Trim(key, "* "), strings.TrimSpace(answer))
	}
	unchanged := module.Fields("changed", false, "msg", "", "current", answers)
	if !args.Question.Given {
		return unchanged
	} else if !args.Vtype.Given || args.Value == value.None {
		h.Fail("when supplying a question you must supply a valid vtype and value")
	}
	old, known := answers.Get(question)
	wanted, existing, shown := value.Text(args.Value), value.Text(answers.At(question)), args.Value
	switch {
	case kind == "boolean":
		wanted, existing = strings.ToLower(wanted), strings.ToLower(existing)
		shown = value.String(wanted)
	case kind == "password" && known:
		existing = storedPassword(h, question)
	case kind == "multiselect" && args.Value.TypeName() == "list":
		var choices []string
		for _, choice := range value.Listed(args.Value) {
			if _, isText := choice.(value.Str); !isText {
				h.Failf("Invalid value provided for 'multiselect': %s is not text", value.Repr(choice))
			}
			choices = append(choices, value.Text(choice))
		}
		if known {
			slices.Sort(choices)
		}
		wanted = strings.Join(choices, ", ")
		existing = strings.Join(slices.Sorted(strings.SplitSeq(existing, ", ")), ", ")
		if shown = value.String(wanted); h.Check {
			shown = value.Strings(choices)
		}
	}
	if known && wanted == existing {
		return unchanged
	}
	line := strings.Join([]string{name, question, kind, strings.TrimRight(wanted, "\n")}, " ")
	if strings.Contains(line, "\n") {
		h.Fail("an answer cannot hold a line break: debconf would take the rest for another answer")
	}
	var out module.Output
	if !h.Check {
		argv := append([]string{h.Require("debconf-set-selections")}, platform.Flag("-u", args.Unseen)...)
		if out = h.Run(module.Command{Args: argv, Stdin: line + "\n"}); out.Code != 0 {
			h.Fail(out.Stderr)
		}
	}
	previous, diff := module.Add(answers, question, ""), value.NewDict(2)
	if known {
		previous = module.Fields(question, old)
	}
	if h.Diff {
		module.Add(diff, "before", previous, "after", previous.Copy().Set(question, shown))
	}
	return module.Fields("changed", true, "msg", out.Stdout, "current", module.Fields(question, shown), "previous", previous, "diff", diff)
}

// storedPassword reads debconf's file of passwords, which debconf-show keeps back.
func storedPassword(h *module.Handle, question string) string {
	_, entry, _ := strings.Cut(platform.Content(h, debconfFolder+"passwords.dat"), "Name: "+question+"\n")
	entry, _, _ = strings.Cut(entry, "\n\n")
	_, password, _ := strings.Cut(entry, "\nValue: ")
	password, _, _ = strings.Cut(password, "\n")
	return password
}

type dpkgSelectionsArgs struct {
	Name      string `is:"required" doc:"The package."`
	Selection string `choices:"install|hold|deinstall|purge" is:"required" doc:"What dpkg is to do with it."`
}

var selectionsSpec = module.Spec{
	Name:          "ansible.builtin.dpkg_selections",
	Doc:           "Holds or releases a Debian package, or marks it for removal.",
	Check:         true,
	Result:        &ir.Record{Name: "dpkg_selections", Fields: []ir.Field{{Name: "before", Type: ir.Str}, {Name: "after", Type: ir.Str}}},
	TestedAgainst: "dpkg",
	Main:          module.Func[dpkgSelectionsArgs](selectPackage),
}

func selectPackage(h *module.Handle, args *dpkgSelectionsArgs) *value.Dict {
	name, wanted, status := h.Word(args.Name), args.Selection, newSession(h, &aptArgs{}).status
	known := status.Find(name)
	for i := 0; known == nil && i < len(status.Packages); i++ {
		if pypath.Match(name, status.Packages[i].Name) {
			known = &status.Packages[i]
		}
	}
	if known == nil {
		h.Failf("Failed to find package '%s' to perform selection '%s'.", name, wanted)
	}
	if known.Selection != wanted && !h.Check {
		h.MustRun(module.Command{Args: []string{h.Require("dpkg"), "--set-selections"}, Stdin: name + " " + wanted + "\n"})
	}
	return module.Fields("changed", known.Selection != wanted, "before", known.Selection, "after", wanted)
}
