package golden

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"playc/ir/secret"
	"playc/runtime/output"
)

// planted is a secret of awkward spelling. Its ends name the way in, and no quoting changes them.
func planted(way string) string {
	return "Zq" + way + `Zq \n"é' <&%41$x😀\ Zq` + way + "Zq"
}

var plantedEnd = regexp.MustCompile(`Zq\w+Zq`)

func quoted(way string) string {
	text, _ := json.Marshal(planted(way))
	return string(text)
}

func findsNoSecret(t *testing.T, where, text string) {
	t.Helper()
	if at := plantedEnd.FindStringIndex(text); at != nil {
		t.Errorf("%s shows a secret: %s", where, text[max(0, at[0]-300):min(len(text), at[1]+60)])
	}
}

// plantedProject has a secret at each way in. The variable `every` lists those that templates can reach.
func plantedProject(t *testing.T, tasks string) (p *project, flags []string) {
	t.Helper()
	var inventory, facts, added string
	every := []string{"in_file", "nested[0].deep", "lines", "inline", "extra_token", "hushed", "said.stdout", "lookup('file', 'vault-password')", "lookup('password', 'stored')"}
	for _, name := range secret.Logins {
		inventory += fmt.Sprintf("      %s: %s\n", name, quoted("inventory_"+name))
		facts += fmt.Sprintf("        %s: \"{{ lookup('env', 'FACT_%[1]s') }}\"\n", name)
		added += fmt.Sprintf("        %s: \"{{ lookup('env', 'ADDED_%[1]s') }}\"\n", name)
		every = append(every, name, "before."+name, "hostvars.added."+name)
	}
	p = newProject(t, `
-- hosts.yml --
all:
  hosts:
    web:
      ansible_connection: local
`+inventory+`
-- vault.yml --
in_file: `+quoted("vault")+`
nested: [{deep: `+quoted("nested")+`}]
lines: "ZqfirstZq line\r\nZqsecondZq line\n"
-- site.yml --
- hosts: web
  gather_facts: false
  vars_files: [vault.yml, inline.yml]
  vars:
    every: "{{ [`+strings.Join(every, ", ")+`] }}"
  tasks:
    - set_fact: {before: "{{ hostvars.web | dict2items | selectattr('key', 'match', 'ansible_.*(pass|key|token)') | items2dict }}"}
      no_log: "{{ careful }}"
    - set_fact: {hushed: `+quoted("no_log")+`}
      no_log: true
    - {command: printenv SAID, register: said, no_log: true}
    - no_log: "{{ careful }}"
      set_fact:
`+facts+`
    - no_log: "{{ careful }}"
      add_host:
        name: added
`+added+tasks)
	for _, name := range secret.Logins {
		p.env = append(p.env, "FACT_"+name+"="+planted("set_fact_"+name), "ADDED_"+name+"="+planted("add_host_"+name))
	}
	p.env = append(p.env, "SAID="+planted("stdout"), "ANSIBLE_BECOME_PASS="+planted("environment"))
	for _, name := range []string{"vault-password", "login-password", "become-password"} {
		p.write(name, planted(strings.ReplaceAll(name, "-", "_")))
	}
	p.write("stored", planted("password_lookup"))
	p.write("extra.yml", "extra_token: "+quoted("extra"))
	p.run(0, "ansible-vault", "encrypt", "--vault-id", "vault-password", "vault.yml")
	p.run(0, "ansible-vault", "encrypt_string", "--vault-id", "vault-password", "--output", "inline.yml", "-n", "inline", planted("inline")+"{#")
	return p, []string{"-i", "hosts.yml", "--vault-id", "vault-password", "-e", "@extra.yml"}
}

var watching = []string{
	"--diff", "--live", "--summary", "--profile", "--report", "out/run.html",
	"--connection-password-file", "login-password", "--become-password-file", "become-password",
}

