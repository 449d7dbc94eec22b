package access

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

type aclArgs struct {
	Path            string `aliases:"name" type:"path" is:"required" doc:"The file."`
	State           string `default:"query" choices:"absent|present|query" doc:"Whether the entry should be there."`
	Etype           string `choices:"group|mask|other|user" doc:"The kind of entry."`
	Entity          string `default:"" doc:"The user or group that it is for."`
	Permissions     string `doc:"What it allows, such as 'rwX'."`
	Entry           string `doc:"Those three in one, as setfacl takes them."`
	Default         bool   `default:"false" doc:"Act on the ACL that a folder hands down."`
	Recursive       bool   `aliases:"recurse" default:"false" doc:"Act on a folder's contents too."`
	Follow          bool   `default:"true" doc:"Follow links."`
	RecalculateMask string `default:"default" choices:"default|mask|no_mask" doc:"Whether to work the mask out anew."`
	UseNfsv4Acls    bool   `default:"false" refused:"only POSIX ACLs are built" doc:"Act on an NFSv4 ACL."`
}

var acl = module.Spec{
	Name:  "ansible.posix.acl",
	Doc:   "Sets, removes or lists the entries of a file's POSIX ACL.",
	Check: true, TestedAgainst: "setfacl, getfacl",
	Result: &ir.Record{Name: "acl", Fields: []ir.Field{{Name: "msg", Type: ir.Str}, {Name: "acl", Type: ir.Strs}}},
	Main:   module.Func[aclArgs](runACL),
}

func runACL(h *module.Handle, args *aclArgs) *value.Dict {
	if !h.Exists(args.Path) {
		h.Fail("Path not found or not accessible.")
	} else if fault := aclFault(args); fault != "" {
		h.Fail(fault)
	}
	entry, inherited := aclEntry(args)
	var options []string
	for option, on := range map[string]bool{"--default": inherited, "--recursive": args.Recursive, "--physical": !args.Follow} {
		if on {
			options = append(options, option)
		}
	}
	slices.Sort(options)
	command := func(effect module.Effect, argv ...string) module.Command {
		argv[0] = h.Require(argv[0])
		return module.Command{Args: slices.Concat(argv[:1], options, h.Expanded(argv[1:]...), []string{"--", args.Path}), Effect: effect}
	}
	changed, msg := false, "current acl"
	if state := args.State; state != "query" {
		edit := []string{"setfacl", "-m", entry}
		if state == "absent" {
			edit[1] = "-x"
		}
		if mask := args.RecalculateMask; mask != "default" {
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

func aclFault(args *aclArgs) string {
	state, entry := args.State, args.Entry
	switch colons := strings.Count(entry, ":"); {
	case state == "query" && args.Recursive:
		return "'recursive' MUST NOT be set when 'state=query'."
	case state == "query" && args.RecalculateMask != "default":
		return "'recalculate_mask' MUST NOT be set to 'mask' or 'no_mask' when 'state=query'."
	case entry == "" && state == "absent" && args.Permissions != "":
		return "'permissions' MUST NOT be set when 'state=absent'."
	case entry == "" && state == "absent" && args.Entity == "":
		return "'entity' MUST be set when 'state=absent'."
	case entry == "" && state != "query" && args.Etype == "":
		return "'etype' MUST be set when 'state=" + state + "'."
	case entry == "":
	case args.Etype != "" || args.Entity != "" || args.Permissions != "":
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
func aclEntry(args *aclArgs) (entry string, inherited bool) {
	parts, inherited := []string{args.Etype, args.Entity, args.Permissions}, args.Default
	if given := args.Entry; given != "" {
		if parts = strings.Split(given+"::", ":"); strings.EqualFold(given[:1], "d") {
			parts, inherited = parts[1:], true
		}
		for _, kind := range [...]string{"user", "group", "mask", "other"} {
			if strings.HasPrefix(strings.ToLower(parts[0]), kind[:1]) {
				parts[0] = kind
			}
		}
	}
	if args.State == "absent" || parts[2] == "" {
		return parts[0] + ":" + parts[1], inherited
	}
	return strings.Join(parts[:3], ":"), inherited
}
