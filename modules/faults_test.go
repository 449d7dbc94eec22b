//go:build linux

package modules_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"playc/ir/value"
	"playc/modules"
	"playc/modules/module"
)

// The recorded cases show where playc and the reference agree. These tests hold what playc promises beyond that.

func runModule(t *testing.T, dir, name string, args ...any) *value.Dict {
	return modules.Run(t.Context(), &module.Request{Module: name, Args: module.Fields(args...), Dir: dir, Env: []string{"no_proxy=*"}}, nil)
}

func field(result *value.Dict, key string) string { return value.Text(result.At(key)) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pack makes an archive of members, where "name -> target" is a link.
func pack(t *testing.T, format string, members ...string) []byte {
	var out bytes.Buffer
	tars, zips := tar.NewWriter(&out), zip.NewWriter(&out)
	for _, member := range members {
		name, target, isLink := strings.Cut(member, " -> ")
		header, entry := &tar.Header{Name: name, Linkname: target, Mode: 0o644}, &zip.FileHeader{Name: name}
		if entry.SetMode(0o644); isLink {
			header.Typeflag = tar.TypeSymlink
			entry.SetMode(os.ModeSymlink | 0o777)
		}
		if format == "tar" {
			check(t, tars.WriteHeader(header))
			continue
		}
		content, err := zips.CreateHeader(entry)
		check(t, err)
		_, err = io.WriteString(content, target)
		check(t, err)
	}
	check(t, map[string]io.Closer{"tar": tars, "zip": zips}[format].Close())
	return out.Bytes()
}

func TestAnArchiveCannotReachOutsideDest(t *testing.T) {
	for format, program := range map[string]string{"tar": "tar", "zip": "unzip"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
		for _, archives := range [][][]string{
			{{"../outside/kept"}},
			{{"link -> ../outside", "link/kept"}},
			{{"link -> ../outside"}, {"link/kept"}},
			{{"link -> ../outside/kept"}, {"link"}},
		} {
			dir := t.TempDir()
			kept := filepath.Join(dir, "outside/kept")
			check(t, os.Mkdir(dir+"/dest", 0o755))
			check(t, os.Mkdir(dir+"/outside", 0o755))
			check(t, os.WriteFile(kept, []byte("kept"), 0o600))
			for _, members := range archives {
				check(t, os.WriteFile(dir+"/archive", pack(t, format, members...), 0o600))
				result := runModule(t, dir, "unarchive", "src", "archive", "dest", dir+"/dest", "remote_src", true, "mode", "0777")
				if strings.Contains(field(result, "msg"), "handler") {
					t.Fatal(field(result, "msg"))
				}
			}
			content, _ := os.ReadFile(kept)
			if info, err := os.Stat(kept); err != nil || info.Mode().Perm() != 0o600 || string(content) != "kept" {
				t.Errorf("%s %q reached outside", format, archives)
			}
		}
	}
}

func TestCredentialsStayWithTheFirstHost(t *testing.T) {
	report := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header.Get("Authorization"), "|", r.Header.Get("Cookie"), "|", r.Header.Get("X-Note"))
	}
	other := httptest.NewServer(http.HandlerFunc(report))
	defer other.Close()
	first := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		} else {
			report(w, r)
		}
	}))
	defer first.Close()
	for to, want := range map[string]string{"/": "Basic bWU6c2VjcmV0|a=b|note", other.URL: "||note"} {
		result := runModule(t, "", "uri", "url", first.URL+"?to="+to, "user", "me", "password", "secret", "force_basic_auth", true,
			"headers", module.Fields("Cookie", "a=b", "X-Note", "note"), "return_content", true)
		if got := field(result, "content"); got != want {
			t.Errorf("%s got %s, want %s", to, got, want)
		}
	}
}

