//go:build systems

package golden

import (
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"
)

// Only what `make` builds has two agents.
func TestTheExtendedAgentTravelsOnlyWhenAPlayCallsForIt(t *testing.T) {
	t.Parallel()
	built, err := filepath.Abs("../bin/playc")
	must(t, err)
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
sshd_up
run() {
  rm -rf /home/deploy/.ansible /srv/key
  ` + built + ` run -i 127.0.0.1, -u deploy -e ansible_port=2222 -b "$@" --profile >out || cat out
  echo "$1: $(awk '$1 == "connect" { print $2 }' out) login," $(stat -c %s /home/deploy/.ansible/playc/* | sort -n | sed "s/^$core$/core/; s/^[0-9]*$/extended/") $(ls /srv/key 2>/dev/null)
}
run core.yml >/dev/null && core=$(stat -c %s /home/deploy/.ansible/playc/*)
run core.yml
run imported.yml
run imported.yml --skip-tags key
run included.yml --lock
-- core.yml --
- {hosts: all, tasks: [ping: ]}
-- imported.yml --
- {hosts: all, tasks: [import_tasks: key.yml]}
-- included.yml --
- {hosts: all, tasks: [command: "true", include_tasks: key.yml, ping: ]}
-- key.yml --
- {community.crypto.openssl_privatekey: {path: /srv/key, type: Ed25519}, tags: key}
`)), false)
	const want = `core.yml: 1 login, core
imported.yml: 1 login, extended /srv/key
imported.yml: 1 login, core
included.yml: 1 login, core extended /srv/key
[exit 0]
`
	if got != want {
		t.Errorf("got\n%s%s", got, stderr)
	}
}
