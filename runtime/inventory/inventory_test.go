package inventory_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"playc/builtins/gate"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/inventory"
)

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, source string) (*inventory.Inventory, *diag.List) {
	t.Helper()
	var warnings diag.List
	inv, err := inventory.Load(t.Context(), []string{source}, inventory.Options{Warn: func(d *diag.Diagnostic) { warnings = append(warnings, d) }})
	if err != nil {
		t.Fatal(err)
	}
	return inv, &warnings
}

func TestLayersAreSharedAndLabelled(t *testing.T) {
	inv, _ := load(t, "testdata/hosts")
	one, err1 := inv.Layers("web01", "")
	two, err2 := inv.Layers("web02", "")
	if err := errors.Join(err1, err2); err != nil {
		t.Fatal(err)
	}
	var labels []string
	for _, layer := range one {
		labels = append(labels, layer.Label)
	}
	want := []string{"inventory vars of group prod", "group_vars/web beside the inventory", "inventory vars of the host", "magic variable", "host_vars/web01 beside the inventory"}
	if !slices.Equal(labels, want) || one[0].Vars != two[0].Vars || one[1].Vars != two[1].Vars {
		t.Errorf("layers %q; want %q, with the groups' dicts shared", labels, want)
	}
}

func TestChangesSurviveRefreshAndLeaveOldAnswersAlone(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "hosts"), "a x=1\n")
	inv, _ := load(t, path)
	groupsBefore := inv.Groups()
	layersBefore, _ := inv.Layers("a", "")
	for _, want := range []bool{true, false} {
		version := inv.Version()
		added, err1 := inv.AddHost("new", []string{"late"}, nil)
		set, err2 := inv.AddHost("a", nil, value.NewDict(1).Set("x", value.Int(2)))
		grouped, err3 := inv.GroupBy("a", "kind", []string{"kinds"})
		if err := errors.Join(err1, err2, err3); err != nil || added != want || set != want || grouped != want || (inv.Version() != version) != want {
			t.Errorf("changed: %v %v %v, want %v; %v", added, set, grouped, want, err)
		}
	}
	if value.Repr(groupsBefore) != "{'all': ['a'], 'ungrouped': ['a']}" || inv.Merge(layersBefore).At("x") != value.Int(1) {
		t.Error("an earlier answer has changed")
	}
	write(t, path, "a\nb\n")
	if err := inv.Refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	const want = "{'all': ['new', 'b', 'a'], 'ungrouped': ['b'], 'late': ['new'], 'kind': ['a'], 'kinds': ['a']}"
	if got := value.Repr(inv.Groups()); got != want {
		t.Errorf("groups = %s, want %s", got, want)
	}
	if _, err := inv.GroupBy("a", "kinds", []string{"kind"}); err == nil {
		t.Error("a cycle of groups was accepted")
	}
}

func TestAHostsNameCannotLeadOutOfHostVars(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "host_vars/late.yml"), "own: 1")
	write(t, filepath.Join(dir, "private.yml"), "own: 2")
	inv, _ := load(t, write(t, filepath.Join(dir, "hosts"), ""))
	for name, want := range map[string]value.Value{"late": value.Int(1), "../private": value.None} {
		_, err1 := inv.AddHost(name, nil, nil)
		layers, err2 := inv.Layers(name, "")
		if got := inv.Merge(layers).At("own"); got != want || errors.Join(err1, err2) != nil {
			t.Errorf("%s: own = %v, want %v; %v %v", name, got, want, err1, err2)
		}
	}
}

func TestBrokenSourcesNameTheirLine(t *testing.T) {
	for name, c := range map[string][2]string{
		"a.ini":  {"[g]\nh\nh2 oops\n", "a.ini:3: Failed to parse inventory with 'ini' plugin: expected key=value"},
		"b.ini":  {"[g:children]\n\nnone\n", "b.ini:3: Failed to parse inventory with 'ini' plugin: Section [g:children] includes undefined"},
		"c.yml":  {"g:\n  hosts:\n    - h\n", `c.yml:2:3: Failed to parse inventory with 'yaml' plugin: Invalid "hosts" entry`},
		"d.toml": {"[g]\nhosts = \n", "d.toml:2:9: Failed to parse inventory with 'toml' plugin"},
		"e.ini":  {"h[0:9999][0:9999]", "more than 1000000 hosts"},
	} {
		if _, warnings := load(t, write(t, filepath.Join(t.TempDir(), name), c[0])); !strings.Contains(warnings.Error(), c[1]) {
			t.Errorf("%s: %v; want %s", name, warnings, c[1])
		}
	}
}

