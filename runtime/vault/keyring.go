// Package vault holds the passwords of a run, and opens and makes vaults with them.
//
// A Keyring is an ordered list of labelled passwords. It is safe for concurrent use once it is
// filled, and a nil *Keyring is an empty one. The format itself is in playc/parse/vault.
package vault

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	format "playc/parse/vault"
)

const defaultID = "default"

// The reasons why a well-formed vault stays closed. Programs match on their wording.
var (
	ErrNoSecrets = errors.New("Attempting to decrypt but no vault secrets found.")
	ErrNoMatch   = errors.New("Decryption failed (no vault secrets were found that could decrypt).")
)

// Secret is a password with its vault id. Printing it shows the id alone.
type Secret struct {
	ID       string
	password []byte
	salt     []byte   // for new vaults; empty for a random one
	keys     sync.Map // salt → func() (format.Key, error)
}

// Format keeps the password out of logs.
func (s *Secret) Format(f fmt.State, _ rune) { _, _ = fmt.Fprintf(f, "<vault secret %s>", s.ID) }

// Reveal returns the password, for those who must mask it.
func (s *Secret) Reveal() string { return string(s.password) }

// Encrypt makes a vault that is labelled with id, which may be "".
func (s *Secret) Encrypt(plaintext []byte, id string) ([]byte, error) {
	return format.Encrypt(plaintext, s.password, id, s.salt)
}

// Open decrypts a vault with this password, whatever its label.
func (s *Secret) Open(envelope *format.Envelope) ([]byte, error) {
	key, err := s.key(envelope.Salt)
	if err != nil {
		return nil, err
	}
	return envelope.Open(key)
}

// key stretches the password once for each salt, however many hosts ask at the same time.
func (s *Secret) key(salt []byte) (format.Key, error) {
	derive, _ := s.keys.LoadOrStore(string(salt), sync.OnceValues(func() (format.Key, error) {
		return format.Derive(s.password, salt)
	}))
	return derive.(func() (format.Key, error))()
}

// Keyring is the vault passwords of a run.
type Keyring struct {
	secrets   []*Secret
	defaultID string
	matchID   bool
	salt      []byte
	inline    inline

	mu     sync.Mutex
	opened [][]byte
	seen   map[[sha256.Size]byte]bool
}

// Opened returns each text that has been decrypted so far, once and in order, for those who must
// mask it. The list only grows. The caller must not change it.
func (k *Keyring) Opened() [][]byte {
	if k == nil {
		return nil
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	return slices.Clip(k.opened)
}

func (k *Keyring) record(plaintext []byte) {
	sum := sha256.Sum256(plaintext)
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.seen == nil {
		k.seen = map[[sha256.Size]byte]bool{}
	}
	if !k.seen[sum] {
		k.seen[sum] = true
		k.opened = append(k.opened, slices.Clone(plaintext))
	}
}

// Add appends a password. An empty id is the default one.
func (k *Keyring) Add(id string, password []byte) {
	k.secrets = append(k.secrets, &Secret{ID: cmp.Or(id, k.defaultID, defaultID), password: slices.Clone(password), salt: k.salt})
}

// Secrets returns the passwords in the order in which they are tried.
func (k *Keyring) Secrets() []*Secret {
	if k == nil {
		return nil
	}
	return slices.Clone(k.secrets)
}

// Decrypt opens a vault.
func (k *Keyring) Decrypt(data []byte) ([]byte, error) {
	plaintext, _, err := k.Unlock(data)
	return plaintext, err
}

// Unlock opens a vault, and says which secret did it.
func (k *Keyring) Unlock(data []byte) ([]byte, *Secret, error) {
	envelope, err := format.Parse(data)
	if err != nil {
		return nil, nil, err
	}
	if k == nil || len(k.secrets) == 0 {
		return nil, nil, ErrNoSecrets
	}
	label := cmp.Or(envelope.ID, k.defaultID, defaultID)
	// The secret with the vault's label goes first, since each wrong guess costs milliseconds.
	for _, labelled := range []bool{true, false} {
		for _, secret := range k.secrets {
			if (secret.ID == label) != labelled || k.matchID && !labelled {
				continue
			}
			if plaintext, err := secret.Open(envelope); err == nil {
				k.record(plaintext)
				k.inline.prepareAfter(data, secret)
				return plaintext, secret, nil
			} else if !errors.Is(err, format.ErrPassword) {
				return nil, nil, err
			}
		}
	}
	return nil, nil, ErrNoMatch
}

// Find returns the secret with an id, or the first one if id is "".
func (k *Keyring) Find(id string) (*Secret, error) {
	var known []string
	for _, secret := range k.Secrets() {
		if id == "" || secret.ID == id {
			return secret, nil
		}
		known = append(known, secret.ID)
	}
	if len(known) == 0 {
		return nil, errors.New("a vault password must be specified to encrypt data")
	}
	return nil, fmt.Errorf("did not find a match for --encrypt-vault-id=%s in the known vault-ids %q", id, known)
}

// Encrypt makes a vault with the secret that Find returns for id.
func (k *Keyring) Encrypt(plaintext []byte, id string) ([]byte, error) {
	secret, err := k.Find(id)
	if err != nil {
		return nil, err
	}
	return secret.Encrypt(plaintext, secret.ID)
}
