package semanage

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

type contextArgs struct {
	Target     string              `aliases:"path" is:"required" doc:"The paths, as a regular expression."`
	Ftype      string              `default:"a" choices:"a|b|c|d|f|l|p|s" doc:"The kind of file, by find's letter; 'a' is all."`
	Setype     argspec.Opt[string] `doc:"Their type."`
	Seuser     argspec.Opt[string] `doc:"Their SELinux user; 'system_u' in a new rule."`
	Selevel    argspec.Opt[string] `aliases:"serange" doc:"Their level; 's0' in a new rule."`
	Substitute argspec.Opt[string] `aliases:"equal" doc:"Label the target as this path is labelled."`
	storeArgs
}

var contextSpec = module.Spec{
	Name:  "community.general.sefcontext",
	Doc:   "Sets the SELinux label that paths are to have. It relabels no file.",
	Check: true, Diff: true,
	Rules: argspec.Rules{
		MutuallyExclusive: [][]string{{"setype", "substitute"}, {"substitute", "ftype"}, {"substitute", "seuser"}, {"substitute", "selevel"}},
		RequiredIf:        []argspec.Requirement{{Param: "state", Value: "present", Needs: []string{"setype", "substitute"}, Any: true}},
	},
	Result: &ir.Record{Name: "sefcontext", Fields: []ir.Field{
		{Name: "target", Type: ir.Str}, {Name: "ftype", Type: ir.Str}, {Name: "setype", Type: ir.Any}, {Name: "substitute", Type: ir.Any},
		{Name: "state", Type: ir.Str}, {Name: "seuser", Type: ir.Any}, {Name: "serange", Type: ir.Any}, {Name: "diff", Type: ir.Dict},
	}},
	TestedAgainst: testedAgainst,
	Main:          module.Func[contextArgs](manageContext),
}

const (
	mappings      = " to semanage file context mappings\n"
	substitutions = " to semanage file context path substitutions\n"
)

type label struct {
	user, role, kind string
	level            argspec.Opt[string] // a policy without MLS has none
}

type contexts struct {
	*store
	*contextArgs
}

func manageContext(h *module.Handle, args *contextArgs) *value.Dict {
	c := contexts{openStore(h, &args.storeArgs), args}
	result := module.Fields("target", args.Target, "ftype", args.Ftype, "setype", args.Setype, "substitute", args.Substitute, "state", args.State)
	var diff string
	switch {
	case args.State == "absent":
		diff = c.remove()
	case args.Substitute.Given:
		diff = c.setSubstitute()
		module.Add(result, "seuser", nil, "serange", nil)
	default:
		diff = c.setLabel(result)
	}
	if h.Diff && diff != "" {
		module.Add(result, "diff", module.Fields("prepared", diff))
	}
	return module.Add(result, "changed", diff != "")
}

// current returns the target's label, or nil. The host's own rule beats the policy's.
func (c contexts) current() *label {
	want := map[string][]string{"a": {}, "f": {"--"}}[c.Ftype]
	if want == nil {
		want = []string{"-" + c.Ftype}
	}
	for _, file := range [...]string{"file_contexts.local", "file_contexts.homedirs", "file_contexts"} {
		for _, row := range slices.Backward(c.rows(c.active + "/" + file)) {
			if row[0] != c.Target || !slices.Equal(row[1:len(row)-1], want) {
				continue
			}
			parts := append(strings.SplitN(row[len(row)-1], ":", 4), "")
			if len(parts) < 4 { // <<none>>
				return nil
			}
			return &label{parts[0], parts[1], parts[2], argspec.Opt[string]{V: parts[3], Given: parts[3] != ""}}
		}
	}
	return nil
}

func (c contexts) line(sign string, l *label) string {
	return fmt.Sprintf("%s%s      %s      %s:%s:%s:%s\n", sign, c.Target, c.Ftype, l.user, l.role, l.kind, l.level.Or("None"))
}

func (c contexts) setLabel(result *value.Dict) (diff string) {
	have := c.current()
	want := *cmp.Or(have, &label{user: "system_u", role: "object_r", level: argspec.Opt[string]{V: "s0", Given: true}})
	want.user, want.kind, want.level = c.Seuser.Or(want.user), c.Setype.V, cmp.Or(c.Selevel, want.level)
	module.Add(result, "seuser", want.user, "serange", want.level)
	verb, diff := "-a", "# Addition"+mappings
	if have != nil && *have == want {
		return ""
	} else if have != nil {
		verb, diff = "-m", "# Change"+mappings+c.line("-", have)
	}
	c.change("fcontext", c.Target, verb, "-f", c.Ftype, "--type="+want.kind, "--seuser="+want.user, "--range="+want.level.V)
	return diff + c.line("+", &want)
}

func (c contexts) substitutesFile() string { return c.installed + "/contexts/files/file_contexts.subs" }

// substitute returns the path that the target is labelled as, or "".
func (c contexts) substitute() (path string) {
	for _, row := range append(c.rows(c.substitutesFile()), c.rows(c.substitutesFile()+"_dist")...) {
		if row[0] == c.Target {
			path = row[1]
		}
	}
	return path
}

func (c contexts) setSubstitute() (diff string) {
	have, want := c.substitute(), c.Substitute.V
	switch {
	case len(strings.Fields(want)) != 1:
		c.Failf("substitute must be a path without spaces, not '%s'", want)
	case have == want:
		return ""
	case have == "":
		c.change("fcontext", c.Target, "-a", "--equal="+want)
		return fmt.Sprintf("# Addition%s+%s = %s\n", substitutions, c.Target, want)
	case !c.Check:
		c.rewriteSubstitute(want)
	}
	return fmt.Sprintf("# Change%s-%s = %s\n+%[2]s = %[4]s\n", substitutions, c.Target, have, want)
}

// rewriteSubstitute edits the file, which is no part of the compiled policy: semanage 3.4 cannot modify such a rule.
func (c contexts) rewriteSubstitute(path string) {
	var text strings.Builder
	found := false
	for _, row := range c.rows(c.substitutesFile()) {
		if row[0] == c.Target {
			row[1], found = path, true
		}
		text.WriteString(strings.Join(row, " ") + "\n")
	}
	if !found {
		c.Failf("ValueError: Equivalence class for %s does not exist\n", c.Target)
	}
	c.Must(c.WriteFile(c.substitutesFile(), text.String()))
}

func (c contexts) remove() (diff string) {
	have, substitute := c.current(), c.substitute()
	if have != nil && substitute != "" {
		c.Refuse("removing a target that has both a label and a substitute") // semanage cannot be told which is meant
	}
	switch {
	case have != nil && !c.Substitute.Given:
		c.change("fcontext", c.Target, "-d", "-f", c.Ftype)
		return "# Deletion" + mappings + c.line("-", have)
	case substitute != "" && !c.Setype.Given && c.Substitute.Or(substitute) == substitute:
		c.change("fcontext", c.Target, "-d", "--equal="+substitute)
		return "# Deletion" + substitutions + "-" + c.Target + " = " + substitute + "\n"
	}
	return ""
}
