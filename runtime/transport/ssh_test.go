//go:build unix

package transport

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"playc/builtins/action"
	"playc/runtime/transport/sshtest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func bothClients(t *testing.T, test func(t *testing.T, client vars)) {
	t.Run("builtin", func(t *testing.T) { test(t, vars{"client": "builtin"}) })
	t.Run("openssh", func(t *testing.T) {
		need(t, "ssh")
		test(t, vars{"client": "openssh"})
	})
}

// logIn runs a command with no agent. The arguments come before those of the server's configuration.
func logIn(t *testing.T, pool *Pool, v vars, args string) error {
	t.Helper()
	_, err := pool.Shell(t.Context(), resolve(t, v.with(vars{"ansible_ssh_args": args})), ShellCall{ShellCall: action.ShellCall{Command: "true"}})
	return err
}

func wantLogin(t *testing.T, err error, refusal string) {
	t.Helper()
	if refusal != "" {
		wantError(t, err, true, refusal)
	} else if err != nil {
		t.Error(err)
	}
}

func authorized(key ssh.PublicKey) string { return string(ssh.MarshalAuthorizedKey(key)) }

func certify(t *testing.T, authority ssh.Signer, key ssh.PublicKey, kind uint32, principal string) *ssh.Certificate {
	certificate := &ssh.Certificate{Key: key, CertType: kind, ValidPrincipals: []string{principal}, ValidBefore: ssh.CertTimeInfinity}
	if err := certificate.SignCert(rand.Reader, authority); err != nil {
		t.Fatal(err)
	}
	return certificate
}

func TestHostKeys(t *testing.T) {
	authority, _ := sshtest.NewKey(t)
	stranger, _ := sshtest.NewKey(t)
	certified, _ := sshtest.NewKey(t)
	server := sshtest.Start(t, sshtest.Options{Configure: func(c *ssh.ServerConfig) {
		c.AddHostKey(must(ssh.NewSignerFromKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))))
	}})
	withCertificate := sshtest.Start(t, sshtest.Options{Configure: func(c *ssh.ServerConfig) {
		c.AddHostKey(must(ssh.NewCertSigner(certify(t, authority, certified.PublicKey(), ssh.HostCert, "certified"), certified)))
	}})
	name, key, _ := strings.Cut(read(server.KnownHosts), " ")
	const failed = "Host key verification failed"
	tests := map[string]struct{ file, args, refusal string }{
		"known by one of its keys": {name + " " + key, "", ""},
		"hashed":                   {knownhosts.HashHostname(name) + " " + key, "", ""},
		"a pattern":                {"junk\n*,!other " + key, "", ""},
		"a negated pattern":        {"*,!" + name + ",!127.0.0.1 " + key, "-o BatchMode=yes", failed},
		"known without its port":   {"127.0.0.1 " + key, "", ""},
		"an alias":                 {"alias " + key, "-o HostKeyAlias=alias", ""},
		"unknown":                  {"", "-o BatchMode=yes", failed},
		"changed":                  {name + " " + authorized(stranger.PublicKey()), "", "IDENTIFICATION HAS CHANGED"},
		"changed, with accept-new": {name + " " + authorized(stranger.PublicKey()), "-o StrictHostKeyChecking=accept-new", failed},
		"revoked":                  {name + " " + key + "@revoked * " + key, "", failed},
		"an authority":             {"@cert-authority * " + authorized(authority.PublicKey()), "-o HostKeyAlias=certified", ""},
		"another principal":        {"@cert-authority * " + authorized(authority.PublicKey()), "-o HostKeyAlias=other -o BatchMode=yes", failed},
		"another authority":        {"@cert-authority * " + authorized(stranger.PublicKey()), "-o HostKeyAlias=certified -o BatchMode=yes", failed},
	}
	bothClients(t, func(t *testing.T, client vars) {
		v := reach(server).with(client)
		for title, test := range tests {
			t.Run(title, func(t *testing.T) {
				host := server
				if strings.HasPrefix(test.file, "@cert-authority") {
					host = withCertificate
				}
				write(t, host.KnownHosts, test.file)
				wantLogin(t, logIn(t, newPool(t, Options{}), reach(host).with(client), test.args), test.refusal)
			})
		}
		write(t, server.KnownHosts, map[any]string{"builtin": "# no final newline"}[client["client"]])
		wantLogin(t, logIn(t, newPool(t, Options{}), v, "-o StrictHostKeyChecking=accept-new -o HashKnownHosts=yes"), "")
		wantLogin(t, logIn(t, newPool(t, Options{}), v, "-o StrictHostKeyChecking=yes"), "")
		equal(t, strings.Contains("\n"+read(server.KnownHosts), "\n|1|"), true)
	})

	bothClients(t, func(t *testing.T, client vars) {
		for answer, refusal := range map[string]string{"yes": "", "no": failed} {
			write(t, server.KnownHosts, "")
			pool := newPool(t, Options{Prompt: func(string, bool) (string, error) { return answer, nil }})
			wantLogin(t, logIn(t, pool, reach(server).with(client), ""), refusal)
			equal(t, read(server.KnownHosts) != "", answer == "yes")
		}
	})
}

