package crypt

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestHashesArePasslibs(t *testing.T) {
	recorded, err := os.ReadFile("testdata/hashes.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(recorded)) {
		row := strings.Split(strings.TrimSpace(line), "\t")
		scheme, secret, want := row[0], row[1], row[4]
		rounds, _ := strconv.Atoi(row[3])
		if got, err := Hash(scheme, secret, Settings{Salt: row[2], Rounds: rounds}); got != want {
			t.Errorf("%s of %q: got %s, %v; want %s", scheme, secret, got, err, want)
		}
		if identify(want).name != scheme || !Verify(secret, want) || Verify("x"+secret, want) {
			t.Errorf("%s is not told apart", want)
		}
	}
}

func TestATruncatedHashVerifiesNothing(t *testing.T) {
	for _, hash := range []string{"$1$", "$6$rounds=1", "$2", "$2b$04$short", "$pbkdf2$1", "{SSHA}!"} {
		if Verify("", hash) {
			t.Errorf("%q was accepted", hash)
		}
	}
}
