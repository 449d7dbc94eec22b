package passhash

import (
	"testing"

	"playc/ir/value/crypt"
)

func TestEveryInputCounts(t *testing.T) {
	const bcryptSalt = "abcdefghijklmnopqrstuu"
	inputs := []struct {
		scheme, secret string
		settings       crypt.Settings
	}{
		{"sha512_crypt", "one", crypt.Settings{Salt: "a", Rounds: 1000}},
		{"sha256_crypt", "one", crypt.Settings{Salt: "a", Rounds: 1000}},
		{"sha512_crypt", "two", crypt.Settings{Salt: "a", Rounds: 1000}},
		{"sha512_crypt", "one", crypt.Settings{Salt: "b", Rounds: 1000}},
		{"sha512_crypt", "one", crypt.Settings{Salt: "a", Rounds: 1001}},
		{"sha512_crypt", "one", crypt.Settings{Salt: "?", Rounds: 1000}},
		{"bcrypt", "one", crypt.Settings{Salt: bcryptSalt, Rounds: 4, Ident: "2b"}},
		{"bcrypt", "one", crypt.Settings{Salt: bcryptSalt, Rounds: 4, Ident: "2y"}},
	}
	for _, in := range append(inputs, inputs...) {
		want, wantErr := crypt.Hash(in.scheme, in.secret, in.settings)
		if got, err := Hash(in.scheme, in.secret, in.settings); got != want || (err == nil) != (wantErr == nil) {
			t.Errorf("%v: got %q, %v; want %q, %v", in, got, err, want, wantErr)
		}
	}
}

func TestRandomSaltIsNewEachTime(t *testing.T) {
	first, _ := Hash("md5_crypt", "one", crypt.Settings{})
	if second, _ := Hash("md5_crypt", "one", crypt.Settings{}); first == second {
		t.Errorf("got %q twice", first)
	}
}

func TestSaltedHashIsComputedOnce(t *testing.T) {
	settings := crypt.Settings{Salt: "once", Rounds: 1000}
	clear(known.hashes)
	_, _ = Hash("sha512_crypt", "one", settings)
	for key := range known.hashes {
		known.hashes[key] = func() (string, error) { return "kept", nil }
	}
	if got, _ := Hash("sha512_crypt", "one", settings); got != "kept" {
		t.Errorf("it was computed again: %q", got)
	}
}
