package golden

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"playc/runtime/transport/sshtest"
)

const site = `
-- site.yml --
- hosts: all
  vars: {root: "{{ playbook_dir }}/state/{{ inventory_hostname }}"}
  roles: [app]
  tasks:
    - block:
        - command: "false"
          changed_when: false
      rescue:
        - command: cat {{ root }}/app.conf
          register: conf
          changed_when: false
      always:
        - assert: {that: ["'port=80' in conf.stdout_lines", "ansible_facts.system is string"], quiet: true}
-- roles/app/defaults/main.yml --
ports: [443, 80]
-- roles/app/tasks/main.yml --
- file: {path: "{{ root }}", state: directory, mode: "0700"}
- template: {src: app.conf.j2, dest: "{{ root }}/app.conf"}
  notify: Reload
- include_tasks: port.yml
  loop: "{{ ports }}"
-- roles/app/tasks/port.yml --
- lineinfile: {path: "{{ root }}/open", line: "{{ item }}", create: true}
-- roles/app/handlers/main.yml --
- name: Reload
  shell: echo reloaded >> {{ root }}/log
-- roles/app/templates/app.conf.j2 --
# {{ inventory_hostname }}
{% for port in ports | sort %}
port={{ port }}
{% endfor %}
`

// recapOf returns a host's line of the recap, with single spaces.
func recapOf(transcript, host string) string {
	_, recap, _ := strings.Cut(transcript, "PLAY RECAP")
	for line := range strings.Lines(recap) {
		if words := strings.Fields(line); len(words) > 2 && words[0] == host {
			return strings.Join(words[2:], " ")
		}
	}
	return ""
}

func TestWholeRunsConverge(t *testing.T) {
	for _, connection := range []string{"local", "ssh"} {
		t.Run(connection, func(t *testing.T) {
			p, vars := newProject(t, site), "ansible_connection=local"
			var server *sshtest.Server
			if connection == "ssh" {
				server = sshtest.Start(t, sshtest.Options{})
				vars = server.InventoryVars()
			}
			p.write("hosts", "a "+vars+"\nb "+vars+"\n")
			first, _ := p.run(0, "ansible-playbook", "-i", "hosts", "site.yml")
			if server != nil && (server.Connections() < 1 || server.Connections() > 2) {
				t.Errorf("%d connections for two hosts", server.Connections())
			}
			second, _ := p.run(0, "playc", "run", "-i", "hosts", "site.yml")
			unoptimized, _ := p.run(0, "playc", "run", "-i", "hosts", "site.yml", "--optimize=0", "--forks=1")
			for _, host := range []string{"a", "b"} {
				contains(t, recapOf(first, host), "ok=10 changed=5 unreachable=0 failed=0 skipped=0 rescued=1")
				contains(t, recapOf(second, host), "ok=9 changed=0 unreachable=0 failed=0 skipped=0 rescued=1")
				got := p.read("state/"+host+"/app.conf") + p.read("state/"+host+"/open") + p.read("state/"+host+"/log")
				if want := "# " + host + "\nport=80\nport=443\n443\n80\nreloaded\n"; got != want {
					t.Errorf("%s has %q, want %q", host, got, want)
				}
				contains(t, recapOf(unoptimized, host), recapOf(second, host))
			}
		})
	}
}

// countingListener counts the connections that it gets, and closes each.
func countingListener(t *testing.T) (port int, count func() int) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	accepted := make(chan string, 100)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			accepted <- conn.RemoteAddr().String()
			conn.Close()
		}
	}()
	// Connections are accepted in order, so all earlier ones have been counted when ours is.
	return listener.Addr().(*net.TCPAddr).Port, func() (n int) {
		marker, err := net.Dial("tcp", listener.Addr().String())
		must(t, err)
		defer marker.Close()
		for <-accepted != marker.LocalAddr().String() {
			n++
		}
		return n
	}
}

