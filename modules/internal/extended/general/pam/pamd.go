// Package pam edits the rules of a PAM service.
package pam

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/argspec"
	"playc/modules/module"
)

// Specs are the package's modules.
var Specs = []*module.Spec{&pamdSpec}

type pamdArgs struct {
	Name            string                `is:"required" doc:"The service, which is a file in path."`
	Type            string                `choices:"account|-account|auth|-auth|password|-password|session|-session" is:"required" doc:"The type of the rules to find."`
	Control         string                `is:"required" doc:"Their control."`
	ModulePath      string                `is:"required" doc:"Their module."`
	NewType         string                `choices:"account|-account|auth|-auth|password|-password|session|-session" doc:"The type that they get, or that of the rule to add."`
	NewControl      string                `doc:"Likewise, the control."`
	NewModulePath   string                `doc:"Likewise, the module."`
	ModuleArguments argspec.Opt[[]string] `doc:"The arguments to set, add or remove."`
	State           string                `default:"updated" choices:"absent|before|after|args_absent|args_present|updated" doc:"What to do to each rule that is found, or where to add one."`
	Path            string                `type:"path" default:"/etc/pam.d" doc:"The folder of the services."`
	Backup          bool                  `default:"false" doc:"Keep the old file under a dated name."`
}

var pamdSpec = module.Spec{
	Name:  "community.general.pamd",
	Doc:   "Changes, adds or removes rules of a PAM service.",
	Check: true,
	Rules: argspec.Rules{
		RequiredIf: []argspec.Requirement{
			{Param: "state", Value: "args_present", Needs: []string{"module_arguments"}},
			{Param: "state", Value: "args_absent", Needs: []string{"module_arguments"}},
			{Param: "state", Value: "before", Needs: []string{"new_control", "new_type", "new_module_path"}},
			{Param: "state", Value: "after", Needs: []string{"new_control", "new_type", "new_module_path"}},
		},
	},
	Result: &ir.Record{Name: "pamd", Fields: []ir.Field{{Name: "backupdest", Type: ir.Str}, {Name: "change_count", Type: ir.Int}}},
	Main:   module.Func[pamdArgs](runPamd),
}

func runPamd(h *module.Handle, args *pamdArgs) *value.Dict {
	file := pypath.Join(args.Path, args.Name)
	text, err := h.ReadText(file)
	if err != nil {
		h.Failf("Unable to open/read PAM module file %s with error %s.", file, module.ErrorText(err))
	}
	lines := parse(h, text)
	e := edit{h: h, pamdArgs: args, words: splitArguments(h, args.ModuleArguments.V...)}
	if args.State == "args_present" && slices.ContainsFunc(e.words, isBracketed) {
		h.Fail("Unable to process bracketed '[' complex arguments with 'args_present'. Please use 'updated'.")
	}
	edited, count := e.apply(lines)
	for _, l := range edited {
		l.check(h)
	}
	backup := ""
	if count > 0 && !h.Check {
		if args.Backup {
			backup = h.Backup(file)
		}
		h.Must(h.WriteFile(h.RealPath(file), format(edited, time.Now())))
	}
	return module.Fields("changed", count > 0, "change_count", count, "backupdest", backup)
}

// edit is a task's arguments, with those for the PAM module split into words.
type edit struct {
	h *module.Handle
	*pamdArgs
	words []string
}

// apply returns the new lines, and how many rules have called for a change.
func (e edit) apply(lines []line) (edited []line, count int) {
	for i, l := range lines {
		var replacement []line
		changed := false
		if l.is(e.Type, e.Control, e.ModulePath) {
			replacement, changed = e.replace(lines[:i], l, lines[i+1:])
		}
		if changed {
			edited, count = append(edited, replacement...), count+1
		} else {
			edited = append(edited, l)
		}
	}
	return edited, count
}

// replace returns what takes the place of a rule that the task has found, if anything has to.
func (e edit) replace(above []line, rule line, below []line) (lines []line, changed bool) {
	added := line{kind: e.NewType, control: tidyControl(e.NewControl), module: e.NewModulePath, arguments: e.words}
	old := rule
	switch e.State {
	case "absent":
		return nil, true
	case "before":
		return []line{added, rule}, !nearest(slices.Backward(above)).is(e.NewType, e.NewControl, e.NewModulePath)
	case "after":
		return []line{rule, added}, !nearest(slices.All(below)).is(e.NewType, e.NewControl, e.NewModulePath)
	case "args_absent":
		rule.arguments = slices.DeleteFunc(slices.Clone(rule.arguments), func(word string) bool { return slices.Contains(e.words, word) })
	case "args_present":
		rule.arguments = e.merged(rule.arguments)
	default:
		rule.kind, rule.control, rule.module = cmp.Or(e.NewType, rule.kind), cmp.Or(added.control, rule.control), cmp.Or(e.NewModulePath, rule.module)
		if e.ModuleArguments.Given {
			rule.arguments = e.words
		}
		changed = added.control != e.NewControl // the reference compares the control as it was given
	}
	return []line{rule}, changed || !rule.is(old.kind, old.control, old.module) || !slices.Equal(rule.arguments, old.arguments)
}

// merged returns a rule's arguments with the task's. A setting takes the place of the one that holds, which is the last.
func (e edit) merged(arguments []string) []string {
	if slices.ContainsFunc(slices.Concat(arguments, e.words), func(word string) bool { return !isBracketed(word) && strings.Count(word, "=") > 1 }) {
		e.h.Refuse("args_present with an argument that has two equals signs")
	}
	arguments = slices.Clone(arguments)
	for _, word := range e.words {
		if !strings.Contains(word, "=") && !slices.Contains(arguments, word) {
			arguments = append(arguments, word)
		}
	}
	for _, word := range e.words {
		name, _, isSetting := strings.Cut(word, "=")
		if !isSetting {
			continue
		}
		if at := lastSetting(arguments, name); at >= 0 {
			arguments[at] = word
		} else {
			arguments = append(arguments, word)
		}
	}
	return arguments
}

func lastSetting(arguments []string, name string) int {
	for i, word := range slices.Backward(arguments) {
		if strings.HasPrefix(word, name+"=") {
			return i
		}
	}
	return -1
}
