package archives

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

type archiveArgs struct {
	Path              []string `elements:"path" is:"required" doc:"The files and folders to pack, or patterns for them."`
	Dest              string   `type:"path" doc:"The archive. For a single file, by default its name with the format's ending."`
	Format            string   `default:"gz" choices:"bz2|gz|tar|xz|zip" doc:"The kind of archive."`
	ExcludePath       []string `elements:"path" default:"[]" doc:"Paths to take out of 'path'."`
	ExclusionPatterns []string `elements:"path" doc:"Patterns for members to leave out."`
	ForceArchive      bool     `default:"false" doc:"Pack even a single file with tar."`
	Remove            bool     `default:"false" doc:"Afterwards, delete what was packed."`
}

var archive = module.Spec{
	Name:  "community.general.archive",
	Doc:   "Packs files on the host into an archive, or compresses a single file. bz2 and xz need the host's programs.",
	Files: true, Check: true, TestedAgainst: "GNU tar, unzip, gzip, bzip2, xz",
	Result: &ir.Record{Name: "archive", Fields: []ir.Field{
		{Name: "archived", Type: ir.Strs}, {Name: "dest"}, {Name: "dest_state", Type: ir.Str}, {Name: "arcroot", Type: ir.Str},
		{Name: "missing", Type: ir.Strs}, {Name: "expanded_paths", Type: ir.Strs}, {Name: "expanded_exclude_paths", Type: ir.Strs},
	}},
	Main: module.Func[archiveArgs](runArchive),
}

// packing is one archive to be made.
type packing struct {
	h                *module.Handle
	args             *archiveArgs
	format, dest     string
	root             string // what the members' names are relative to
	several          bool   // not just one plain file
	sources, missing []string
	members          []string
}

func runArchive(h *module.Handle, args *archiveArgs) *value.Dict {
	h.NoProbe()
	expanded, globbed := expand(h, args.Path)
	excluded, _ := expand(h, args.ExcludePath)
	paths := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(expanded))), func(p string) bool { return slices.Contains(excluded, p) })
	if len(paths) == 0 {
		h.Fail("Error, no source paths were found", "path", strings.Join(args.Path, ", "),
			"expanded_paths", strings.Join(expanded, ", "), "expanded_exclude_paths", strings.Join(excluded, ", "))
	}
	p := plan(h, args, paths, globbed)
	state, changed := "absent", false
	switch {
	case p.sources == nil && h.Exists(p.dest):
		if state = "compress"; matchesAny([]string{"*.tar", "*.tar.gz", "*.tar.bz2", "*.tar.xz", "*.tgz", "*.tbz2", "*.zip"}, strings.ToLower(p.dest)) {
			state = "archive"
		}
	case p.sources == nil:
	case h.Check:
		changed = p.several || !h.Exists(p.dest)
	default:
		if state, changed = "archive", p.write(); p.missing != nil {
			state = "incomplete"
		} else if !p.packs() {
			state = "compress"
		}
	}
	changed = h.Exists(p.dest) && h.SetAttributes(p.dest, h.Attributes(), nil) || changed
	return module.Fields("archived", p.members, "dest", p.dest, "dest_state", state, "changed", changed, "arcroot", p.root,
		"missing", p.missing, "expanded_paths", expanded, "expanded_exclude_paths", excluded)
}

func expand(h *module.Handle, patterns []string) (paths []string, globbed bool) {
	for _, pattern := range patterns {
		if strings.ContainsAny(pattern, "*?") {
			paths, globbed = append(paths, h.Glob(pattern)...), true
		} else {
			paths = append(paths, pattern)
		}
	}
	return paths, globbed
}

