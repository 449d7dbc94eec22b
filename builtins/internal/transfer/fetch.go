package transfer

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"playc/builtins/action"
	"playc/builtins/internal/paths"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
)

var fetchSpec = module.Spec{
	Name: "ansible.builtin.fetch",
	Doc:  "Copies a file from the host to the controller, as `dest/HOST/src`. It never writes outside `dest`.",
	Params: []module.Param{
		{Name: "src", Required: true, Doc: "The file on the host."},
		{Name: "dest", Required: true, Doc: "The folder on the controller."},
		{Name: "flat", Type: module.Bool, Default: false, Doc: "`dest` is the file itself or, with a final slash, its folder."},
		{Name: "fail_on_missing", Type: module.Bool, Default: true, Doc: "Fail if the file cannot be read."},
		{Name: "validate_checksum", Type: module.Bool, Default: true, Doc: "Fail if what arrived is not what was sent."},
	},
	Result: &ir.Record{Name: "fetch", Fields: []ir.Field{
		{Name: "file", Type: ir.Str}, {Name: "dest", Type: ir.Str}, {Name: "md5sum"}, {Name: "remote_md5sum"}, {Name: "checksum"}, {Name: "remote_checksum"},
	}},
}

func runFetch(t action.Task) (*value.Dict, error) {
	if t.Check() {
		return module.Fields("skipped", true, "msg", "check mode not (yet) supported for this module"), nil
	}
	args := t.Args()
	if args.At("src") == value.None || args.At("dest") == value.None {
		return failure("src and dest are required"), nil
	}
	for _, option := range [...][2]string{{"dest", "dest"}, {"src", "source"}} {
		if _, ok := args.At(option[0]).(value.Str); !ok {
			return failure("Invalid type supplied for " + option[1] + " option, it must be a string"), nil
		}
	}
	for name := range args.All() {
		// The reference lets these pass, and real roles give mode and owner.
		if fetchSpec.Param(name) == nil {
			t.Env().Controller().Warn(diag.Warnf(t.Info().Pos, "fetch has no parameter %s, so it has no effect", name))
		}
	}
	src, err := remoteName(t, value.Text(args.At("src")))
	if err != nil {
		return nil, err
	}
	dest, err := fetchDest(t, src)
	if err != nil {
		return failure(err.Error()), nil
	}
	checksum, md5sum := localSums(dest)
	arrival := arrival{dest: dest}
	defer arrival.discard()
	sent, err := t.Module(action.ModuleCall{Name: "ansible.builtin.slurp", Args: module.Fields("src", src, "_unless", checksum), Sink: &arrival})
	switch {
	case err != nil:
		return nil, err
	case value.Truth(sent.At("failed")):
		return unfetched(sent, src, flag(args, "fail_on_missing", true)), nil
	case value.Text(sent.At("checksum")) == checksum:
		return module.Fields("changed", false, "md5sum", md5sum, "file", src, "dest", dest, "checksum", checksum), nil
	}
	if err := arrival.close(); err != nil {
		return nil, fmt.Errorf("cannot store the fetched file: %w", err)
	}
	checksum, md5sum = localSums(arrival.file.Name())
	result := module.Fields("changed", true, "md5sum", md5sum, "file", src, "dest", dest, "remote_md5sum", nil, "checksum", checksum, "remote_checksum", sent.At("checksum"))
	if flag(args, "validate_checksum", true) && checksum != value.Text(sent.At("checksum")) {
		return module.Add(result, "changed", false, "failed", true, "msg", "checksum mismatch"), nil
	}
	return result, os.Rename(arrival.file.Name(), arrival.dest)
}

// remoteName expands a leading ~, which only the host can do.
func remoteName(t action.Task, src string) (string, error) {
	if !strings.HasPrefix(src, "~") {
		return src, nil
	}
	found, err := remotePath(t, src)
	return cmp.Or(found, src), err
}

func fetchDest(t action.Task, src string) (string, error) {
	given := value.Text(t.Args().At("dest"))
	root := paths.ExpandUser(given)
	if !filepath.IsAbs(root) {
		root = filepath.Join(value.Text(t.Env().Var("playbook_dir")), root)
	}
	var dest string
	switch flat := flag(t.Args(), "flat", false); {
	case flat && strings.HasSuffix(given, "/"):
		if dest = filepath.Join(root, path.Base(src)); paths.IsDir(dest) {
			return "", fmt.Errorf("calculated dest '%s' is an existing directory, use another path that does not point to an existing directory", dest)
		}
	case flat && paths.IsDir(root):
		return "", errors.New("dest is an existing directory, use a trailing slash if you want to fetch src into that directory")
	case flat:
		return filepath.Clean(root), nil
	default:
		root = filepath.Join(root, filepath.Join("/", value.Text(t.Env().Var("inventory_hostname"))))
		dest = filepath.Join(root, src)
	}
	// src often comes from the host, which must not choose where on the controller it lands.
	if !within(root, dest) {
		return "", fmt.Errorf("Detected directory traversal, expected to be contained in '%s' but got '%s'", root, dest)
	}
	return dest, nil
}

func unfetched(refusal *value.Dict, src string, fail bool) *value.Dict {
	msg := value.Text(refusal.At("msg"))
	if strings.HasPrefix(msg, "File not found") {
		msg = "the remote file does not exist, not transferring, ignored"
	} else if strings.HasPrefix(msg, "Source is a directory") {
		if msg = "remote file is a directory, fetch cannot work on directories"; !fail {
			return module.Fields("msg", msg+", not transferring, ignored")
		}
	}
	if fail {
		return module.Add(refusal, "msg", msg)
	}
	return module.Fields("file", src, "changed", false, "msg", msg)
}

// localSums returns empty checksums for a file that cannot be read.
func localSums(name string) (sha1sum, md5sum string) {
	file, _, err := openRegular(name)
	if err != nil {
		return "", ""
	}
	defer file.Close()
	strong, weak := sha1.New(), md5.New()
	if _, err := io.Copy(io.MultiWriter(strong, weak), file); err != nil {
		return "", ""
	}
	return hex.EncodeToString(strong.Sum(nil)), hex.EncodeToString(weak.Sum(nil))
}

// arrival collects a file beside its destination. It makes nothing until something comes.
type arrival struct {
	dest string
	file *os.File
}

func (a *arrival) Write(data []byte) (n int, err error) {
	if a.file == nil {
		if target, err := filepath.EvalSymlinks(a.dest); err == nil {
			a.dest = target
		}
		if err := os.MkdirAll(filepath.Dir(a.dest), 0o777); err != nil {
			return 0, err
		}
		a.file, err = os.OpenFile(filepath.Join(filepath.Dir(a.dest), ".playc_"+rand.Text()[:10]), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if old, missing := os.Stat(a.dest); err == nil && missing == nil {
			err = a.file.Chmod(old.Mode().Perm())
		}
		if err != nil {
			return 0, err
		}
	}
	return a.file.Write(data)
}

func (a *arrival) close() error {
	if _, err := a.Write(nil); err != nil {
		return err
	}
	return a.file.Close()
}

// discard removes what was not put in place.
func (a *arrival) discard() {
	if a.file != nil {
		a.file.Close()
		_ = os.Remove(a.file.Name())
	}
}