// A playbook that hides what it should leaves no secret in any format, at any verbosity.
func TestNoOutputHasASecret(t *testing.T) {
	p, flags := plantedProject(t, `
    - {copy: {content: "{{ every | to_json }}", dest: "{{ playbook_dir }}/put"}, no_log: true}
    - {command: {argv: [echo, "{{ item }}"]}, loop: "{{ every[:8] }}", no_log: true}
    - {shell: "echo {{ in_file | quote }} >&2; false", retries: 1, delay: 0, no_log: true, ignore_errors: true}
    - {set_fact: {n: "{{ in_file | from_json }}"}, no_log: true, ignore_errors: true}
    - {include_tasks: more.yml, loop: ["{{ in_file }}"], no_log: true}
    - {fail: {msg: `+quoted("literal")+`}, no_log: true}
`)
	p.write("more.yml", "- ping:\n")
	p.write("ansible.cfg", "[defaults]\nlog_path = out/log\nretry_files_enabled = true\nretry_files_save_path = out\n"+
		"callbacks_enabled = junit, tree, profile_tasks, timer\ndisplay_args_to_stdout = false\n[callback_tree]\ndirectory = out/tree\n")
	p.write("out/made", "")
	p.env = append(p.env, "JUNIT_OUTPUT_DIR=out/junit", "AWX_ISOLATED_DATA_DIR="+filepath.Join(p.dir, "out"))
	flags = append(flags, "-e", "careful=true", "-vvvv")
	for _, format := range output.Formats() {
		if format.Stdout {
			p.env = append(p.env, "ANSIBLE_STDOUT_CALLBACK="+format.Name)
			stdout, stderr := p.run(2, "playc", append(append([]string{"run", "site.yml"}, flags...), watching...)...)
			findsNoSecret(t, format.Name, stdout+stderr)
		}
	}
	if len(plantedEnd.FindAllString(p.read("put"), -1)) < 6*len(secret.Logins) {
		t.Errorf("the secrets did not reach the file that the playbook puts them in:\n%s", p.read("put"))
	}
	kinds := map[string]bool{}
	must(t, fs.WalkDir(os.DirFS(p.dir), "out", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name == "out/made" {
			return err
		}
		kinds[strings.Split(name, "/")[1]] = true
		findsNoSecret(t, name, p.read(name))
		info, err := entry.Info()
		if err == nil && info.Mode() != 0o600 && name != "out/site.retry" {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
		return err
	}))
	if len(kinds) != 6 {
		t.Errorf("only %v were written", kinds)
	}

	for _, command := range [][]string{
		{"run", "site.yml", "--list-tasks", "--list-hosts", "--list-tags"}, {"run", "site.yml", "--syntax-check"},
		{"adhoc", "web", "-m", "ping", "-e", "@vault.yml"}, {"console"}, {"inventory", "--graph"},
		{"check", "site.yml", "--ansible-core", "2.16", "--upgrade-to", "2.20"},
		{"check", "site.yml"}, {"check", "site.yml", "--format", "json"}, {"check", "site.yml", "--format", "sarif"},
		{"compile", "site.yml", "--dump-ir"}, {"compile", "site.yml", "--raw"}, {"compile", "site.yml", "--dump-ir", "--host", "web"},
		{"diff", "--from", t.TempDir(), "site.yml"}, {"eval", "every", "site.yml"}, {"eval", "[in_file, nested, lines, inline, hushed, hostvars.web]", "site.yml"},
		{"explain", "in_file", "--host", "web", "site.yml"}, {"explain", "inline", "--host", "web", "site.yml"},
		{"explain", "ansible_password", "--host", "web", "site.yml"},
	} {
		cmd := p.command("playc", append(command, flags...)...)
		cmd.Stdin = strings.NewReader("ping\n")
		said, _ := cmd.CombinedOutput()
		if findsNoSecret(t, strings.Join(command, " "), string(said)); strings.Contains(string(said), "usage: ") {
			t.Errorf("%q did not run: %s", command, said)
		}
	}
}

// A careless playbook shows its secrets in the transcript, as under the reference, and nowhere else.
func TestWhatPlaycAddsHasNoSecret(t *testing.T) {
	p, flags := plantedProject(t, `
    - set_fact: {early: "{{ lookup('env', 'LATE') }}"}
    - name: "Write {{ in_file }}"
      copy: {content: "{{ item }}", dest: "{{ playbook_dir }}/put{{ n }}"}
      loop_control: {index_var: n}
      loop:
        - "{{ every | join('\n') }}"
        - "{{ {'key': every, in_file: 1} }}"
        - "{{ every | to_json | to_json }}"
        - "{{ every | to_nice_json(ensure_ascii=false) }} {{ every | tojson }}"
        - "{{ every | to_yaml }}"
        - "{{ every | to_nice_yaml(width=20) }}"
        - "list: {{ every }}"
        - "{{ every | map('quote') | join(' ') }} {{ every | map('regex_escape') | join(' ') }}"
        - "{{ every | map('urlencode') | join(' ') }} {{ every | map('e') | join(' ') }}"
    - shell: cat {{ playbook_dir }}/put*
    - slurp: {src: "{{ playbook_dir }}/put0"}
    - command: {argv: [echo, "{{ lookup('file', 'login-password') }} {{ lookup('file', 'become-password') }} {{ lookup('env', 'ANSIBLE_BECOME_PASS') }}"]}
    - shell: head -c 65530 /dev/zero | tr '\0' .; printf %s {{ in_file[:12] | quote }}; sleep 0.1; printf %s {{ in_file[12:] | quote }}
      when: split | default(false)
    - set_fact: {ansible_password: "{{ early }}"}
    - shell: cat {{ playbook_dir }}/put* >&2; false
`)
	p.env = append(p.env, "LATE="+planted("late"), "ANSIBLE_STDOUT_CALLBACK=json") // which sends the rest to stderr
	flags = append(append(flags, "site.yml", "-e", "careful=false"), watching...)
	transcript, rest := p.run(2, "ansible-playbook", flags...)
	contains(t, transcript, "ZqvaultZq")
	contains(t, rest, "[web] | ********\n", "+list: [", "SUMMARY", "PROFILE")
	findsNoSecret(t, "stderr", rest)
	findsNoSecret(t, "the report", p.read("out/run.html"))
	if strings.Contains(p.read("out/run.html"), base64.StdEncoding.EncodeToString([]byte("ZqvaultZq"))) {
		t.Error("the report has a secret in what slurp gave")
	}

	for _, name := range []string{"put0", "login-password", "become-password"} { // to a static command these are plain files of the project
		p.write(name, "plain")
	}
	p.write("page.j2", "{{ in_file }} {{ in_file | upper }} {{ inline | b64encode }} {{ in_file[2:] }}\n{{ nested | to_nice_yaml(width=20) }}{{ lines }}{{ ansible_password }}\n")
	for _, command := range []string{"diff --from " + t.TempDir(), "diff --format json --from " + t.TempDir(), "diff --format markdown --from " + t.TempDir(), "render page.j2"} {
		stdout, stderr := p.run(0, "playc", slices.Concat(strings.Fields(command), flags[:6], []string{"site.yml", "-e", "careful=false"})...)
		contains(t, stdout, "********")
		findsNoSecret(t, command, strings.ReplaceAll(stdout+stderr, "ZQ", "Zq"))
	}
	_, rest = p.run(2, "ansible-playbook", append(flags, "-e", `{"split": true}`)...)
	findsNoSecret(t, "a long line of live output", rest)
}

