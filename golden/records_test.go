package golden

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"playc/ir/secret"
	"playc/parse/vault"
)

const recordsFolder = ".local/state/playc/runs/"

type recorded struct {
	ID, State, User, Commit, Command, Headline, Resumes, Undoes string
}

func (p *project) records(flags ...string) (runs []recorded) {
	p.t.Helper()
	listing, _ := p.run(0, "playc", append([]string{"runs", "--format", "json"}, flags...)...)
	must(p.t, json.Unmarshal([]byte(listing), &runs))
	return runs
}

func lacks(t *testing.T, text string, unwanted ...string) {
	t.Helper()
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("unwanted %q in:\n%s", part, text)
		}
	}
}

const drifting = `
-- site.yml --
- hosts: all
  gather_facts: false
  connection: local
  tasks:
    - {name: Port, lineinfile: {path: "{{ inventory_hostname }}.conf", regexp: ^port, line: port 22}}
    - {name: Reload, command: "true", when: reload | default(false)}
    - {name: Gate, fail: {msg: shut}, when: inventory_hostname == broken | default('')}
-- a.conf --
name a
port 2222
-- b.conf --
# another context
name b
port 2222
-- c.conf --
port 22
`

func TestARunIsRecordedAndCanBeLookedUp(t *testing.T) {
	t.Parallel()
	p := newProject(t, drifting)
	p.run(0, "/bin/sh", "-c", "git init -q . && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first && git pack-refs --all")
	commit, _ := p.run(0, "/bin/sh", "-c", "git rev-parse HEAD")
	p.env = append(p.env, "USER=kim")
	p.run(2, "playc", "run", "-i", "a,b,c", "site.yml", "-e", "broken=c")
	p.run(0, "playc", "run", "-i", "a,", "site.yml")
	runs := p.records()
	want := recorded{runs[1].ID, "failed", "kim", strings.TrimSpace(commit), "playc run -i a,b,c site.yml -e broken=c", "a changed in a.conf; b changed in b.conf; c failed", "", ""}
	if len(runs) != 2 || runs[1] != want || runs[0].State != "ok" {
		t.Fatalf("got %+v, want %+v second", runs, want)
	}
	if of := p.records("--host", "c"); len(of) != 1 || of[0].Headline != "c failed" || len(p.records("--since", want.ID)) != 1 {
		t.Errorf("--host gives %+v", of)
	}
	shown, _ := p.run(0, "playc", "runs", "show", want.ID[16:])
	contains(t, shown, "changed on a and b: Port", "failed on c: Gate\n    shut", "exit code 2")
	shown, _ = p.run(0, "playc", "runs", "show", want.ID, "--tasks", "--host", "b", "--report", "run.html")
	contains(t, shown+p.read("run.html"), "site.yml:5:8)\n  changed: b\n", `"name":"Port"`)
	lacks(t, shown, "Gate")
	_, stderr := p.run(1, "playc", "runs", "show", "nosuch")
	contains(t, stderr, `There is no run "nosuch"`)
	must(t, filepath.WalkDir(p.dir+"/.local", func(name string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); info.Mode()&0o077 != 0 {
			t.Errorf("%s has the mode %v", name, info.Mode())
		}
		return err
	}))
}

func TestTheSummaryAsJSONAndWhatIsNewSince(t *testing.T) {
	t.Parallel()
	p := newProject(t, drifting)
	night := []string{"run", "-i", "a,b,c", "site.yml", "--check", "--diff", "-e", "{reload: true}", "--summary-json", "drift.json"}
	p.run(0, "playc", night...)
	var summary struct {
		Changed, Complete bool
		Unchecked         []string
		Groups            []struct{ Hosts []string }
	}
	must(t, json.Unmarshal([]byte(p.read("drift.json")), &summary))
	if !summary.Changed || !summary.Complete || !slices.Equal(summary.Unchecked, []string{"Reload"}) || len(summary.Groups) != 1 || len(summary.Groups[0].Hosts) != 2 {
		t.Errorf("the summary is %s", p.read("drift.json"))
	}
	since := []string{"runs", "show", "--since", "previous", "--detailed-exit-code"}
	p.run(10, "playc", since...)
	p.write("a.conf", "# a new context is no new drift\n"+p.read("a.conf"))
	p.run(0, "playc", night...)
	shown, _ := p.run(0, "playc", since...)
	contains(t, shown, ": nothing")
	p.write("c.conf", "port 23\n")
	p.run(0, "playc", night...)
	shown, _ = p.run(10, "playc", since...)
	contains(t, shown, "c differs in c.conf", "-port 23")
	lacks(t, shown, "2222")

	p.run(1, "playc", "run", "nosuch.yml", "--summary-json", "drift.json")
	contains(t, p.read("drift.json"), `"complete":false`)
	_, stderr := p.run(5, "playc", "run", "-i", "a,", "--summary-json", "a.conf", "site.yml")
	contains(t, stderr, "not written over")
}

