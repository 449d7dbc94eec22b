package sshconn

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"playc/runtime/transport/internal/sshconf"
)

var defaultIdentities = []string{
	"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa", "~/.ssh/id_ed25519_sk", "~/.ssh/id_ecdsa_sk",
}

func (l *login) unlock(key *privateKey, name string) (signer ssh.Signer, err error) {
	l.unhurried(func() {
		key.mu.Lock()
		defer key.mu.Unlock()
		signer, err = l.unlockLocked(key, name)
	})
	if err != nil {
		l.keyProblems = append(l.keyProblems, fmt.Sprintf("the key %s is encrypted: %v", name, err))
	}
	return signer, err
}

func (l *login) unlockLocked(key *privateKey, name string) (_ ssh.Signer, err error) {
	if key.signer != nil {
		return key.signer, nil
	}
	question := fmt.Sprintf("Enter passphrase for key '%s': ", name)
	passphrase := l.settings.Passphrase.Reveal()
	switch {
	case passphrase != "":
	case l.settings.answers(question):
		passphrase = l.settings.Password.Reveal()
	case key.asked:
		return nil, errors.New("it was not unlocked; add it to ssh-agent")
	default:
		key.asked = true
		if passphrase, err = l.dialer.ask(l.config, question, false); err != nil {
			return nil, fmt.Errorf("%w; add it to ssh-agent", err)
		}
	}
	key.signer, err = ssh.ParsePrivateKeyWithPassphrase(key.pem, []byte(passphrase))
	return key.signer, err
}

// lockedSigner asks for the passphrase only once the host has said that it accepts the key.
type lockedSigner struct {
	login *login
	key   *privateKey
	name  string
}

func needsPassphrase(signer ssh.Signer) bool {
	s, inFile := signer.(lockedSigner)
	return inFile && s.key.encrypted && !s.login.settings.Passphrase.IsSet()
}

func (s lockedSigner) PublicKey() ssh.PublicKey { return s.key.public }

func (s lockedSigner) Sign(rand io.Reader, data []byte) (*ssh.Signature, error) {
	return s.SignWithAlgorithm(rand, data, "")
}

func (s lockedSigner) SignWithAlgorithm(rand io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := s.login.unlock(s.key, s.name)
	if err != nil {
		return nil, err
	}
	return signer.(ssh.AlgorithmSigner).SignWithAlgorithm(rand, data, algorithm) // every parsed key is one
}

// agentSigner is a key in ssh-agent, which may wait for a touch or a confirmation.
type agentSigner struct {
	ssh.AlgorithmSigner
	login *login
}

func (s agentSigner) SignWithAlgorithm(rand io.Reader, data []byte, algorithm string) (signature *ssh.Signature, err error) {
	s.login.unhurried(func() { signature, err = s.AlgorithmSigner.SignWithAlgorithm(rand, data, algorithm) })
	return signature, err
}

// signers lists the keys to offer: those that were named, then ssh-agent's, then the default files.
func (l *login) signers() []ssh.Signer {
	held := l.agentKeys()
	var files, certificates []ssh.Signer
	named := l.config.All("identityfile") != nil
	if l.settings.Key.IsSet() {
		files, named = l.signerFor(l.dialer.keys.parse([]byte(l.settings.Key.Reveal())), "in private_key", nil), true
	}
	certificateFiles := l.config.Paths("certificatefile")
	for _, path := range l.config.Paths("identityfile", defaultIdentities...) {
		if _, isCertificate := readPublicKey(path).(*ssh.Certificate); isCertificate {
			certificateFiles = append(certificateFiles, path)
			continue
		}
		files = append(files, l.identity(path, held, named)...)
		certificateFiles = append(certificateFiles, path+"-cert.pub")
	}
	// A key that the host accepts and that cannot be unlocked ends the login, so those with a passphrase come last.
	files = slices.Concat(slices.DeleteFunc(slices.Clone(files), needsPassphrase), slices.DeleteFunc(files, func(s ssh.Signer) bool { return !needsPassphrase(s) }))
	for _, path := range certificateFiles {
		if certificate, ok := readPublicKey(path).(*ssh.Certificate); ok {
			if signer := holder(slices.Concat(files, held), certificate.Key); signer != nil {
				certified, _ := ssh.NewCertSigner(certificate, signer) // the keys were just compared
				certificates = append(certificates, certified)
			}
		}
	}

	candidates := slices.Concat(certificates, files)
	if !l.config.On("identitiesonly") && named {
		candidates = append(candidates, held...)
	} else if !l.config.On("identitiesonly") {
		candidates = append(held, candidates...)
	}
	var signers []ssh.Signer
	for _, signer := range candidates {
		if holder(signers, signer.PublicKey()) == nil {
			signers = append(signers, l.restricted(signer)...)
		}
	}
	return signers
}