func TestPasswords(t *testing.T) {
	plain := sshtest.Start(t, sshtest.Options{Password: "right"})
	interactive := sshtest.Start(t, sshtest.Options{Configure: func(c *ssh.ServerConfig) {
		c.KeyboardInteractiveCallback = func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			if answers, err := ask("", "", []string{"Password: "}, []bool{false}); err != nil || answers[0] != "right" {
				return nil, errors.New("denied")
			}
			return &ssh.Permissions{}, nil
		}
	}})
	bothClients(t, func(t *testing.T, client vars) {
		for _, server := range []*sshtest.Server{plain, interactive} {
			v, pool := reach(server).with(client), newPool(t, Options{})
			wantLogin(t, logIn(t, pool, v.with(vars{"ansible_password": "right"}), "-o PubkeyAuthentication=no"), "")
			wantLogin(t, logIn(t, pool, v.with(vars{"ansible_password": "wrong"}), "-o PubkeyAuthentication=no"), "Permission denied")
			wantLogin(t, logIn(t, pool, v, "-o PubkeyAuthentication=no"), "Permission denied")
		}
		// Even with checking off, a host whose key has changed is not told the password.
		stranger, _ := sshtest.NewKey(t)
		changed := write(t, filepath.Join(t.TempDir(), "hosts"), "* "+authorized(stranger.PublicKey()))
		v := reach(plain).with(client).with(vars{"ansible_password": "right", "ansible_host_key_checking": false})
		wantLogin(t, logIn(t, newPool(t, Options{}), v, "-o PubkeyAuthentication=no -o UserKnownHostsFile="+changed), "Permission denied")
	})
}

func serveKeyAgent(t *testing.T, key any) string {
	folder := must(os.MkdirTemp("", "keys")) // a socket's path must be short
	listener := must(net.Listen("unix", filepath.Join(folder, "agent")))
	t.Cleanup(func() { _ = listener.Close(); _ = os.RemoveAll(folder) })
	keyring := agent.NewKeyring()
	if err := keyring.Add(agent.AddedKey{PrivateKey: key, Comment: "held"}); err != nil {
		t.Fatal(err)
	}
	go func() {
		for c, err := listener.Accept(); err == nil; c, err = listener.Accept() {
			go func() { _ = agent.ServeAgent(keyring, c); _ = c.Close() }()
		}
	}()
	return listener.Addr().String()
}

