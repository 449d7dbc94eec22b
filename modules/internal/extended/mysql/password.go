package mysql

import (
	"crypto/sha1" //nolint:gosec // the server's own scheme
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/go-crypt/x/crypt"

	"playc/ir/value"
	"playc/modules/internal/extended/mysql/client"
	"playc/modules/module"
)

const nativePlugin = "mysql_native_password"

// Secret are the parameters that say how an account proves itself.
type Secret struct {
	Password         string `is:"secret" doc:"Its password, for mysql_native_password."`
	Encrypted        bool   `default:"false" doc:"The password is a hash already."`
	Plugin           string `doc:"The plugin that checks it."`
	PluginHashString string `doc:"What that plugin stores."`
	PluginAuthString string `doc:"The password for that plugin. Without salt, it is set each time."`
	Salt             string `doc:"Twenty characters that make the hash of plugin_auth_string the same each time."`
}

func (s Secret) check(h *module.Handle) {
	switch {
	case s.Salt == "":
	case s.PluginAuthString == "":
		h.Fail("salt requires plugin_auth_string")
	case len([]rune(s.Salt)) != 20:
		h.Fail("salt must be 20 characters long")
	case s.Plugin != "caching_sha2_password" && s.Plugin != "sha256_password":
		h.Fail("salt requires caching_sha2_password or sha256_password plugin")
	}
}

// nativeHash is made here, so that the password reaches neither the server nor its logs.
func (s Secret) nativeHash() string {
	if s.Encrypted {
		return s.Password
	}
	once := sha1.Sum([]byte(s.Password))         //nolint:gosec // as above
	return fmt.Sprintf("*%X", sha1.Sum(once[:])) //nolint:gosec // as above
}

func isNativeHash(text string) bool {
	if len(text) != 41 || text[0] != '*' {
		return false
	}
	_, err := hex.DecodeString(text[1:])
	return err == nil
}

func (s Secret) saltedHash() string {
	return "$A$005$" + s.Salt + string(crypt.KeySHACrypt(sha256.New, []byte(s.PluginAuthString), []byte(s.Salt), 5000))
}

func (s Secret) byPassword(conn *client.Conn) string {
	return "IDENTIFIED WITH " + nativePlugin + " AS " + conn.Text(s.nativeHash())
}

func (s Secret) byPlugin(conn *client.Conn) string {
	clause := "IDENTIFIED WITH " + conn.Text(s.Plugin)
	switch text := conn.Text(s.PluginAuthString); {
	case s.PluginHashString != "":
		return clause + " AS " + conn.Text(s.PluginHashString)
	case s.PluginAuthString == "":
		return clause
	case s.Plugin == "pam":
		return clause + " USING " + text
	case s.Plugin == "ed25519":
		return clause + " USING PASSWORD(" + text + ")"
	case s.Salt != "":
		return clause + fmt.Sprintf(" AS 0x%X", s.saltedHash())
	default:
		return clause + " BY " + text
	}
}

// identify runs a statement that has the secret. The server's error may quote that.
func (s Secret) identify(a account, sql string) {
	if a.h.Check {
		return
	}
	if err := a.conn.Change(sql); err != nil {
		a.h.Hide(s.PluginAuthString)
		a.h.Must(err)
	}
}

func (s Secret) pluginDiffers(row *value.Dict) bool {
	stored, expected := cell(row, "authentication_string"), s.PluginAuthString
	if s.Salt != "" {
		expected = s.saltedHash()
	}
	return cell(row, "plugin") != s.Plugin || s.PluginHashString != "" && stored != s.PluginHashString || expected != "" && stored != expected
}
