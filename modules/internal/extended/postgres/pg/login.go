// Package pg is what the modules for PostgreSQL share: the login, and pieces of statements.
package pg

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/module"
)

// Servers are those that the cases run against.
const Servers = "PostgreSQL 12, 15 and 18"

// Queries is the field of a result that lists its changes.
var Queries = ir.Field{Name: "queries", Type: ir.List}

// Login are the parameters that say which server to ask, and as whom.
type Login struct {
	LoginUser       string      `aliases:"login" default:"postgres" env:"PGUSER" doc:"The role to log in as."`
	LoginPassword   string      `default:"" is:"secret" doc:"Its password."`
	LoginHost       string      `aliases:"host" default:"" doc:"The server. Without one, the local socket is used."`
	LoginUnixSocket string      `aliases:"unix_socket" default:"" doc:"The folder of the local socket."`
	LoginPort       int         `aliases:"port" default:"5432" env:"PGPORT" doc:"The server's port."`
	SSLMode         string      `default:"prefer" choices:"allow|disable|prefer|require|verify-ca|verify-full" doc:"How far TLS is insisted on."`
	CACert          string      `aliases:"ssl_rootcert" doc:"The file of authorities that vouch for the server."`
	SSLCert         string      `type:"path" doc:"The client's certificate."`
	SSLKey          string      `type:"path" doc:"Its key."`
	ConnectParams   *value.Dict `default:"{}" doc:"Further parameters of libpq, which beat the others."`
	SessionRole     string      `doc:"A role to act as after logging in."`
	TrustInput      bool        `default:"true" doc:"If false, arguments that look like SQL are rejected."`
}

// Settings are the parameters in libpq's terms.
func (l *Login) Settings(db string) libpq.Settings {
	s := libpq.Settings{
		"host": l.LoginHost, "port": strconv.Itoa(l.LoginPort), "user": l.LoginUser, "password": l.LoginPassword, "dbname": db,
		"sslmode": l.SSLMode, "sslrootcert": l.CACert, "sslcert": l.SSLCert, "sslkey": l.SSLKey,
	}
	if l.LoginHost == "" || l.LoginHost == "localhost" {
		s["host"] = cmp.Or(l.LoginUnixSocket, l.LoginHost)
	}
	for key, v := range l.ConnectParams.All() {
		s[key] = value.TextOrEmpty(v)
	}
	return s
}

// reach logs in and takes on the session's role.
func (l *Login) reach(h *module.Handle, db string) (*libpq.Conn, error) {
	conn, err := libpq.Connect(h, l.Settings(db))
	if err == nil && l.SessionRole != "" {
		if _, err := conn.Try("SET ROLE " + libpq.Name(l.SessionRole)); err != nil {
			conn.Close()
			h.Fail("Could not switch role: " + err.Error())
		}
	}
	return conn, err
}

// Connect logs in, or fails the module.
func (l *Login) Connect(h *module.Handle, db string) *libpq.Conn {
	conn, err := l.reach(h, db)
	if err != nil {
		h.Fail("unable to connect to database: " + err.Error())
	}
	return conn
}

// Visit is Connect for a server that may be away. It then gives nil, and why.
func (l *Login) Visit(h *module.Handle, db string) (conn *libpq.Conn, why string) {
	conn, err := l.reach(h, db)
	if err != nil {
		h.Warn("PostgreSQL server is unavailable: " + err.Error())
		return nil, err.Error()
	}
	return conn, ""
}

// ConnectInside is Connect for work on one database's own objects, where the choice matters.
func (l *Login) ConnectInside(h *module.Handle, db string) *libpq.Conn {
	if db == "" {
		h.Warn("Database name has not been passed, used default database to connect to.")
	}
	return l.Connect(h, db)
}

var looksLikeSQL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)['"].*--|(UNION|INTERSECT|EXCEPT).*SELECT|;.*(SELECT|UPDATE|INSERT|DELETE|DROP|TRUNCATE|ALTER)`)
})

// Screen rejects what trust_input=false rejects. The texts would be quoted in any case.
func (l *Login) Screen(h *module.Handle, suspects ...string) {
	var found []string
	for _, text := range suspects {
		if !l.TrustInput && looksLikeSQL().MatchString(text) {
			found = append(found, text)
		}
	}
	if found != nil {
		h.Failf("Passed input '%s' is potentially dangerous", strings.Join(found, ", "))
	}
}