func TestKeys(t *testing.T) {
	authority, _ := sshtest.NewKey(t)
	signer, plain := sshtest.NewKey(t)
	certified, certifiedPEM := sshtest.NewKey(t)
	private := must(ssh.ParseRawPrivateKey(plain))
	locked := pem.EncodeToMemory(must(ssh.MarshalPrivateKeyWithPassphrase(private, "", []byte("open"))))
	checker := &ssh.CertChecker{
		IsUserAuthority: func(key ssh.PublicKey) bool { return bytes.Equal(key.Marshal(), authority.PublicKey().Marshal()) },
		UserKeyFallback: func(_ ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
			if !bytes.Equal(key.Marshal(), signer.PublicKey().Marshal()) {
				return nil, errors.New("denied")
			}
			return &ssh.Permissions{}, nil
		},
	}
	server := sshtest.Start(t, sshtest.Options{Configure: func(c *ssh.ServerConfig) { c.PublicKeyCallback = checker.Authenticate }})
	folder := t.TempDir()
	keyFile := func(name string, content []byte) vars {
		_ = os.WriteFile(filepath.Join(folder, name), content, 0o600)
		return vars{"ansible_private_key_file": filepath.Join(folder, name)}
	}
	keyFile("certified-cert.pub", ssh.MarshalAuthorizedKey(certify(t, authority, certified.PublicKey(), ssh.UserCert, currentUser())))
	socket := serveKeyAgent(t, private)

	bothClients(t, func(t *testing.T, client vars) {
		for title, test := range map[string]struct {
			vars          vars
			args, refusal string
		}{
			"a certificate":     {keyFile("certified", certifiedPEM), "", ""},
			"ssh-agent":         {nil, "-o IdentityAgent=" + socket, ""},
			"IdentitiesOnly":    {nil, "-o IdentitiesOnly=yes -o IdentityAgent=" + socket, "Permission denied"},
			"a passphrase":      {keyFile("locked", locked).with(vars{"ansible_private_key_passphrase": "open"}), "", ""},
			"locked":            {keyFile("locked", locked), "-o BatchMode=yes", "Permission denied"},
			"locked, but held":  {keyFile("locked", locked), "-o IdentitiesOnly=yes -o IdentityAgent=" + socket, ""},
			"a key's own text":  {vars{"ansible_private_key": string(plain)}, "-o IdentityAgent=SSH_AUTH_SOCK", ""},
			"ruled out by type": {keyFile("plain", plain), "-o PubkeyAcceptedAlgorithms=rsa-sha2-512", map[any]string{"builtin": "rules out", "openssh": "denied"}[client["client"]]},
		} {
			t.Run(title, func(t *testing.T) {
				pool := newPool(t, Options{Environ: []string{"PATH=" + os.Getenv("PATH")}})
				wantLogin(t, logIn(t, pool, reach(server).with(client).with(test.vars), test.args), test.refusal)
			})
		}
	})

	askPass := []string{"PATH=" + os.Getenv("PATH"), "SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS=" + write(t, filepath.Join(folder, "ask"), "#!/bin/sh\necho open\n")}
	wantLogin(t, logIn(t, newPool(t, Options{Environ: askPass}), reach(server).with(keyFile("locked", locked)).with(vars{"client": "auto"}), ""), "")
	policy := "-o HostbasedAcceptedAlgorithms=ssh-ed25519 -o GSSAPIKexAlgorithms=gss-curve25519-sha256-"
	wantLogin(t, logIn(t, newPool(t, Options{}), reach(server).with(keyFile("plain", plain)), policy), "")

	asked := 0
	pool := newPool(t, Options{Prompt: func(string, bool) (string, error) { asked++; return "open", nil }})
	for _, host := range []string{"one", "two"} {
		wantLogin(t, logIn(t, pool, reach(server).with(keyFile("locked", locked)).with(vars{"ansible_host": host}), ""), "")
	}
	equal(t, asked, 1)
}

func TestAgentForwarding(t *testing.T) {
	server := sshtest.Start(t, sshtest.Options{OpenSSH: true})
	_, key := sshtest.NewKey(t)
	socket := serveKeyAgent(t, must(ssh.ParseRawPrivateKey(key)))
	bothClients(t, func(t *testing.T, client vars) {
		for args, want := range map[string]bool{"-A": true, "": false} {
			target := resolve(t, reach(server).with(client).with(vars{"ansible_ssh_args": args + " -o IdentityAgent=" + socket}))
			out := raw(t, newPool(t, Options{}), target, action.ShellCall{Command: "ssh-add -l"})
			equal(t, bytes.Contains(out.Stdout, []byte("held")), want)
		}
	})
}

