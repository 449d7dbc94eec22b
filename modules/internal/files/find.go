package files

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pypath"
	"playc/ir/value/pyre"
	"playc/ir/value/pystr"
	"playc/modules/argspec"
	"playc/modules/module"
)

type findArgs struct {
	Paths         []string            `aliases:"name path" elements:"path" is:"required" doc:"The folders to search."`
	Patterns      []string            `aliases:"pattern" default:"[]" doc:"A name must match one of these."`
	Excludes      []string            `aliases:"exclude" doc:"A name must match none of these."`
	UseRegex      bool                `default:"false" doc:"Those are regular expressions, not shell patterns."`
	Contains      argspec.Opt[string] `doc:"A regular expression that must match at the start of some line."`
	ReadWholeFile bool                `default:"false" doc:"Search for it anywhere in the file."`
	Encoding      string              `doc:"The encoding of the files that are searched."`
	FileType      string              `default:"file" choices:"any|directory|file|link" doc:"The kind of file."`
	Age           argspec.Opt[string] `doc:"The least age, such as 2d, or with a minus the greatest."`
	AgeStamp      string              `default:"mtime" choices:"atime|ctime|mtime" doc:"The time that gives the age."`
	Size          argspec.Opt[string] `doc:"The least size, such as 10m, or with a minus the greatest."`
	Mode          value.Value         `doc:"Permissions to look for."`
	ExactMode     bool                `default:"true" doc:"They must be equal, and not just overlap."`
	Recurse       bool                `default:"false" doc:"Search subfolders."`
	Depth         int                 `doc:"How many levels to search."`
	Hidden        bool                `default:"false" doc:"Include names that start with a dot."`
	Follow        bool                `default:"false" doc:"Enter linked folders."`
	Limit         argspec.Opt[int]    `doc:"Stop after this many matches."`
	GetChecksum   bool                `default:"false" doc:"Add each file's checksum."`
	checksumArgs
}

var findSpec = module.Spec{
	Name:  "ansible.builtin.find",
	Doc:   "Lists the files that meet every given test.",
	Check: true,
	Result: &ir.Record{Name: "find", Fields: []ir.Field{
		{Name: "files", Type: ir.Type{Kinds: ir.KindList, Elem: &ir.Type{Kinds: ir.KindDict, Record: &description}}},
		{Name: "msg", Type: ir.Str}, {Name: "matched", Type: ir.Int}, {Name: "examined", Type: ir.Int}, {Name: "skipped_paths", Type: ir.Dict},
	}},
	Main: module.Func[findArgs](runFind),
}

type search struct {
	h         *module.Handle
	args      *findArgs
	age, size func(int64) bool
	mode      uint32
	found     []*value.Dict
	examined  int
	missed    bool // a path or an entry could not be looked at
	skipped   *value.Dict
}

func runFind(h *module.Handle, args *findArgs) *value.Dict {
	s := search{h: h, args: args, skipped: module.Fields()}
	s.age = bound(h, "age", args.Age, "smhdw", 1, 60, 3600, 86400, 604800)
	s.size = bound(h, "size", args.Size, "bkmgt", 1, 1<<10, 1<<20, 1<<30, 1<<40)
	if _, isText := args.Mode.(value.Str); value.Truth(args.Mode) && !isText {
		h.Fail("argument 'mode' is not a string and conversion is not allowed, value is of type " + args.Mode.TypeName())
	}
	if args.Limit.Given && args.Limit.V <= 0 {
		h.Failf("limit cannot be %d (use None for unlimited)", args.Limit.V)
	}
	if args.Age.Given {
		h.NoProbe()
	}
	var badMode error
	s.mode, badMode = module.ApplyMode(module.ModeText(args.Mode), module.Info{}, h.Umask())
	msg := "All paths examined"
	for _, root := range args.Paths {
		err := badMode
		if !h.IsDir(root) {
			err = fmt.Errorf("'%s' is not a directory", root)
		} else if err == nil {
			err = s.folder(root, nil)
		}
		if err != nil {
			s.skipped.Set(root, value.String(err.Error()))
			h.Warn(fmt.Sprintf("Skipped '%s' path due to this access issue: %v\n", root, err))
			s.missed = true
		} else if s.full() {
			msg = "Limit of matches reached"
			break
		}
	}
	if s.missed {
		msg = "Not all paths examined, check warnings for details"
	}
	return module.Fields("files", s.found, "changed", false, "msg", msg, "matched", len(s.found), "examined", s.examined, "skipped_paths", s.skipped)
}

