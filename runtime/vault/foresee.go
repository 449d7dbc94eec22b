package vault

import (
	"runtime"
	"sync"

	format "playc/parse/vault"
)

// inline are the vaulted values that have been loaded, in order. Each has a salt of its own, and so costs
// milliseconds to open. Neighbours are mostly read together.
type inline struct {
	mu      sync.Mutex
	texts   []string
	place   map[string]int
	started map[int]bool
}

// Expect notes a vaulted value that may be opened later.
func (k *Keyring) Expect(ciphertext string) {
	if k == nil {
		return
	}
	v := &k.inline
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.place == nil {
		v.place, v.started = map[string]int{}, map[int]bool{}
	}
	v.place[ciphertext], v.texts = len(v.texts), append(v.texts, ciphertext)
}

// prepareAfter has idle cores stretch the password for the values that follow one just opened. It opens none of them.
func (v *inline) prepareAfter(ciphertext []byte, secret *Secret) {
	v.mu.Lock()
	defer v.mu.Unlock()
	at, known := v.place[string(ciphertext)]
	cores := runtime.GOMAXPROCS(0)
	if !known || cores == 1 {
		return
	}
	v.started[at] = true
	if len(v.started) < 3 { // a run that opens one or two is spared the waste
		return
	}
	for next := at + 1; next < min(at+2*cores, len(v.texts)); next++ {
		if text := v.texts[next]; !v.started[next] {
			v.started[next] = true
			go func() {
				if envelope, err := format.Parse([]byte(text)); err == nil {
					_, _ = secret.key(envelope.Salt) // whoever opens it meets any error
				}
			}()
		}
	}
}
