// Package hashlib gives the hashes that Python's hashlib knows, by its names.
package hashlib

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"hash"
	"strings"

	"golang.org/x/crypto/blake2b"
	"golang.org/x/crypto/blake2s"
	"golang.org/x/crypto/ripemd160" //nolint:staticcheck // playbooks may ask for it
)

// New returns the hash that hashlib has under a name, or nil.
func New(name string) hash.Hash {
	switch strings.NewReplacer("sha2-", "sha", "sha-", "sha", "-", "_", "/", "_").Replace(strings.ToLower(name)) {
	case "md5":
		return md5.New()
	case "sha1":
		return sha1.New()
	case "sha224":
		return sha256.New224()
	case "sha256":
		return sha256.New()
	case "sha384":
		return sha512.New384()
	case "sha512":
		return sha512.New()
	case "sha512_224":
		return sha512.New512_224()
	case "sha512_256":
		return sha512.New512_256()
	case "sha3_224":
		return sha3.New224()
	case "sha3_256":
		return sha3.New256()
	case "sha3_384":
		return sha3.New384()
	case "sha3_512":
		return sha3.New512()
	case "blake2b", "blake2b512":
		sum, _ := blake2b.New512(nil) // only a key can be wrong
		return sum
	case "blake2s", "blake2s256":
		sum, _ := blake2s.New256(nil) // only a key can be wrong
		return sum
	case "ripemd160":
		return ripemd160.New()
	}
	return nil
}
