package codec

import (
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"strings"

	"golang.org/x/crypto/blake2b"
	"golang.org/x/crypto/blake2s"
	"golang.org/x/crypto/ripemd160" //nolint:staticcheck // playbooks may ask for it

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/crypt"
	"playc/ir/value/pystr"
	"playc/parse/vault"
)

func newHash(name string) (hash.Hash, error) {
	switch strings.NewReplacer("sha2-", "sha", "sha-", "sha", "-", "_", "/", "_").Replace(strings.ToLower(name)) {
	case "md5":
		return md5.New(), nil
	case "sha1":
		return sha1.New(), nil
	case "sha224":
		return sha256.New224(), nil
	case "sha256":
		return sha256.New(), nil
	case "sha384":
		return sha512.New384(), nil
	case "sha512":
		return sha512.New(), nil
	case "sha512_224":
		return sha512.New512_224(), nil
	case "sha512_256":
		return sha512.New512_256(), nil
	case "sha3_224":
		return sha3.New224(), nil
	case "sha3_256":
		return sha3.New256(), nil
	case "sha3_384":
		return sha3.New384(), nil
	case "sha3_512":
		return sha3.New512(), nil
	case "blake2b", "blake2b512":
		return blake2b.New512(nil)
	case "blake2s", "blake2s256":
		return blake2s.New256(nil)
	case "ripemd160":
		return ripemd160.New(), nil
	}
	return nil, fmt.Errorf("unsupported hash type %s", name)
}

func digest(v value.Value, algorithm string) (string, error) {
	h, err := newHash(algorithm)
	if err != nil {
		return "", err
	}
	h.Write([]byte(define.Raw(v)))
	return hex.EncodeToString(h.Sum(nil)), nil
}

func digestWith(algorithm string) func(value.Value) (string, error) {
	return func(v value.Value) (string, error) { return digest(v, algorithm) }
}

func toUUID(name define.Decoded, namespace define.Text) (string, error) {
	space, err := hex.DecodeString(strings.NewReplacer("urn:", "", "uuid:", "", "{", "", "}", "", "-", "").Replace(string(namespace)))
	if err != nil || len(space) != 16 {
		return "", fmt.Errorf("Invalid value '%s' for 'namespace': it must be a UUID", namespace)
	}
	id := sha1.Sum(append(space, name...))
	id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80 // the version and the variant
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16]), nil
}

// optionalText is empty for anything false.
func optionalText(v value.Value) string {
	if !value.Truth(v) {
		return ""
	}
	return define.Raw(v)
}

func passwordHash(password value.Value, scheme string, salt, saltSize, rounds, ident value.Value) (string, error) {
	switch scheme {
	case "md5", "sha256", "sha512":
		scheme += "_crypt"
	case "blowfish":
		scheme = "bcrypt"
	case "md5_crypt", "sha256_crypt", "sha512_crypt", "bcrypt":
	default:
		return "", fmt.Errorf("%s is not in the list of supported passlib algorithms: md5, blowfish, sha256, sha512", scheme)
	}
	if s, ok := rounds.(value.Str); ok {
		if n, ok := pystr.ParseInt(s.Text, 10); ok {
			rounds = n
		}
	}
	secret, secretErr := textOrBytes(password)
	size, sizeErr := define.IntOr(saltSize, 0)
	count, countErr := define.IntOr(rounds, 0)
	if err := cmp.Or(secretErr, sizeErr, countErr); err != nil {
		return "", err
	}
	return crypt.Hash(scheme, secret, crypt.Settings{Salt: optionalText(salt), SaltSize: size, Rounds: count, Ident: optionalText(ident)})
}

func encryptVault(data, secret, salt, id value.Value, wrap bool) (string, error) {
	plaintext, dataErr := textOrBytes(data)
	password, secretErr := textOrBytes(secret)
	if err := cmp.Or(dataErr, secretErr); err != nil {
		return "", err
	} else if wrap {
		return "", unsupported("wrap_object")
	}
	ciphertext, err := vault.Encrypt([]byte(plaintext), []byte(password), optionalText(id), []byte(optionalText(salt)))
	return string(ciphertext), err
}

// unvault tries its one password whatever the vault's label, so the id plays no part.
func unvault(data, secret, _ value.Value) (string, error) {
	if inline := value.VaultOf(data); inline != nil {
		data = value.String(inline.Ciphertext)
	}
	text, dataErr := textOrBytes(data)
	password, secretErr := textOrBytes(secret)
	if err := cmp.Or(dataErr, secretErr); err != nil || !vault.IsEncrypted([]byte(text)) {
		return text, err
	}
	plaintext, err := vault.Decrypt([]byte(text), []byte(password))
	return string(plaintext), err
}
