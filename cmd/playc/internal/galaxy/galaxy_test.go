package galaxy_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/galaxy"
)

// run starts the command in the working folder. The configured server is no URL, so only -s reaches one.
func run(t *testing.T, args ...string) (string, int) {
	var out bytes.Buffer
	app := cli.App{
		Stdin: strings.NewReader(""), Stdout: &out, Stderr: &out,
		Environ:  []string{"HOME=" + t.TempDir(), "ANSIBLE_GALAXY_SERVER=none", "ANSIBLE_ROLES_PATH=roles", "ANSIBLE_COLLECTIONS_PATH=collections"},
		Commands: []cli.Command{{Name: "galaxy", Program: "ansible-galaxy", New: galaxy.New}},
	}
	code := app.Run(t.Context(), append([]string{"ansible-galaxy"}, args...))
	return out.String(), code
}

func mustRun(t *testing.T, args ...string) {
	t.Helper()
	if out, code := run(t, args...); code != 0 {
		t.Fatalf("%v: exit %d\n%s", args, code, out)
	}
}

// pack writes an archive. A member is NAME=TEXT, NAME->LINK or NAME=>HARDLINK.
func pack(t *testing.T, path string, members ...string) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	var err error
	for _, member := range members {
		if name, target, ok := strings.Cut(member, "->"); ok {
			err = errors.Join(err, w.WriteHeader(&tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeSymlink}))
		} else if name, target, ok := strings.Cut(member, "=>"); ok {
			err = errors.Join(err, w.WriteHeader(&tar.Header{Name: name, Linkname: target, Typeflag: tar.TypeLink}))
		} else {
			name, text, _ := strings.Cut(member, "=")
			err = errors.Join(err, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(text)), Mode: 0o644}))
			_, _ = io.WriteString(w, text)
		}
	}
	if err := errors.Join(err, w.Close(), os.WriteFile(path, archive.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func content(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func TestABadRoleWritesNothingAndLeavesTheOldOne(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	victim := filepath.Join(dir, "victim")
	if err := os.WriteFile(victim, []byte("intact"), 0o600); err != nil {
		t.Fatal(err)
	}
	const meta = "r/meta/main.yml={}"
	pack(t, "role.tar", meta, "r/version=old", "r/files/link->../version")
	mustRun(t, "install", "role.tar,1,web")
	for name, members := range map[string][]string{
		"dots":                {meta, "../../../victim=lost"},
		"through a link":      {meta, "r/out->" + dir, "r/out/victim=lost"},
		"onto a link":         {meta, "r/out->" + victim, "r/out=lost"},
		"hard link":           {meta, "r/out=>../../../victim", "r/out=lost"},
		"link out of role":    {meta, "r/out->../sibling"},
		"chained links":       {meta, "r/a/up->..", "r/out->a/up/.."},
		"record as a link":    {meta, "r/meta/.galaxy_install_info->" + victim},
		"no role":             {"r/version=new"},
		"broken dependencies": {"r/meta/main.yml=dependencies: 5"},
	} {
		pack(t, "role.tar", members...)
		out, code := run(t, "install", "--force", "role.tar,2,web")
		left, _ := os.ReadDir("roles")
		if code != 1 || content(victim) != "intact" || content("roles/web/files/link") != "old" || len(left) != 1 {
			t.Errorf("%s: exit %d, victim %q, roles %v\n%s", name, code, content(victim), left, out)
		}
	}
	for _, args := range [][]string{{"install", "role.tar,1,../web"}, {"remove", ".."}} {
		if out, code := run(t, args...); code != 1 || !strings.Contains(out, "cannot be the name") {
			t.Errorf("%v: exit %d\n%s", args, code, out)
		}
	}
}

func TestATamperedCollectionLeavesTheOldOne(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, "collection", "init", "acme.tools")
	mustRun(t, "collection", "install", "./acme/tools")
	const installed = "collections/ansible_collections/acme/tools/"
	readme := content(installed + "README.md")
	pack(t, "bad.tar", "MANIFEST.json="+content(installed+"MANIFEST.json"), "FILES.json="+content(installed+"FILES.json"), "README.md=tampered")
	if out, code := run(t, "collection", "install", "--force", "./bad.tar"); code != 1 || !strings.Contains(out, "checksum mismatch for 'README.md'") || content(installed+"README.md") != readme {
		t.Errorf("exit %d\n%s", code, out)
	}
	if out, code := run(t, "collection", "install", "--keyring", "keys", "./acme/tools"); code != 1 || !strings.Contains(out, "does not verify signatures") {
		t.Errorf("with a keyring: exit %d\n%s", code, out)
	}
}

func TestPublishThenInstallKeepsTheTokenAtItsServer(t *testing.T) {
	t.Chdir(t.TempDir())
	mustRun(t, "collection", "init", "acme.tools")
	mustRun(t, "collection", "build", "acme/tools")
	var uploaded []byte
	var digest string
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token went to another server")
		}
		_, _ = w.Write(uploaded)
	}))
	defer storage.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if file, _, err := r.FormFile("file"); err == nil {
			uploaded, _ = io.ReadAll(file)
			digest = r.FormValue("sha256")
		}
		answer, ok := map[string]string{
			"/api/":                          `{"available_versions": {"v3": "v3/"}}`,
			"/api/v3/artifacts/collections/": `{"task": "/task/"}`,
			"/task/":                         `{"state": "completed", "finished_at": "now"}`,
			"/api/v3/collections/acme/tools/versions/":       `{"data": [{"version": "1.0.0"}]}`,
			"/api/v3/collections/acme/tools/versions/1.0.0/": fmt.Sprintf(`{"download_url": %q, "artifact": {"sha256": %q}}`, storage.URL, digest),
		}[r.URL.Path]
		if !ok || r.Header.Get("Authorization") != "Token letmein" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, answer)
	}))
	defer server.Close()
	mustRun(t, "collection", "publish", "-s", server.URL, "--token", "letmein", "acme-tools-1.0.0.tar.gz")
	mustRun(t, "collection", "install", "-s", server.URL, "--api-key", "letmein", "acme.tools")
	mustRun(t, "collection", "verify", "-s", server.URL, "--token", "letmein", "acme.tools")
}
