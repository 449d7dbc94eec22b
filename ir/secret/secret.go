// Package secret tells which names and values are to be kept out of dumps and diagnostics.
//
// A value is secret if it came out of a vault, or if it stands under a name
// that looks like a password's. The second is a guess, and leans to hiding.
package secret

import (
	"slices"
	"strings"

	"playc/ir/value"
)

// Name reports whether a variable or parameter of this name is likely to hold a secret.
func Name(name string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == '-' || r == '.' })
	if len(words) == 0 || describesSecret(words[len(words)-1]) || words[0] == "update" {
		return false
	}
	for i, word := range words {
		switch word {
		case "pass", "pw", "pwd", "psk", "token", "apikey", "authorization", "credentials":
			return true
		case "key":
			if i > 0 && slices.Contains([]string{"api", "private", "access", "license", "encryption", "auth"}, words[i-1]) {
				return true
			}
		}
		for _, stem := range [...]string{"password", "passwd", "passphrase", "secret"} {
			if strings.Contains(word, stem) {
				return true
			}
		}
	}
	return false
}

// Logins are the variables that give a password or a key to a connection or a become method.
var Logins = [...]string{
	"ansible_password", "ansible_ssh_pass", "ansible_ssh_password", "ansible_become_password", "ansible_become_pass",
	"ansible_sudo_pass", "ansible_su_pass", "ansible_doas_pass", "ansible_private_key", "ansible_ssh_private_key",
	"ansible_private_key_passphrase", "ansible_ssh_private_key_passphrase",
	"ansible_kubectl_password", "ansible_kubectl_token", "ansible_kubectl_api_key",
}

// IsLogin reports whether a variable is one of the Logins, or their like for another connection or method.
func IsLogin(name string) bool {
	return strings.HasPrefix(name, "ansible_") && slices.ContainsFunc([]string{"_pass", "_password", "_passphrase", "_private_key", "_token", "_api_key"},
		func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// describesSecret knows the endings of names such as password_file, which tell of a secret and hold none.
func describesSecret(last string) bool {
	switch last {
	case "file", "path", "dir", "length", "lock", "enabled", "max", "min", "warn", "days", "ttl":
		return true
	}
	return false
}

// Vaulted reports whether v is or holds something that is in a vault or came out of one.
func Vaulted(v value.Value) bool {
	switch v := v.(type) {
	case value.Str:
		return v.Origin != nil && v.Origin.Secret
	case *value.Vaulted:
		return true
	case *value.List:
		return slices.ContainsFunc(v.Items(), Vaulted)
	case *value.Dict:
		return slices.ContainsFunc(v.Entries(), func(e value.Entry) bool { return Vaulted(e.Key) || Vaulted(e.Value) })
	}
	return false
}
