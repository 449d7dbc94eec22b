// Package crypt makes and checks password hashes, under passlib's names and with its defaults.
//
// A playbook may give the salt, to get the same hash on every run.
package crypt

import (
	"cmp"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	alphabet  = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	maxSecret = 4096
)

// ErrUnknownScheme is found by errors.Is when a scheme is not one of Schemes.
var ErrUnknownScheme = errors.New("unsupported hash scheme")

// Settings are what goes into a hash beside the secret. A zero field takes the scheme's default.
type Settings struct {
	Salt     string // random if empty
	SaltSize int    // of a random salt
	Rounds   int
	Ident    string // bcrypt's version, such as 2y
}

type scheme struct {
	name, prefix                 string
	saltSize, minSalt, maxSalt   int
	rawSalt                      bool // the salt is any bytes, and is encoded in the hash
	rounds, minRounds, maxRounds int
	hash                         func(secret string, s Settings) (string, error) // all but the prefix
	settings                     func(fields []string) Settings                  // reads them back
}

func schemes() []scheme {
	bare := func([]string) Settings { return Settings{} }
	md5Scheme := func(name, prefix string) scheme {
		return scheme{name: name, prefix: prefix, saltSize: 8, maxSalt: 8, hash: md5Crypt(prefix),
			settings: func(fields []string) Settings { return Settings{Salt: fields[0]} }}
	}
	return []scheme{
		md5Scheme("md5_crypt", "$1$"),
		md5Scheme("apr_md5_crypt", "$apr1$"),
		shaScheme("sha256_crypt", "$5$", 535000, sha256.New),
		shaScheme("sha512_crypt", "$6$", 656000, sha512.New),
		pbkdf2Scheme("pbkdf2_sha1", "$pbkdf2$", 131000, sha1.New),
		pbkdf2Scheme("pbkdf2_sha256", "$pbkdf2-sha256$", 29000, sha256.New),
		pbkdf2Scheme("pbkdf2_sha512", "$pbkdf2-sha512$", 25000, sha512.New),
		{name: "bcrypt", prefix: "$2", saltSize: 22, minSalt: 22, maxSalt: 22, rounds: 12, minRounds: 4, maxRounds: 31, hash: bcrypt, settings: bcryptSettings},
		{name: "ldap_md5", prefix: "{MD5}", hash: saltedDigest(md5.New), settings: bare},
		{name: "ldap_sha1", prefix: "{SHA}", hash: saltedDigest(sha1.New), settings: bare},
		{name: "ldap_salted_sha1", prefix: "{SSHA}", saltSize: 4, minSalt: 4, maxSalt: 16, rawSalt: true, hash: saltedDigest(sha1.New),
			settings: func(fields []string) Settings {
				decoded, _ := base64.StdEncoding.DecodeString(fields[0])
				return Settings{Salt: string(decoded[min(sha1.Size, len(decoded)):])}
			}},
		{name: "plaintext", hash: func(secret string, _ Settings) (string, error) { return secret, nil }, settings: bare},
	}
}

// Schemes lists the names that Hash takes.
func Schemes() []string {
	var names []string
	for _, s := range schemes() {
		names = append(names, s.name)
	}
	return names
}

// Hash returns the hash of a secret. No error quotes the secret.
func Hash(schemeName, secret string, settings Settings) (string, error) {
	all := schemes()
	i := slices.IndexFunc(all, func(s scheme) bool { return s.name == schemeName })
	if i < 0 {
		return "", fmt.Errorf("%w %q: use one of %s", ErrUnknownScheme, schemeName, strings.Join(Schemes(), ", "))
	}
	s := all[i]
	size := cmp.Or(len(settings.Salt), settings.SaltSize, s.saltSize)
	settings.Rounds = cmp.Or(settings.Rounds, s.rounds)
	switch {
	case len(secret) > maxSecret || strings.Contains(secret, "\x00"):
		return "", fmt.Errorf("a password must have at most %d bytes, and no NUL", maxSecret)
	case size < s.minSalt || size > s.maxSalt:
		return "", fmt.Errorf("%s takes a salt of %d to %d characters, not %d", s.name, s.minSalt, s.maxSalt, size)
	case !s.rawSalt && strings.Trim(settings.Salt, alphabet) != "":
		return "", fmt.Errorf("a salt for %s may only hold letters, digits, '.' and '/'", s.name)
	case settings.Rounds < s.minRounds || settings.Rounds > s.maxRounds:
		return "", fmt.Errorf("%s takes %d to %d rounds, not %d", s.name, s.minRounds, s.maxRounds, settings.Rounds)
	case settings.Salt == "":
		settings.Salt = Salt(size)
	}
	hash, err := s.hash(secret, settings)
	return s.prefix + hash, err
}

// Salt returns random characters that every scheme accepts.
func Salt(size int) string {
	salt := make([]byte, size)
	_, _ = rand.Read(salt) // it never fails
	for i, b := range salt {
		salt[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(salt)
}

// identify finds the scheme of a hash. What has no known prefix is plaintext.
func identify(hash string) scheme {
	all := schemes()
	return all[slices.IndexFunc(all, func(s scheme) bool { return strings.HasPrefix(hash, s.prefix) })]
}

// Verify reports whether hash was made from secret.
func Verify(secret, hash string) bool {
	s := identify(hash)
	again, err := Hash(s.name, secret, s.settings(append(strings.Split(hash[len(s.prefix):], "$"), "", "")))
	implicit := strings.Replace(hash, "$rounds="+strconv.Itoa(implicitRounds)+"$", "$", 1)
	return err == nil && subtle.ConstantTimeCompare([]byte(again), []byte(implicit)) == 1
}
