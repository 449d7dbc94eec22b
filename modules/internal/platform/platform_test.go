package platform

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"playc/modules/internal/fixture"
)

func TestServiceManager(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"systemd":      {"proc/1/comm": "systemd\n"},
		"openrc":       {"proc/1/comm": "init\n", "sbin/openrc": "", "etc/init.d/cron": ""},
		"sysvinit":     {"proc/1/comm": "bash\n", "etc/init.d/cron": ""},
		"openwrt_init": {"proc/1/comm": "procd\n"},
		"tini":         {"proc/1/comm": "tini\n", "run/systemd/system/x": ""},
		"service":      {},
	} {
		if got := Tree(fixture.Tree(t, files)).ServiceManager(); got != want {
			t.Errorf("%v: got %s, want %s", files, got, want)
		}
	}
}

func TestDNF5IsToldByItsLink(t *testing.T) {
	tree := Tree(fixture.Tree(t, map[string]string{"usr/bin/dnf5": "", "usr/bin/dnf": "-> dnf5"}))
	if got := tree.PackageManager("RedHat"); got != "dnf5" {
		t.Errorf("got %s", got)
	}
}

func TestFullNameFromHosts(t *testing.T) {
	for hosts, want := range map[string]string{
		"127.0.1.1 web.example.org web":                  "web.example.org",
		"127.0.1.1 web web.example.org # ours":           "web.example.org",
		"127.0.0.1 localhost\n127.0.0.1 web.example web": "localhost",
		"::1 six.example web\n10.0.0.1 four.example web": "four.example",
		"# 127.0.1.1 web.example.org web":                "web",
	} {
		tree := Tree(fixture.Tree(t, map[string]string{"etc/hosts": hosts, "etc/nsswitch.conf": "hosts: files"}))
		if got := tree.FullName(t.Context(), "web"); got != want {
			t.Errorf("%q: got %s, want %s", hosts, got, want)
		}
	}
}

func TestParseMount(t *testing.T) {
	got, ok := ParseMount(`/dev/a /my\040disk\134 ext4 rw 0 2`)
	if diff := cmp.Diff(Mount{"/dev/a", `/my disk\`, "ext4", "rw", []int{0, 2}}, got); !ok || diff != "" {
		t.Error(ok, diff)
	}
}

func TestMemoLoadsAgainOnlyAfterAChange(t *testing.T) {
	file, loads := filepath.Join(t.TempDir(), "status"), 0
	var memo Memo[int]
	get := func() int {
		n, _ := memo.Get(file, func() (int, error) { loads++; return loads, nil })
		return n
	}
	write := func(content string, age time.Duration) {
		stamp := time.Now().Add(-age)
		if os.WriteFile(file, []byte(content), 0o644) != nil || os.Chtimes(file, stamp, stamp) != nil {
			t.Fatal("cannot write", file)
		}
	}
	write("a", time.Hour)
	got := []int{get(), get()}
	write("b", time.Minute)
	got = append(got, get(), get())
	write("c", -time.Hour) // not settled, so its time cannot be trusted
	if diff := cmp.Diff([]int{1, 1, 2, 2, 3, 4}, append(got, get(), get())); diff != "" {
		t.Error(diff)
	}
}

func TestMemoHeedsOtherFiles(t *testing.T) {
	dir, loads := fixture.Tree(t, map[string]string{"status": "", "old": ""}), 0
	past := time.Now().Add(-time.Hour)
	var memo Memo[int]
	get := func(change error) int {
		if change != nil {
			t.Fatal(change)
		}
		n, _ := memo.Get(dir+"/status", func() (int, error) { loads++; return loads, nil }, dir+"/other")
		return n
	}
	got := []int{get(os.Chtimes(dir+"/status", past, past)), get(os.Chtimes(dir+"/old", past, past)),
		get(os.Rename(dir+"/old", dir+"/other")), get(nil), get(os.Remove(dir + "/other"))}
	if diff := cmp.Diff([]int{1, 1, 2, 2, 3}, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzReleaseFiles(f *testing.F) {
	f.Add("NAME=\"openSUSE Leap\"\nVERSION_ID=15.6", "Rocky Linux release 9 (Blue)")
	f.Add("ID=centos\nVERSION=\"(\"", `\04`)
	dir := fixture.Tree(f, map[string]string{"etc/os-release": ""})
	f.Fuzz(func(t *testing.T, release, banner string) {
		if os.WriteFile(dir+"/etc/os-release", []byte(release), 0o644) != nil || os.WriteFile(dir+"/etc/redhat-release", []byte(banner), 0o644) != nil {
			t.Fatal("cannot write to", dir)
		}
		ParseMount(banner)
		if d := Tree(dir).Distribution(); d.Name == "" || d.Version == "" {
			t.Errorf("%+v", d)
		}
	})
}