func TestRecordsArePrunedCanBeTurnedOffAndNeverFailARun(t *testing.T) {
	t.Parallel()
	p := newProject(t, drifting)
	base, run := p.env, []string{"run", "-i", "c,", "site.yml"}
	p.env = append(slices.Clip(base), "PLAYC_RECORD=false")
	if p.run(0, "playc", run...); p.made(".local") != "" {
		t.Error("a run has left a record although they are off")
	}
	_, stderr := p.run(1, "playc", append(run, "--undoable")...)
	contains(t, stderr, "Nothing was run", "records are turned off")
	p.env = append(slices.Clip(base), "PLAYC_STATE_DIR="+p.dir+"/site.yml/state")
	_, stderr = p.run(0, "playc", run...)
	contains(t, stderr, "This run is not recorded")

	p.env = base
	for _, name := range []string{"20010101-000000-000000.run", "20010101-000000-000000.journal", "notes.txt"} {
		p.write(recordsFolder+name, "")
	}
	p.write(recordsFolder+"29990101-000000-000000.run", `{"format":99,"playc":"9.0"}`)
	var all sync.WaitGroup
	for range 6 {
		all.Go(func() { _ = p.command("playc", run...).Run() })
	}
	all.Wait()
	if _, stderr = p.run(0, "playc", "runs"); len(p.records()) != 6 || p.made(recordsFolder+"2001*") != "" || p.made(recordsFolder+"notes.txt") == "" {
		t.Errorf("the folder has %s", p.made(recordsFolder+"*"))
	}
	contains(t, stderr, "has format 99", "use playc 9.0")
}

func TestAKilledRunLeavesARecordThatSaysSo(t *testing.T) {
	t.Parallel()
	p := newProject(t, rollout)
	defer p.awaitAgents()
	cmd := p.command("playc", "run", "-i", "a,", "site.yml", "-e", "how=linear", "--undoable")
	must(t, cmd.Start())
	p.await("a-1-begun")
	_, running := p.run(1, "playc", "undo", "--yes")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	p.write("go", "")
	_, killed := p.run(1, "playc", "resume")
	undone, _ := p.run(0, "playc", "undo", "--yes")
	contains(t, running+killed+undone+p.records()[0].State, "still going on", "it was killed", "Install (its end was not seen", "killed")
}

// stored returns all that the state folder holds, unpacked and, given a password, decrypted.
func (p *project) stored(password string) (text string) {
	files, _ := filepath.Glob(filepath.Join(p.dir, recordsFolder, "*"))
	for _, file := range files {
		data, err := os.ReadFile(file)
		if must(p.t, err); vault.IsEncrypted(data) && password != "" {
			data, err = vault.Decrypt(data, []byte(password))
			must(p.t, err)
		}
		if packed, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
			data, err = io.ReadAll(packed)
			must(p.t, err)
		}
		text += string(data) + "\n"
	}
	return text
}

const careless = `
    - name: "Write {{ in_file }} {{ db_password }}"
      copy: {content: "{{ every | join('\n') }} {{ db_password }} {{ typed_token }}", dest: "{{ playbook_dir }}/put"}
      notify: Restart
    - {command: cat put, register: echoed}
    - {slurp: {src: put}, register: slurped}
    - {set_fact: {copied: "{{ every | to_json }}", keyed: "{{ {in_file: 1} }}"}}
    - {include_tasks: more.yml, loop: "{{ every[:8] }}"}
    - block: [{shell: "cat put >&2; false # {{ in_file | b64encode }}"}]
      rescue: [{debug: {msg: rescued}}]
    - {command: {argv: [test, "{{ item }}", "!=", last]}, loop: "{{ every[:8] + ['last'] }}", register: partly}
  handlers: [{name: Restart, ping: }]
`

func TestNoRecordHasASecret(t *testing.T) {
	t.Parallel()
	for _, vaulted := range []bool{true, false} {
		p, flags := plantedProject(t, careless)
		p.write("more.yml", "- ping:\n")
		p.write("group_vars/all.yml", "db_password: "+quoted("plain_variable"))
		if !vaulted { // the same values, known as secrets only by their names and by no_log
			p.write("vault.yml", "in_file: \"{{ file_secret }}\"\nfile_secret: "+quoted("named")+"\nnested: [{deep: 1}]\nlines: two")
			p.write("inline.yml", "inline: three")
			p.write("vault-password", "unused")
			flags = slices.Delete(flags, 2, 4)
		}
		flags = append(flags, "-e", "careful=false", "-e", `{"typed_token": `+quoted("typed")+`}`, "--undoable", "--diff",
			"--connection-password-file", "login-password", "--become-password-file", "become-password")
		p.run(2, "playc", append([]string{"run", "site.yml"}, flags...)...)
		_, said := p.run(1, "playc", "resume")
		_, resumed := p.run(2, "playc", "resume", "-e", `{"typed_token": `+quoted("typed")+`}`)
		undone, _ := p.run(0, "playc", "undo", "--yes", "--diff", "-e", `{"typed_token": `+quoted("typed")+`}`)
		contains(t, said+resumed+undone, "its -e gave typed_token", "Secrets in these variables were not stored", "remove "+p.dir+"/put")
		findsNoSecret(t, "the state folder", p.stored(""))
		if contains(t, p.stored(""), "+********", "lacking_vars"); !vaulted {
			continue
		}
		opened := p.stored(planted("vault_password"))
		contains(t, opened, "Zqno_logZq")
		lacks(t, opened, "Zqlogin_passwordZq", "Zqbecome_passwordZq", "Zqvault_passwordZq", "ZqenvironmentZq")
		for _, name := range secret.Logins {
			lacks(t, opened, "_"+name+"Zq")
		}
	}
}
