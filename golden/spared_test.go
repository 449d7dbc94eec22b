package golden

import (
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// The reference loses or shows each of these, so they cannot be recorded cases.

// outcomes runs a script in which `m MODULE ARGUMENTS` prints how that call ends, and compares its output.
func outcomes(t *testing.T, script, want string) {
	t.Helper()
	const call = `m() { ansible localhost -m "$1" -a "$2" | tee /dev/stderr | grep -oE '^localhost \| [A-Z]+' | cut -c13-; }`
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte("-- cmd --\n" + call + "\n" + script)), false)
	if got = strings.Join(strings.Fields(strings.TrimSuffix(got, "[exit 0]\n")), " "); got != want {
		t.Errorf("got  %s\nwant %s\n%s", got, want, stderr)
	}
}

func TestArchiveRemovesOnlyWhatItPacked(t *testing.T) {
	t.Parallel()
	outcomes(t, `mkdir -p s/{a,b}; touch s/a/x.log s/b/{y.log,z.key}; echo text >one
m community.general.archive 'path=s dest=s.tgz exclusion_patterns=*.key remove=true'; find s | sort
m community.general.archive 'path=one dest=one format=tar'; cat one
`, "CHANGED s s/b s/b/z.key FAILED text")
}

func TestPartitionsOutliveADefault(t *testing.T) {
	t.Parallel()
	needPrograms(t, "\nNeeds: parted partx mkswap")
	outcomes(t, `rm -f /usr/{,s}bin/udevadm; ln -s true /usr/bin/udevadm; truncate -s 16M disk
m community.general.parted 'device=disk number=1 state=present label=gpt part_start=1MiB name=data'
m community.general.parted 'device=disk number=1 state=present flags=lvm'
m community.general.filesystem 'dev=disk fstype=swap'; partx -g -o NAME disk
mv /usr/bin/partx .; m community.general.filesystem 'dev=disk fstype=swap'; mv partx /usr/bin
m community.general.parted 'device=disk number=1 state=present label=msdos'
m community.general.filesystem 'dev=disk fstype=swap force=true'
`, "CHANGED FAILED FAILED data FAILED CHANGED CHANGED")
}

func TestEachMatchGetsItsChildren(t *testing.T) {
	t.Parallel()
	outcomes(t, `echo '<a><b><x/></b><b><y/></b></a>' >f
for _ in 1 2; do m community.general.xml 'path=f xpath=/a/b set_children=c'; done; tail -1 f
`, "CHANGED SUCCESS <a><b><c/></b><b><c/></b></a>")
}

func TestOverwriteGrantsNoAbsentRule(t *testing.T) {
	t.Parallel()
	outcomes(t, `echo 'local all all trust' >hba
m community.postgresql.postgresql_pg_hba '{"dest": "hba", "overwrite": true, "rules": [{"contype": "local", "method": "peer"},
  {"contype": "host", "address": "all", "method": "trust", "state": "absent"}]}'; cat hba
`, "CHANGED local all all peer")
}

func TestCredentialsInsideArgumentsAreNotShown(t *testing.T) {
	t.Parallel()
	outcomes(t, `touch fstab; export XDG_STATE_HOME=/srv/state
ansible-playbook -vvv site.yml &>out; grep -c hunter2 fstab; grep -o 'register keeps it' out | uniq
find out /srv/state -type f -exec zcat -f {} + | grep -a hunter2 || echo none
-- site.yml --
- hosts: localhost
  gather_facts: false
  vars: {word: "{{ 'hunter' ~ 2 }}"}
  tasks:
    - ansible.posix.mount: {fstab: /srv/case/fstab, path: /srv/m, src: //a/b, fstype: cifs, opts: "user=ann,password={{ word }}", state: present}
      register: r
    - assert: {that: word in r.opts, success_msg: register keeps it}
    - uri: {url: "{{ item }}", headers: {Authorization: "Bearer {{ word }}"}}
      loop: ["http://ann:{{ word }}@127.0.0.1:1/?token={{ word }}"]
    - debug: {var: r}
`, "1 register keeps it none")
}
