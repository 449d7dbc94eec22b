package golden

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (p *project) shell(script string) string {
	p.t.Helper()
	out, _ := p.run(0, "/bin/sh", "-ec", `commit() { git add -A; git -c user.name=a -c user.email=a@localhost commit -qm "$1"; }; `+script)
	return out
}

func TestDiffTakesGitsRevisions(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- .gitignore --
installed/
-- infra/ansible.cfg --
[defaults]
inventory = hosts
roles_path = installed
-- infra/hosts --
web1
-- infra/installed/app/tasks/main.yml --
- copy: {content: "{{ a }} {{ b }}\n", dest: /etc/app}
-- infra/group_vars/all/a.yml --
a: 1
-- infra/group_vars/all/b.yml --
b: 1
-- infra/site.yml --
- {hosts: all, roles: [app]}
`)
	scratch := t.TempDir()
	p.env = append(p.env, "TMPDIR="+scratch)
	p.shell(`git init -qb main; commit first; git checkout -qb topic; echo 'a: 2' >infra/group_vars/all/a.yml; commit a
		git branch hosts; git checkout -q main; echo 'b: 2' >infra/group_vars/all/b.yml; commit b; echo '- {' >infra/site.yml; commit broken; git tag broken; git reset -q --hard HEAD^`)
	p.dir = filepath.Join(p.dir, "infra")
	contains(t, p.output("diff site.yml"), "No change from HEAD to the working tree: no file differs.")
	p.write("group_vars/all/a.yml", "a: 3\n")
	state := p.shell("git status --short; cksum ../.git/index")
	for revisions, want := range map[string]string{
		"": "-1 2\n+3 2\n", "HEAD~1": "-1 1\n+3 2\n", "HEAD~1..": "-1 1\n+1 2\n", "main..topic": "-1 2\n+2 1\n", "main...topic": "-1 1\n+2 1\n",
		"topic^!": "-1 1\n+2 1\n", ":/first": "-1 1\n+3 2\n", "hosts --": "-2 1\n+3 2\n",
	} {
		if r := p.diff(strings.Fields(revisions + " site.yml")...); len(r.Changes) != 1 || len(r.CannotTell) > 0 || !strings.HasSuffix(r.Changes[0].Parts[0].Diff, want) {
			t.Errorf("%q gives %+v, want %q", revisions, r, want)
		}
	}
	contains(t, p.output("diff "+filepath.Join(p.dir, "site.yml")+" -i "+filepath.Join(p.dir, "hosts")), "+     3 2", "group_vars/all/a.yml:1 (a)")
	contains(t, p.output("diff nowhere site.yml"), "no revision 'nowhere'")
	contains(t, p.output("diff broken site.yml"), "broken does not load: infra/site.yml:")
	contains(t, p.output("diff missing.yml"), "missing.yml could not be found")
	if left, _ := os.ReadDir(scratch); len(left) > 0 || p.shell("git status --short; cksum ../.git/index") != state {
		t.Errorf("it has touched the checkout, or left %v", left)
	}
	contains(t, newProject(t, "-- site.yml --\n").output("diff site.yml"), "--from DIR")
}

func TestDiffSeesASubmoduleMoveOrGo(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- site.yml --\n[{hosts: all, tasks: [ping: ]}]\n-- lib/a --\n")
	p.shell("cd lib; git init -q; commit first; cd ..; git init -q; commit first 2>&1; cd lib; echo 2 >a; commit second")
	contains(t, p.output("diff -i web1, site.yml"), "the submodule lib has changed")
	p.shell("git rm -qf --cached lib; rm -rf lib")
	contains(t, p.output("diff -i web1, site.yml"), "the submodule lib has changed")
}

func TestDiffDoesNotTakeAMissingSourceForAnEmptyOne(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- site.yml --\n[{hosts: all, tasks: [copy: {src: motd, dest: /etc/motd}]}]\n-- motd --\nWelcome\n")
	p.shell("git init -q; commit first; rm motd")
	contains(t, p.output("diff -i web1, site.yml"), "content: its source has no file")
}

func TestDiffIsQuietOnResultsThatNoChangeIsNear(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- site.yml --
- hosts: all
  tasks:
    - copy: {content: one, dest: /etc/app.conf}
    - {command: uname -r, register: kernel}
    - {command: cat /etc/app.conf, register: app}
    - copy: {content: "{{ kernel.stdout }}", dest: /far}
    - copy: {content: "{{ app.stdout }}", dest: /near}
`)
	p.shell("git init -q; commit first")
	p.write("site.yml", strings.Replace(p.read("site.yml"), "one", "two", 1))
	for _, format := range []string{"text", "markdown"} {
		text := p.output("diff -i web1, site.yml --format " + format)
		if contains(t, text, "copy /near"); strings.Contains(text, "/far") {
			t.Error(text)
		}
	}
	contains(t, p.output("diff -i web1, site.yml --format json"), `"/far"`, `"indirect": true`)
}

