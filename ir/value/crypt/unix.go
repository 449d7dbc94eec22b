package crypt

import (
	"bytes"
	"crypto/md5"
	"hash"
	"strconv"
	"strings"

	keys "github.com/go-crypt/x/crypt"
)

// implicitRounds is the count that a SHA-crypt hash leaves out.
const implicitRounds = 5000

func digest(h hash.Hash, parts ...[]byte) []byte {
	h.Reset()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum(nil)
}

// encode writes the bytes of sum in the given order, six bits at a time from the low end.
func encode(sum []byte, order []int) string {
	var text []byte
	pending, count := 0, 0
	for _, i := range order {
		pending |= int(sum[i]) << count
		for count += 8; count >= 6; count, pending = count-6, pending>>6 {
			text = append(text, alphabet[pending&63])
		}
	}
	return string(append(text, alphabet[pending]))
}

// md5Crypt is written out because the prefix goes into the digest, and the library has only $1$, not Apache's.
func md5Crypt(prefix string) func(string, Settings) (string, error) {
	return func(text string, s Settings) (string, error) {
		h, secret, salt := md5.New(), []byte(text), []byte(s.Salt)
		alternate := bytes.Repeat(digest(h, secret, salt, secret), len(secret)/md5.Size+1)
		start := [][]byte{secret, []byte(prefix), salt, alternate[:len(secret)]}
		for bits := len(secret); bits > 0; bits >>= 1 {
			start = append(start, [2][]byte{secret[:1], {0}}[bits&1])
		}
		sum := digest(h, start...)
		for round := range 1000 {
			parts := [][]byte{sum, salt, secret, secret}
			if round&1 == 1 {
				parts[0], parts[3] = secret, sum
			}
			if round%3 == 0 {
				parts[1] = nil
			}
			if round%7 == 0 {
				parts[2] = nil
			}
			sum = digest(h, parts...)
		}
		return s.Salt + "$" + encode(sum, []int{12, 6, 0, 13, 7, 1, 14, 8, 2, 15, 9, 3, 5, 10, 4, 11}), nil
	}
}

func shaScheme(name, prefix string, rounds int, newHash func() hash.Hash) scheme {
	return scheme{
		name: name, prefix: prefix, saltSize: 16, maxSalt: 16, rounds: rounds, minRounds: 1000, maxRounds: 999999999,
		hash: func(secret string, s Settings) (string, error) {
			text := s.Salt + "$" + string(keys.KeySHACrypt(newHash, []byte(secret), []byte(s.Salt), s.Rounds))
			if s.Rounds != implicitRounds {
				text = "rounds=" + strconv.Itoa(s.Rounds) + "$" + text
			}
			return text, nil
		},
		settings: func(fields []string) Settings {
			if count, explicit := strings.CutPrefix(fields[0], "rounds="); explicit {
				rounds, _ := strconv.Atoi(count)
				return Settings{Salt: fields[1], Rounds: rounds}
			}
			return Settings{Salt: fields[0], Rounds: implicitRounds}
		},
	}
}
