package accounts

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type groupArgs struct {
	Name      string           `is:"required" doc:"The group."`
	State     string           `default:"present" choices:"absent|present" doc:"Whether the group is to exist."`
	GID       argspec.Opt[int] `doc:"Its number."`
	GIDMin    argspec.Opt[int] `doc:"The lowest number that a new group may get."`
	GIDMax    argspec.Opt[int] `doc:"The highest number that a new group may get."`
	NonUnique bool             `default:"false" doc:"Allow a number that another group has."`
	System    bool             `default:"false" doc:"Make a new group a system group."`
	Force     bool             `default:"false" doc:"Remove it even if it is a user's primary group."`
	Local     bool             `default:"false" doc:"Look only in /etc/group, and use libuser's tools."`
}

var groupSpec = module.Spec{
	Name:  "ansible.builtin.group",
	Doc:   "Adds, renumbers and removes groups.",
	Check: true,
	Rules: argspec.Rules{RequiredIf: []argspec.Requirement{{Param: "non_unique", Value: true, Needs: []string{"gid"}}}},
	Result: &ir.Record{Name: "group", Fields: []ir.Field{
		{Name: "name", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "gid", Type: ir.Int}, {Name: "system", Type: ir.Bool},
		{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
	TestedAgainst: "shadow-utils",
	Main:          module.Func[groupArgs](manageGroup),
}

type groupEditor struct {
	*editor
	args *groupArgs
}

func manageGroup(h *module.Handle, args *groupArgs) *value.Dict {
	if args.Force && args.Local {
		h.Fail("force is not a valid option for local, force=True and local=True are mutually exclusive")
	}
	limits := []limit{{"gid_min", args.GIDMin}, {"gid_max", args.GIDMax}}
	e := groupEditor{newEditor(h, args.Name, args.Local, limits...), args}
	switch group, present := e.group(), args.State == "present"; {
	case group == nil && present:
		e.exitIfChecking()
		if usesBusyBox() {
			e.run("", "addgroup", slices.Concat(platform.Option("-g", args.GID), platform.Flag("-S", args.System),
				overrides(limits...), []string{e.name})...)
		} else {
			e.edit("groupadd", slices.Concat(e.gidOptions(), platform.Flag("-r", args.System), overrides(limits...))...)
		}
	case group != nil && !present:
		e.exitIfChecking()
		if usesBusyBox() {
			e.run("", "delgroup", e.name)
		} else {
			e.edit("groupdel", platform.Flag("-f", args.Force)...)
		}
	case group != nil && args.GID.Given && group.GID != args.GID.V:
		if usesBusyBox() {
			e.renumberInFile()
		} else {
			e.edit("groupmod", e.gidOptions()...)
		}
	}
	result := e.finish(module.Fields("name", e.name, "state", args.State))
	if group := e.group(); group != nil {
		module.Add(result, "system", args.System, "gid", group.GID)
	}
	return result
}

func (e groupEditor) group() *module.Group {
	if e.local && e.localEntry("group") == nil {
		return nil
	}
	return e.LookupGroup(e.name)
}

func (e groupEditor) gidOptions() []string {
	if !e.args.GID.Given {
		return nil
	}
	// libuser would hand out a number twice.
	if other := e.LookupGID(e.args.GID.V); e.local && other != nil && other.Name != e.name {
		e.Failf("GID '%d' already exists with group '%s'", other.GID, other.Name)
	}
	return append([]string{"-g", strconv.Itoa(e.args.GID.V)}, platform.Flag("-o", e.args.NonUnique)...)
}

// renumberInFile stands in for groupmod, which BusyBox lacks.
func (e groupEditor) renumberInFile() {
	if e.LookupGID(e.args.GID.V) != nil {
		e.Failf("gid '%d' in use", e.args.GID.V)
	}
	fields := e.localEntry("group")
	if len(fields) < 4 {
		e.Refuse("renumbering a group that is not in /etc/group")
	}
	if e.changed = true; e.Check {
		return
	}
	table, err := e.ReadText("/etc/group")
	e.Must(err)
	entry := func(gid string) string { return fmt.Sprintf("\n%s:%s:%s:", e.name, fields[1], gid) }
	e.Must(e.WriteFile("/etc/group", strings.Replace("\n"+table, entry(fields[2]), entry(strconv.Itoa(e.args.GID.V)), 1)[1:]))
}