func plan(h *module.Handle, args *archiveArgs, paths []string, globbed bool) *packing {
	p := &packing{h: h, args: args, format: args.Format, dest: args.Dest, several: args.ForceArchive || globbed || len(paths) > 1 || h.IsDir(paths[0])}
	if p.dest == "" && p.several {
		h.Fail(`Error, must specify "dest" when archiving multiple files or trees`, "dest", "None", "path", strings.Join(args.Path, ", "))
	} else if p.dest == "" {
		p.dest = paths[0] + "." + p.format
	}
	p.root, _ = path.Split(paths[0])
	for _, source := range paths {
		for !strings.HasPrefix(source, p.root) {
			p.root, _ = path.Split(p.root[:len(p.root)-1])
		}
		if _, err := h.Lstat(source); err != nil {
			p.missing = append(p.missing, source)
			continue
		}
		if !p.several && h.RealPath(source) == h.RealPath(p.dest) {
			h.Fail("Error, the archive would replace its own source: give another dest", "path", source)
		} else if args.Remove && inside(h.RealPath(source), h.RealPath(p.dest)) {
			h.Fail("Error, created archive can not be contained in source paths when remove=true", "path", strings.Join(paths, ", "))
		}
		p.sources = append(p.sources, source)
	}
	return p
}

// packs reports whether the result has members, rather than being one compressed file.
func (p *packing) packs() bool { return p.several || p.format == "zip" || p.format == "tar" }

func (p *packing) name(member string) string {
	return strings.TrimLeft(strings.TrimPrefix(member, p.root), "/")
}

func (p *packing) add(member string) {
	tested := p.name(member)
	if p.format == "zip" {
		tested = member
	}
	if p.h.Abs(member) != p.h.Abs(p.dest) && (!p.packs() || !matchesAny(p.args.ExclusionPatterns, tested)) {
		p.members = append(p.members, member)
	}
}

// addTree lists a folder's folders, then its files, then what lies in those folders.
func (p *packing) addTree(dir string) {
	entries, err := p.h.ReadDir(dir)
	p.h.Must(err)
	dir = strings.TrimSuffix(dir, "/") + "/"
	for _, folders := range [...]bool{true, false} {
		for _, entry := range entries {
			if entry.IsDir() == folders {
				p.add(dir + entry.Name())
			}
		}
	}
	for _, entry := range entries {
		if entry.IsDir() {
			p.addTree(dir + entry.Name())
		}
	}
}

// write makes the archive, and reports whether it holds something other than the one before.
func (p *packing) write() bool {
	h := p.h
	for _, source := range p.sources {
		if h.IsDir(source) {
			p.addTree(source)
		} else {
			p.add(source)
		}
	}
	before, members := p.fingerprint(), p.describe()
	reader := p.encoded(members)
	defer reader.Close()
	if err := h.Replace(h.RealPath(p.dest), reader, module.Replacement{Attributes: h.Attributes(), Unsafe: h.UnsafeWrites()}); err != nil {
		h.Fail("Errors when writing archive at " + p.dest + ": " + module.ErrorText(err))
	}
	if p.args.Remove {
		p.removePacked()
	}
	if p.format == "zip" { // the reference does not list a zip file's folders
		p.members = nil
		for _, m := range members {
			if !m.info.IsDir() {
				p.members = append(p.members, m.path)
			}
		}
	}
	return before == nil || !slices.Equal(before, p.fingerprint())
}

// removePacked deletes what the archive holds. A file that was excluded, or has come since, stays with its folders.
func (p *packing) removePacked() {
	h := p.h
	archive, err := h.Open(p.dest)
	if err == nil { // the only copy must be on the disk first
		h.Must(errors.Join(archive.Sync(), archive.Close()))
	}
	folders := slices.DeleteFunc(slices.Clone(p.sources), func(source string) bool { return !h.IsDir(source) })
	paths := slices.Concat(folders, p.members)
	for i, name := range paths {
		paths[i] = strings.TrimRight(name, "/")
	}
	slices.Sort(paths)
	for _, name := range slices.Backward(paths) {
		if err := h.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTEMPTY) {
			h.Fail("Error deleting some source files: ", "dest", p.dest, "files", []string{name})
		}
	}
}
