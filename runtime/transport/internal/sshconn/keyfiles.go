package sshconn

import (
	"errors"
	"sync"

	"golang.org/x/crypto/ssh"
)

// keyFiles keeps parsed keys by their content, so that a passphrase is asked for once in a run.
type keyFiles struct{ byContent sync.Map }

// privateKey is a key file, which may be locked.
type privateKey struct {
	pem       []byte
	public    ssh.PublicKey // nil if only unlocking can tell
	err       error         // why it cannot be used
	encrypted bool

	mu     sync.Mutex
	signer ssh.Signer
	asked  bool
}

func (k *keyFiles) parse(pem []byte) *privateKey {
	if known, ok := k.byContent.Load(string(pem)); ok {
		return known.(*privateKey)
	}
	key := &privateKey{pem: pem}
	key.signer, key.err = ssh.ParsePrivateKey(pem)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](key.err); ok {
		key.public, key.err, key.encrypted = locked.PublicKey, nil, true
	} else if key.err == nil {
		key.public = key.signer.PublicKey()
	}
	known, _ := k.byContent.LoadOrStore(string(pem), key)
	return known.(*privateKey)
}
