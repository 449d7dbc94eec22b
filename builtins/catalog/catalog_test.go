package catalog_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"playc/builtins/catalog"
	"playc/ir/diag"
	"playc/runtime/files"
)

const project = `
-- play/library/copy.py --
-- play/library/getent.py --
-- play/library/own.sh --
-- play/library/notes.md --
-- play/library/attic/ping.py --
-- play/action_plugins/first.py --
    BYPASS_HOST_LOOP = True
-- play/filter_plugins/written.py --
class FilterModule:
    def filters(self):
        return {"unique": None, "mine": None}
# nothing for the table
-- play/test_plugins/computed.py --
class TestModule:
    def tests(self):
        return elsewhere.table()
-- configured/modules/a/b/deep.py --
-- play/collections/ansible_collections/a/b/plugins/modules/new.py --
-- play/collections/ansible_collections/a/b/plugins/modules/sub/below.py --
-- play/collections/ansible_collections/a/b/plugins/action/shared.py --
-- play/collections/ansible_collections/a/b/meta/runtime.yml --
action_groups:
  all: [new, {metadata: {extend_group: more}}]
  more: [sub.below, {metadata: {extend_group: [all], typo: 1}}]
plugin_routing:
  action:
    new: {redirect: a.b.missing}
  modules:
    old: {redirect: a.b.new, deprecation: {warning_text: Use new.}}
    new: {action_plugin: a.b.shared}
    gone: {tombstone: {warning_text: For good.}}
    circle: {redirect: a.b.circle}
    away: {redirect: c.d.away}
`

func open(t *testing.T, warn diag.Sink) *catalog.Catalog {
	dir := t.TempDir()
	tree, err := txtar.FS(txtar.Parse([]byte(project)))
	if err == nil {
		err = os.CopyFS(dir, tree)
	}
	if err != nil {
		t.Fatal(err)
	}
	c := catalog.New(catalog.Options{
		Load: files.New(nil, nil, nil).Load, IgnoredEndings: []string{".md"}, Warn: warn,
		PluginPaths: func(kind string) []string { return []string{filepath.Join(dir, "configured", kind)} },
	})
	c.AddPlaybookDir(filepath.Join(dir, "play"))
	return c
}

func TestActionsResolveInTheReferencesOrder(t *testing.T) {
	c := open(t, nil)
	for name, want := range map[string]string{
		"copy":                   "ansible.legacy.copy copy.py copy.py", // without ansible-core's action, the pre-flight names the file
		"template":               "ansible.builtin.template copy.py .",
		"getent":                 "ansible.legacy.getent . getent.py",
		"ansible.builtin.getent": "ansible.builtin.getent . .",
		"own":                    "ansible.legacy.own . own.sh",
		"ping":                   "ansible.builtin.ping . .", // folders below a playbook's library are not searched
		"deep":                   "ansible.legacy.deep . deep.py",
		"first":                  "ansible.legacy.first first.py . once",
		"new":                    "a.b.new shared.py new.py",
		"a.b.old":                "a.b.new shared.py new.py a.b.old has been deprecated. Use new.",
		"a.b.sub.below":          "a.b.sub.below . below.py",
		"a.b.below":              "couldn't resolve module/action 'a.b.below'",
		"notes":                  "couldn't resolve module/action 'notes'",
		"a.b.gone":               "the 'a.b.gone' module has been removed. For good.",
		"a.b.circle":             "the redirect from a.b.circle to a.b.circle leads nowhere; see its collection's meta/runtime.yml",
		"a.b.away":               "couldn't resolve module/action 'a.b.away'. It is in the collection c.d; install that with 'ansible-galaxy collection install c.d'",
	} {
		var got string
		if a, err := c.Action(name, []string{"a.b"}); err != nil {
			got = err.Error()
		} else if got = strings.Join([]string{a.Name, filepath.Base(a.Plugin), filepath.Base(a.Source), a.Deprecated}, " "); a.Once {
			got += "once"
		}
		if strings.TrimSpace(got) != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestFiltersAndTestsAreFoundWithoutRunningThem(t *testing.T) {
	c := open(t, nil)
	for _, test := range []struct {
		kind, name, file string
		may, sure        bool
	}{
		{"filter", "unique", "written.py", true, true},
		{"filter", "sort", ".", false, false},
		{"test", "anything", "computed.py", true, false},
	} {
		may, sure := c.MayShadow(test.kind, test.name)
		if file := filepath.Base(c.PluginFile(test.kind, test.name)); file != test.file || may != test.may || sure != test.sure {
			t.Errorf("%+v: got %s, %t, %t", test, file, may, sure)
		}
	}
}

func TestGroupsExtendEachOther(t *testing.T) {
	var warnings []string
	c := open(t, func(d *diag.Diagnostic) { warnings = append(warnings, d.Text) })
	members, err := c.Group("a.b.all")
	if err != nil || !slices.Equal(members, []string{"a.b.new", "a.b.sub.below"}) || len(warnings) != 1 || !strings.HasSuffix(warnings[0], "unexpected keys: typo") {
		t.Errorf("got %v, %v, with the warnings %q", members, err, warnings)
	}
	if _, err := c.Group("a.b.none"); err == nil {
		t.Error("a group that does not exist was found")
	}
}

func TestAnotherMajorReleaseOfACollectionKeepsItsOwnModules(t *testing.T) {
	const name = "community.crypto.openssl_privatekey"
	for _, c := range []struct {
		version, site string
		native        bool
	}{{"3.0.2", "/site", true}, {"2.26.0", "/site", false}, {"30.1.0", "/site", false}, {"2.26.0", "", true}} {
		root := t.TempDir()
		tree, err := txtar.FS(txtar.Parse([]byte("-- plugins/modules/openssl_privatekey.py --\n-- MANIFEST.json --\n" + `{"collection_info": {"version": "` + c.version + `"}}`)))
		if err == nil {
			err = os.CopyFS(filepath.Join(root, "ansible_collections/community/crypto"), tree)
		}
		if err != nil {
			t.Fatal(err)
		}
		found, err := catalog.New(catalog.Options{CollectionPaths: []string{root}, Site: func() string { return c.site }}).Action(name, nil)
		if err != nil || found.IsNative() != c.native {
			t.Errorf("%+v: got %+v, %v", c, found, err)
		}
	}
}
