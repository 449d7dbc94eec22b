// Package passhash hashes passwords for templates. A hash is slow by design, and a variable that
// holds one is rendered at each mention, on each host.
package passhash

import (
	"crypto/sha256"
	"fmt"
	"sync"

	"playc/ir/value/crypt"
)

// kept is how many hashes are held before all are forgotten.
const kept = 4096

var known struct {
	sync.Mutex
	hashes map[[sha256.Size]byte]func() (string, error) // by a digest of all that goes into them
}

// Hash is crypt.Hash, computed once where a given salt leaves nothing to chance.
func Hash(scheme, secret string, settings crypt.Settings) (string, error) {
	compute := func() (string, error) { return crypt.Hash(scheme, secret, settings) }
	if settings.Salt == "" {
		return compute()
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %#v", scheme, secret, settings))
	known.Lock()
	hash := known.hashes[key]
	if hash == nil {
		if known.hashes == nil || len(known.hashes) == kept {
			known.hashes = map[[sha256.Size]byte]func() (string, error){}
		}
		hash = sync.OnceValues(compute)
		known.hashes[key] = hash
	}
	known.Unlock()
	return hash()
}
