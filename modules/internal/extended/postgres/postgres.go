// Package postgres has the modules of community.postgresql.
package postgres

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/extended/database"
	"playc/modules/internal/extended/postgres/hba"
	"playc/modules/internal/extended/postgres/libpq"
	"playc/modules/module"
)

// Specs are the family's modules.
var Specs = []*module.Spec{
	&alterSystemSpec, &dbSpec, &extSpec, &hba.Spec, &infoSpec, &membershipSpec, &ownerSpec, &pingSpec, &privsSpec,
	&publicationSpec, &querySpec, &schemaSpec, &setSpec, &subscriptionSpec, &tableSpec, &tablespaceSpec, &userSpec,
}

const servers = "PostgreSQL 12, 15 and 18"

var queriesField = ir.Field{Name: "queries", Type: ir.List}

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

func (l *Login) settings(db string) libpq.Settings {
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
	conn, err := libpq.Connect(h, l.settings(db))
	if err == nil && l.SessionRole != "" {
		if _, err := conn.Try("SET ROLE " + libpq.Name(l.SessionRole)); err != nil {
			conn.Close()
			h.Fail("Could not switch role: " + err.Error())
		}
	}
	return conn, err
}

func (l *Login) connect(h *module.Handle, db string) *libpq.Conn {
	conn, err := l.reach(h, db)
	if err != nil {
		h.Fail("unable to connect to database: " + err.Error())
	}
	return conn
}

// visit is connect for a server that may be away. It then gives nil, and why.
func (l *Login) visit(h *module.Handle, db string) (conn *libpq.Conn, why string) {
	conn, err := l.reach(h, db)
	if err != nil {
		h.Warn("PostgreSQL server is unavailable: " + err.Error())
		return nil, err.Error()
	}
	return conn, ""
}

// connectInside is connect for work on one database's own objects, where the choice matters.
func (l *Login) connectInside(h *module.Handle, db string) *libpq.Conn {
	if db == "" {
		h.Warn("Database name has not been passed, used default database to connect to.")
	}
	return l.connect(h, db)
}

var looksLikeSQL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)['"].*--|(UNION|INTERSECT|EXCEPT).*SELECT|;.*(SELECT|UPDATE|INSERT|DELETE|DROP|TRUNCATE|ALTER)`)
})

// screen rejects what trust_input=false rejects. The texts would be quoted in any case.
func (l *Login) screen(h *module.Handle, suspects ...string) {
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

// failsWith words each failed statement with a prefix.
func failsWith(prefix string) func(string, error) string {
	return func(_ string, err error) string { return prefix + err.Error() }
}

// dotted quotes a name of a kind that has up to so many parts.
func dotted(h *module.Handle, name, kind string, most int) string {
	parts, err := database.QuoteParts(name, `"`)
	if h.Must(err); len(parts) > most {
		h.Failf("PostgreSQL does not support %s with more than %d dots", kind, most)
	}
	return strings.Join(parts, ".")
}

// phrase admits an argument that is written as SQL.
func phrase(h *module.Handle, param, text string) string {
	if !libpq.IsPhrase(text) {
		h.Failf("%s must close its quotes and brackets, and have no semicolon, dollar or comment outside quotes: %s", param, text)
	}
	return text
}

func commentOn(kind, quotedName, comment string) string {
	return "COMMENT ON " + kind + " " + quotedName + " IS " + libpq.Text(comment)
}

// clause is " KEYWORD argument", or nothing without an argument.
func clause(keyword, argument string, quote func(string) string) string {
	if argument == "" {
		return ""
	}
	return " " + keyword + " " + quote(argument)
}

func when(condition bool, text string) string { return database.When(condition, text) }

func cell(row *value.Dict, column string) string { return value.TextOrEmpty(row.At(column)) }