// bound reads a number with a unit as a test: at least that much or, if negative, at most.
func bound(h *module.Handle, param string, limit argspec.Opt[string], units string, factors ...int64) func(int64) bool {
	if !limit.Given {
		return func(int64) bool { return true }
	}
	text, factor := strings.ToLower(limit.V), int64(1)
	if unit := strings.LastIndexAny(text, units); unit > 0 && unit == len(text)-1 {
		text, factor = text[:unit], factors[strings.IndexByte(units, text[unit])]
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || text[0] == '+' {
		h.Fail("failed to process "+param, param, limit.V)
	}
	return func(have int64) bool { return n >= 0 && have >= n*factor || n < 0 && have <= -n*factor }
}

func (s *search) full() bool { return s.args.Limit.Given && len(s.found) >= s.args.Limit.V }

// folder searches one folder: its files, its folders, then what lies in those. above identifies its ancestors.
func (s *search) folder(dir string, above [][2]uint64) error {
	h := s.h
	info, _ := h.Stat(dir)
	identity := [2]uint64{info.Device, info.Inode}
	if slices.Contains(above, identity) {
		return nil
	}
	above = append(above, identity)
	files, folders, err := list(h, dir)
	if err != nil {
		s.skipped.Set(dir, value.String(module.ErrorText(err)))
		return nil
	}
	if s.examined += len(files) + len(folders); s.args.Depth != 0 && len(above) > s.args.Depth {
		return nil
	}
	for _, name := range slices.Concat(files, folders) {
		if err := s.consider(path.Join(dir, name)); err != nil || s.full() {
			return err
		}
	}
	for _, name := range folders {
		if next := join(dir, name); s.args.Recurse && (s.args.Follow || !h.IsLink(next)) {
			if err := s.folder(next, above); err != nil || s.full() {
				return err
			}
		}
	}
	return nil
}

// list keeps the file system's own order, as the reference does.
func list(h *module.Handle, dir string) (files, folders []string, err error) {
	folder, err := h.Open(dir)
	if err != nil {
		return nil, nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	for _, e := range entries {
		if e.IsDir() || e.Type()&fs.ModeSymlink != 0 && h.IsDir(join(dir, e.Name())) {
			folders = append(folders, e.Name())
		} else {
			files = append(files, e.Name())
		}
	}
	return files, folders, err
}

func (s *search) consider(name string) error {
	h := s.h
	if ok, err := s.named(path.Base(name)); !ok {
		return err
	}
	info, err := h.Lstat(name)
	if err != nil {
		s.skipped.Set(name, value.String(module.ErrorText(err)))
		h.Warn("Skipped entry " + value.Repr(value.String(name)) + " due to access issue.")
		s.missed = true
		return nil
	}
	if !s.fits(info) {
		return nil
	}
	if s.args.Contains.Given && s.args.FileType == "file" {
		if ok, err := s.contains(name); !ok {
			return err
		}
	}
	d := addBasics(value.NewDict(32), name, info)
	module.Add(d, "gr_name", "", "pw_name", "")
	if group := h.LookupGID(info.GID); group != nil {
		module.Add(d, "gr_name", group.Name)
	}
	if user := h.LookupUID(info.UID); user != nil {
		module.Add(d, "pw_name", user.Name)
	}
	if addPermissions(d, info); info.IsRegular() && s.args.GetChecksum {
		sum, err := h.Digest(name, s.args.ChecksumAlgorithm)
		if err != nil {
			return err
		}
		module.Add(d, "checksum", sum)
	}
	s.found = append(s.found, d)
	return nil
}

func (s *search) named(base string) (ok bool, err error) {
	matches := func(pattern string) bool {
		if !s.args.UseRegex {
			return pypath.Match(pattern, base)
		}
		var match *pyre.Match
		re, failure := pyre.Compile(pattern, 0)
		if failure == nil {
			match, failure = re.Match(base)
		}
		if failure != nil {
			err = failure
		}
		return match != nil
	}
	patterns := s.args.Patterns
	ok = (base[0] != '.' || s.args.Hidden) && (len(patterns) == 0 || slices.ContainsFunc(patterns, matches)) &&
		!slices.ContainsFunc(s.args.Excludes, matches)
	return ok && err == nil, err
}

func (s *search) fits(info module.Info) bool {
	stamp := info.Modified
	switch s.args.AgeStamp {
	case "atime":
		stamp = info.Accessed
	case "ctime":
		stamp = info.Changed
	}
	switch kind := s.args.FileType; {
	case kind == "file" && !info.IsRegular(), kind == "directory" && !info.IsDir(), kind == "link" && !info.IsLink():
		return false
	case value.Truth(s.args.Mode) && (s.args.ExactMode && info.Perm() != s.mode || !s.args.ExactMode && info.Perm()&s.mode == 0):
		return false
	}
	return s.age(int64(time.Since(stamp)/time.Second)) && (!info.IsRegular() || s.size(info.Size))
}

func (s *search) contains(name string) (bool, error) {
	re, err := pyre.Compile(s.args.Contains.V, 0)
	if err != nil {
		return false, err
	}
	data, _ := s.h.ReadText(name) // as in the reference, what cannot be read does not match
	text, err := pystr.DecodeStrictly(data, cmp.Or(s.args.Encoding, "utf-8"))
	if errors.Is(err, pystr.ErrUnknownEncoding) {
		return false, err
	} else if err != nil {
		return false, fmt.Errorf("Failed to read the file %s due to an encoding error. current encoding: %s",
			name, cmp.Or(s.args.Encoding, `None (default determined by the Python built-in function "open")`))
	}
	if text = strings.ReplaceAll(text, "\r\n", "\n"); s.args.ReadWholeFile {
		match, err := re.Search(text)
		return match != nil, err
	}
	for line := range strings.Lines(text) {
		if match, err := re.Match(line); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}
