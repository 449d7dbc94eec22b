package crypt

import (
	"bytes"
	"crypto/md5"
	"hash"
	"strconv"
	"strings"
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

// cycle repeats b up to a length.
func cycle(b []byte, length int) []byte { return bytes.Repeat(b, length/len(b)+1)[:length] }

// seed is the first digest: the start, then a piece for each bit of the secret's length.
func seed(h hash.Hash, start [][]byte, length int, forOne, forZero []byte) []byte {
	for ; length > 0; length >>= 1 {
		if length&1 == 1 {
			start = append(start, forOne)
		} else {
			start = append(start, forZero)
		}
	}
	return digest(h, start...)
}

// stretch is the slow loop that MD5-crypt and SHA-crypt share.
func stretch(h hash.Hash, sum, secret, salt []byte, rounds int) []byte {
	for round := range rounds {
		first, last := sum, secret
		if round&1 == 1 {
			first, last = secret, sum
		}
		h.Reset()
		h.Write(first)
		if round%3 != 0 {
			h.Write(salt)
		}
		if round%7 != 0 {
			h.Write(secret)
		}
		h.Write(last)
		sum = h.Sum(sum[:0])
	}
	return sum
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

func md5Crypt(prefix string) func(string, Settings) (string, error) {
	return func(text string, s Settings) (string, error) {
		h, secret, salt := md5.New(), []byte(text), []byte(s.Salt)
		start := [][]byte{secret, []byte(prefix), salt, cycle(digest(h, secret, salt, secret), len(secret))}
		sum := stretch(h, seed(h, start, len(secret), []byte{0}, secret[:min(1, len(secret))]), secret, salt, 1000)
		return s.Salt + "$" + encode(sum, []int{12, 6, 0, 13, 7, 1, 14, 8, 2, 15, 9, 3, 5, 10, 4, 11}), nil
	}
}

func shaScheme(name, prefix string, rounds int, newHash func() hash.Hash) scheme {
	return scheme{
		name: name, prefix: prefix, saltSize: 16, maxSalt: 16, rounds: rounds, minRounds: 1000, maxRounds: 999999999,
		hash: func(secret string, s Settings) (string, error) {
			text := s.Salt + "$" + shaCrypt(newHash(), []byte(secret), []byte(s.Salt), s.Rounds)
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

func shaCrypt(h hash.Hash, secret, salt []byte, rounds int) string {
	alternate := digest(h, secret, salt, secret)
	sum := seed(h, [][]byte{secret, salt, cycle(alternate, len(secret))}, len(secret), alternate, secret)
	secret = cycle(digest(h, bytes.Repeat(secret, len(secret))), len(secret))
	salt = cycle(digest(h, bytes.Repeat(salt, 16+int(sum[0]))), len(salt))
	return encode(stretch(h, sum, secret, salt, rounds), shaOrder(h.Size()))
}

// shaOrder takes one byte from each third of the digest in turn, and rotates which comes first.
func shaOrder(size int) []int {
	third, turn := size/3, 1
	if size%3 == 2 {
		turn = 2
	}
	var order []int
	for i := range third {
		for part := 2; part >= 0; part-- {
			order = append(order, i+third*((part+i*turn)%3))
		}
	}
	for i := 3 * third; i < size; i++ {
		order = append(order, i)
	}
	return order
}
