// Package libpq is a session with PostgreSQL as libpq and psycopg2 would hold it: their settings, their types and their
// wording of errors. Settings come from the task's environment, never from the agent's.
package libpq

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/jackc/pgpassfile"

	"playc/modules/internal/extended/database"
	"playc/modules/module"
)

// Settings are libpq's connection parameters, by its keywords.
type Settings map[string]string

// keywords are those that are honoured, each with the variable that stands in for it.
var keywords = [...][2]string{
	{"host", "PGHOST"}, {"hostaddr", "PGHOSTADDR"}, {"port", "PGPORT"}, {"dbname", "PGDATABASE"}, {"user", "PGUSER"},
	{"password", "PGPASSWORD"}, {"passfile", "PGPASSFILE"}, {"connect_timeout", "PGCONNECT_TIMEOUT"},
	{"options", "PGOPTIONS"}, {"application_name", "PGAPPNAME"}, {"target_session_attrs", "PGTARGETSESSIONATTRS"},
	{"sslmode", "PGSSLMODE"}, {"sslrootcert", "PGSSLROOTCERT"}, {"sslcert", "PGSSLCERT"}, {"sslkey", "PGSSLKEY"},
	{"channel_binding", "PGCHANNELBINDING"},
}

// otherVariables ask for what is not built. Most make a connection stricter, so none may be passed over.
var otherVariables = [...]string{
	"PGSERVICE", "PGREQUIREPEER", "PGREQUIREAUTH", "PGSSLCRL", "PGSSLCRLDIR", "PGSSLCERTMODE", "PGSSLNEGOTIATION", "PGSSLSNI",
	"PGSSLMINPROTOCOLVERSION", "PGSSLMAXPROTOCOLVERSION", "PGLOADBALANCEHOSTS",
}

// Variables are the settings as libpq's own programs take them from the environment.
func (s Settings) Variables(keys ...string) (env []string) {
	for _, pair := range keywords {
		if text := s[pair[0]]; text != "" && slices.Contains(keys, pair[0]) {
			env = append(env, pair[1]+"="+text)
		}
	}
	return env
}

// completed adds what the environment and the defaults say.
func (s Settings) completed(h *module.Handle) Settings {
	all := Settings{}
	for _, pair := range keywords {
		all[pair[0]] = cmp.Or(s[pair[0]], h.Env.Get(pair[1]))
	}
	for key := range s {
		if _, known := all[key]; !known {
			h.Refuse("the connection parameter " + key)
		}
	}
	for _, name := range otherVariables {
		if h.Env.Get(name) != "" {
			h.Refuse("the variable " + name)
		}
	}
	if h.Env.Get("PGGSSENCMODE") == "require" {
		h.Refuse("PGGSSENCMODE=require")
	}
	if all["user"] == "" {
		all["user"] = h.UserName(os.Geteuid())
	}
	all["dbname"] = cmp.Or(all["dbname"], all["user"])
	return all
}

// socketFolder is where Linux distributions build libpq to look. It never tries /tmp there, where any user could listen.
func socketFolder() string {
	if runtime.GOOS == "linux" {
		return "/var/run/postgresql"
	}
	return "/tmp"
}

func (s Settings) file(h *module.Handle, key, inHome string) string {
	return cmp.Or(s[key], h.Env.ExpandHome("~/"+inHome))
}

func (s Settings) password(h *module.Handle, to server) string {
	if s["password"] != "" {
		return s["password"]
	}
	name := s.file(h, "passfile", ".pgpass")
	if info, err := h.Stat(name); err != nil || !info.IsRegular() || info.Perm()&0o077 != 0 {
		return ""
	}
	content, _ := h.ReadFile(name) // libpq goes on without one that it cannot read
	file, err := pgpassfile.ParsePassfile(bytes.NewReader(content))
	if err != nil {
		return ""
	}
	if to.host == socketFolder() {
		to.host = "localhost"
	}
	return file.FindPassword(to.host, to.port, s["dbname"], s["user"])
}

// secured reads the files for TLS with a host. As in libpq, authorities count in every mode once their file exists.
func (s Settings) secured(h *module.Handle, host string) (*tls.Config, error) {
	files := database.TLS{Authorities: s.file(h, "sslrootcert", ".postgresql/root.crt"), AddressAsName: true}
	if files.Authorities == "system" || h.Exists(h.Env.ExpandHome("~/.postgresql/root.crl")) {
		h.Refuse("the system's authorities, or a list of revoked certificates")
	}
	if !h.Exists(files.Authorities) {
		if strings.HasPrefix(s["sslmode"], "verify-") {
			return nil, fmt.Errorf("root certificate file \"%s\" does not exist\nEither provide the file or change sslmode to disable server certificate verification.", files.Authorities)
		}
		files.Authorities = ""
	}
	if s["sslmode"] == "verify-full" {
		files.Host = host
	}
	if cert := s.file(h, "sslcert", ".postgresql/postgresql.crt"); h.Exists(cert) {
		files.Cert, files.Key = cert, s.file(h, "sslkey", ".postgresql/postgresql.key")
		info, err := h.Stat(files.Key)
		if err != nil {
			return nil, fmt.Errorf(`certificate present, but not private key file "%s"`, files.Key)
		}
		if info.Perm()&0o037 != 0 || info.UID != 0 && info.Perm()&0o040 != 0 {
			return nil, fmt.Errorf(`private key file "%s" has group or world access; file must have permissions u=rw (0600) or less if owned by the current user, or permissions u=rw,g=r (0640) or less if owned by root`, files.Key)
		}
	}
	config, err := files.Config(h)
	if err == nil {
		config.ServerName = host
	}
	return config, err
}
