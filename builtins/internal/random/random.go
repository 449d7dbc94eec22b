// Package random is Python's random module.
//
// Playbooks seed it with a host's name to pick a cron minute or a salt that is
// the same on every run, so a seeded Source must give exactly Python's numbers.
// Without a seed the numbers come from the operating system.
package random

import (
	cryptorand "crypto/rand"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"

	"playc/ir/value"
)

// Source is a random.Random, or a SystemRandom.
type Source struct {
	next func() uint32
}

// New returns a source for a seed, which is None for an unpredictable one.
func New(seed value.Value) (Source, error) {
	var n *big.Int
	switch s := seed.(type) {
	case value.NoneType:
		return Source{systemWord}, nil
	case value.Str:
		n = textSeed(s.Text)
	case value.Bytes:
		n = textSeed(string(s))
	case value.Float:
		n = floatSeed(float64(s))
	default:
		var ok bool
		if n, ok = value.AsBig(seed); !ok {
			return Source{}, fmt.Errorf("a seed must be a string or a number, not %s", seed.TypeName())
		}
	}
	bytes := n.FillBytes(make([]byte, 4*max(1, (n.BitLen()+31)/32)))
	var key []uint32
	for word := range slices.Chunk(bytes, 4) {
		key = append(key, binary.BigEndian.Uint32(word))
	}
	slices.Reverse(key)
	return Source{newTwister(key).next}, nil
}

func systemWord() uint32 {
	var word [4]byte
	_, _ = cryptorand.Read(word[:]) // it never fails
	return binary.LittleEndian.Uint32(word[:])
}

func textSeed(text string) *big.Int {
	sum := sha512.Sum512([]byte(text))
	return new(big.Int).SetBytes(append([]byte(text), sum[:]...))
}

// floatSeed is Python's hash of f, as an unsigned word: its value modulo 2**61 - 1.
func floatSeed(f float64) *big.Int {
	const bits = 61
	fraction, exponent := math.Frexp(math.Abs(f))
	n := big.NewInt(int64(fraction * (1 << 53)))
	n.Lsh(n, uint(((exponent-53)%bits+bits)%bits)).Mod(n, big.NewInt(1<<bits-1))
	if f < 0 {
		n.SetUint64(uint64(min(-n.Int64(), -2)))
	}
	return n
}

// BelowBig returns an integer from 0 up to a positive limit, without the limit.
func (s Source) BelowBig(limit *big.Int) *big.Int {
	for bits := limit.BitLen(); ; {
		n := new(big.Int)
		for at := 0; at < bits; at += 32 {
			word := big.NewInt(int64(s.next() >> max(0, at+32-bits)))
			n.Or(n, word.Lsh(word, uint(at)))
		}
		if n.Cmp(limit) < 0 {
			return n
		}
	}
}

// Below is BelowBig for an index.
func (s Source) Below(limit int) int { return int(s.BelowBig(big.NewInt(int64(limit))).Int64()) }

// Shuffle reorders items in place.
func Shuffle[T any](s Source, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := s.Below(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}

// Text returns characters drawn from a set.
func (s Source) Text(set string, length int) (string, error) {
	choices := []rune(set)
	if length > value.MaxItems {
		return "", value.ErrTooLarge
	} else if length > 0 && set == "" {
		return "", fmt.Errorf("there are no characters to choose from")
	}
	text := make([]rune, max(0, length))
	for i := range text {
		text[i] = choices[s.Below(len(choices))]
	}
	return string(text), nil
}
