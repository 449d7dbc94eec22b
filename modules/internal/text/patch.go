package text

import (
	"cmp"
	"path"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

var patch = module.Spec{
	Name:  "ansible.posix.patch",
	Doc:   "Applies a patch, or takes it back, unless that has been done.",
	Check: true, TestedAgainst: "GNU patch",
	Params: []argspec.Param{
		{Name: "src", Aliases: []string{"patchfile"}, Type: argspec.Path, Required: true, Doc: "The patch."},
		{Name: "remote_src", Type: argspec.Bool, Default: false, Doc: "`src` is on the host."},
		{Name: "dest", Aliases: []string{"originalfile"}, Type: argspec.Path, Doc: "The one file to patch."},
		{Name: "basedir", Type: argspec.Path, Doc: "The folder that the patch's names are relative to."},
		{Name: "strip", Type: argspec.Int, Default: 0, Doc: "How many leading folders to drop from those names."},
		{Name: "state", Default: "present", Choices: []string{"absent", "present"}, Doc: "Whether the patch should be applied."},
		{Name: "backup", Type: argspec.Bool, Default: false, Doc: "Keep numbered copies of the old files."},
		{Name: "binary", Type: argspec.Bool, Default: false, Doc: "Leave line ends as they are."},
		{Name: "ignore_whitespace", Type: argspec.Bool, Default: false, Doc: "Match lines loosely."},
	},
	Rules:  argspec.Rules{RequiredOneOf: [][]string{{"dest", "basedir"}}},
	Result: &ir.Record{Name: "patch"},
	Run:    runPatch,
}

func runPatch(h *module.Handle) *value.Dict {
	src, dest, dir := h.Str("src"), h.Str("dest"), h.Str("basedir")
	if len(h.Sources()) > 0 {
		src = h.SaveSource(0, "patch")
	}
	switch {
	case !h.May(module.Read, src):
		h.Failf("src %s doesn't exist or not readable", src)
	case dest != "" && !h.May(module.Write, dest):
		h.Failf("dest %s doesn't exist or not writable", dest)
	case dir != "" && !h.Exists(dir):
		h.Failf("basedir %s doesn't exist", dir)
	case h.Which("patch") == "":
		h.Fail("patch command not found")
	}
	base := []string{h.Which("patch"), "--quiet", "--forward", "--batch", "--reject-file=-", "--strip=" + h.Str("strip"),
		"--directory=" + cmp.Or(dir, path.Dir(dest)), "--input=" + h.Abs(src)}
	run := func(reverse, really bool) module.Output {
		c := module.Command{Args: slices.Clip(base), Effect: module.Consults}
		add := func(on bool, args ...string) {
			if on {
				c.Args = append(c.Args, args...)
			}
		}
		if really {
			c.Effect = module.Changes
		}
		add(h.Bool("binary"), "--binary")
		add(h.Bool("ignore_whitespace"), "--ignore-whitespace")
		add(reverse, "--reverse")
		add(!really, "--dry-run")
		add(really && h.Bool("backup"), "--backup", "--version-control=numbered")
		add(dest != "", h.Abs(dest))
		return h.Run(c)
	}
	// A patch is in place if the opposite one would apply.
	undo := h.Str("state") == "absent"
	if run(!undo, false).Code == 0 {
		return module.Fields("changed", false)
	}
	// The rehearsal keeps a patch that fits only in part from changing anything.
	out := run(undo, false)
	if out.Code == 0 && !h.Check {
		out = run(undo, true)
	}
	if out.Code != 0 {
		h.Fail(cmp.Or(out.Stderr, out.Stdout))
	}
	return module.Fields("changed", true)
}
