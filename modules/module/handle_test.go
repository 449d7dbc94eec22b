//go:build linux

package module

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"playc/ir/value"
)

// call runs body as a module, in a fresh folder unless the request has one.
func call(t *testing.T, request Request, body func(h *Handle)) *value.Dict {
	t.Helper()
	if request.Dir == "" {
		request.Dir = t.TempDir()
	}
	type args struct {
		Secret string `is:"secret"`
	}
	spec := Spec{Name: "a.b.test", Check: true}
	spec.Main = Func[args](func(h *Handle, _ *args) *value.Dict { body(h); return Fields("changed", false) })
	return Run(t.Context(), &spec, &request, nil)
}

func message(result *value.Dict) string { return value.Text(result.At("msg")) }

func names(t *testing.T, dir string) string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	var list []string
	for _, entry := range entries {
		list = append(list, entry.Name())
	}
	return strings.Join(list, " ")
}

func withFile(t *testing.T) (dir, file string) {
	t.Helper()
	dir = t.TempDir()
	file = filepath.Join(dir, "old")
	if err := os.WriteFile(file, []byte("old"), 0o640); err != nil {
		t.Fatal(err)
	}
	return dir, file
}

func TestCheckModeAndProbesCannotWrite(t *testing.T) {
	for name, write := range map[string]func(h *Handle){
		"Replace":      func(h *Handle) { _ = h.WriteFile("old", "new") },
		"WriteInPlace": func(h *Handle) { _ = h.WriteInPlace("old", "new", 0o600) },
		"OpenFile":     func(h *Handle) { _, _ = h.OpenFile("old", os.O_WRONLY|os.O_TRUNC, 0) },
		"Mkdir":        func(h *Handle) { _ = h.Mkdir("new", 0o700) },
		"MkdirAll":     func(h *Handle) { _ = h.MkdirAll("new", 0o700) },
		"Remove":       func(h *Handle) { _ = h.Remove("old") },
		"RemoveAll":    func(h *Handle) { _ = h.RemoveAll("old") },
		"Rename":       func(h *Handle) { _ = h.Rename("old", "new") },
		"Symlink":      func(h *Handle) { _ = h.Symlink("old", "new") },
		"Link":         func(h *Handle) { _ = h.Link("old", "new") },
		"Chmod":        func(h *Handle) { _ = h.Chmod("old", 0) },
		"Lchown":       func(h *Handle) { _ = h.Lchown("old", 1, 1) },
		"Chtimes":      func(h *Handle) { _ = h.Chtimes("old", time.Time{}, time.Time{}) },
		"Change":       func(h *Handle) { h.Change("rm", "old") },
		"escape":       func(h *Handle) { _ = h.Remove(h.TempDir() + "/../../../.." + h.Abs("old")) },
	} {
		dir, file := withFile(t)
		before, _ := stat(file, false)
		if result := call(t, Request{Dir: dir, Check: true}, write); !strings.Contains(message(result), "in check mode") {
			t.Errorf("%s in check mode gives %s", name, value.Repr(result))
		}
		if result := call(t, Request{Dir: dir, Probe: true}, write); result != nil {
			t.Errorf("%s in a probe gives %s", name, value.Repr(result))
		}
		if after, _ := stat(file, false); after != before || names(t, dir) != "old" {
			t.Errorf("%s changed the folder", name)
		}
	}
}

func TestAProbeAnswersOnlyAsTheCallWould(t *testing.T) {
	if call(t, Request{Probe: true}, func(h *Handle) { h.Query("getent", "passwd", "root") }) == nil {
		t.Error("a reading command ended the probe")
	}
	change := func(h *Handle) { h.Exit(Fields("changed", true)) }
	if call(t, Request{Probe: true, Check: true}, change) == nil {
		t.Error("a change in check mode is not known")
	}
	if got := message(call(t, Request{Probe: true}, func(h *Handle) { h.Fail("no") })); got != "no" {
		t.Errorf("a failure says %q", got)
	}
	for name, body := range map[string]func(h *Handle){
		"a change":                     change,
		"a failure for want of access": func(h *Handle) { _, err := h.Open("/dev/zero"); h.Must(err) },
		"the net":                      func(h *Handle) { h.Run(Command{Args: []string{"true"}, Effect: Consults}) },
	} {
		if result := call(t, Request{Probe: true}, body); result != nil {
			t.Errorf("%s gives %s", name, value.Repr(result))
		}
	}
}

func TestSecretsAreMasked(t *testing.T) {
	result := call(t, Request{Args: Fields("secret", "hunter2")}, func(h *Handle) { panic("bad " + value.Text(h.Values().At("secret"))) })
	if text := value.Repr(result); strings.Contains(text, "hunter2") || !strings.Contains(message(result), "bad ********") {
		t.Error(text)
	}
}

