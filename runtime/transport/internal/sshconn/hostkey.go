package sshconn

import (
	"bytes"
	"cmp"
	"crypto/rsa"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"playc/ir/diag"
)

const certificateSuffix = "-cert-v01@openssh.com"

// hostKeyError refuses a host's key. Its text ends as OpenSSH's does.
type hostKeyError string

func (e hostKeyError) Error() string { return string(e) + "\nHost key verification failed." }

// keyFormat is the type of key that signs with an algorithm.
func keyFormat(algorithm string) string {
	if algorithm = strings.TrimSuffix(algorithm, certificateSuffix); strings.HasPrefix(algorithm, "rsa-sha2-") {
		return ssh.KeyAlgoRSA
	}
	return algorithm
}

// preferKnown puts first the algorithms whose keys can be checked, and Ed25519 before others, as OpenSSH does.
func preferKnown(algorithms []string, known []*knownKey) []string {
	rank := func(algorithm string) (rank int) {
		certified := strings.HasSuffix(algorithm, certificateSuffix)
		if !slices.ContainsFunc(known, func(k *knownKey) bool {
			return certified && k.marker == "@cert-authority" || !certified && k.marker == "" && k.format == keyFormat(algorithm)
		}) {
			rank += 4
		} else if !certified {
			rank += 2
		}
		if keyFormat(algorithm) != ssh.KeyAlgoED25519 {
			rank++
		}
		return rank
	}
	return slices.SortedStableFunc(slices.Values(algorithms), func(a, b string) int { return rank(a) - rank(b) })
}

// hostName is the host as known_hosts names it.
func (l *login) hostName() string {
	if alias := l.config.Get("hostkeyalias"); alias != "" || l.config.Port() == "22" {
		return strings.ToLower(cmp.Or(alias, l.config.Host()))
	}
	return "[" + l.config.Host() + "]:" + l.config.Port()
}

func (l *login) userHostsFiles() []string {
	return l.config.Paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
}

func (l *login) hostsFiles() []string {
	return append(l.userHostsFiles(), l.config.Paths("globalknownhostsfile", "/etc/ssh/ssh_known_hosts", "/etc/ssh/ssh_known_hosts2")...)
}

// knownKeys are the lines for the host. If its port has none, those for its bare name may vouch for it, as in OpenSSH.
func (l *login) knownKeys() (keys []*knownKey, exact bool) {
	keys = l.dialer.hosts.find(l.hostsFiles(), l.hostName())
	if len(keys) > 0 || !strings.HasPrefix(l.hostName(), "[") {
		return keys, true
	}
	return l.dialer.hosts.find(l.hostsFiles(), l.config.Host()), false
}

func (l *login) checkHostKey(key ssh.PublicKey) error {
	if l.hostKey == nil {
		if err := l.judge(key); err != nil {
			return err
		}
		l.hostKey = key
	}
	if !bytes.Equal(l.hostKey.Marshal(), key.Marshal()) {
		return hostKeyError("The host key changed in the middle of the connection.")
	}
	return nil
}

func (l *login) judge(presented ssh.PublicKey) (err error) {
	key := presented
	certificate, certified := presented.(*ssh.Certificate)
	if certified {
		key = certificate.Key
	}
	if plain, ok := key.(ssh.CryptoPublicKey); ok {
		if rsaKey, ok := plain.CryptoPublicKey().(*rsa.PublicKey); ok && rsaKey.N.BitLen() < l.config.Int("requiredrsasize", 1024) {
			return hostKeyError("The host's RSA key is shorter than RequiredRSASize.")
		}
	}
	if address, _ := netip.ParseAddr(l.config.Host()); l.config.On("nohostauthenticationforlocalhost") &&
		(address.IsLoopback() || l.config.Host() == "localhost") && l.direct {
		return nil
	}
	if decided, err := l.judgeByFiles(key, certificate, l.known, l.knownExactly); decided {
		return err
	}
	l.unhurried(func() {
		l.dialer.hosts.adding.Lock()
		defer l.dialer.hosts.adding.Unlock()
		known, exact := l.knownKeys() // another login may have added it meanwhile
		var decided bool
		if decided, err = l.judgeByFiles(key, certificate, known, exact); !decided {
			err = l.admit(key)
		}
	})
	return err
}

