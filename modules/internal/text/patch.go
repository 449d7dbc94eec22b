package text

import (
	"cmp"
	"path"
	"slices"
	"strconv"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

type patchArgs struct {
	Src              string `aliases:"patchfile" type:"path" is:"required" doc:"The patch."`
	RemoteSrc        bool   `default:"false" is:"relayed" doc:"'src' is on the host."`
	Dest             string `aliases:"originalfile" type:"path" doc:"The one file to patch."`
	Basedir          string `type:"path" doc:"The folder that the patch's names are relative to."`
	Strip            int    `default:"0" doc:"How many leading folders to drop from those names."`
	State            string `default:"present" choices:"absent|present" doc:"Whether the patch should be applied."`
	Backup           bool   `default:"false" doc:"Keep numbered copies of the old files."`
	Binary           bool   `default:"false" doc:"Leave line ends as they are."`
	IgnoreWhitespace bool   `default:"false" doc:"Match lines loosely."`
}

var patch = module.Spec{
	Name:  "ansible.posix.patch",
	Doc:   "Applies a patch, or takes it back, unless that has been done.",
	Check: true, TestedAgainst: "GNU patch",
	Rules:  argspec.Rules{RequiredOneOf: [][]string{{"dest", "basedir"}}},
	Result: &ir.Record{Name: "patch"},
	Main:   module.Func[patchArgs](runPatch),
}

func runPatch(h *module.Handle, args *patchArgs) *value.Dict {
	src, dest, dir := args.Src, args.Dest, args.Basedir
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
	base := []string{h.Which("patch"), "--quiet", "--forward", "--batch", "--reject-file=-", "--strip=" + strconv.Itoa(args.Strip),
		"--directory=" + cmp.Or(dir, path.Dir(dest)), "--input=" + h.Abs(src)}
	run := func(reverse, really bool) module.Output {
		c := module.Command{Args: slices.Clip(base), Effect: module.Consults}
		add := func(on bool, argv ...string) {
			if on {
				c.Args = append(c.Args, argv...)
			}
		}
		if really {
			c.Effect = module.Changes
		}
		add(args.Binary, "--binary")
		add(args.IgnoreWhitespace, "--ignore-whitespace")
		add(reverse, "--reverse")
		add(!really, "--dry-run")
		add(really && args.Backup, "--backup", "--version-control=numbered")
		add(dest != "", h.Abs(dest))
		return h.Run(c)
	}
	// A patch is in place if the opposite one would apply.
	undo := args.State == "absent"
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