func TestDiffRunsNothingOfARepository(t *testing.T) {
	t.Parallel()
	p := newProject(t, trappedProject)
	for _, name := range []string{"password", "other-client", "named", "trap"} {
		p.write(name+".sh", "#!/bin/sh\ntouch \"$HOME/mark-"+name+"\"; cat\n")
	}
	p.write(".gitattributes", "* filter=mine diff=mine export-subst\n")
	p.shell(`git init -q; commit first; echo changed >>templates/page.j2; commit second; echo again >>templates/page.j2
		for key in filter.mine.clean filter.mine.smudge diff.mine.textconv diff.external core.fsmonitor core.pager; do git config $key "$PWD/trap.sh"; done
		for hook in post-checkout post-index-change reference-transaction; do cp trap.sh .git/hooks/$hook; done`)
	before := p.files()
	for _, revisions := range []string{"", "HEAD^", "HEAD^..HEAD", "HEAD^...HEAD"} {
		contains(t, p.output("diff "+revisions+" site.yml --vault-password-file named.sh"), "only a run knows the play's hosts", "--allow-exec")
	}
	if after := p.files(); !slices.Equal(before, after) {
		t.Errorf("it left %q", slices.DeleteFunc(after, func(path string) bool { return slices.Contains(before, path) }))
	}
	if p.shell("git status </dev/null"); !slices.Contains(p.files(), "mark-trap") {
		t.Error("git itself leaves no mark either")
	}
}

func TestDiffReportsAChangedSecret(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- hosts --
web1
[db]
db1
-- password --
sesame
-- page.j2 --
user = app
key = {{ key }}
-- site.yml --
- hosts: all
  tasks:
    - {template: {src: page.j2, dest: /etc/app}, when: "'db' in group_names"}
    - {command: "login {{ inline }}", no_log: true}
`)
	const seal = `mkdir -p group_vars host_vars; echo "key: hunter2-$N" | playc vault encrypt --vault-id password --output group_vars/db.yml - 2>&1
		playc vault encrypt_string --vault-id password -n inline hunter2-$N | tee host_vars/web1.yml >host_vars/db1.yml; `
	p.shell("N=1; " + seal + "git init -q; commit first; N=2; " + seal)
	opened, sealed := p.output("diff -i hosts site.yml --vault-id password"), p.output("diff -i hosts site.yml")
	contains(t, opened, "-     key = ********\n+     key = ********\n", "cmd: differs, and the task has no_log", "group_vars/db.yml:1 (key)")
	contains(t, sealed, "Cannot tell, for db1\n? the vault group_vars/db.yml has changed", "the vault of 'inline' has changed")
	if shown := opened + sealed + p.output("render page.j2 -i hosts site.yml --vault-id password"); strings.Contains(shown, "hunter2") {
		t.Error(shown)
	}
	contains(t, p.output("render page.j2 -i hosts site.yml --vault-id password --show-secrets"), "user = app\nkey = hunter2-2\n")

	p.shell("commit second; N=2; " + seal)
	contains(t, p.output("diff -i hosts site.yml --vault-id password"), "No change")
	p.shell("commit third; echo 'other: 1' >group_vars/all.yml")
	p.run(11, "playc", "diff", "-i", "hosts", "site.yml", "--detailed-exit-code")
}

func TestDiffsMarkdownIsInertAndBounded(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- hosts --\nweb[001:300]\n</summary>@team*\n-- site.yml --\n[{hosts: all, tasks: []}]\n")
	p.shell("git init -q; commit first")
	p.write("page.j2", "```\n# <img src=x>\n````\n{% for n in range(20) %}{{ (inventory_hostname ~ n) | hash('sha256') }}\n{% endfor %}")
	p.write("site.yml", `[{hosts: all, order: sorted, tasks: [{name: "a\n`+"`````"+`\n[link](x)", template: {src: page.j2, dest: /x}}]}]`)
	text := p.output("diff -i hosts site.yml --format markdown")
	contains(t, text, "more sections left out", "&lt;/summary&gt;&#64;team&#42;")
	fence := ""
	for line := range strings.Lines(text) {
		switch line = strings.TrimSpace(line); {
		case fence == "" && strings.HasPrefix(line, "```"):
			fence = strings.TrimSuffix(line, "diff")
		case fence != "" && strings.HasPrefix(line, fence):
			fence = ""
		case fence == "" && strings.ContainsAny(line, "@[*`") && !strings.Contains(line, "--format text"):
			t.Errorf("this is read as markup: %s", line)
		}
	}
	if len(text) > 65536 || fence != "" {
		t.Errorf("it has %d bytes, and ends within %q", len(text), fence)
	}
}

func TestAnInsertedTaskChangesOnlyItsOwnLinesOfTheDump(t *testing.T) {
	t.Parallel()
	p := newProject(t, "")
	must(t, os.CopyFS(p.dir, os.DirFS("../tools/bench/workloads")))
	const dump, path, inserted = "compile --dump-ir -i web1, site.yml", "roles/app/tasks/main.yml", "- name: Inserted\n  ping:\n\n"
	before, tasks := p.output(dump), p.read(path)
	count := strings.Count(before, `task "`) + strings.Count(before, `handler "`)
	if lines := strings.Count(before, "\n"); lines > 4*count {
		t.Errorf("%d tasks take %d lines", count, lines)
	}
	own := fmt.Sprintf("%-76s  %s  native\n    call ping\n", `  task "Inserted"`, path)
	for _, next := range []string{"- name: Check the platform", "- name: Set the limits"} {
		p.write(path, strings.Replace(tasks, next, inserted+next, 1))
		if after := p.output(dump); after == before || strings.Replace(after, own, "", 1) != before {
			t.Errorf("other lines have changed:\n%s", after)
		}
	}
	p.write(path, "- debug: {msg: "+strings.Repeat("word ", 99)+strings.Repeat("x", 300)+"}\n  name: "+strings.Repeat("long ", 23))
	for line := range strings.Lines(p.output(dump)) {
		if len(line) > 121 {
			t.Errorf("too wide: %s", line)
		}
	}
}
