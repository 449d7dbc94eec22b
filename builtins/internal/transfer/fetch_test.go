package transfer

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules/module"
	"playc/vm"
)

// sender is a host that sends "new" for any file, and claims a checksum for it.
type sender struct {
	action.Task
	args, vars *value.Dict
	checksum   string
}

type variables struct {
	vm.Env
	vars *value.Dict
}

func (v variables) Var(name string) value.Value { return v.vars.At(name) }
func (s sender) Env() vm.Env                    { return variables{vars: s.vars} }
func (s sender) Args() *value.Dict              { return s.args }
func (sender) Check() bool                      { return false }

func (sender) Connection() (action.Connection, error) { return action.Connection{}, nil }

func (s sender) Module(call action.ModuleCall) (*value.Dict, error) {
	_, err := io.WriteString(call.Sink, "new")
	return module.Fields("checksum", s.checksum), err
}

func TestFetchWritesOnlyWholeFilesInsideDest(t *testing.T) {
	const sumOfNew = "c2a6b03f190dfb2b4aa91f8af8d477a9bc3401dc"
	for _, c := range []struct{ host, src, checksum, want string }{
		{"web", "/etc/a/../motd", sumOfNew, "got/web/etc/motd"},
		{"../..", "motd", sumOfNew, "got/motd"},
		{"web", "/../../motd", sumOfNew, ""},
		{"web", "../db/motd", sumOfNew, ""},
		{"web", "motd", "0", ""},
	} {
		dir := t.TempDir()
		result, err := runFetch(sender{
			args: module.Fields("src", c.src, "dest", "got"), vars: module.Fields("playbook_dir", dir, "inventory_hostname", c.host), checksum: c.checksum,
		})
		var written []string
		_ = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() {
				written = append(written, filepath.ToSlash(path))
			}
			return nil
		})
		if failed := err != nil || result.Has("failed"); strings.Join(written, " ") != c.want || failed != (c.want == "") {
			t.Errorf("%+v wrote %v, with %v and %s", c, written, err, value.Repr(result))
		}
	}
}
