//go:build slow

package golden

import (
	"testing"

	"golang.org/x/tools/txtar"
)

// Six hosts, each a login of its own, are deployed in pairs. The balancer retries nothing, so only draining spares the client.
const pairwise = `
-- cmd --
sshd_up
for n in 1 2 3 4 5 6; do
  useradd -m -p '*' web$n
  install -d -m 700 -o web$n /home/web$n/.ssh
  install -m 600 -o web$n /root/.ssh/id_ed25519.pub /home/web$n/.ssh/authorized_keys
  su web$n -c "cd; echo 'release 1' >next; /srv/case/restart 800$n"
  echo "  server web$n 127.0.0.1:800$n" >>haproxy.cfg
done
haproxy -D -f haproxy.cfg
mkdir group_vars pools
playc vault encrypt_string --vault-id prod@old --name api_token s3cr3t-token >group_vars/all.yml
for n in 1 2 3 5 6; do echo '{main: 1, spare: 1}' >pools/web$n; done
echo '{main: 1}' >pools/web4
./client >requests &
client=$!

echo == strict;  try playc run site.yml --strict --vault-id prod@old 2>&1 | grep -o -e "'release'" -e '^.exit.*' | sort -u
echo == rotate;  playc vault list --vault-id prod@old | tr -s ' '; playc vault rekey --all --vault-id prod@old --new-vault-id prod@new 2>&1
echo == deploy;  ./operator || exit
echo == group;   playc adhoc all -a 'cat www/index.html' --group --vault-id prod@new
echo == resume;  echo '{main: 1, spare: 1}' >pools/web4; try playc resume $(cat id) <<<y >log 2>&1; grep -o -e '^changed: .web.' -e '^Go on with batch 3' -e '^.exit.*' log | sort -u
echo == after;   playc adhoc all -a 'cat www/index.html' --group --vault-id prod@new
touch stop; wait $client; echo "== requests $(cat requests)"

echo == one machine
playc adhoc web1 -e ansible_user=deploy --become --become-user app --lock -m shell -a 'touch /tmp/held; until test -e /tmp/go; do sleep 0.02; done' --vault-id prod@new >/dev/null &
until test -e /tmp/held; do sleep 0.02; done
for user in root web2; do playc adhoc web2 -e ansible_user=$user --lock -a true --vault-id prod@new | grep -m1 -o 'locked by root@box'; done
touch /tmp/go; wait $!
playc adhoc web2 --lock-wait 60 -a true --vault-id prod@new | head -1
-- ansible.cfg --
[defaults]
inventory = hosts
[playc]
batch_pause = 0
-- hosts --
web[1:6]
[all:vars]
ansible_host=127.0.0.1
ansible_port=2222
ansible_user={{ inventory_hostname }}
port=800{{ inventory_hostname[-1] }}
-- old --
first-word
-- new --
second-word
-- haproxy.cfg --
global
  stats socket /run/haproxy.sock level admin
defaults
  mode http
  timeout connect 30s
  timeout client 30s
  timeout server 30s
  retries 0
listen web
  bind 127.0.0.1:8000
-- site.yml --
- hosts: all
  gather_facts: false
  serial: 2
  max_fail_percentage: 0
  vars: {pools: "{{ lookup('file', 'pools/' ~ inventory_hostname) | from_yaml }}"} # which --strict cannot see into
  tasks:
    - {name: Drain, command: "./balancer maint {{ inventory_hostname }}", delegate_to: localhost, changed_when: false}
    - {name: Configure, template: {src: pool.j2, dest: "~/{{ item }}.conf"}, loop: [main, spare]}
    - {name: Release, copy: {dest: "~/next", content: "release {{ release }}\n"}}
    - {name: Restart, shell: "until test -e /tmp/seen; do sleep 0.02; done; /srv/case/restart {{ port }}"}
    - {name: Serve, command: "./balancer ready {{ inventory_hostname }}", delegate_to: localhost, changed_when: false}
-- pool.j2 --
workers {{ pools[item] }} token {{ api_token }}
-- restart --
#!/bin/bash
up() { (: </dev/tcp/127.0.0.1/$1) 2>/dev/null; }
[ ! -f pid ] || kill "$(cat pid)"
while up "$1"; do sleep 0.02; done
mkdir -p www; cp next www/index.html; sleep 0.2
setsid busybox httpd -f -h www -p "127.0.0.1:$1" </dev/null >/dev/null 2>&1 &
echo $! >pid
until up "$1"; do sleep 0.02; done
-- balancer --
#!/usr/bin/python3
import socket, sys, time
def tell(line):
    with socket.socket(socket.AF_UNIX) as admin:
        admin.connect("/run/haproxy.sock")
        admin.sendall(line.encode() + b"\n")
        return admin.makefile().read()
state, host = sys.argv[1:]
tell(f"set server web/{host} state {state}")
while state == "maint" and f"web,{host},0,0,0," not in tell("show stat"):
    time.sleep(0.02)
-- client --
#!/usr/bin/python3
import os, sys, time, urllib.request
direct, failures, pages = urllib.request.build_opener(urllib.request.ProxyHandler({})), 0, []
while not os.path.exists("stop") or len(set(pages)) < 2 and not failures:
    try:
        pages.append(direct.open("http://127.0.0.1:8000/", timeout=60).read().decode().strip())
    except OSError:
        failures += 1
    time.sleep(0.01)
print(failures, "failed; saw", sorted(set(pages)))
print(len(pages), "requests", file=sys.stderr)
-- operator --
#!/usr/bin/python3
import fcntl, os, pty, select, struct, subprocess, sys, termios
deploy = "env PLAYC_LOCK_FILE=~/lock playc run site.yml --strict --lock --vault-id prod@new -e release=".split()
pid, terminal = pty.fork()
if pid == 0:
    fcntl.ioctl(1, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    os.execvpe("env", [*deploy[:-1], "release=2", "--confirm-batches", "--step", "--diff"], {**os.environ, "TERM": "xterm", "NO_COLOR": "1"})
unread = ""
def see(*texts, press="", keep=None):
    global unread
    for text in texts:
        while text not in unread:
            try:
                if not select.select([terminal], [], [], 60)[0]:
                    raise TimeoutError
                unread += os.read(terminal, 4096).decode()
            except OSError:
                os.kill(pid, 9)
                open("/tmp/seen", "w").close()
                sys.exit(f"no {text!r} in {unread!r}")
        before, _, unread = unread.partition(text)
        if keep:
            open(keep, "w").write(before.strip())
        print("saw", text.strip())
    os.write(terminal, press.encode())
see("site.yml:7: command on web1", "./balancer maint web1", "(c)ontinue: ", press="y\n")
see("dest: ~/main.conf", "(c)ontinue: ", press="d\n")
see("+workers 1 token ********", "(c)ontinue: ", press="c\n")
see("batch 1/3, task 4/5 | 0/6 hosts through")
open("/tmp/seen", "w").close()
see("BATCH 1 OF 3 [web[1:2]]", "changed on web1 and web2: Restart", "Go on with batch 2 of 3?")
rival = subprocess.run([*deploy[:-1], "release=3"], capture_output=True, text=True, check=False)
print("the rival exits", rival.returncode, "and is kept from", rival.stdout.count("UNREACHABLE! => {\"changed\": false, \"msg\": \"Task failed: The host is locked by root@box"), "hosts")
see(press="y\n")
see("pool.j2:1", "note: on web4, for the item spare", "playc resume")
see("\n", keep="id")
print("exit", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
`

