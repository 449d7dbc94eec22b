package golden

import (
	"testing"

	"golang.org/x/tools/txtar"
)

func TestAProjectDoesNotLearnWhatExistsOutside(t *testing.T) {
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
ln -s "$(readlink -f /srv/bin/ansible)" /usr/sbin/playc
ln -s /srv/out/x.yml link.yml
ask() {
  while IFS= read -r play; do
    echo "$play" | tee site.yml
    playc check -i a, site.yml 2>&1
  done <plays
  playc check site.yml 2>&1
}
ask >before
mkdir -p /srv/out/r/{tasks,defaults,meta} && touch /srv/out/x.yml /srv/out/r/{tasks,defaults,meta}/main.yml
ask >after
diff before after && grep -c 'lies outside the project' after >&2
-- ansible.cfg --
[defaults]
inventory = /srv/out/x.yml
roles_path = /srv/out
-- plays --
- {hosts: all, vars_files: [/srv/out/x.yml]}
- {hosts: all, vars_files: [../out/x.yml, link.yml]}
- {hosts: all, tasks: [import_tasks: /srv/out/x.yml, import_tasks: link.yml]}
- {hosts: all, tasks: [include_tasks: ../out/x.yml]}
- import_playbook: /srv/out/x.yml
- {hosts: all, roles: [/srv/out/r]}
- {hosts: all, roles: [r]}
- {hosts: all, tasks: [include_role: {name: r, tasks_from: other}]}
- {hosts: all, tasks: [template: {src: /srv/out/x.yml, dest: /x}]}
- {hosts: all, tasks: [include_vars: /srv/out/x.yml]}
- {hosts: all, tasks: [script: ../out/x.yml, copy: {src: ../out/x.yml, dest: /x}]}
`)), false)
	if got != "[exit 0]\n" {
		t.Errorf("%s\n%s", got, stderr)
	}
}

func TestAFolderOutsideDoesNotHideAMistake(t *testing.T) {
	got, _ := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
ln -s "$(readlink -f /srv/bin/ansible)" /usr/sbin/playc
cd /tmp && playc check /srv/case/site.yml
-- site.yml --
- {hosts: all, roles: [r, absent]}
-- roles/r/tasks/main.yml --
- import_tasks: shared.yml
-- shared.yml --
- copy: {src: nowhere, dest: /x}
`)), false)
	contains(t, got, "[missing-role]", "[missing-file]")
}

func TestTheLogSparesTheProjectsFiles(t *testing.T) {
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
for log in roles/r/tasks/main.yml roles/r/files/motd journal journal; do
  ANSIBLE_LOG_PATH=$log ansible-playbook site.yml >&2
done
cat roles/r/tasks/main.yml roles/r/files/motd
grep -c 'PLAY RECAP' journal
-- site.yml --
- {hosts: localhost, gather_facts: false, roles: [r]}
-- roles/r/tasks/main.yml --
- debug:
-- roles/r/files/motd --
hello
`)), false)
	if got != "- debug:\nhello\n2\n[exit 0]\n" {
		t.Errorf("%s\n%s", got, stderr)
	}
	contains(t, stderr, "holds something other than a log")
}
