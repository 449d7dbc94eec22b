package crypt

import (
	"cmp"
	"crypto/pbkdf2"
	"encoding/base64"
	"fmt"
	"hash"
	"math"
	"strconv"
	"strings"

	blowfish "github.com/go-crypt/x/bcrypt"
)

func unpadded(alphabet string) *base64.Encoding {
	return base64.NewEncoding(alphabet).WithPadding(base64.NoPadding)
}

const lettersAndDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// bcryptKeySize is how much of a secret counts.
const bcryptKeySize = 72

func bcrypt(secret string, s Settings) (string, error) {
	ident := cmp.Or(strings.Trim(s.Ident, "$"), "2b")
	switch ident {
	case "2a", "2b", "2y":
	case "2":
		secret = strings.Repeat(secret, bcryptKeySize) // the first version repeated it without a terminator
	default:
		return "", fmt.Errorf("the ident of bcrypt must be 2, 2a, 2b or 2y, not %q", s.Ident)
	}
	encoding := unpadded("./" + lettersAndDigits)
	salt, err := encoding.DecodeString(s.Salt)
	if err != nil {
		return "", err
	}
	key, err := blowfish.Key([]byte(secret[:min(len(secret), bcryptKeySize)]), salt, s.Rounds)
	return fmt.Sprintf("%s$%02d$%s%s", ident[1:], s.Rounds, encoding.EncodeToString(salt), key), err
}

func bcryptSettings(fields []string) Settings {
	rounds, _ := strconv.Atoi(fields[1])
	return Settings{Ident: "2" + fields[0], Rounds: rounds, Salt: fields[2][:min(22, len(fields[2]))]}
}

func pbkdf2Scheme(name, prefix string, rounds int, newHash func() hash.Hash) scheme {
	const dotted = lettersAndDigits + "./"
	return scheme{
		name: name, prefix: prefix, saltSize: 16, maxSalt: 1024, rawSalt: true, rounds: rounds, minRounds: 1, maxRounds: math.MaxInt32,
		hash: func(secret string, s Settings) (string, error) {
			key, err := pbkdf2.Key(newHash, secret, []byte(s.Salt), s.Rounds, newHash().Size())
			encode := unpadded(dotted).EncodeToString
			return fmt.Sprintf("%d$%s$%s", s.Rounds, encode([]byte(s.Salt)), encode(key)), err
		},
		settings: func(fields []string) Settings {
			rounds, _ := strconv.Atoi(fields[0])
			salt, _ := unpadded(dotted).DecodeString(fields[1])
			return Settings{Salt: string(salt), Rounds: rounds}
		},
	}
}

func saltedDigest(newHash func() hash.Hash) func(string, Settings) (string, error) {
	return func(secret string, s Settings) (string, error) {
		return base64.StdEncoding.EncodeToString(append(digest(newHash(), []byte(secret+s.Salt)), s.Salt...)), nil
	}
}
