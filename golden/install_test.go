package golden

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLinkNeverReplacesAFile(t *testing.T) {
	p := newProject(t, "-- bin/ansible-vault --\nsomebody's own\n")
	files := func() int {
		entries, err := os.ReadDir(filepath.Join(p.dir, "bin"))
		must(t, err)
		return len(entries)
	}
	if _, stderr := p.run(1, "playc", "link", "bin"); files() != 1 || !strings.Contains(stderr, "bin/ansible-vault exists") {
		t.Errorf("%d files after:\n%s", files(), stderr)
	}
	p.run(2, "playc", "link", "bin", "../ansible")
	p.run(0, "playc", "link", "bin", "ansible", "ansible-playbook")
	p.run(0, "playc", "link", "bin", "ansible") // its own link is no obstacle
	version, _ := p.run(0, filepath.Join(p.dir, "bin/ansible-playbook"), "--version")
	contains(t, version, "ansible-playbook [core 2.20.3]\n", "executable location = "+p.dir+"/bin/ansible-playbook\n")
	p.run(0, "playc", "link", "--remove", "bin")
	if files() != 1 || p.read("bin/ansible-vault") != "somebody's own\n" {
		t.Errorf("%d files are left", files())
	}
}

func TestCompletion(t *testing.T) {
	p := newProject(t, `
-- hosts --
[web]
web1
[db]
db1
-- site.yml --
- {hosts: all, tasks: [{ping: {}, tags: [config, deploy]}]}
`)
	p.env = append(p.env, "ANSIBLE_VERBOSITY=2", "ANSIBLE_ASK_VAULT_PASS=1")
	for line, want := range map[string]string{
		"playc run -i hosts --limit db,w":           "db,web\ndb,web1\n:4\n",
		"ansible -i hosts d":                        "db\ndb1\n:4\n",
		"ansible-playbook site.yml --tags deploy,c": "deploy,config\n:4\n",
		"ansible-playbook --synt":                   "--syntax-check\n:4\n",
	} {
		words := strings.Fields(line)
		if got, _ := p.run(0, words[0], append([]string{"__completeNoDesc"}, words[1:]...)...); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	script, _ := p.run(0, "playc", "completion", "bash", "ansible-playbook")
	contains(t, script, "-F __start_ansible-playbook ansible-playbook")
}

func TestManualPages(t *testing.T) {
	p := newProject(t, "")
	p.run(0, "playc", "man", "man1")
	contains(t, p.read("man1/playc.1"), ".BR playc-run (1)")
	contains(t, p.read("man1/playc-run.1"), `\-i, \-\-inventory`, `\-\-verbose`)
	contains(t, p.read("man1/playc-vault-encrypt.1"), ".SH SYNOPSIS")
}
