package pgp

import (
	"testing"
)

// sample was made for this test. The expected values are those that gpg lists.
const sample = `-----BEGIN PGP PUBLIC KEY BLOCK-----

mDMEXgvhABYJKwYBBAHaRw8BAQdAO6Gq2DqxZ4Blvot84s6krfBWKIqMJs4vGsYk
JRBRQ560BnNhbXBsZYiWBBMWCAA+FiEEiVVJTSyBgW9TdiI+eO4dbI36D5IFAl4L
4QACGwMFCQHjLcAFCwkIBwIGFQoJCAsCBBYCAwECHgECF4AACgkQeO4dbI36D5Kb
3wD/a9h77UMjyyGpYWkjy6tq0LtL1as1QhowG2gTnnXCtWUBALkhk8I0H0/4Cok2
blem86KqI1hTAt4UFf4ecGbMR+oMuDgEXg0ygBIKKwYBBAGXVQEFAQEHQFjARIuf
2BbUeNyGdIWBXEhqhHDlFrXLOCQN9T8xOZw2AwEIB4h4BBgWCAAgFiEEiVVJTSyB
gW9TdiI+eO4dbI36D5IFAl4NMoACGwwACgkQeO4dbI36D5Iq4AD/eu8ZBnZ4JqDY
bXhoiBrky0B+mgrJcN3b8vKTqcqV/q8A/11Nr6hFQjG7i8T1MtHr65EynKtaFIq0
L+j1xSS6asUO
=J/SV
-----END PGP PUBLIC KEY BLOCK-----
`

func TestKeys(t *testing.T) {
	for _, file := range []string{sample, string(dearmor(sample))} {
		keys := Keys(file)
		if len(keys) != 2 || keys[0].Fingerprint != "8955494D2C81816F5376223E78EE1D6C8DFA0F92" || keys[1].ID != "6927977615626484" {
			t.Fatalf("%+v", keys)
		}
		for _, key := range keys {
			if key.Expires.Unix() != 1609502400 {
				t.Errorf("%s expires at %v, not with its primary key", key.ID, key.Expires)
			}
		}
	}
}

func FuzzKeys(f *testing.F) {
	f.Add(sample)
	f.Add(string(dearmor(sample)))
	f.Fuzz(func(t *testing.T, file string) {
		for _, key := range Keys(file) {
			if _, ok := ParseID(key.ID); !ok {
				t.Errorf("%+v", key)
			}
		}
	})
}
