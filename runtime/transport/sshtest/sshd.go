package sshtest

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"playc/modules/agent/launch"
)

const sshdPath = "/usr/sbin/sshd"

// realServer returns a function that serves one connection with sshd, as inetd would.
func (s *Server) realServer(t testing.TB, hostKey []byte, userKey ssh.PublicKey) func(net.Conn) {
	t.Helper()
	if _, err := os.Stat(sshdPath); err != nil {
		t.Skip("this test needs " + sshdPath)
	}
	if os.Getuid() == 0 {
		_ = os.MkdirAll("/run/sshd", 0o755) // what sshd's own service does first
	}
	file := func(name string) string { return filepath.Join(filepath.Dir(s.KeyFile), name) }
	config := strings.Join([]string{
		"HostKey " + file("host_key"), "AuthorizedKeysFile " + file("authorized_keys"), "StrictModes no", "UsePAM no", "PermitUserRC no",
		"PasswordAuthentication no", "KexAlgorithms curve25519-sha256", "SetEnv HOME=" + s.Home + " " + strings.Join(s.options.Env, " "), "",
	}, "\n")
	if err := errors.Join(os.WriteFile(file("sshd_config"), []byte(config), 0o600), os.WriteFile(file("host_key"), hostKey, 0o600),
		os.WriteFile(file("authorized_keys"), ssh.MarshalAuthorizedKey(userKey), 0o600)); err != nil {
		t.Fatal(err)
	}
	return func(c net.Conn) {
		defer c.Close()
		sshd, err := launch.Start(exec.Command(sshdPath, "-i", "-q", "-f", file("sshd_config")))
		if err != nil {
			return
		}
		defer sshd.Stop()
		go func() {
			_, _ = io.Copy(sshd.Stdin, c)
			_ = sshd.Stdin.Close()
		}()
		_, _ = io.Copy(c, sshd.Stdout)
	}
}