func TestARolloutFailsHalfWayAndIsResumedWithNoFailedRequest(t *testing.T) {
	sandbox := needSandbox(t)
	needPrograms(t, "\nNeeds: haproxy busybox")
	archive := txtar.Parse([]byte(pairwise))
	archive.Files[0].Data = append([]byte("ln -s "+binaries(t)+"/playc /srv/bin/\n"), archive.Files[0].Data...)
	out, stderr := runCase(t, sandbox, *archive, false)
	t.Log(out, stderr)
	contains(t, out,
		"== strict\n'release'\n[exit 1]\n",
		"group_vars/all.yml:2 value api_token prod prod\n", "1 vault of the id prod, in 1 file\n",
		"the rival exits 4 and is kept from 2 hosts\n", "\nexit 2\n",
		"== group\nweb[3:6] | 4 hosts | CHANGED | rc=0\n    release 1\nweb[1:2] | 2 hosts | CHANGED | rc=0\n    release 2\n",
		"== resume\nGo on with batch 3\n[exit 0]\nchanged: [web3\nchanged: [web4\nchanged: [web5\nchanged: [web6\n",
		"== after\nweb[1:6] | 6 hosts | CHANGED | rc=0\n    release 2\n",
		"== requests 0 failed; saw ['release 1', 'release 2']\n",
		"== one machine\nlocked by root@box\nlocked by root@box\nweb2 | CHANGED",
	)
}
