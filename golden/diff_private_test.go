package golden

import (
	"strings"
	"testing"
)

// Each task would show the file @@ in a way of its own.
const printingTasks = `
- hosts: all
  tasks:
    - copy: {src: "@@", dest: /copied}
    - copy: {src: link, dest: /linked}
    - copy: {src: "{{ playbook_dir }}/", dest: /all}
    - template: {src: "@@", dest: /rendered}
    - copy: {content: "{{ lookup('file', '@@') | reverse }} {{ lookup('file', '@@') }}", dest: /looked}
    - copy: {content: "{% include '@@' %}", dest: /included}
    - script: "@@"
    - include_vars: "@@"
    - debug: {msg: "{{ word | default('') }}"}
    - include_tasks: "@@"
`

func showsNothing(t *testing.T, text string, wanted ...string) {
	t.Helper()
	if contains(t, text, wanted...); strings.Contains(text, "hunter2") || strings.Contains(text, "2retnuh") {
		t.Error(text)
	}
}

func TestDiffShowsNothingThatGitIgnores(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- .gitignore --
.env
private/
-- .env --
word: hunter2
-- private/deep/token --
word: hunter2
-- private/hosts --
web1
-- site.yml --
[{hosts: all, tasks: []}]
`)
	p.shell("git init -q; commit first; git tag first")
	const rest = " -i private/hosts site.yml"
	old := t.TempDir()
	p.shell("cp -R .env private site.yml " + old)
	for _, name := range []string{".env", "private/deep/token", p.dir + "/.env"} {
		p.write("site.yml", strings.ReplaceAll(printingTasks, "@@", name))
		p.shell("ln -sf " + name + " link; commit next")
		for _, revisions := range []string{"first", "first...HEAD", "HEAD..first", "--from " + old} {
			showsNothing(t, p.output("diff "+revisions+rest), "copy /copied", "? "+strings.TrimPrefix(name, p.dir+"/")+" is kept out of git, and was not read")
		}
	}
	contains(t, p.output("diff first --allow-read .env"+rest), "hunter2")

	p.write(".gitignore", "private/\n")
	p.shell("git -c user.name=a -c user.email=a@localhost commit -qam unignore")
	for _, revisions := range []string{"first", "first..HEAD"} {
		showsNothing(t, p.output("diff "+revisions+rest), ".env is kept out of git")
	}
}

func TestNoCommandShowsAPasswordOrAKey(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"vault_password_file = key", "vault_identity_list = a@key", "private_key_file = key", "become_password_file = key", ""} {
		p := newProject(t, "-- ansible.cfg --\n[defaults]\n"+setting+"\n-- site.yml --\n[{hosts: all, tasks: []}]\n")
		rest := " -i web1, site.yml"
		if setting == "" {
			rest += " --vault-password-file key"
		}
		p.shell("git init -q; commit first; ln -s key link")
		p.write("key", "word: hunter2\n")
		for _, command := range []string{"render key", "render link --show-secrets", "eval lookup('file','key')|reverse --show-secrets"} {
			showsNothing(t, p.output(command+rest), "holds a password or a key")
		}
		showsNothing(t, p.output("render key --allow-exec"+rest), "********")
		p.write("site.yml", strings.ReplaceAll(printingTasks, "@@", "key"))
		showsNothing(t, p.output("compile --dump-ir"+rest))
		p.write("ansible.cfg", "[defaults]\n")
		showsNothing(t, p.output("diff"+rest), "key holds a password or a key")
	}
}

func TestDiffTakesNoOtherFileForCachedFacts(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- ansible.cfg --
[defaults]
fact_caching = jsonfile
fact_caching_connection = private
-- .gitignore --
*.json
-- private/login.json --
{"word": "hunter2"}
-- site.yml --
[{hosts: all, tasks: []}]
`)
	p.shell("git init -q; commit first")
	p.write("site.yml", `[{hosts: all, tasks: [debug: {msg: "{{ word }}"}]}]`)
	showsNothing(t, p.output("diff -i login, site.yml"), "+ debug")
	contains(t, p.output("diff -i login, site.yml --facts private"), "hunter2")
}