func TestPreflightConnectsToNothing(t *testing.T) {
	const playbook = `
-- site.yml --
- hosts: all
  pre_tasks: [ping:]
  roles: [app]
  tasks:
    - import_tasks: imported.yml
    - block: [{ping:, notify: Handle}]
      rescue:
        - %[3]s:
      always:
        - %[4]s:
  handlers:
    - %[5]s:
      name: Handle
-- roles/app/tasks/main.yml --
- %[1]s:
-- imported.yml --
- %[2]s:
-- library/in_python.py --
from ansible.module_utils.basic import AnsibleModule
`
	places := []string{"roles/app/tasks/main.yml:1:3", "imported.yml:1:3", "site.yml:8:11", "site.yml:10:11", "site.yml:12:7"}
	port, connections := countingListener(t)
	run := func(t *testing.T, faulty ...int) (stdout, stderr string) {
		modules := []any{"ping", "ping", "ping", "ping", "ping"}
		for _, place := range faulty {
			modules[place] = "in_python" // which needs the bridge, and that is off
		}
		p := newProject(t, fmt.Sprintf(playbook, modules...))
		p.env = append(p.env, "PLAYC_PYTHON=none")
		return p.run(4, "ansible-playbook", "-i", "127.0.0.1,", "-e", fmt.Sprint("ansible_port=", port), "--ssh-common-args=-F /dev/null", "site.yml")
	}
	for _, faulty := range [][]int{{0}, {1}, {2}, {3}, {4}, {0, 1, 2, 3, 4}} {
		stdout, stderr := run(t, faulty...)
		for _, place := range faulty {
			contains(t, stderr, places[place], "in_python")
		}
		if n := connections(); n != 0 || stdout != "" || strings.Count(stderr, "[ERROR]") != len(faulty) {
			t.Errorf("findings at %v: %d connections, and the output\n%s%s", faulty, n, stdout, stderr)
		}
	}
	if stdout, _ := run(t); connections() == 0 || !strings.Contains(stdout, "UNREACHABLE") {
		t.Errorf("with no finding, the listener saw nothing:\n%s", stdout)
	}
}

// exampleProject is a copy of examples/fleet.
func exampleProject(t *testing.T) *project {
	p := newProject(t, "")
	must(t, os.CopyFS(p.dir, os.DirFS("../examples/fleet")))
	must(t, os.RemoveAll(filepath.Join(p.dir, "state")))
	return p
}

func TestExampleFleet(t *testing.T) {
	p := exampleProject(t)
	p.env = append(p.env, "PLAYC=playc")
	out, _ := p.run(0, filepath.Join(p.dir, "demo"))
	steps := strings.Split(out, "\n==== ")[1:]
	if len(steps) != 5 {
		t.Fatalf("%d steps in:\n%s", len(steps), out)
	}
	dryRun, mend, again, drift := steps[0], steps[1], steps[2], steps[3]
	contains(t, dryRun, "-    worker_connections 256;\n+    worker_connections 1024;\n")
	if n := strings.Count(dryRun, "--- before"); n != 1 {
		t.Errorf("%d patches in:\n%s", n, dryRun)
	}
	for n := 1; n <= 10; n++ {
		host, changed, reloads := fmt.Sprintf("web-%02d", n), "changed=0", 1
		if n == 7 { // the dry run wrote nothing, or this run would have had nothing to do
			changed, reloads = "changed=2", 2
		}
		contains(t, recapOf(mend, host), changed)
		contains(t, recapOf(again, host), "ok=2 changed=0")
		if got := strings.Count(p.read("state/"+host+"/reloads.log"), "\n"); got != reloads {
			t.Errorf("%s was reloaded %d times, want %d", host, got, reloads)
		}
	}
	contains(t, drift, "\n9 hosts match; web-07 differs in nginx.conf\n")
	contains(t, steps[4], "-     worker_processes 4;\n+     worker_processes 6;\n", "9 of 10 hosts")
}

func TestAnotherModuleRunsAPlaybook(t *testing.T) {
	root, err := filepath.Abs("..")
	must(t, err)
	example, err := os.ReadFile("../runtime/engine/example_test.go")
	must(t, err)

	p := newProject(t, "")
	p.write("go.mod", "module example.com/embedder\ngo 1.26.0\n")
	// A replace directive would give playc a version, under which Go compiles all of it again.
	p.write("go.work", fmt.Sprintf("go 1.26.0\nuse .\nuse %q\n", root))
	p.write("main.go", strings.NewReplacer("package engine_test", "package main", "func Example()", "func main()").Replace(string(example)))
	p.env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK="+filepath.Join(p.dir, "go.work"))
	out, _ := p.run(0, "/usr/bin/env", "go", "run", ".")
	contains(t, out, "web2: Greet: Hello from web2\nexit code 0\n")
}
