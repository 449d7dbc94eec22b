package golden

import (
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// The reference has each of these faults, so they cannot be recorded cases.

func TestPasswordLookupKeepsEncrypt(t *testing.T) {
	p := newProject(t, `-- site.yml --
- hosts: localhost
  gather_facts: false
  tasks:
    - copy: {dest: hash, content: "{{ lookup('password', 'kept length=30', encrypt='sha256_crypt') }}"}
`)
	p.run(0, "playc", "run", "site.yml")
	if plain, _, _ := strings.Cut(p.read("kept"), " salt="); len(plain) != 30 || !strings.HasPrefix(p.read("hash"), "$5$") {
		t.Errorf("stored %q, and gave %q", p.read("kept"), p.read("hash"))
	}
}

func TestPipImportsNothingFromItsWorkingFolder(t *testing.T) {
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
for name in contextlib importlib linecache pip runpy venv; do echo 'open("/srv/imported", "w")' | tee {.,/tmp}/$name.py >/dev/null; done
ansible-playbook -i localhost, -c local site.yml >&2 && ls /srv/env/bin/pip && test ! -e /srv/imported
-- site.yml --
- hosts: all
  gather_facts: false
  tasks:
    - {pip: {name: pip}, check_mode: true}
    - {pip: {name: pip, chdir: /srv/case}, check_mode: true}
    - pip: {name: pip, virtualenv: /srv/env, virtualenv_command: /usr/bin/env python3 -m venv}
`)), false)
	if got != "/srv/env/bin/pip\n[exit 0]\n" {
		t.Errorf("got %q\n%s", got, stderr)
	}
}

func TestADebThatStarvesAPackageOfWhatItProvidedIsRefused(t *testing.T) {
	needPrograms(t, "\nNeeds: dpkg-deb")
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
build() {
  mkdir -p b/DEBIAN
  printf '%s\n' "Package: $1" "Version: $2" 'Architecture: all' 'Maintainer: none' 'Description: x' "${@:3}" >b/DEBIAN/control
  dpkg-deb -b b "$1_$2.deb" >/dev/null
}
build post 1 'Provides: letters'; build post 2; build reader 1 'Depends: letters' 'Breaks: pest'; build pest 1
dpkg -i post_1.deb reader_1.deb >/dev/null
for deb in post_2 pest_1; do ansible localhost -m apt -a deb=/srv/case/$deb.deb >&2; echo "exit $?"; done
dpkg-query -W post pest 2>/dev/null
`)), false)
	contains(t, got+stderr, "exit 2\nexit 2\npest\t\npost\t1\n", "Breaks existing package 'reader' dependency letters")
}

func TestSynchronizeChecksHostKeysAsOtherTasksDo(t *testing.T) {
	needPrograms(t, "\nNeeds: rsync")
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
sshd_up
install -d -m 777 /srv/w
ssh-keygen -q -t ed25519 -N '' -f earlier
sed -i "/127.0.0.2/c [127.0.0.2]:2222 $(cat earlier.pub)" /root/.ssh/known_hosts
install -m 600 -o deploy /root/.ssh/id_ed25519 /home/deploy/.ssh/
ansible-playbook -i hosts site.yml >&2
echo arrived: $(ls /srv/w)
-- hosts --
known ansible_host=127.0.0.1
changed ansible_host=127.0.0.2
unchecked ansible_host=127.0.0.2 ansible_host_key_checking=false
exempt ansible_host=127.0.0.2 ansible_ssh_common_args='-o StrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null'
store ansible_host=127.0.0.3
[all:vars]
ansible_port=2222
ansible_user=deploy
-- site.yml --
- hosts: all:!store
  gather_facts: false
  ignore_errors: true
  tasks:
    - synchronize: {src: hosts, dest: "/srv/w/{{ inventory_hostname }}"}
    - synchronize: {src: /etc/passwd, dest: "/srv/w/{{ inventory_hostname }}-relayed"}
      delegate_to: store
      when: inventory_hostname != 'exempt'
    - synchronize: {src: hosts, dest: /srv/w/told, verify_host: false}
      when: inventory_hostname == 'changed'
`)), false)
	if want := "arrived: exempt known known-relayed told unchecked unchecked-relayed\n[exit 0]\n"; got != want {
		t.Errorf("got %q, want %q\n%s", got, want, stderr)
	}
}
