package transfer

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"playc/builtins/action"
	"playc/builtins/outfile"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/module"
	"playc/parse/source"
)

type fetchArgs struct {
	Src              string `is:"required" doc:"The file on the host."`
	Dest             string `is:"required" doc:"The folder on the controller."`
	Flat             bool   `default:"false" doc:"'dest' is the file itself or, with a final slash, its folder."`
	FailOnMissing    bool   `default:"true" doc:"Fail if the file cannot be read."`
	ValidateChecksum bool   `default:"true" doc:"Fail if what arrived is not what was sent."`
}

var fetchSpec = module.Spec{
	Name: "ansible.builtin.fetch",
	Doc:  "Copies a file from the host to the controller, as `dest/HOST/src`. It never writes outside `dest`.",
	Main: module.Takes[fetchArgs]{},
	Result: &ir.Record{Name: "fetch", Fields: []ir.Field{
		{Name: "file", Type: ir.Str}, {Name: "dest", Type: ir.Str}, {Name: "md5sum"}, {Name: "remote_md5sum"}, {Name: "checksum"}, {Name: "remote_checksum"},
	}},
}

func runFetch(t action.Task) (*value.Dict, error) {
	if t.Check() {
		return module.Fields("skipped", true, "msg", "check mode not (yet) supported for this module", "_ansible_raised", true), nil
	}
	args := t.Args()
	if args.At("src") == value.None || args.At("dest") == value.None {
		return nil, action.Failf("src and dest are required")
	}
	for _, option := range [...][2]string{{"dest", "dest"}, {"src", "source"}} {
		if _, ok := args.At(option[0]).(value.Str); !ok {
			return nil, action.Failf("Invalid type supplied for %s option, it must be a string", option[1])
		}
	}
	for name := range args.All() {
		// The reference lets these pass, and real roles give mode and owner.
		if fetchSpec.Param(name) == nil {
			t.Env().Controller().Warn(diag.Warnf(t.Info().Pos, "fetch has no parameter %s, so it has no effect", name))
		}
	}
	typed := argspec.Loose[fetchArgs](args)
	src, err := remoteName(t, typed.Src)
	if err != nil {
		return nil, err
	}
	dest, err := fetchDest(t, typed, src)
	if err != nil { // which counts only if there is something to fetch
		sent, lost := t.Module(action.ModuleCall{Name: "ansible.builtin.slurp", Args: module.Fields("src", src, "_unless", ""), Sink: io.Discard})
		if lost != nil {
			return nil, lost
		} else if value.Truth(sent.At("failed")) {
			return unfetched(sent, src, typed.FailOnMissing), nil
		}
		return nil, action.Failf("%w", err)
	}
	checksum, md5sum := localSums(dest)
	arrival := arrival{dest: dest, sums: newSums()}
	defer arrival.discard()
	sent, err := t.Module(action.ModuleCall{Name: "ansible.builtin.slurp", Args: module.Fields("src", src, "_unless", checksum), Sink: &arrival})
	switch {
	case err != nil:
		return nil, err
	case value.Truth(sent.At("failed")):
		return unfetched(sent, src, typed.FailOnMissing), nil
	case value.Text(sent.At("checksum")) == checksum:
		return module.Fields("changed", false, "md5sum", md5sum, "file", src, "dest", dest, "checksum", checksum), nil
	}
	if _, err := arrival.Write(nil); err != nil { // an empty file
		return nil, fmt.Errorf("cannot store the fetched file: %w", err)
	}
	checksum, md5sum = arrival.sums.hex()
	result := module.Fields("changed", true, "md5sum", md5sum, "file", src, "dest", dest, "remote_md5sum", nil, "checksum", checksum, "remote_checksum", sent.At("checksum"))
	if typed.ValidateChecksum && checksum != value.Text(sent.At("checksum")) {
		return module.Add(result, "changed", false, "failed", true, "msg", "checksum mismatch"), nil
	}
	arrival.draft.Mode = fetchedMode(t, sent)
	return result, arrival.draft.Commit()
}

// fetchedMode lets nobody read a new copy who cannot read its source. As in the reference, it can be run only if sftp would have brought it.
func fetchedMode(t action.Task, sent *value.Dict) fs.FileMode {
	source, _ := value.AsInt(sent.At("mode"))
	kept := fs.FileMode(0o666)
	if via, err := t.Connection(); err == nil && via.Kind == "ssh" && via.BecomeMethod == "" {
		kept = fs.ModePerm
	}
	return fs.FileMode(source)&kept | 0o600
}

// remoteName expands a leading ~, which only the host can do.
func remoteName(t action.Task, src string) (string, error) {
	if !strings.HasPrefix(src, "~") {
		return src, nil
	}
	found, err := remotePath(t, src)
	return cmp.Or(found, src), err
}

func fetchDest(t action.Task, args *fetchArgs, src string) (string, error) {
	given := args.Dest
	root := source.ExpandUser(given)
	if !filepath.IsAbs(root) {
		root = filepath.Join(value.Text(t.Env().Var("playbook_dir")), root)
	}
	var dest string
	switch flat := args.Flat; {
	case flat && strings.HasSuffix(given, "/"):
		if dest = filepath.Join(root, path.Base(src)); source.IsDir(dest) {
			return "", fmt.Errorf("calculated dest '%s' is an existing directory, use another path that does not point to an existing directory", dest)
		}
	case flat && source.IsDir(root):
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
	if _, missing := refusal.Delete("_missing"); missing {
		msg = "the remote file does not exist, not transferring, ignored"
	} else if _, folder := refusal.Delete("_folder"); folder {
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
	sums := newSums()
	if _, err := io.Copy(sums, file); err != nil {
		return "", ""
	}
	return sums.hex()
}

type sums struct {
	io.Writer
	strong, weak hash.Hash
}

func newSums() sums {
	strong, weak := sha1.New(), md5.New()
	return sums{io.MultiWriter(strong, weak), strong, weak}
}

func (s sums) hex() (sha1sum, md5sum string) {
	return hex.EncodeToString(s.strong.Sum(nil)), hex.EncodeToString(s.weak.Sum(nil))
}

// arrival collects a file for its destination. It makes nothing until something comes.
type arrival struct {
	dest  string
	sums  sums
	draft *outfile.Draft
}

func (a *arrival) Write(data []byte) (n int, err error) {
	if a.draft == nil {
		_, missing := os.Stat(a.dest) // only an old copy has anything to lose in a crash, and syncing is slow
		if a.draft, err = outfile.Create(a.dest, outfile.Options{Folders: 0o777, Unsynced: missing != nil}); err != nil {
			return 0, err
		}
	}
	return io.MultiWriter(a.draft, a.sums).Write(data)
}

func (a *arrival) discard() {
	if a.draft != nil {
		a.draft.Discard()
	}
}