// judgeByFiles leaves undecided a host that the files do not know.
func (l *login) judgeByFiles(key ssh.PublicKey, certificate *ssh.Certificate, known []*knownKey, exact bool) (decided bool, err error) {
	var other *knownKey
	trusted := false
	for _, k := range known {
		switch {
		case k.marker == "@revoked" && (k.is(key) || certificate != nil && (k.is(certificate) || k.is(certificate.SignatureKey))):
			return true, hostKeyError(fmt.Sprintf("The host key of %s is marked as revoked in %s.", l.hostName(), k.place))
		case k.marker == "@cert-authority" && certificate != nil && k.is(certificate.SignatureKey):
			trusted = trusted || l.isValid(certificate)
		case k.marker == "" && k.is(key):
			trusted = true
		case k.marker == "" && exact:
			other = k
		}
	}
	if trusted || other == nil {
		return trusted, nil
	}
	change := fmt.Sprintf("REMOTE HOST IDENTIFICATION HAS CHANGED: %s now has the %s key %s, unlike %s. If that is expected, run: ssh-keygen -R '%s'",
		l.hostName(), key.Type(), ssh.FingerprintSHA256(key), other.place, l.hostName())
	if !l.config.Off("stricthostkeychecking") {
		return true, hostKeyError(change)
	}
	l.keyChanged = true
	l.keyProblems = append(l.keyProblems, "passwords are not sent to a host whose key has changed")
	l.dialer.Warn(&diag.Diagnostic{Severity: diag.Warning, Name: "host-key-changed", Text: change, Hint: "host key checking is off, so the login goes on"})
	return true, nil
}

func (l *login) isValid(certificate *ssh.Certificate) bool {
	standard := ssh.SupportedAlgorithms().PublicKeyAuths
	allowed := l.config.Algorithms("casignaturealgorithms", standard, slices.Concat(standard, ssh.InsecureAlgorithms().PublicKeyAuths))
	principal := cmp.Or(l.config.Get("hostkeyalias"), l.config.Host())
	return certificate.CertType == ssh.HostCert && slices.Contains(allowed, certificate.Signature.Format) &&
		new(ssh.CertChecker).CheckCert(principal, certificate) == nil
}

// admit decides on a host that is not known, and records it.
func (l *login) admit(key ssh.PublicKey) error {
	unknown := fmt.Sprintf("No host key is known for %s, which has the %s key %s.", l.hostName(), key.Type(), ssh.FingerprintSHA256(key))
	switch {
	case l.config.Off("stricthostkeychecking") || strings.EqualFold(l.config.Get("stricthostkeychecking"), "accept-new"):
	case l.config.On("stricthostkeychecking"):
		return hostKeyError(unknown)
	default:
		answer, err := l.dialer.ask(l.config, unknown+"\nAre you sure you want to continue connecting (yes/no/[fingerprint])? ", true)
		if err != nil {
			return hostKeyError(unknown + " Add it to known_hosts, or log in once with ssh.")
		}
		if answer = strings.TrimSpace(answer); !strings.EqualFold(answer, "yes") && answer != ssh.FingerprintSHA256(key) {
			return hostKeyError(unknown)
		}
	}
	if files := l.userHostsFiles(); len(files) > 0 {
		if err := l.dialer.hosts.add(files[0], l.hostName(), key, l.config.On("hashknownhosts")); err != nil {
			l.dialer.Verbose(1, l.config.Alias, "could not record the host's key: "+err.Error())
		}
	}
	return nil
}
