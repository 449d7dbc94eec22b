package files

import (
	"errors"
	"io/fs"
	"os"
	"strconv"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
)

type fileArgs struct {
	Path                   string              `aliases:"dest name" type:"path" is:"required" doc:"The path to act on."`
	State                  string              `choices:"absent|directory|file|hard|link|touch" doc:"What the path should be. By default, what it is."`
	Src                    argspec.Opt[string] `type:"path" doc:"What a link points to."`
	Recurse                bool                `default:"false" doc:"Set the attributes of a folder's contents too."`
	Force                  bool                `default:"false" doc:"Make a link over a file, or to something missing."`
	Follow                 bool                `default:"true" doc:"Set attributes on a link's target."`
	ModificationTime       argspec.Opt[string] `doc:"A time, 'now' or 'preserve'."`
	ModificationTimeFormat string              `default:"%Y%m%d%H%M.%S" doc:"How that time is written."`
	AccessTime             argspec.Opt[string] `doc:"A time, 'now' or 'preserve'."`
	AccessTimeFormat       string              `default:"%Y%m%d%H%M.%S" doc:"How that time is written."`
	OriginalBasename       string              `name:"_original_basename"`
	DiffPeek               argspec.Opt[bool]   `name:"_diff_peek"`
}

var fileSpec = module.Spec{
	Name:  "ansible.builtin.file",
	Doc:   "Makes or removes a file, folder or link, and sets its attributes.",
	Files: true, Check: true, Diff: true,
	Result: &ir.Record{Name: "file", Fields: []ir.Field{{Name: "path", Type: ir.Str}, {Name: "dest", Type: ir.Str}, {Name: "src"}}},
	Main:   module.Func[fileArgs](runFile),
}

// entry is what a task asks of one path, apart from content.
type entry struct {
	h          *module.Handle
	path       string
	follow     bool
	attributes module.Attributes
	times      stamps
}

func runFile(h *module.Handle, args *fileArgs) *value.Dict {
	e := entry{h: h, path: args.Path, follow: args.Follow, attributes: h.Attributes()}
	state, src := args.State, args.Src.V
	if name := args.OriginalBasename; state != "link" && state != "absent" && name+src != "" && h.IsDir(e.path) {
		if name == "" {
			name = basename(src)
		}
		e.path = join(e.path, name)
	}
	if state == "" {
		if state = stateOf(h, e.path); state == "absent" && args.Recurse {
			state = "directory"
		} else if state == "absent" {
			state = "file"
		}
	}
	module.Add(h.Values(), "path", e.path, "state", state)
	switch {
	case args.Recurse && state != "directory":
		h.Fail("recurse option requires state to be 'directory'", "path", e.path)
	case src != "" && state != "link" && state != "hard":
		h.Fail("src option requires state to be 'link' or 'hard'", "path", e.path)
	case args.DiffPeek.Given:
		return module.Fields("path", e.path, "changed", false, "appears_binary", appearsBinary(h, e.path))
	case state == "absent":
		return e.remove()
	}
	e.warnOfOwners()
	e.times = stamps{stampOf(h, args.AccessTime, args.AccessTimeFormat, state), stampOf(h, args.ModificationTime, args.ModificationTimeFormat, state)}
	switch state {
	case "directory":
		return e.directory(args.Recurse)
	case "link":
		return e.symlink(module.Value(args.Src), args.Force)
	case "hard":
		return e.hardlink(module.Value(args.Src), args.Force)
	case "touch":
		return e.touch()
	}
	return e.file()
}

// warnOfOwners tells, in check mode, of an owner that a real run would not find.
func (e entry) warnOfOwners() {
	if !e.h.Check {
		return
	}
	h, owner, group := e.h, e.attributes.Owner, e.attributes.Group
	warn := func(kind, which string) {
		h.Warn("failed to look up " + kind + " " + which + ". Create " + kind + " up to this point in real play")
	}
	if uid, err := strconv.Atoi(owner); err == nil && h.LookupUID(uid) == nil {
		warn("user", "with uid "+owner)
	} else if err != nil && owner != "" && h.LookupUser(owner) == nil {
		warn("user", owner)
	}
	if gid, err := strconv.Atoi(group); err == nil && h.LookupGID(gid) == nil {
		warn("group", "with gid "+group)
	} else if err != nil && group != "" && h.LookupGroup(group) == nil {
		warn("group", group)
	}
}

// resolved is the path whose attributes are meant.
func (e entry) resolved() string {
	if e.follow && e.h.IsLink(e.path) {
		return e.h.RealPath(e.path)
	}
	return e.path
}

