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

var findSpec = module.Spec{
	Name:  "ansible.builtin.find",
	Doc:   "Lists the files that meet every given test.",
	Check: true,
	Params: []argspec.Param{
		{Name: "paths", Aliases: []string{"name", "path"}, Type: argspec.List, Elements: argspec.Path, Required: true, Doc: "The folders to search."},
		{Name: "patterns", Aliases: []string{"pattern"}, Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "A name must match one of these."},
		{Name: "excludes", Aliases: []string{"exclude"}, Type: argspec.List, Elements: argspec.Str, Doc: "A name must match none of these."},
		{Name: "use_regex", Type: argspec.Bool, Default: false, Doc: "Those are regular expressions, not shell patterns."},
		{Name: "contains", Doc: "A regular expression that must match at the start of some line."},
		{Name: "read_whole_file", Type: argspec.Bool, Default: false, Doc: "Search for it anywhere in the file."},
		{Name: "encoding", Doc: "The encoding of the files that are searched."},
		{Name: "file_type", Default: "file", Choices: []string{"any", "directory", "file", "link"}, Doc: "The kind of file."},
		{Name: "age", Doc: "The least age, such as 2d, or with a minus the greatest."},
		{Name: "age_stamp", Default: "mtime", Choices: []string{"atime", "ctime", "mtime"}, Doc: "The time that gives the age."},
		{Name: "size", Doc: "The least size, such as 10m, or with a minus the greatest."},
		{Name: "mode", Type: argspec.Raw, Doc: "Permissions to look for."},
		{Name: "exact_mode", Type: argspec.Bool, Default: true, Doc: "They must be equal, and not just overlap."},
		{Name: "recurse", Type: argspec.Bool, Default: false, Doc: "Search subfolders."},
		{Name: "depth", Type: argspec.Int, Doc: "How many levels to search."},
		{Name: "hidden", Type: argspec.Bool, Default: false, Doc: "Include names that start with a dot."},
		{Name: "follow", Type: argspec.Bool, Default: false, Doc: "Enter linked folders."},
		{Name: "limit", Type: argspec.Int, Doc: "Stop after this many matches."},
		{Name: "get_checksum", Type: argspec.Bool, Default: false, Doc: "Add each file's checksum."},
		checksumAlgorithm,
	},
	Result: &ir.Record{Name: "find", Fields: []ir.Field{
		{Name: "files", Type: ir.Type{Kinds: ir.KindList, Elem: &ir.Type{Kinds: ir.KindDict, Record: &description}}},
		{Name: "msg", Type: ir.Str}, {Name: "matched", Type: ir.Int}, {Name: "examined", Type: ir.Int}, {Name: "skipped_paths", Type: ir.Dict},
	}},
	Run: runFind,
}

type search struct {
	h         *module.Handle
	age, size func(int64) bool
	mode      uint32
	found     []*value.Dict
	examined  int
	skipped   *value.Dict
}

func runFind(h *module.Handle) *value.Dict {
	s := search{h: h, skipped: module.Fields()}
	s.age = bound(h, "age", "smhdw", 1, 60, 3600, 86400, 604800)
	s.size = bound(h, "size", "bkmgt", 1, 1<<10, 1<<20, 1<<30, 1<<40)
	if _, isText := h.Arg("mode").(value.Str); h.Bool("mode") && !isText {
		h.Fail("argument 'mode' is not a string and conversion is not allowed, value is of type " + h.Arg("mode").TypeName())
	}
	if h.Given("limit") && h.Int("limit") <= 0 {
		h.Failf("limit cannot be %d (use None for unlimited)", h.Int("limit"))
	}
	if h.Given("age") {
		h.NoProbe()
	}
	var badMode error
	s.mode, badMode = module.ApplyMode(h.Str("mode"), module.Info{}, h.Umask())
	msg := "All paths examined"
	for _, root := range h.Strs("paths") {
		err := badMode
		if !h.IsDir(root) {
			err = fmt.Errorf("'%s' is not a directory", root)
		} else if err == nil {
			err = s.folder(root, nil)
		}
		if err != nil {
			s.skipped.Set(root, value.String(err.Error()))
			h.Warn(fmt.Sprintf("Skipped '%s' path due to this access issue: %v\n", root, err))
			msg = "Not all paths examined, check warnings for details"
		} else if s.full() {
			msg = "Limit of matches reached"
			break
		}
	}
	return module.Fields("files", s.found, "changed", false, "msg", msg, "matched", len(s.found), "examined", s.examined, "skipped_paths", s.skipped)
}