// identity returns the signer for an IdentityFile, if there is one. It prefers ssh-agent's copy of the key.
func (l *login) identity(path string, held []ssh.Signer, named bool) []ssh.Signer {
	if signer := holder(held, readPublicKey(strings.TrimSuffix(path, ".pub")+".pub")); signer != nil {
		return []ssh.Signer{signer}
	}
	pem, err := os.ReadFile(path)
	if err != nil {
		if named || !errors.Is(err, fs.ErrNotExist) {
			l.keyProblems = append(l.keyProblems, "no such identity: "+err.Error())
		}
		return nil
	}
	if info, err := os.Stat(path); err == nil && isUnprotected(info) {
		l.keyProblems = append(l.keyProblems, fmt.Sprintf("UNPROTECTED PRIVATE KEY FILE: permissions %04o for '%s' are too open, so the key is ignored; run chmod 600 on it", info.Mode().Perm(), path))
		return nil
	}
	return l.signerFor(l.dialer.keys.parse(pem), path, held)
}

func (l *login) signerFor(key *privateKey, name string, held []ssh.Signer) []ssh.Signer {
	if key.err != nil {
		l.passedOver = sshconf.Unsupported(fmt.Sprintf("the built-in client cannot use the key %s (%v)", name, key.err))
		return nil
	}
	if signer := holder(held, key.public); signer != nil {
		return []ssh.Signer{signer}
	}
	if key.encrypted && !l.settings.Passphrase.IsSet() && !l.settings.Password.IsSet() && (l.dialer.asksOwnProgram() || l.config.On("usekeychain") && runtime.GOOS == "darwin") {
		l.passedOver = sshconf.Unsupported("the passphrase of " + name + " comes from SSH_ASKPASS or the keychain")
		return nil
	}
	if key.public == nil {
		if signer, err := l.unlock(key, name); err == nil {
			return []ssh.Signer{signer}
		}
		return nil
	}
	if strings.HasPrefix(key.public.Type(), "sk-") {
		l.passedOver = sshconf.Unsupported("the key " + name + " is on a security key")
		return nil
	}
	return []ssh.Signer{lockedSigner{l, key, name}}
}

// restricted applies PubkeyAcceptedAlgorithms. The result has one signer, or none.
func (l *login) restricted(signer ssh.Signer) []ssh.Signer {
	flexible, ok := signer.(ssh.AlgorithmSigner)
	if !ok || l.config.Get("pubkeyacceptedalgorithms") == "" {
		return []ssh.Signer{signer}
	}
	standard := ssh.SupportedAlgorithms().PublicKeyAuths
	accepted := l.config.Algorithms("pubkeyacceptedalgorithms", standard, slices.Concat(standard, ssh.InsecureAlgorithms().PublicKeyAuths))
	format := strings.TrimSuffix(signer.PublicKey().Type(), certificateSuffix)
	accepted = slices.DeleteFunc(slices.Clone(accepted), func(algorithm string) bool { return keyFormat(algorithm) != format })
	narrowed, err := ssh.NewSignerWithAlgorithms(flexible, accepted)
	if err != nil {
		l.passedOver = "PubkeyAcceptedAlgorithms rules out a key in the built-in client"
		return nil
	}
	return []ssh.Signer{narrowed}
}

func readPublicKey(path string) ssh.PublicKey {
	data, _ := os.ReadFile(path)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(data)
	return key
}

func holder(signers []ssh.Signer, key ssh.PublicKey) ssh.Signer {
	for _, signer := range signers {
		if key != nil && bytes.Equal(signer.PublicKey().Marshal(), key.Marshal()) {
			return signer
		}
	}
	return nil
}

// agentSocket is the socket that an option such as IdentityAgent names, or "".
func (l *login) agentSocket(option string) string {
	setting := cmp.Or(l.config.Get(option), "SSH_AUTH_SOCK")
	switch {
	case l.config.Off(option) || setting == "none":
		return ""
	case l.config.On(option):
		return l.agentSocket("identityagent")
	case setting == "SSH_AUTH_SOCK" || setting[0] == '$' && !strings.HasPrefix(setting, "${"):
		return l.dialer.local().Getenv(strings.TrimPrefix(setting, "$"))
	}
	return l.config.Path(setting)
}

func (l *login) agentKeys() []ssh.Signer {
	path := l.agentSocket("identityagent")
	if path == "" {
		return nil
	}
	socket, err := net.Dial("unix", path)
	if err != nil {
		l.keyProblems = append(l.keyProblems, "ssh-agent: "+err.Error())
		return nil
	}
	l.closeKeyAgent()
	l.keyAgent = socket
	_ = socket.SetDeadline(time.Now().Add(l.timeout))
	signers, _ := agent.NewClient(socket).Signers() // a broken agent holds no keys
	_ = socket.SetDeadline(time.Time{})
	for i, signer := range signers {
		if flexible, ok := signer.(ssh.AlgorithmSigner); ok {
			signers[i] = agentSigner{flexible, l}
		}
	}
	return signers
}

func (l *login) closeKeyAgent() {
	if l.keyAgent != nil {
		_ = l.keyAgent.Close()
	}
}
