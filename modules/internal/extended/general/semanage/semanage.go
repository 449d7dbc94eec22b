// Package semanage has the modules that change SELinux's policy store. They read its text files themselves,
// since semanage takes a second to start, and leave the changes to it.
package semanage

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs are the package's modules.
var Specs = []*module.Spec{&portSpec, &contextSpec, &permissiveSpec}

const testedAgainst = "semanage with a small policy, on a kernel without SELinux"

type storeArgs struct {
	State              string `default:"present" choices:"absent|present" doc:"What the rule is to be."`
	Reload             bool   `default:"true" doc:"Load the policy after a change."`
	IgnoreSelinuxState bool   `default:"false" doc:"Go on even if SELinux is off."`
}

// store is the policy that the host is set to use.
type store struct {
	*module.Handle
	active, installed string // its folders
	reload            bool
}

func openStore(h *module.Handle, args *storeArgs) *store {
	if !args.IgnoreSelinuxState && !h.SELinuxEnabled() {
		h.Fail("SELinux is disabled on this host.")
	}
	policy := cmp.Or(setting("/etc/selinux/config", "SELINUXTYPE"), "targeted")
	root := cmp.Or(setting("/etc/selinux/semanage.conf", "store-root"), "/var/lib/selinux")
	s := &store{h, root + "/" + policy + "/active", "/etc/selinux/" + policy, args.Reload}
	if !h.May(module.Read, s.active+"/policy.kern") {
		h.Refuse("a policy store that is missing, or that this user cannot read")
	}
	return s
}

func setting(file, name string) (text string) {
	for line := range strings.Lines(platform.Root.Text(file)) {
		if key, rest, _ := strings.Cut(line, "="); strings.TrimSpace(key) == name {
			text = strings.TrimSpace(rest)
		}
	}
	return text
}

// rows returns the words of each line of a file that is no comment. A missing file has none.
func (s *store) rows(file string) (rows [][]string) {
	for line := range strings.Lines(platform.Content(s.Handle, file)) {
		if words := strings.Fields(line); len(words) > 1 && words[0][0] != '#' {
			rows = append(rows, words)
		}
	}
	return rows
}

// semanage runs the program. The complaint is its last line, after those of the libraries.
func semanage(h *module.Handle, effect module.Effect, args ...string) (stdout, complaint string) {
	program := h.Which("semanage")
	if program == "" {
		h.Refuse("a host without the semanage program")
	}
	out := h.Run(module.Command{Args: append([]string{program}, args...), Effect: effect})
	if out.Code != 0 {
		text := strings.TrimSpace(out.Stderr)
		complaint = cmp.Or(text[strings.LastIndexByte(text, '\n')+1:], "semanage failed")
	}
	return out.Stdout, complaint
}

func (s *store) change(kind, item string, options ...string) {
	if s.Check {
		return
	}
	if _, complaint := semanage(s.Handle, module.Changes, slices.Concat([]string{kind}, platform.Flag("-N", !s.reload), options, []string{"--", item})...); complaint != "" {
		s.Fail(complaint + "\n")
	}
}

type permissiveArgs struct {
	Domain     string `aliases:"name" is:"required" doc:"The type of the processes."`
	Permissive bool   `is:"required" doc:"Only log what the policy forbids them."`
	Store      string `default:"" doc:"Another policy than the host's."`
	NoReload   bool   `default:"false" doc:"Do not load the policy after a change."`
}

var permissiveSpec = module.Spec{
	Name:  "community.general.selinux_permissive",
	Doc:   "Makes one SELinux domain permissive, or enforced again.",
	Check: true,
	Result: &ir.Record{Name: "selinux_permissive", Fields: []ir.Field{
		{Name: "domain", Type: ir.Str}, {Name: "store", Type: ir.Str}, {Name: "permissive", Type: ir.Bool},
	}},
	TestedAgainst: testedAgainst,
	Main:          module.Func[permissiveArgs](setPermissive),
}

func setPermissive(h *module.Handle, args *permissiveArgs) *value.Dict {
	if args.Domain == "" || strings.ContainsAny(args.Domain, "() \t\n;\"") { // it becomes part of a policy module's code
		h.Fail("'"+args.Domain+"' is not the name of a type", "domain", args.Domain)
	}
	list, options := []string{h.Require("semodule"), "-l"}, platform.Flag("-N", args.NoReload)
	if args.Store != "" {
		list, options = append(list, "-s", args.Store), append(options, "-S", args.Store)
	}
	modules := h.Run(module.Command{Args: list, Effect: module.Consults})
	if modules.Code != 0 {
		h.Refuse("a policy store that is missing, or that this user cannot read")
	}
	changed := slices.Contains(strings.Fields(modules.Stdout), "permissive_"+args.Domain) != args.Permissive
	if changed && !h.Check {
		verb := map[bool]string{true: "-a", false: "-d"}[args.Permissive]
		if _, complaint := semanage(h, module.Changes, slices.Concat([]string{"permissive", verb}, options, []string{"--", args.Domain})...); complaint != "" {
			h.Fail(strings.TrimPrefix(complaint, "ValueError: "), "domain", args.Domain)
		}
	}
	return module.Fields("changed", changed, "store", args.Store, "permissive", args.Permissive, "domain", args.Domain)
}