func TestAFailedReplacementLeavesTheOldFile(t *testing.T) {
	fullDisk := func() io.Reader { return io.MultiReader(strings.NewReader("half"), iotest.ErrReader(syscall.ENOSPC)) }
	for want, body := range map[string]func(h *Handle){
		"No space left on device": func(h *Handle) { h.Must(h.Replace("old", fullDisk(), Replacement{})) },
		"failed to validate":      func(h *Handle) { _ = h.Replace("old", strings.NewReader("new"), Replacement{Validate: "false %s"}) },
		"failed to look up user": func(h *Handle) {
			_ = h.Replace("old", strings.NewReader("new"), Replacement{Attributes: Attributes{Owner: "no-such-user"}})
		},
	} {
		dir, file := withFile(t)
		before, _ := stat(file, false)
		if got := message(call(t, Request{Dir: dir}, body)); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
		if after, _ := stat(file, false); after != before || names(t, dir) != "old" {
			t.Errorf("%s: the file changed, or the folder has %s", want, names(t, dir))
		}
	}
}

// watcher calls look when the content is read, which is when a kill would catch a write half done.
type watcher func()

func (look watcher) Read([]byte) (int, error) { look(); return 0, io.EOF }

func TestNewContentIsPrivateUntilItIsWhole(t *testing.T) {
	dir, file := withFile(t)
	call(t, Request{Dir: dir}, func(h *Handle) {
		h.Must(h.Replace("old", io.MultiReader(strings.NewReader("new"), watcher(func() {
			staged, _ := stat(dir+"/"+strings.Fields(names(t, dir))[0], false)
			if old, _ := os.ReadFile(file); string(old) != "old" || staged.Perm() != 0o600 || staged.Size != 3 {
				t.Errorf("in mid-write the file has %q, and the new content is %+v", old, staged)
			}
		})), Replacement{}))
	})
	if now, _ := os.ReadFile(file); string(now) != "new" {
		t.Errorf("the file has %q", now)
	}
}

func TestAReplacementKeepsOwnerModeACLAndAttributes(t *testing.T) {
	dir, file := withFile(t)
	if os.Geteuid() != 0 {
		t.Skip("needs root, to give a file away")
	}
	if err := errors.Join(os.Chown(file, 1, 2), exec.Command("setfacl", "-m", "u:3:rw", file).Run(), setXattr(file, "user.note", []byte("kept"))); err != nil {
		t.Skipf("needs setfacl, and a file system with ACLs and extended attributes: %v", err)
	}
	describe := func(name string) string {
		info, _ := stat(name, false)
		acl, _ := getXattr(name, "system.posix_acl_access")
		note, _ := getXattr(name, "user.note")
		return value.Repr(Fields("mode", info.Mode, "uid", info.UID, "gid", info.GID, "acl", value.Bytes(acl), "note", string(note)))
	}
	before, backup := describe(file), ""
	call(t, Request{Dir: dir}, func(h *Handle) { backup = h.Abs(h.Backup("old")); h.Must(h.WriteFile("old", "new")) })
	if describe(file) != before || describe(backup) != before {
		t.Errorf("before %s\nafter %s\nbackup %s", before, describe(file), describe(backup))
	}
}

func TestAValidatorGetsThePathAsOneWord(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "it's $(here)")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, validate := range []string{"grep -q new %s", "sh -c 'grep -q new %s'"} {
		result := call(t, Request{Dir: dir}, func(h *Handle) { h.Must(h.Replace("f", strings.NewReader("new"), Replacement{Validate: validate})) })
		if result.Has("failed") {
			t.Errorf("%s: %s", validate, message(result))
		}
	}
}

func TestACommandTakesTheRequestsFolderAndEnvironment(t *testing.T) {
	dir, _ := withFile(t)
	var out Output
	call(t, Request{Dir: dir, Env: []string{"WORD=task"}}, func(h *Handle) {
		out = h.Run(Command{Args: []string{"sh", "-c", `echo * $WORD "$0" $(umask) $(cat)`, "-a b"}, Umask: "027", Stdin: "in"})
	})
	if want := (Output{Stdout: "old task -a b 0027 in\n"}); out != want {
		t.Errorf("got %+v", out)
	}
}

func TestACommandThatFloodsIsStopped(t *testing.T) {
	if got := message(call(t, Request{}, func(h *Handle) { h.Query("cat", "/dev/zero") })); !strings.Contains(got, "over 128 MiB") {
		t.Error(got)
	}
}

// cancelling ends the request as soon as its command has printed something.
type cancelling struct {
	Link
	cancel  func()
	printed string
}

func (c *cancelling) Output(_ int, data []byte) { c.printed += string(data); c.cancel() }

func TestCancellingKillsTheProcessGroup(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	link := &cancelling{cancel: cancel}
	spec := Spec{Name: "a.b.test", Main: Func[struct{}](func(h *Handle, _ *struct{}) *value.Dict {
		h.Change("sh", "-c", "sleep 600 & echo $!; wait")
		return Fields()
	})}
	if result := Run(ctx, &spec, &Request{}, link); message(result) != "the task was cancelled" {
		t.Fatal(value.Repr(result))
	}
	pid, err := strconv.Atoi(strings.TrimSpace(link.printed))
	if err != nil {
		t.Fatal(err)
	}
	for range 1000 {
		if status, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat"); err != nil || strings.Contains(string(status), ") Z ") {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	t.Errorf("process %d lives on", pid)
}

func TestLabelsAreMergedPartByPart(t *testing.T) {
	got := mergeLabel([]string{"u", "r", "t", "s0:c1"}, [4]string{"_default", "", "etc_t", "_default"}, [4]string{"system_u", "x", "x"})
	if strings.Join(got, ":") != "system_u:r:etc_t:s0:c1" {
		t.Error(got)
	}
}
