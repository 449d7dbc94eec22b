// Package client is a session with MariaDB or MySQL as PyMySQL would hold it: its option file, its types and its wording of errors.
package client

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"playc/ir/nss"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/database"
	"playc/modules/module"
)

// Login are the parameters that say which server to ask, and as whom.
type Login struct {
	LoginUser       argspec.Opt[string] `doc:"The user to log in as."`
	LoginPassword   argspec.Opt[string] `is:"secret" doc:"Its password."`
	LoginHost       string              `default:"localhost" doc:"The server."`
	LoginPort       int                 `default:"3306" doc:"Its port."`
	LoginUnixSocket string              `doc:"A socket to use instead."`
	ConfigFile      string              `type:"path" default:"~/.my.cnf" doc:"An option file, whose [client] section fills the gaps."`
	ConnectTimeout  int                 `default:"30" doc:"How many seconds to wait for the server."`
	ClientCert      string              `type:"path" aliases:"ssl_cert" doc:"The client's certificate."`
	ClientKey       string              `type:"path" aliases:"ssl_key" doc:"Its key."`
	CACert          string              `type:"path" aliases:"ssl_ca" doc:"The file of authorities that vouch for the server."`
	CheckHostname   argspec.Opt[bool]   `doc:"If false, the server's certificate may be for any name."`
}

// AsRoot is the login of a new server's administrator, who has no password yet.
func (l Login) AsRoot() *Login {
	l.LoginUser.V, l.LoginPassword.V = "root", ""
	return &l
}

// Options reads the option file. One that is missing or closed to this user says nothing.
func (l *Login) Options(h *module.Handle) (Options, error) {
	content, _ := h.ReadText(l.ConfigFile)
	options, err := ParseOptions(content)
	if err != nil {
		return nil, fmt.Errorf("Failed to parse %s: %w", l.ConfigFile, err)
	}
	return options, nil
}

// Connect logs in, with autocommit on.
func (l *Login) Connect(h *module.Handle, db string) (*Conn, error) {
	h.NoProbe()
	options, err := l.Options(h)
	if err != nil {
		return nil, err
	}
	for _, name := range [...]string{"bind-address", "ssl-capath", "ssl-cipher"} {
		if options[name] != "" {
			h.Refuse(name + " in " + l.ConfigFile)
		}
	}
	if l.ConnectTimeout <= 0 {
		return nil, errors.New("connect_timeout should be >0 and <=31536000")
	}
	host, socket := cmp.Or(l.LoginHost, options["host"], "localhost"), cmp.Or(l.LoginUnixSocket, options["socket"])
	if l.LoginUnixSocket != "" {
		host = cmp.Or(options["host"], "localhost")
	}
	port := strconv.Itoa(l.LoginPort)
	if l.LoginPort == 0 {
		port = cmp.Or(options["port"], "3306")
	}
	config := mysql.NewConfig()
	config.User = cmp.Or(l.LoginUser.V, options["user"], h.Env.Get("LOGNAME"), h.Env.Get("USER"))
	if config.User == "" {
		config.User = h.UserName(os.Getuid())
	}
	config.Passwd, config.DBName, config.Logger = cmp.Or(l.LoginPassword.V, options["password"]), cmp.Or(db, options["database"]), &mysql.NopLogger{}
	if err := l.secure(h, config, options, host, socket != ""); err != nil {
		return nil, errors.New(module.ErrorText(err))
	}
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		dialer := &net.Dialer{Timeout: time.Duration(l.ConnectTimeout) * time.Second}
		if socket != "" {
			return dialer.DialContext(ctx, "unix", h.Abs(socket))
		}
		return nss.Dial(ctx, dialer, host, port)
	}
	if socket != "" {
		config.Net = "unix"
	}
	_ = config.Apply(mysql.TinyInt1IsBool(false))
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	raw, err := connector.Connect(h.Context())
	if errors.Is(err, mysql.ErrUnknownPlugin) || errors.Is(err, mysql.ErrCleartextPassword) || errors.Is(err, mysql.ErrOldPassword) {
		h.Refuse("the way in which the server asks for the password")
	} else if err != nil {
		return nil, connectError(err, host)
	}
	return begin(h, raw.(session)) //nolint:forcetypeassert // the driver's one type of connection
}

func (l *Login) secure(h *module.Handle, config *mysql.Config, options Options, host string, local bool) (err error) {
	files := database.TLS{Authorities: cmp.Or(l.CACert, options["ssl-ca"]), Cert: cmp.Or(l.ClientCert, options["ssl-cert"]), Key: cmp.Or(l.ClientKey, options["ssl-key"])}
	if files != (database.TLS{}) || l.CheckHostname.Given {
		if l.CheckHostname.Or(true) {
			files.Host = host
		}
		if config.TLS, err = files.Config(h); err != nil {
			return err
		}
		config.TLS.ServerName = host
	}
	// PyMySQL goes on in the clear with any server that offers no TLS. Who names an authority would not want that on a network.
	config.AllowFallbackToPlaintext = local || files.Authorities == ""
	config.AllowCleartextPasswords = local || files.Authorities != ""
	return nil
}

func connectError(err error, host string) error {
	if _, refused := errors.AsType[*mysql.MySQLError](err); refused {
		return worded(err)
	}
	why := module.ErrorText(err)
	if unverified, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		why = "[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: " + unverified.Err.Error()
	} else if _, ok := errors.AsType[*net.DNSError](err); ok {
		why = "[Errno -2] Name or service not known"
	} else if errors.Is(err, context.DeadlineExceeded) {
		why = "timed out"
	}
	const unreachable = 2003
	return &Error{unreachable, "Can't connect to MySQL server on " + value.Repr(value.String(host)) + " (" + why + ")"}
}

func begin(h *module.Handle, raw session) (*Conn, error) {
	c := &Conn{h: h, raw: raw}
	rows, err := c.Ask("SELECT VERSION() AS version, @@sql_mode AS mode, @@autocommit AS autocommit")
	if err == nil && len(rows) == 1 {
		c.Version, c.mode = value.Text(rows[0].At("version")), value.Text(rows[0].At("mode"))
		if !value.Truth(rows[0].At("autocommit")) {
			_, err = c.Exec("SET autocommit = 1")
		}
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	c.MariaDB = strings.Contains(strings.ToLower(c.Version), "mariadb")
	imitation := strings.Contains(c.Version, "TiDB") || strings.Contains(c.Version, "Vitess") || strings.Contains(c.Version, "OceanBase")
	if imitation || c.MariaDB && !c.AtLeast(10, 5, 2) || !c.MariaDB && !c.AtLeast(8, 0, 22) {
		c.Close()
		h.Refuse("the server " + c.Version + ": it knows MariaDB from 10.5.2 on, and MySQL from 8.0.22 on")
	}
	return c, nil
}