func TestJumpHostIsShared(t *testing.T) {
	bastion, server := sshtest.Start(t, sshtest.Options{}), sshtest.Start(t, sshtest.Options{})
	config := write(t, filepath.Join(t.TempDir(), "config"), fmt.Sprintf(
		"Host bastion\nInclude %s\nHost loop\nProxyJump loop\nMatch !originalhost bastion\nProxyJump bastion\nInclude %s\n", bastion.ConfigFile, server.ConfigFile))
	pool := newPool(t, Options{})
	for _, host := range []string{"web1", "web2", "web3"} {
		wantLogin(t, logIn(t, pool, vars{"ansible_host": host}, "-F "+config), "")
	}
	equal(t, [2]int{bastion.Connections(), server.Connections()}, [2]int{1, 3})
	wantLogin(t, logIn(t, pool, vars{"ansible_host": "loop"}, "-F "+config), "loop")
}

func TestOpenSSHTakesOver(t *testing.T) {
	need(t, "ssh")
	server := sshtest.Start(t, sshtest.Options{})
	var said string
	pool := newPool(t, Options{Verbose: func(_ int, _, text string) { said = text }})
	v := reach(server).with(vars{"client": "auto"})

	marker := filepath.Join(t.TempDir(), "ran")
	wantLogin(t, logIn(t, pool, v, "-o PermitLocalCommand=yes -o 'LocalCommand=echo yes >"+marker+"'"), "")
	equal(t, read(marker), "yes\n")
	equal(t, strings.Contains(said, "because the option permitlocalcommand"), true)
	wantLogin(t, logIn(t, pool, reach(server), "-o VerifyHostKeyDNS=yes"), "OpenSSH is needed because the option verifyhostkeydns")

	folder := must(os.MkdirTemp("", "master"))
	defer os.RemoveAll(folder)
	master := exec.Command("ssh", "-F", server.ConfigFile, "-M", "-N", "-S", folder+"/web1", "web1")
	if err := master.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = master.Process.Kill(); _ = master.Wait() }()
	eventually(t, "the master listened", func() bool { _, err := os.Stat(folder + "/web1"); return err == nil })
	before := server.Connections()
	wantLogin(t, logIn(t, pool, v, "-o ControlPath="+folder+"/%n"), "")
	equal(t, server.Connections(), before)
}

func TestHostNamesStayText(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	for _, host := range []string{"x;touch " + marker, "-oProxyCommand=touch " + marker, "`>" + marker + "`"} {
		wantLogin(t, logIn(t, newPool(t, Options{}), vars{"ansible_host": host}, "-F none -o 'ProxyCommand=echo %h'"), "invalid characters")
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("a host's name was run")
	}
}

func TestRetriesAndIdleConnections(t *testing.T) {
	refusals := 1
	server := sshtest.Start(t, sshtest.Options{Configure: func(c *ssh.ServerConfig) {
		c.PreAuthConnCallback = func(login ssh.ServerPreAuthConn) {
			if refusals--; refusals >= 0 {
				_ = login.(ssh.Conn).Close()
			}
		}
	}})
	pool := newPool(t, Options{MaxConnections: 2})
	wantLogin(t, logIn(t, pool, reach(server).with(vars{"ansible_ssh_retries": 1}), ""), "")
	equal(t, server.Connections(), 2)
	for _, host := range []string{"a", "b", "c"} {
		wantLogin(t, logIn(t, pool, reach(server).with(vars{"ansible_host": host}), ""), "")
	}
	eventually(t, "idle connections made room", func() bool {
		pool.mu.Lock()
		defer pool.mu.Unlock()
		return len(pool.open) <= 2
	})
}
