package golden

import (
	"strings"
	"testing"
)

const drifted = `
-- hosts --
h[1:6] ansible_connection=local
-- site.yml --
- hosts: all
  gather_facts: false
  tasks:
    - name: Write
      copy: {content: "port=80\n{{ extra | default('') }}", dest: "{{ playbook_dir }}/{{ inventory_hostname }}/app.conf"}
    - {name: Tolerated, fail: {msg: minor}, ignore_errors: true}
    - name: Stop
      fail: {msg: "{{ inventory_hostname }} is full"}
      when: inventory_hostname in broken | default([])
    - {name: Probe, command: "true", changed_when: false}
-- h1/app.conf --
port=80
-- h2/app.conf --
port=81
-- h3/app.conf --
port=81
-- h4/app.conf --
port=82
-- h5/app.conf --
port=80
-- h6/app.conf --
port=80
`

func TestSummaryGroupsHosts(t *testing.T) {
	p := newProject(t, drifted)
	run := func(code int, args ...string) string {
		out, _ := p.run(code, "ansible-playbook", append(args, "-i", "hosts", "site.yml", "--diff", "--summary", "--detailed-exit-code")...)
		_, summary, _ := strings.Cut(out, "\nSUMMARY *")
		return summary
	}
	summary := run(2, "--check", "-e", `{"broken": ["h5", "h6"]}`)
	contains(t, summary,
		"\n1 host matches; h2, h3 and h4 differ in app.conf; h5 and h6 failed\n1 task was skipped in check mode",
		"\nchanged on h2 and h3: Write\n", "\nchanged on h4: Write\n", "\nfailed on h5 and h6: Stop\n    h5 is full\n")
	if strings.Count(summary, "-port=81") != 1 || strings.Contains(summary, "minor") {
		t.Errorf("the summary is:\n%s", summary)
	}
	contains(t, run(10), "\n3 hosts are unchanged; h2, h3 and h4 changed in app.conf\n")
	contains(t, run(0, "--check"), "\n6 hosts match\n")
}

func TestOperatorOutputHidesSecrets(t *testing.T) {
	p := newProject(t, `
-- password --
key
-- vault.yml --
token: s3cr3t-token
-- site.yml --
- hosts: localhost
  gather_facts: false
  tasks:
    - {name: "Use {{ token }}", copy: {content: "token={{ token }}\n", dest: "{{ playbook_dir }}/a"}}
    - copy: {content: "s3cr3t-unlogged\n", dest: "{{ playbook_dir }}/b"}
      no_log: true
    - shell: printf 'it is s3cr3t'; sleep 0.1; echo -token; echo s3cr3t-token >&2; false
`)
	p.run(0, "ansible-vault", "encrypt", "--vault-password-file", "password", "vault.yml")
	p.env = append(p.env, "ANSIBLE_STDOUT_CALLBACK=json", "PLAYC_REPORT=run.html") // which sends the rest to stderr
	_, shown := p.run(2, "ansible-playbook", "site.yml", "-e", "@vault.yml", "--vault-id", "password", "--diff", "--live", "--summary", "--profile")
	contains(t, shown, "[localhost] | it is ********\n", "+token=********\n", "PROFILE", "ansible.builtin.copy", "waiting at barriers")
	if all := shown + p.read("run.html"); strings.Contains(all, "s3cr3t-") {
		t.Errorf("a secret shows in:\n%s", all)
	}
}

func TestReportInABrowser(t *testing.T) {
	b := startBrowser(t)
	expect := func(script, want string) {
		t.Helper()
		if got := b.eval(script); !strings.Contains(got, want) || want == "0" && got != want {
			t.Errorf("%s gives %q, want %q", script, got, want)
		}
	}

	const markup = `</script><img src=x onerror=window.broken=1><script>window.broken=1</script><!--`
	p := newProject(t, `
-- site.yml --
- name: "`+markup+`"
  hosts: localhost
  gather_facts: false
  tasks:
    - {name: "`+markup+`", copy: {content: "`+markup+`", dest: "{{ playbook_dir }}/<img>"}}
    - shell: cat '{{ playbook_dir }}/<img>' >&2; false
`)
	p.run(2, "ansible-playbook", "site.yml", "--diff", "--report", "run.html")
	b.open(p, "run.html")
	expect(`$("#groups .failed").textContent`, markup)
	expect(`$("#grid button.changed").click(); $("dialog[open] .added").textContent`, "+"+markup)
	expect(`$$("img").length + (window.broken ?? 0)`, "0")
	expect(`getComputedStyle($("#grid button")).width`, "17px") // the policy lets the style in

	p = newProject(t, `
-- hosts --
node[0001:1000]
-- site.yml --
- hosts: all
  gather_facts: false
  tasks:
    - {debug: {msg: "I am {{ inventory_hostname }}"}}
    - {set_fact: {a: 1}, changed_when: "inventory_hostname.endswith('00')"}
    - {fail: {msg: broken}, when: "inventory_hostname == 'node0777'"}
`)
	p.run(2, "ansible-playbook", "-i", "hosts", "site.yml", "--report", "run.html")
	b.open(p, "run.html")
	expect(`$("h1").textContent`, `989 hosts are unchanged; 10 hosts changed in "set_fact"; node0777 failed`)
	expect(`$("#grid th span").textContent + " " + $$("#grid button").length`, "node0777 120")
	expect(`$("#next").click(); $("#range").textContent`, "41–80 of 1,000 hosts")
	expect(`$("#notable").click(); $("#range").textContent`, "1–11 of 11 hosts")
	expect(`$("#notable").click(); $("#search").value = "0987"; $("#search").oninput(); $("#grid button").click(); $("dialog[open]").textContent`, "I am node0987")
	expect(`$$("#timeline .span").length`, "3")
}
