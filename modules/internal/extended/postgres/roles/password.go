package roles

import (
	"crypto/hmac"
	"crypto/md5" //nolint:gosec // the server's own scheme
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// isPassword reports whether a role's stored hash is the wanted one, or was made from the wanted password.
// An MD5 hash counts only while the server still makes those: otherwise setting the password upgrades it.
func isPassword(stored, wanted, user string, hashesWithMD5 bool) bool {
	if stored == wanted || stored == "" || wanted == "" {
		return stored == wanted
	}
	if scram, ok := strings.CutPrefix(stored, "SCRAM-SHA-256$"); ok {
		// The server hashes the prepared text, or the text itself where that has a forbidden character.
		prepared := prepare(wanted)
		return isSCRAM(scram, prepared) || prepared != wanted && isSCRAM(scram, wanted)
	}
	return hashesWithMD5 && stored == fmt.Sprintf("md5%x", md5.Sum([]byte(wanted+user))) //nolint:gosec // as above
}

// isSCRAM checks a password against ROUNDS:SALT$STORED_KEY:SERVER_KEY.
func isSCRAM(scram, password string) bool {
	parts := strings.FieldsFunc(scram, func(r rune) bool { return r == ':' || r == '$' })
	if len(parts) != 4 {
		return false
	}
	const mostRounds = 10_000_000 // a role picks its own, and must not hold the task for hours
	rounds, _ := strconv.Atoi(parts[0])
	salt, err := base64.StdEncoding.DecodeString(parts[1])
	if err != nil || rounds < 1 || rounds > mostRounds {
		return false
	}
	salted, err := pbkdf2.Key(sha256.New, password, salt, rounds, sha256.Size)
	key := hmac.New(sha256.New, salted)
	key.Write([]byte("Server Key"))
	return err == nil && base64.StdEncoding.EncodeToString(key.Sum(nil)) == parts[3]
}

// prepare is the mapping of SASLprep, RFC 4013.
func prepare(password string) string {
	return norm.NFKC.String(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r) || r == 0x200b:
			return ' '
		case strings.ContainsRune("\u00ad\u034f\u1806\u180b\u180c\u180d\u200c\u200d\u2060\ufeff", r) || 0xfe00 <= r && r <= 0xfe0f:
			return -1
		}
		return r
	}, password))
}
