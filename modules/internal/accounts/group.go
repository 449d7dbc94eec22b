package accounts

import (
	"fmt"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

var groupSpec = module.Spec{
	Name:  "ansible.builtin.group",
	Doc:   "Adds, renumbers and removes groups.",
	Check: true,
	Params: []argspec.Param{
		{Name: "name", Required: true, Doc: "The group."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the group is to exist."},
		{Name: "gid", Type: argspec.Int, Doc: "Its number."},
		{Name: "gid_min", Type: argspec.Int, Doc: "The lowest number that a new group may get."},
		{Name: "gid_max", Type: argspec.Int, Doc: "The highest number that a new group may get."},
		{Name: "non_unique", Type: argspec.Bool, Default: false, Doc: "Allow a number that another group has."},
		{Name: "system", Type: argspec.Bool, Default: false, Doc: "Make a new group a system group."},
		{Name: "force", Type: argspec.Bool, Default: false, Doc: "Remove it even if it is a user's primary group."},
		{Name: "local", Type: argspec.Bool, Default: false, Doc: "Look only in /etc/group, and use libuser's tools."},
	},
	Rules: argspec.Rules{RequiredIf: []argspec.Requirement{{Param: "non_unique", Value: true, Needs: []string{"gid"}}}},
	Result: &ir.Record{Name: "group", Fields: []ir.Field{
		{Name: "name", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "gid", Type: ir.Int}, {Name: "system", Type: ir.Bool},
		{Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
	}},
	TestedAgainst: "shadow-utils",
	Run:           manageGroup,
}

func manageGroup(h *module.Handle) *value.Dict {
	if h.Bool("force") && h.Bool("local") {
		h.Fail("force is not a valid option for local, force=True and local=True are mutually exclusive")
	}
	e := newEditor(h, "gid_min", "gid_max")
	switch group, present := e.group(), h.Str("state") == "present"; {
	case group == nil && present:
		e.exitIfChecking()
		if usesBusyBox() {
			e.run("", "addgroup", slices.Concat(platform.Options(h, "gid", "-g"), platform.Flags(h, "system", "-S"),
				e.limits("gid_min", "gid_max"), []string{e.name})...)
		} else {
			e.edit("groupadd", slices.Concat(e.gidOptions(), platform.Flags(h, "system", "-r"), e.limits("gid_min", "gid_max"))...)
		}
	case group != nil && !present:
		e.exitIfChecking()
		if usesBusyBox() {
			e.run("", "delgroup", e.name)
		} else {
			e.edit("groupdel", platform.Flags(h, "force", "-f")...)
		}
	case group != nil && h.Given("gid") && group.GID != h.Int("gid"):
		if usesBusyBox() {
			e.renumberInFile()
		} else {
			e.edit("groupmod", e.gidOptions()...)
		}
	}
	result := e.finish(module.Fields("name", e.name, "state", h.Str("state")))
	if group := e.group(); group != nil {
		module.Add(result, "system", h.Bool("system"), "gid", group.GID)
	}
	return result
}

func (e *editor) group() *module.Group {
	if e.Bool("local") && e.localEntry("group") == nil {
		return nil
	}
	return e.LookupGroup(e.name)
}

func (e *editor) gidOptions() []string {
	if !e.Given("gid") {
		return nil
	}
	// libuser would hand out a number twice.
	if other := e.LookupGID(e.Int("gid")); e.Bool("local") && other != nil && other.Name != e.name {
		e.Failf("GID '%d' already exists with group '%s'", other.GID, other.Name)
	}
	return append([]string{"-g", e.Str("gid")}, platform.Flags(e.Handle, "non_unique", "-o")...)
}

// renumberInFile stands in for groupmod, which BusyBox lacks.
func (e *editor) renumberInFile() {
	if e.LookupGID(e.Int("gid")) != nil {
		e.Failf("gid '%d' in use", e.Int("gid"))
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
	e.Must(e.WriteFile("/etc/group", strings.Replace("\n"+table, entry(fields[2]), entry(e.Str("gid")), 1)[1:]))
}
