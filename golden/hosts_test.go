package golden

import (
	"testing"

	"golang.org/x/tools/txtar"
)

// The reference fails at these, or needs what is not here, so they cannot be recorded cases.

func TestARestrictedKeyLeavesNoFreeLine(t *testing.T) {
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
printf '%s\n' 'ssh-rsa AAAA one' 'no-pty ssh-rsa AAAA one' >keys
ansible localhost -m authorized_key -a 'user=root path=/srv/case/keys manage_dir=no key="no-pty ssh-rsa AAAA one"' >&2
cat keys
`)), false)
	if got != "no-pty ssh-rsa AAAA one\n[exit 0]\n" {
		t.Errorf("got %q\n%s", got, stderr)
	}
}

func TestAPPAWithoutAptKeyTrustsOnlyItsOwnKey(t *testing.T) {
	needPrograms(t, "\nNeeds: gpg openssl")
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
rm -f /usr/bin/apt-key
for name in before own after; do gpg -q --batch --passphrase '' --quick-gen-key $name ed25519; done
gpg --armor --export >keys
gpg --with-colons -k own | awk -F: '/^fpr/ { printf "{\"signing_key_fingerprint\": \"%s\"}", $10; exit }' >archive
openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=stand-in -addext subjectAltName=DNS:api.launchpad.net,DNS:keyserver.ubuntu.com
echo '127.0.0.1 api.launchpad.net keyserver.ubuntu.com' >>/etc/hosts
python3 serve.py >&2 &
until [ -e up ]; do sleep 0.05; done
SSL_CERT_FILE=$PWD/cert.pem ansible localhost -m apt_repository -a 'repo=ppa:kim/tools codename=noble update_cache=no' >&2
gpg --show-keys --with-colons /etc/apt/trusted.gpg.d/ppa_kim_tools.gpg | awk -F: '/^uid/ { print $10 }'
-- serve.py --
import http.server, ssl
class StandIn(http.server.SimpleHTTPRequestHandler):
    def translate_path(self, path): return "keys" if path.startswith("/pks/") else "archive"
server, tls = http.server.HTTPServer(("127.0.0.1", 443), StandIn), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain("cert.pem", "key.pem")
server.socket = tls.wrap_socket(server.socket, server_side=True)
open("up", "w").close()
server.serve_forever()
`)), false)
	if got != "own\n[exit 0]\n" {
		t.Errorf("got %q\n%s", got, stderr)
	}
}

func TestASuiteThatGoLacksIsNamed(t *testing.T) {
	needPrograms(t, "\nNeeds: openssl")
	got, stderr := runCase(t, needSandbox(t), *txtar.Parse([]byte(`-- cmd --
openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=bmc
openssl s_server -quiet -www -tls1_2 -cipher ECDHE-RSA-AES256-SHA384 -key key.pem -cert cert.pem -accept 127.0.0.1:8443 </dev/null >&2 &
until (: </dev/tcp/127.0.0.1/8443) 2>/dev/null; do sleep 0.05; done
rm /usr/bin/openssl
ansible localhost -m uri -a 'url=https://127.0.0.1:8443/ method=POST validate_certs=no'
`)), false)
	contains(t, got+stderr, "playc does not support the server's TLS suites", "[exit 2]")
}
