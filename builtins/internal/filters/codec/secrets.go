package codec

import (
	"cmp"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"strings"

	"playc/builtins/internal/define"
	"playc/builtins/internal/passhash"
	"playc/ir/value"
	"playc/ir/value/crypt"
	"playc/ir/value/hashlib"
	"playc/ir/value/pystr"
	"playc/parse/vault"
)

func digest(v value.Value, algorithm string) (string, error) {
	h := hashlib.New(algorithm)
	if h == nil {
		return "", fmt.Errorf("unsupported hash type %s", algorithm)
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
	return passhash.Hash(scheme, secret, crypt.Settings{Salt: optionalText(salt), SaltSize: size, Rounds: count, Ident: optionalText(ident)})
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
