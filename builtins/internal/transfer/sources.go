package transfer

import (
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules/module"
	"playc/parse/source"
)

// withSource calls a module and, unless remote_src is set, offers it the controller's file that src names.
func withSource(t action.Task, name string, src value.Value) (*value.Dict, error) {
	var o offer
	if value.Truth(src) && !flag(t.Args(), "remote_src", false) {
		if err := o.addNamed(t, value.Text(src)); err != nil {
			return nil, err
		}
	}
	return o.send(t, name, t.Args())
}

func (o *offer) addNamed(t action.Task, name string) error {
	path, err := find(t, "files", source.ExpandUser(name))
	if err == nil {
		_, err = o.addFile(t, path, true)
	}
	return err
}

func runPatch(t action.Task) (*value.Dict, error) {
	src, given := t.Args().Get("patchfile")
	if !given {
		src = t.Args().At("src")
	}
	if src == value.None {
		return failure("src is required"), nil
	}
	if !flag(t.Args(), "remote_src", false) {
		if _, err := find(t, "files", source.ExpandUser(value.Text(src))); err != nil {
			return failure(err.Error()), nil
		}
	}
	return withSource(t, patchName, src)
}

func runUnarchive(t action.Task) (*value.Dict, error) {
	args := t.Args()
	if args.Has("copy") {
		if args.Has("remote_src") {
			return nil, action.Failf("parameters are mutually exclusive: ('copy', 'remote_src')")
		}
		args.Set("remote_src", value.Bool(!flag(args, "copy", true))).Delete("copy")
	}
	if args.At("src") == value.None || args.At("dest") == value.None {
		return nil, action.Failf("src (or content) and dest are required")
	}
	// This is asked by itself, so that an archive which is not needed is neither read nor missed.
	if creates := args.At("creates"); value.Truth(creates) {
		found, err := remotePath(t, value.Text(creates))
		if err != nil {
			return nil, err
		} else if found != "" {
			return module.Fields("skipped", true, "msg", "skipped, since "+found+" exists", "_ansible_raised", true), nil
		}
	}
	dest := value.Text(args.At("dest"))
	result, err := withSource(t, unarchiveName, args.At("src"))
	if err != nil || !value.Truth(result.At("failed")) {
		return result, err
	}
	// The reference looks at dest before it calls the module, so failed_when has no say in that failure.
	found, err := remoteStat(t, dest)
	if err == nil && found != nil && !value.Truth(found.At("isdir")) {
		return nil, action.Failf("%s", value.Text(result.At("msg")))
	}
	return result, err
}

// remotePath returns a path with its ~ expanded if it exists on the host, or else "".
func remotePath(t action.Task, path string) (string, error) {
	stat, err := remoteStat(t, path)
	found, _ := stat.At("path").(value.Str)
	return found.Text, err
}

// remoteStat describes a path of the host. It is nil if that cannot be told.
func remoteStat(t action.Task, path string) (*value.Dict, error) {
	args := module.Fields("path", path, "follow", true, "get_checksum", false, "get_mime", false, "get_attributes", false)
	result, err := t.Module(action.ModuleCall{Name: "ansible.builtin.stat", Args: args})
	stat, _ := result.At("stat").(*value.Dict)
	return stat, err
}

func runURI(t action.Task) (*value.Dict, error) {
	args := t.Args()
	if t.Check() {
		return module.Fields("skipped", true, "msg", "This action (uri) does not support check mode.", "_ansible_raised", true), nil
	}
	if value.Text(args.At("body_format")) != "form-multipart" || value.Truth(args.At("src")) || flag(args, "remote_src", false) {
		return withSource(t, uriName, args.At("src"))
	}
	fields, ok := args.At("body").(*value.Dict)
	if !ok {
		return nil, action.Failf("body must be mapping, cannot be type %s", args.At("body").TypeName())
	}
	// The module takes the files in the order of their fields' names.
	var o offer
	byName := func(a, b value.Entry) int { return strings.Compare(value.Text(a.Key), value.Text(b.Key)) }
	for _, field := range slices.SortedFunc(slices.Values(fields.Entries()), byName) {
		if part, _ := field.Value.(*value.Dict); value.Truth(part.At("filename")) && !value.Truth(part.At("content")) {
			if err := o.addNamed(t, value.Text(part.At("filename"))); err != nil {
				return nil, err
			}
		}
	}
	return o.send(t, uriName, args)
}