func TestPythonPluginsAreRefusedWithoutTheBridge(t *testing.T) {
	dir := t.TempDir()
	_, err := inventory.Load(t.Context(), []string{write(t, filepath.Join(dir, "ec2.yml"), "plugin: amazon.aws.aws_ec2")}, inventory.Options{})
	if diag.ExitCode(err) != diag.ExitParse || !strings.Contains(err.Error(), "amazon.aws.aws_ec2") {
		t.Errorf("an inventory plugin: %v", err)
	}
	write(t, filepath.Join(dir, "vars_plugins/own.py"), "")
	inv, _ := load(t, "a,")
	if _, err = inv.Layers("a", dir); diag.ExitCode(err) != diag.ExitParse || !strings.Contains(err.Error(), "own.py") {
		t.Errorf("a vars plugin: %v", err)
	}
}

func TestAShutGateKeepsLookupsOutOfPlugins(t *testing.T) {
	path := write(t, filepath.Join(t.TempDir(), "more.yml"), "plugin: constructed\ncompose: {said: \"lookup('pipe', 'echo ran')\"}")
	for noExec, want := range map[bool]string{false: "ran", true: "None"} {
		ctx := t.Context()
		if noExec {
			ctx = gate.Shut(ctx)
		}
		inv, err := inventory.Load(ctx, []string{"a,", path}, inventory.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if layers, err := inv.Layers("a", ""); err != nil || value.Text(inv.Merge(layers).At("said")) != want {
			t.Errorf("shut=%v: said = %v, %v", noExec, inv.Merge(layers).At("said"), err)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	inv, _ := load(t, "testdata/hosts")
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			name := fmt.Sprint("late", i)
			_, err1 := inv.AddHost(name, []string{"web"}, nil)
			layers, err2 := inv.Layers(name, "")
			hosts, err3 := inv.Match("prod")
			if err := errors.Join(err1, err2, err3); err != nil || !slices.Contains(hosts, name) || inv.Merge(layers).At("port") != value.Int(80) {
				t.Errorf("%s is not among %v with its group's variables; %v", name, hosts, err)
			}
		})
	}
	group.Wait()
}

func FuzzINI(f *testing.F) {
	for _, seed := range []string{"[a:children]\nb\n[b]\nh[01:03]:22 x='[1, {2: (3,)}]' # c\n[a:vars]\ny=r'\\''", "[::1]:2\n[a:c:2]", "[a:children]\na"} {
		f.Add(seed)
	}
	path := filepath.Join(f.TempDir(), "hosts.ini")
	f.Fuzz(func(t *testing.T, text string) {
		inv, warnings := load(t, write(t, path, text))
		if all, _ := inv.Match("all"); len(*warnings) == 0 && len(all) != len(inv.Hosts()) {
			t.Errorf("all has %q of %q", all, inv.Hosts())
		}
	})
}

func FuzzMatch(f *testing.F) {
	for _, seed := range []string{"prod[1:]:&w*:!web0[!1]", "~(a", "[", "!", "web[-9]", "::1,a[1-2]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		inv, _ := load(t, "testdata/hosts")
		hosts, _ := inv.Match(pattern)
		for i, name := range hosts {
			if _, known := inv.Host(name); !known || slices.Contains(hosts[:i], name) {
				t.Errorf("Match(%q) = %q", pattern, hosts)
			}
		}
	})
}

func BenchmarkFleet(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		var text strings.Builder
		for i := range size {
			fmt.Fprintf(&text, "[rack%d]\nhost%d ansible_host=10.0.%d.%d\n", i/50, i, i/250, i%250)
		}
		path := write(b, filepath.Join(b.TempDir(), "hosts"), text.String())
		b.Run(fmt.Sprint("load/", size), func(b *testing.B) {
			for b.Loop() {
				inv, _ := load(b, path)
				hosts, _ := inv.Match("all")
				for _, host := range hosts {
					if _, err := inv.Layers(host, ""); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
		b.Run(fmt.Sprint("add/", size), func(b *testing.B) {
			for b.Loop() {
				inv, _ := load(b, "a,")
				for i := range size {
					name := fmt.Sprint("host", i)
					_, err1 := inv.AddHost(name, nil, nil)
					_, err2 := inv.GroupBy(name, fmt.Sprint("rack", i/50), nil)
					if err := errors.Join(err1, err2); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
