// Package vault reads and writes Ansible's vault format, versions 1.1 and 1.2.
//
// A vault is a header line and a body. The body is the hex form of three hex lines: a salt, an
// HMAC-SHA256 of the ciphertext, and the padded text under AES-256-CTR. PBKDF2 stretches the
// password and the salt into both keys and the counter.
package vault

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	magic      = "$ANSIBLE_VAULT"
	cipherName = "AES256"
	iterations = 10000
	keySize    = 32
	lineWidth  = 80
)

// The causes of failure.
var (
	ErrFormat   = errors.New("vault format error")
	ErrPassword = errors.New("the password is wrong, or the vault was altered")
)

// IsEncrypted reports whether data starts as a vault does.
func IsEncrypted(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Envelope is a vault that is still closed.
type Envelope struct {
	ID         string // the label of a 1.2 vault, or ""
	Salt       []byte
	mac        []byte
	ciphertext []byte
}

// Parse reads a vault without opening it.
func Parse(data []byte) (*Envelope, error) {
	if !IsEncrypted(data) {
		return nil, fmt.Errorf("%w: input is not vault encrypted data", ErrFormat)
	}
	header, body := data, []byte(nil)
	if end := bytes.IndexAny(data, "\r\n"); end >= 0 {
		header, body = data[:end], data[end:]
	}
	fields := strings.Split(string(header), ";")
	if len(fields) < 3 {
		return nil, fmt.Errorf("%w: the first line must be like %s;1.1;%s", ErrFormat, magic, cipherName)
	}
	if name := strings.TrimSpace(fields[2]); name != cipherName {
		return nil, fmt.Errorf("%w: cipher %.20q could not be found; an inline value needs `!vault |` to keep its lines", ErrFormat, name)
	}
	e := &Envelope{}
	if len(fields) > 3 {
		e.ID = strings.TrimSpace(fields[3])
	}
	if e.readBody(body) != nil {
		return nil, fmt.Errorf("%w: the text after the first line is damaged or cut short", ErrFormat)
	}
	return e, nil
}

// Key is a password stretched with one salt. Stretching is slow by design, so it is worth keeping.
type Key struct{ material []byte }

// Derive stretches a password.
func Derive(password, salt []byte) (Key, error) {
	material, err := pbkdf2.Key(sha256.New, string(password), salt, iterations, 2*keySize+aes.BlockSize)
	return Key{material}, err
}

// Format keeps the key out of logs.
func (Key) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte("<key>")) }

func (k Key) sign(ciphertext []byte) []byte {
	mac := hmac.New(sha256.New, k.material[keySize:2*keySize])
	mac.Write(ciphertext)
	return mac.Sum(nil)
}

// crypt encrypts or decrypts text in place.
func (k Key) crypt(text []byte) error {
	block, err := aes.NewCipher(k.material[:keySize])
	if err == nil {
		cipher.NewCTR(block, k.material[2*keySize:]).XORKeyStream(text, text)
	}
	return err
}

// Open decrypts the vault, after checking its HMAC in constant time.
func (e *Envelope) Open(key Key) ([]byte, error) {
	if key.material == nil || !hmac.Equal(key.sign(e.ciphertext), e.mac) {
		return nil, ErrPassword
	}
	text := slices.Clone(e.ciphertext)
	if err := key.crypt(text); err != nil {
		return nil, err
	}
	if len(text) > 0 {
		if n := int(text[len(text)-1]); n >= 1 && n <= aes.BlockSize && bytes.HasSuffix(text, padding(n)) {
			return text[:len(text)-n], nil
		}
	}
	return nil, fmt.Errorf("%w: invalid padding", ErrFormat)
}

func padding(n int) []byte { return bytes.Repeat([]byte{byte(n)}, n) }

// Decrypt opens a vault with one password.
func Decrypt(data, password []byte) ([]byte, error) {
	e, err := Parse(data)
	if err != nil {
		return nil, err
	}
	key, err := Derive(password, e.Salt)
	if err != nil {
		return nil, err
	}
	return e.Open(key)
}

// Encrypt makes a vault. An id other than "" and "default" labels it, as version 1.2. An empty salt is a random one.
func Encrypt(plaintext, password []byte, id string, salt []byte) ([]byte, error) {
	if IsEncrypted(plaintext) {
		return nil, errors.New("input is already encrypted")
	}
	if strings.ContainsAny(id, ";\r\n") {
		return nil, fmt.Errorf("the vault id %q cannot hold a semicolon or a line end", id)
	}
	if len(salt) == 0 {
		salt = make([]byte, keySize)
		rand.Read(salt)
	}
	key, err := Derive(password, salt)
	if err != nil {
		return nil, err
	}
	e := &Envelope{Salt: salt, ciphertext: slices.Concat(plaintext, padding(aes.BlockSize-len(plaintext)%aes.BlockSize))}
	if err := key.crypt(e.ciphertext); err != nil {
		return nil, err
	}
	e.mac = key.sign(e.ciphertext)
	header := magic + ";1.1;" + cipherName + "\n"
	if id != "" && id != "default" {
		header = magic + ";1.2;" + cipherName + ";" + id + "\n"
	}
	return e.appendBody([]byte(header)), nil
}