func TestAServerCannotPassForTheModule(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="../escaped"`)
		w.Header().Set("Ansible-Facts", "x")
		w.Header().Set("Skipped", "x")
	}))
	defer server.Close()
	dir := t.TempDir()
	result := runModule(t, "", "uri", "url", server.URL, "dest", dir)
	if field(result, "path") != dir+"/escaped" || result.Has("ansible_facts") || result.Has("skipped") {
		t.Error(value.Repr(result))
	}
}

func TestCertificatesAreChecked(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	for _, c := range []struct {
		args []any
		want string
	}{
		{nil, "CERTIFICATE_VERIFY_FAILED"},
		{[]any{"validate_certs", false}, "HTTP Error 404"},
		{[]any{"ca_path", authority, "ciphers", "ECDHE-RSA-AES128-GCM-SHA256"}, "HTTP Error 404"},
		{[]any{"ciphers", "HIGH"}, "playc does not support the cipher HIGH"},
	} {
		if got := field(runModule(t, "", "uri", append(c.args, "url", server.URL)...), "msg"); !strings.Contains(got, c.want) {
			t.Errorf("%v gives %s, want %s", c.args, got, c.want)
		}
	}
}

func TestABrokenDownloadReplacesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "half")
	}))
	defer server.Close()
	dest := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(dest, []byte("old"), 0o600))
	result := runModule(t, "", "get_url", "url", server.URL, "dest", dest, "force", true)
	if content, _ := os.ReadFile(dest); !result.Has("failed") || string(content) != "old" {
		t.Errorf("the file has %q after %s", content, value.Repr(result))
	}
}

// controller serves sources, and notes which were asked for.
type controller struct {
	module.Link
	serve func(index int) io.Reader
	asked []int
}

func (c *controller) Open(index int) (io.ReadCloser, error) {
	c.asked = append(c.asked, index)
	return io.NopCloser(c.serve(index)), nil
}

func (c *controller) deliver(t *testing.T, dir string, count int, probe bool) *value.Dict {
	request, files := module.Request{Module: "copy", Probe: probe}, value.NewList()
	for i := range count {
		sum := sha1.New()
		size, err := io.Copy(sum, c.serve(i))
		check(t, err)
		request.Sources = append(request.Sources, module.Source{Size: size, SHA1: hex.EncodeToString(sum.Sum(nil))})
		files.Append(value.NewList(value.String(fmt.Sprint("d/", i)), value.String("origin"), value.Int(0o644)))
	}
	request.Args, c.asked = module.Fields("dest", dir+"/", "_manifest", module.Fields("files", files)), nil
	return modules.Run(t.Context(), &request, c)
}

func TestOnlyFilesThatDifferTravel(t *testing.T) {
	dir, c := t.TempDir(), controller{serve: func(i int) io.Reader { return strings.NewReader(fmt.Sprint("file ", i)) }}
	if c.deliver(t, dir, 300, false); len(c.asked) != 300 {
		t.Fatalf("%d files travelled at first", len(c.asked))
	}
	if result := c.deliver(t, dir, 300, true); result.At("changed") != value.False || c.asked != nil {
		t.Errorf("a probe gives %s and asks for %v", value.Repr(result), c.asked)
	}
	check(t, os.WriteFile(dir+"/d/7", []byte("file 8"), 0o644))
	if result := c.deliver(t, dir, 300, true); result != nil {
		t.Errorf("a probe after drift gives %s", value.Repr(result))
	}
	if c.deliver(t, dir, 300, false); !slices.Equal(c.asked, []int{7}) {
		t.Errorf("after drift, %v travelled", c.asked)
	}
}

func TestContentThatChangesOnTheWayReplacesNothing(t *testing.T) {
	dir, reads := t.TempDir(), 0
	c := controller{serve: func(int) io.Reader { reads++; return strings.NewReader(fmt.Sprint(reads)) }}
	result := c.deliver(t, dir, 1, false)
	if left, _ := os.ReadDir(dir + "/d"); len(left) > 0 || !strings.Contains(field(result, "msg"), "does not match its checksum") {
		t.Errorf("%s leaves %v", value.Repr(result), left)
	}
}

type zeros struct{}

func (zeros) Read(data []byte) (int, error) { clear(data); return len(data), nil }

func TestALargeFileIsNeverHeldWhole(t *testing.T) {
	const size = 32 << 20
	c := controller{serve: func(int) io.Reader { return io.LimitReader(zeros{}, size) }}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := c.deliver(t, t.TempDir(), 1, false)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; result.At("size") != value.Int(size) || allocated > size/8 {
		t.Errorf("%d bytes were allocated for %s", allocated, value.Repr(result))
	}
}

func TestAwkwardNamesStayText(t *testing.T) {
	dir, name := t.TempDir(), "-it's \"a\"\nname; *"
	for _, step := range [][]any{
		{"file", "path", name, "state", "touch"},
		{"lineinfile", "path", name, "line", "text", "validate", "grep -q text %s", "backup", true},
		{"copy", "src", name, "dest", name + "2", "remote_src", true},
		{"stat", "path", name},
	} {
		if result := runModule(t, dir, step[0].(string), step[1:]...); result.Has("failed") {
			t.Errorf("%v: %s", step, field(result, "msg"))
		}
	}
	if content, _ := os.ReadFile(filepath.Join(dir, name+"2")); string(content) != "text\n" {
		t.Errorf("the copy has %q", content)
	}
	if got := field(runModule(t, dir, "git", "repo", "--upload-pack=x", "dest", "w", "executable", "true"), "msg"); !strings.Contains(got, "must not start with a dash") {
		t.Error(got)
	}
}

func TestExpectAnswersPrompts(t *testing.T) {
	const script = `sh -c 'for i in 1 2; do printf "Name? "; read a; echo "hi $a"; done; exit %d'`
	for _, c := range []struct {
		code     int
		args     []any
		key, val string
	}{
		{0, []any{"responses", module.Fields(`(?i)name\?`, []string{"a", "b"})}, "stdout", "Name? hi a\r\nName? hi b"},
		{0, []any{"responses", module.Fields("Name", "a"), "echo", true, "timeout", nil}, "stdout", "Name? a\r\nhi a\r\nName? a\r\nhi a"},
		{3, []any{"responses", module.Fields("Name", "a")}, "rc", "3"},
		{0, []any{"responses", module.Fields("Name", []string{"a"})}, "msg", "No remaining responses for 'Name', output was '? hi a\r\nName'"},
		{0, []any{"responses", module.Fields(), "timeout", 0}, "msg", "command exceeded timeout"},
		{0, []any{"responses", module.Fields(), "creates", "/"}, "stdout", "skipped, since / exists"},
	} {
		if result := runModule(t, "", "expect", append(c.args, "command", fmt.Sprintf(script, c.code))...); field(result, c.key) != c.val {
			t.Errorf("got %s, want %s = %q", value.Repr(result), c.key, c.val)
		}
	}
}