func TestAnswersToHiddenPromptsAreSecrets(t *testing.T) {
	p := newProject(t, `
-- site.yml --
- hosts: localhost
  gather_facts: false
  vars_prompt: [{name: typed, prompt: Typed, unsafe: true}]
  tasks:
    - {pause: {prompt: Paused, echo: false}, register: paused}
    - command: {argv: [echo, "{{ [typed, paused.user_input] | to_json }} {{ lookup('env', 'BOTH') }}"]}
`)
	p.env = append(p.env, "BOTH="+planted("login")+planted("become")+planted("vault"))
	term := p.atTerminal("ansible-playbook", "site.yml", "-k", "-K", "-J", "--live", "--summary", "--report", "run.html")
	for _, step := range [][2]string{{"SSH password: ", "login"}, {"SSH password]: ", "become"}, {"Vault password: ", "vault"}, {"Typed: ", "typed"}, {"Paused", "paused"}} {
		term.expect(step[0])
		term.press(planted(step[1]) + "\n")
	}
	shown := term.finish(0)
	contains(t, shown, `[localhost] | ["********", "********"] ********`)
	findsNoSecret(t, "the terminal", shown)
	findsNoSecret(t, "the report", p.read("run.html"))
}

func TestExcerptsHidePasswords(t *testing.T) {
	p := newProject(t, `
-- hosts --
db ansible_password=`+quoted("above")+`
web ansible_become_pass=ZqbareZq ansible_connection=nosuch
-- site.yml --
- {hosts: web, tasks: [ping: ]}
-- broken.yml --
- hosts: web
  vars:
    ansible_password: `+quoted("yaml")+`
    db_secret: ZqplainZq and ZqmoreZq
   port: 22
`)
	for _, name := range []string{"site.yml", "broken.yml"} {
		stdout, stderr := p.run(4, "ansible-playbook", "-i", "hosts", name)
		contains(t, stderr, "****")
		findsNoSecret(t, name, stdout+stderr)
	}
}

func TestGalaxyKeepsPrivateFilesPrivate(t *testing.T) {
	p := newProject(t, `
-- src/galaxy.yml --
{namespace: acme, name: tls, version: 1.0.0, readme: README.md, authors: [someone]}
-- src/meta/main.yml --
-- src/site.key --
-- src/closed/note --
`)
	const files = "site.key closed meta/main.yml"
	modes, _ := p.run(0, "/bin/sh", "-ec", `umask 022; chmod 600 src/site.key; chmod 700 src/closed; tar -czf role.tar.gz src; {
		ansible-galaxy collection build src
		ansible-galaxy collection install -p built acme-tls-1.0.0.tar.gz
		ansible-galaxy collection install -p source ./src
		ansible-galaxy role install -p roles role.tar.gz,,tls
		ansible-galaxy role init --role-skeleton src started
	} >&2
	stat -c %a acme-tls-1.0.0.tar.gz
	for dir in */ansible_collections/acme/tls roles/tls started; do (cd $dir; stat -c %a `+files+`); done`)
	if got, want := strings.Join(strings.Fields(modes), " "), "600"+strings.Repeat(" 600 700 644", 4); got != want {
		t.Errorf("the modes are %s, want %s", got, want)
	}
}
