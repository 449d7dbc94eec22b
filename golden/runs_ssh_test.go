//go:build slow

package golden

import (
	"testing"

	"golang.org/x/tools/txtar"
)

func TestAHostThatWasUnreachableGoesOnOverSSH(t *testing.T) {
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
sshd_up
playc=$(readlink -f /srv/bin/ansible)
mv /root/.ssh/known_hosts known; head -1 known >/root/.ssh/known_hosts
$playc run -i hosts site.yml >&2; echo "run: $?"
cp known /root/.ssh/known_hosts
$playc resume >&2; echo "resume: $?"
cat /tmp/one /tmp/two
-- hosts --
one ansible_host=127.0.0.1
two ansible_host=127.0.0.2
[all:vars]
ansible_port=2222
-- site.yml --
- hosts: all
  tasks:
    - {add_host: {name: added, ansible_host: 127.0.0.1, ansible_port: 2222, groups: extra}}
    - shell: echo {{ ansible_facts.user_id }} {{ hostvars.one.ansible_facts.user_id }} {{ groups.extra }} >> /tmp/{{ inventory_hostname }}
- hosts: extra
  tasks: [shell: echo added >> /tmp/one]
`)), false)
	if got != "run: 4\nresume: 0\nroot root [added]\nadded\nroot root [added]\n[exit 0]\n" {
		t.Errorf("got %q\n%s", got, stderr)
	}
}

func TestEachKindOfWorkIsCollectedOverSSH(t *testing.T) {
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
sshd_up
playc=$(readlink -f /srv/bin/ansible)
$playc run -i hosts site.yml --undoable >&2 &
for kind in shell script raw; do
  until test -e /tmp/$kind-begun; do sleep 0.02; done
  kill $!; wait $!
  touch /tmp/$kind-go
  $playc resume >&2 &
done
wait $!; echo "resume: $?"
$playc undo --yes >&2; echo "undo: $?"
cat /tmp/log; test ! -e /tmp/results
-- work --
#!/bin/sh
touch /tmp/$1-begun; until test -e /tmp/$1-go; do sleep 0.02; done; echo $1 >>/tmp/log; printf $1
-- hosts --
box ansible_host=127.0.0.1 ansible_port=2222 ansible_user=deploy ansible_become=true
-- site.yml --
- hosts: all
  gather_facts: false
  tasks:
    - {shell: /srv/case/work shell, register: a}
    - {script: work script, register: b, environment: {A: b}}
    - {raw: /srv/case/work raw, register: c}
    - copy: {content: "{{ a.stdout }} {{ b.stdout | trim }} {{ c.stdout | trim }}\n", dest: /tmp/results}
    - shell: cat /tmp/results >>/tmp/log
`)), false)
	if got != "resume: 0\nundo: 0\nshell\nscript\nraw\nshell script raw\n[exit 0]\n" {
		t.Errorf("got %q\n%s", got, stderr)
	}
}

func TestAnUndoPutsServicesBackOverSSH(t *testing.T) {
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
$PLAYC_BOOTED timeout 100 bash -c ". $stage/helpers.sh; . ./inside"
-- inside --
sshd_up
playc=$(readlink -f /srv/bin/ansible)
for name in off on masked; do cp unit /etc/systemd/system/$name.service; done
mv /etc/systemd/system/masked.service /lib/systemd/system/
systemctl enable -q --now on
look() { find /etc -printf '%p %y %m %U:%G %l\n' | sort; for name in off on masked new; do systemctl is-active $name; done; }
look >/tmp/before
$playc run -i hosts site.yml --undoable >&2; echo "run: $?"
look | tail -4
stat -c '%a %U' /root/.local/state/playc/undo /home/app/.local/state/playc/undo
$playc undo --yes >/tmp/said; echo "undo: $?"; cat /tmp/said >&2
look | diff /tmp/before - | grep -v '/etc/\(group\|gshadow\)-' | grep '^[<>]'
ls /home/app/own 2>/dev/null; grep -c 'Account (an account)' /tmp/said
-- unit --
[Unit]
DefaultDependencies=no
[Service]
ExecStart=/bin/sleep infinity
[Install]
WantedBy=multi-user.target
-- hosts --
box ansible_host=127.0.0.1 ansible_port=2222 ansible_user=deploy
-- site.yml --
- hosts: all
  become: true
  handlers: [{name: Restart, service: {name: "off", state: restarted}}]
  tasks:
    - {copy: {src: unit, dest: /etc/systemd/system/new.service}}
    - {systemd: {name: new, state: started, enabled: true, daemon_reload: true}}
    - {copy: {content: x, dest: /etc/off.conf, owner: app}, notify: Restart}
    - {service: {name: "off", state: started, enabled: true}}
    - {service: {name: "on", state: stopped, enabled: false}}
    - {systemd: {name: masked, masked: true}}
    - {copy: {content: x, dest: /home/app/own}, become_user: app}
    - {name: Account, group: {name: added}}
`)), false)
	if got != "run: 0\nactive\ninactive\ninactive\nactive\n700 root\n700 app\nundo: 0\n2\n[exit 0]\n" {
		t.Errorf("got %q\n%s", got, stderr)
	}
}
