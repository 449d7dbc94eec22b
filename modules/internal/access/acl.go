package access

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var acl = module.Spec{
	Name:  "ansible.posix.acl",
	Doc:   "Sets, removes or lists the entries of a file's POSIX ACL.",
	Check: true, TestedAgainst: "setfacl, getfacl",
	Params: []argspec.Param{
		{Name: "path", Aliases: []string{"name"}, Type: argspec.Path, Required: true, Doc: "The file."},
		{Name: "state", Default: "query", Choices: []string{"absent", "present", "query"}, Doc: "Whether the entry should be there."},
		{Name: "etype", Choices: []string{"group", "mask", "other", "user"}, Doc: "The kind of entry."},
		{Name: "entity", Default: "", Doc: "The user or group that it is for."},
		{Name: "permissions", Doc: "What it allows, such as `rwX`."},
		{Name: "entry", Doc: "Those three in one, as setfacl takes them."},
		{Name: "default", Type: argspec.Bool, Default: false, Doc: "Act on the ACL that a folder hands down."},
		{Name: "recursive", Aliases: []string{"recurse"}, Type: argspec.Bool, Default: false, Doc: "Act on a folder's contents too."},
		{Name: "follow", Type: argspec.Bool, Default: true, Doc: "Follow links."},
		{Name: "recalculate_mask", Default: "default", Choices: []string{"default", "mask", "no_mask"}, Doc: "Whether to work the mask out anew."},
		{Name: "use_nfsv4_acls", Type: argspec.Bool, Default: false, Refused: "only POSIX ACLs are built", Doc: "Act on an NFSv4 ACL."},
	},
	Result: &ir.Record{Name: "acl", Fields: []ir.Field{{Name: "msg", Type: ir.Str}, {Name: "acl", Type: ir.Strs}}},
	Run:    runACL,
}

func runACL(h *module.Handle) *value.Dict {
	if !h.Exists(h.Str("path")) {
		h.Fail("Path not found or not accessible.")
	} else if fault := aclFault(h); fault != "" {
		h.Fail(fault)
	}
	entry, inherited := aclEntry(h)
	var options []string
	for option, on := range map[string]bool{"--default": inherited, "--recursive": h.Bool("recursive"), "--physical": !h.Bool("follow")} {
		if on {
			options = append(options, option)
		}
	}
	slices.Sort(options)
	command := func(effect module.Effect, args ...string) module.Command {
		args[0] = h.Require(args[0])
		return module.Command{Args: slices.Concat(args[:1], options, h.Expanded(args[1:]...), []string{"--", h.Str("path")}), Effect: effect}
	}
	changed, msg := false, "current acl"
	if state := h.Str("state"); state != "query" {
		edit := []string{"setfacl", "-m", entry}
		if state == "absent" {
			edit[1] = "-x"
		}
		if mask := h.Str("recalculate_mask"); mask != "default" {
			edit = append(edit, "--"+strings.ReplaceAll(mask, "_", "-"))
		}
		// --test ends the line of each file that it would leave alone in "*,*".
		preview := h.MustRun(command(module.Reads, append(slices.Clone(edit), "--test")...)).Stdout
		if changed, msg = strings.Count(preview, "*,*\n") != strings.Count(preview, "\n"), entry+" is "+state; changed && !h.Check {
			h.MustRun(command(module.Changes, edit...))
		}
	}
	var entries []string
	for line := range strings.Lines(strings.TrimSuffix(h.MustRun(command(module.Reads, "getfacl", "--absolute-names", "--omit-header")).Stdout, "\n")) {
		entries = append(entries, strings.TrimSpace(line))
	}
	return module.Fields("changed", changed, "msg", msg, "acl", entries)
}

func aclFault(h *module.Handle) string {
	state, entry := h.Str("state"), h.Str("entry")
	switch colons := strings.Count(entry, ":"); {
	case state == "query" && h.Bool("recursive"):
		return "'recursive' MUST NOT be set when 'state=query'."
	case state == "query" && h.Str("recalculate_mask") != "default":
		return "'recalculate_mask' MUST NOT be set to 'mask' or 'no_mask' when 'state=query'."
	case entry == "" && state == "absent" && h.Bool("permissions"):
		return "'permissions' MUST NOT be set when 'state=absent'."
	case entry == "" && state == "absent" && !h.Bool("entity"):
		return "'entity' MUST be set when 'state=absent'."
	case entry == "" && state != "query" && !h.Bool("etype"):
		return "'etype' MUST be set when 'state=" + state + "'."
	case entry == "":
	case h.Bool("etype") || h.Bool("entity") || h.Bool("permissions"):
		return "'entry' MUST NOT be set when 'entity', 'etype' or 'permissions' are set."
	case state == "present" && colons != 2 && colons != 3:
		return "'entry' MUST have 3 or 4 sections divided by ':' when 'state=present'."
	case state == "absent" && colons != 1 && colons != 2:
		return "'entry' MUST have 2 or 3 sections divided by ':' when 'state=absent'."
	case state == "query":
		return "'entry' MUST NOT be set when 'state=query'."
	}
	return ""
}

// aclEntry returns the entry in setfacl's form, and whether it belongs to the default ACL.
func aclEntry(h *module.Handle) (entry string, inherited bool) {
	parts, inherited := []string{h.Str("etype"), h.Str("entity"), h.Str("permissions")}, h.Bool("default")
	if given := h.Str("entry"); given != "" {
		if parts = strings.Split(given+"::", ":"); strings.EqualFold(given[:1], "d") {
			parts, inherited = parts[1:], true
		}
		for _, kind := range [...]string{"user", "group", "mask", "other"} {
			if strings.HasPrefix(strings.ToLower(parts[0]), kind[:1]) {
				parts[0] = kind
			}
		}
	}
	if h.Str("state") == "absent" || parts[2] == "" {
		return parts[0] + ":" + parts[1], inherited
	}
	return strings.Join(parts[:3], ":"), inherited
}
