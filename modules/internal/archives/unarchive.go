package archives

import (
	"io"
	"path"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/modules/argspec"
	"playc/modules/internal/web"
	"playc/modules/module"
)

type unarchiveArgs struct {
	Src           string   `type:"path" is:"required" doc:"The archive. With 'remote_src', it may be a URL."`
	Dest          string   `type:"path" is:"required" doc:"The folder to unpack in, which must exist."`
	RemoteSrc     bool     `default:"false" is:"relayed" doc:"'src' is on the host."`
	Copy          bool     `default:"true" is:"relayed" doc:"The opposite of 'remote_src'."`
	Creates       string   `type:"path" is:"relayed" doc:"Skip the task if this path exists."`
	ListFiles     bool     `default:"false" doc:"Return the members' names."`
	KeepNewer     bool     `default:"false" doc:"Leave files that are newer than the archive's."`
	Exclude       []string `default:"[]" doc:"Members to leave out."`
	Include       []string `default:"[]" doc:"The only members to unpack."`
	ExtraOpts     []string `default:"[]" doc:"More options for tar or unzip."`
	ValidateCerts bool     `default:"true" doc:"Check the certificate of a URL's server."`
	IOBufferSize  int      `default:"65536" doc:"Bytes to read at a time when comparing files."`
	Decrypt       bool     `default:"true" is:"relayed" doc:"Decrypt an archive that is a vault."`
}

var unarchive = module.Spec{
	Name:  "ansible.builtin.unarchive",
	Doc:   "Unpacks a tar or zip file into a folder, and never outside it. Check and diff mode work for zip only.",
	Files: true, Check: true, Diff: true, TestedAgainst: "GNU tar, unzip",
	Rules: argspec.Rules{MutuallyExclusive: [][]string{{"include", "exclude"}}},
	Result: &ir.Record{Name: "unarchive", Fields: []ir.Field{
		{Name: "handler", Type: ir.Str}, {Name: "dest", Type: ir.Str}, {Name: "src", Type: ir.Str}, {Name: "extract_results", Type: ir.Dict}, {Name: "files", Type: ir.Strs},
	}},
	Main: module.Func[unarchiveArgs](runUnarchive),
}

// unpacker is one kind of archive.
type unpacker interface {
	handler() string
	members() []string
	// compare reports whether the folder already holds the members, with a list of the differences if it can.
	compare() (current bool, differences string)
	extraction() module.Command
	// replacesLinks reports whether a member takes the place of a link, rather than going through it.
	replacesLinks() bool
}

func runUnarchive(h *module.Handle, args *unarchiveArgs) *value.Dict {
	given, dest := args.Dest, h.Abs(args.Dest)
	if !h.IsDir(dest) {
		h.Failf("dest '%s' must be an existing dir", given)
	} else if !path.IsAbs(given) {
		h.Warn("Relative destination path '" + given + "' was resolved to absolute path '" + dest + "'.")
	}
	h.NoProbe() // a comparison reads the whole archive, too much to do on a guess
	src := archivePath(h, args)
	u := openArchive(h, args, src, dest)
	result := module.Fields("handler", u.handler(), "dest", given, "src", src)
	current, differences := u.compare()
	if !current && !h.Check {
		confine(h, args, u, dest)
		c := u.extraction()
		if len(args.ExtraOpts) == 0 && h.Keeper() != nil { // options can send members anywhere
			for _, member := range u.members() {
				c.Writes = append(c.Writes, path.Join(dest, member))
			}
		}
		out := h.Run(c)
		if module.Add(result, "extract_results", module.Fields("cmd", c.Args, "rc", out.Code, "out", out.Stdout, "err", out.Stderr)); out.Code != 0 {
			h.FailWith(result, "failed to unpack "+src+" to "+given)
		}
	}
	if module.Add(result, "changed", !h.Check && settleMembers(h, u.members(), dest) || !current); differences != "" {
		module.Add(result, "diff", module.Fields("prepared", differences))
	}
	if args.ListFiles {
		module.Add(result, "files", u.members())
	}
	return result
}

func archivePath(h *module.Handle, args *unarchiveArgs) string {
	src := args.Src
	switch {
	case len(h.Sources()) > 0:
		src = h.SaveSource(0, "source")
	case !h.Exists(src) && strings.Contains(src, "://"):
		src = web.Download(h, src, web.Options{Insecure: !args.ValidateCerts})
	case !h.Exists(src):
		h.Failf("Source '%s' does not exist", src)
	case !h.May(module.Read, src):
		h.Failf("Source '%s' not readable", src)
	}
	return h.Abs(src)
}

func openArchive(h *module.Handle, args *unarchiveArgs, src, dest string) unpacker {
	file, err := h.Open(src)
	h.Must(err)
	defer file.Close()
	magic := make([]byte, 2)
	if n, _ := io.ReadFull(file, magic); n == 0 && !h.IsDir(src) {
		h.Failf("Invalid archive '%s', the file is 0 bytes", src)
	}
	if z := openZip(h, args, src, dest); z != nil {
		return z
	}
	if h.Check {
		h.Exit(module.Fields("skipped", true, "msg", "remote module (ansible.legacy.unarchive) does not support check mode when using gtar"))
	}
	return openTar(h, args, src, dest, string(magic) == "\x1f\x8b")
}

func noHandler(h *module.Handle, src, reason string) {
	h.Failf("Failed to find handler for \"%s\". Make sure the required command to extract the file is installed.\n%s", src, reason)
}

// inside reports whether a path is the folder or lies under it. Both are real.
func inside(folder, path string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// confine fails before anything is written if a member would land outside dest. tar and unzip guard
// against the archive's own links, but go through any that an earlier archive left there.
func confine(h *module.Handle, args *unarchiveArgs, u unpacker, dest string) {
	if slices.Contains(args.ExtraOpts, "--keep-directory-symlink") {
		return // the author asks for just that
	}
	root, safe := h.RealPath(dest), map[string]bool{".": true, "/": true}
	for _, member := range u.members() {
		if slices.Contains(strings.Split(member, "/"), "..") {
			h.Failf("the archive's member %q would be written outside %s", member, dest)
		}
		name := path.Clean(member)
		for dir := path.Dir(name); !safe[dir]; dir = path.Dir(dir) {
			if safe[dir] = true; h.IsLink(root+"/"+dir) && !inside(root, h.RealPath(root+"/"+dir)) {
				h.Failf("the archive's member %q would be written outside %s, through the link %s. If that is meant, give the link's target as dest", member, dest, dir)
			}
		}
		if u.replacesLinks() && strings.HasSuffix(member, "/") {
			safe[name] = true
		}
	}
}

// settleMembers gives the attributes to each member, and to the top folders that the archive only implies.
func settleMembers(h *module.Handle, members []string, dest string) (changed bool) {
	attributes, root, done := h.Attributes(), h.RealPath(dest), map[string]bool{}
	if attributes == (module.Attributes{}) {
		return false
	}
	for _, member := range members {
		top, _, _ := strings.Cut(member, "/")
		for _, name := range [...]string{path.Join(root, member), path.Join(root, top)} {
			if _, err := h.Lstat(name); !done[name] && err == nil && (name == root || inside(root, h.RealPath(path.Dir(name)))) {
				changed = h.SetAttributes(name, attributes, nil) || changed
			}
			done[name] = true
		}
	}
	return changed
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return pypath.Match(pattern, name) })
}