// bound reads a number with a unit as a test: at least that much or, if negative, at most.
func bound(h *module.Handle, param, units string, factors ...int64) func(int64) bool {
	if !h.Given(param) {
		return func(int64) bool { return true }
	}
	text, factor := strings.ToLower(h.Str(param)), int64(1)
	if unit := strings.LastIndexAny(text, units); unit > 0 && unit == len(text)-1 {
		text, factor = text[:unit], factors[strings.IndexByte(units, text[unit])]
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || text[0] == '+' {
		h.Fail("failed to process "+param, param, h.Str(param))
	}
	return func(have int64) bool { return n >= 0 && have >= n*factor || n < 0 && have <= -n*factor }
}

func (s *search) full() bool { return s.h.Given("limit") && len(s.found) >= s.h.Int("limit") }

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
	if s.examined += len(files) + len(folders); h.Int("depth") != 0 && len(above) > h.Int("depth") {
		return nil
	}
	for _, name := range slices.Concat(files, folders) {
		if err := s.consider(path.Join(dir, name)); err != nil || s.full() {
			return err
		}
	}
	for _, name := range folders {
		if next := join(dir, name); h.Bool("recurse") && (h.Bool("follow") || !h.IsLink(next)) {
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
		return nil
	}
	if !s.fits(info) {
		return nil
	}
	if h.Given("contains") && h.Str("file_type") == "file" {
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
	if addPermissions(d, info); info.IsRegular() && h.Bool("get_checksum") {
		sum, err := h.Digest(name, h.Str("checksum_algorithm"))
		if err != nil {
			return err
		}
		module.Add(d, "checksum", sum)
	}
	s.found = append(s.found, d)
	return nil
}

func (s *search) named(base string) (ok bool, err error) {
	matches := func(pattern value.Value) bool {
		if !s.h.Bool("use_regex") {
			return pypath.Match(value.Text(pattern), base)
		}
		var match *pyre.Match
		re, failure := pyre.Compile(value.Text(pattern), 0)
		if failure == nil {
			match, failure = re.Match(base)
		}
		if failure != nil {
			err = failure
		}
		return match != nil
	}
	patterns := s.h.List("patterns")
	ok = (base[0] != '.' || s.h.Bool("hidden")) && (len(patterns) == 0 || slices.ContainsFunc(patterns, matches)) &&
		!slices.ContainsFunc(s.h.List("excludes"), matches)
	return ok && err == nil, err
}

func (s *search) fits(info module.Info) bool {
	h, stamp := s.h, info.Modified
	switch h.Str("age_stamp") {
	case "atime":
		stamp = info.Accessed
	case "ctime":
		stamp = info.Changed
	}
	switch kind := h.Str("file_type"); {
	case kind == "file" && !info.IsRegular(), kind == "directory" && !info.IsDir(), kind == "link" && !info.IsLink():
		return false
	case h.Bool("mode") && (h.Bool("exact_mode") && info.Perm() != s.mode || !h.Bool("exact_mode") && info.Perm()&s.mode == 0):
		return false
	}
	return s.age(int64(time.Since(stamp)/time.Second)) && (!info.IsRegular() || s.size(info.Size))
}

func (s *search) contains(name string) (bool, error) {
	re, err := pyre.Compile(s.h.Str("contains"), 0)
	if err != nil {
		return false, err
	}
	data, _ := s.h.ReadText(name) // as in the reference, what cannot be read does not match
	text, err := pystr.DecodeStrictly(data, cmp.Or(s.h.Str("encoding"), "utf-8"))
	if errors.Is(err, pystr.ErrUnknownEncoding) {
		return false, err
	} else if err != nil {
		return false, fmt.Errorf("Failed to read the file %s due to an encoding error. current encoding: %s",
			name, cmp.Or(s.h.Str("encoding"), `None (default determined by the Python built-in function "open")`))
	}
	if text = strings.ReplaceAll(text, "\r\n", "\n"); s.h.Bool("read_whole_file") {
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