func (e entry) settle(path string, diff *value.Dict) bool {
	changed := e.h.SetAttributes(path, e.attributes, diff)
	return e.times.apply(e.h, path, diff) || changed
}

// newDiff starts the diff of a change of state. It is nil outside diff mode.
func (e entry) newDiff(before, after string) *value.Dict {
	if !e.h.Diff {
		return nil
	}
	diff := module.Fields("before", module.Fields("path", e.path), "after", module.Fields("path", e.path))
	if before != after {
		module.NoteDifference(diff, "state", before, after)
	}
	return diff
}

func withDiff(result, diff *value.Dict) *value.Dict {
	if diff != nil {
		result.Set("diff", diff)
	}
	return result
}

func (e entry) file() *value.Dict {
	e.path = e.resolved()
	state := stateOf(e.h, e.path)
	if state != "file" && state != "hard" {
		e.h.Fail("file ("+e.path+") is "+state+", cannot continue", "path", e.path, "state", state)
	}
	diff := e.newDiff(state, "file")
	return withDiff(module.Fields("path", e.path, "changed", e.settle(e.path, diff)), diff)
}

func (e entry) remove() *value.Dict {
	h, state := e.h, stateOf(e.h, e.path)
	if state == "absent" {
		return module.Fields("path", e.path, "changed", false, "state", "absent")
	}
	diff := e.newDiff(state, "absent")
	if before, ok := diff.At("before").(*value.Dict); ok && state == "directory" {
		var folders, files []string
		walk(h, e.path, func(path string, _ bool) {
			if h.IsDir(path) {
				folders = append(folders, path)
			} else {
				files = append(files, path)
			}
		})
		before.Set("path_content", module.Fields("directories", folders, "files", files))
	}
	if !h.Check && state == "directory" {
		if err := h.RemoveAll(e.path); err != nil {
			h.Fail("rmtree failed: " + module.ErrorText(err))
		}
	} else if !h.Check {
		if err := h.Remove(e.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			h.Fail("Unlinking failed.", "path", e.path, "exception", module.ErrorText(err))
		}
	}
	return module.Add(withDiff(module.Fields("path", e.path, "changed", true), diff), "state", "absent")
}

func (e entry) touch() *value.Dict {
	h, state := e.h, stateOf(e.h, e.path)
	settled := false
	if state == "absent" {
		if h.Check {
			return module.Fields("dest", e.path, "changed", true)
		}
		file, err := h.OpenFile(e.path, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			h.Fail("Error, could not touch target.", "path", e.path, "exception", module.ErrorText(err))
		}
		h.Must(file.Close())
		defer func() {
			if !settled {
				_ = h.Remove(e.path) // the failure that brought us here is the one to report
			}
		}()
	}
	diff := e.newDiff(state, "touch")
	changed := e.settle(e.resolved(), diff) || state == "absent"
	settled = true
	return withDiff(module.Fields("dest", e.path, "changed", changed), diff)
}

func (e entry) directory(recurse bool) *value.Dict {
	e.path = e.resolved()
	h, state := e.h, stateOf(e.h, e.path)
	diff, changed := e.newDiff(state, "directory"), state == "absent"
	switch {
	case state == "directory":
		if changed = e.settle(e.path, diff); recurse {
			changed = e.settleTree(e.path, map[string]bool{h.RealPath(e.path): true}) || changed
		}
	case state != "absent":
		h.Fail(e.path+" already exists as a "+state, "path", e.path)
	case e.path == "":
		h.Fail("There was an issue creating  as requested: [Errno 2] No such file or directory: b''", "path", e.path)
	case !h.Check:
		if at, err := makeParents(h, e.path, func(dir string) { h.SetAttributes(dir, e.attributes, diff) }); err != nil {
			h.Fail("There was an issue creating "+at+" as requested: "+module.BytesErrorText(err), "path", e.path)
		}
		e.times.apply(h, e.path, diff)
	}
	return withDiff(module.Fields("path", e.path, "changed", changed), diff)
}

// settleTree sets the attributes of all under a folder. seen keeps links from leading in circles.
func (e entry) settleTree(dir string, seen map[string]bool) (changed bool) {
	walk(e.h, dir, func(path string, _ bool) {
		changed = e.settle(path, nil) || changed
		if !e.follow || !e.h.IsLink(path) || !e.h.Exists(path) {
			return
		}
		if target := e.h.RealPath(path); !seen[target] {
			seen[target] = true
			changed = e.settleTree(target, seen) || changed
			changed = e.settle(target, nil) || changed
		}
	})
	return changed
}
