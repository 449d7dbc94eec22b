package golden

import (
	"path/filepath"
	"testing"
)

// What either engine writes, the other reads.
func TestVaultsAndCollectionsPassBothWays(t *testing.T) {
	theirs, ours := reference(t), binaries(t)
	for name, way := range map[string][2]string{"from playc": {ours, theirs}, "to playc": {theirs, ours}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, `
-- password --
pässword
-- secret.yml --
word: café
-- tools/galaxy.yml --
{namespace: acme, name: tools, version: 1.0.0, readme: README.md, authors: [a]}
-- tools/README.md --
Tools.
-- tools/roles/hello/files/greet --
#!/bin/sh
`)
			writer, reader := way[0], way[1]
			p.run(0, filepath.Join(writer, "ansible-vault"), "encrypt", "--vault-id", "prod@password", "secret.yml")
			contains(t, p.read("secret.yml"), "$ANSIBLE_VAULT;1.2;AES256;prod\n")
			plain, _ := p.run(0, filepath.Join(reader, "ansible-vault"), "view", "--vault-id", "password", "secret.yml")
			contains(t, plain, "word: café\n")

			p.run(0, filepath.Join(writer, "ansible-galaxy"), "collection", "build", "tools")
			p.run(0, filepath.Join(reader, "ansible-galaxy"), "collection", "install", "--offline", "acme-tools-1.0.0.tar.gz")
			p.run(0, filepath.Join(writer, "ansible-galaxy"), "collection", "verify", "--offline", "acme.tools")
			p.run(0, filepath.Join(p.dir, ".ansible/collections/ansible_collections/acme/tools/roles/hello/files/greet"))
		})
	}
}
