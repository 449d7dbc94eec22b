package sshconn

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"playc/runtime/transport/internal/sshconf"
)

// askPassSocket names the variable that tells playc that ssh has started it to answer a question.
const askPassSocket = "PLAYC_ASKPASS_SOCKET"

const maxQuestion = 8 << 10

// helpers hand secrets to ssh through sockets that only this user can use, so that none is in an argument, a variable or a file.
type helpers struct {
	folder    string // holds the sockets that need a file; "" if none does
	listeners []net.Listener
	env       []string
}

func (d *Dialer) startHelpers(s *Settings, config *sshconf.Config) (_ *helpers, err error) {
	program, err := os.Executable()
	if err != nil || !d.CanAskPass {
		return nil, errors.New("to give OpenSSH a password or key, this program must call transport.RunAgentIfAsked")
	}
	h := &helpers{}
	defer func() {
		if err != nil {
			h.close()
		}
	}()
	h.env = []string{"SSH_ASKPASS=" + program, "SSH_ASKPASS_REQUIRE=force"}
	if d.local().Getenv("DISPLAY") == "" {
		h.env = append(h.env, "DISPLAY=-")
	}
	err = h.serve(askPassSocket, func(c net.Conn) {
		question, _ := io.ReadAll(io.LimitReader(c, maxQuestion))
		if answer, err := d.answerSSH(s, config, string(question)); err == nil {
			_, _ = io.WriteString(c, answer+"\n")
		}
	})
	if err == nil && s.Key.IsSet() {
		err = h.serveKey(s)
	}
	return h, err
}

func (d *Dialer) answerSSH(s *Settings, config *sshconf.Config, question string) (string, error) {
	switch {
	case s.Passphrase.IsSet() && strings.HasPrefix(question, "Enter passphrase"):
		return s.Passphrase.Reveal(), nil
	case s.answers(question):
		return s.Password.Reveal(), nil
	}
	return d.ask(config, question, strings.Contains(question, "(yes/no"))
}

// serveKey is an ssh-agent that holds the private_key setting and nothing else.
func (h *helpers) serveKey(s *Settings) error {
	key, err := ssh.ParseRawPrivateKey([]byte(s.Key.Reveal()))
	if err != nil && s.Passphrase.IsSet() {
		key, err = ssh.ParseRawPrivateKeyWithPassphrase([]byte(s.Key.Reveal()), []byte(s.Passphrase.Reveal()))
	}
	keyring := agent.NewKeyring()
	if err == nil {
		err = keyring.Add(agent.AddedKey{PrivateKey: key})
	}
	if err != nil {
		return fmt.Errorf("the private_key setting: %w", err)
	}
	return h.serve("SSH_AUTH_SOCK", func(c net.Conn) { _ = agent.ServeAgent(keyring, c) })
}

// serve listens on a new socket, which ssh finds through a variable.
func (h *helpers) serve(variable string, handle func(net.Conn)) error {
	path, err := h.socketPath(variable)
	if err != nil {
		return err
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return err
	}
	h.listeners, h.env = append(h.listeners, listener), append(h.env, variable+"="+path)
	go func() {
		for {
			c, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer c.Close()
				if path[0] != '@' || isOwnUser(c) {
					handle(c)
				}
			}()
		}
	}()
	return nil
}

// socketPath is abstract where it can be, since a playc that is killed cannot remove a file.
func (h *helpers) socketPath(variable string) (_ string, err error) {
	if variable == askPassSocket && runtime.GOOS == "linux" {
		return "@playc-" + rand.Text(), nil
	}
	if h.folder == "" {
		h.folder, err = os.MkdirTemp("", "playc-ssh-")
	}
	return filepath.Join(h.folder, fmt.Sprint(len(h.listeners))), err
}

func (h *helpers) close() {
	for _, listener := range h.listeners {
		_ = listener.Close()
	}
	_ = os.RemoveAll(h.folder)
}

// AnswerIfAsked does the job of SSH_ASKPASS if ssh started this process for it, and returns the exit code.
func AnswerIfAsked(args []string) (code int, asked bool) {
	path := os.Getenv(askPassSocket)
	if path == "" || len(args) != 1 {
		return 0, false
	}
	if os.Getenv("SSH_ASKPASS_PROMPT") == "none" { // a notice, such as to touch a security key
		fmt.Fprintln(os.Stderr, args[0])
		return 0, true
	}
	c, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
	if err != nil {
		return 1, true
	}
	defer c.Close()
	_, _ = io.WriteString(c, args[0])
	_ = c.CloseWrite()
	if n, _ := io.Copy(os.Stdout, c); n == 0 {
		return 1, true
	}
	return 0, true
}
