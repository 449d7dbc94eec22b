package libpq

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"playc/ir/nss"
	"playc/modules/internal/extended/database"
	"playc/modules/module"
)

// oldest is the first release that the modules were compared on.
const oldest = 12

// server is one of the hosts that the settings list.
type server struct{ host, address, port string }

func (s server) isSocket() bool { return s.address == "" && strings.HasPrefix(s.host, "/") }

func (s Settings) servers() ([]server, error) {
	hosts, addresses, ports := strings.Split(cmp.Or(s["host"], s["hostaddr"]), ","), strings.Split(s["hostaddr"], ","), strings.Split(s["port"], ",")
	if len(ports) > 1 && len(ports) != len(hosts) {
		return nil, fmt.Errorf("could not match %d port numbers to %d hosts\n", len(ports), len(hosts))
	}
	if s["hostaddr"] != "" && len(addresses) != len(hosts) {
		return nil, fmt.Errorf("could not match %d host names to %d hostaddr values\n", len(hosts), len(addresses))
	}
	servers := make([]server, len(hosts))
	for i, host := range hosts {
		servers[i] = server{cmp.Or(host, socketFolder()), addresses[i%len(addresses)], cmp.Or(ports[i%len(ports)], "5432")}
	}
	return servers, nil
}

// attempts are a mode's tries at one address, in their order: with TLS or without.
func attempts(mode string) []bool {
	switch mode {
	case "disable":
		return []bool{false}
	case "allow":
		return []bool{false, true}
	case "prefer", "":
		return []bool{true, false}
	case "require", "verify-ca", "verify-full":
		return []bool{true}
	}
	return nil
}

// Connect logs in. The error lists each try, in libpq's words.
func Connect(h *module.Handle, given Settings) (*Conn, error) {
	h.NoProbe()
	d := dialer{h: h, Settings: given.completed(h)}
	servers, err := d.servers()
	if err != nil {
		return nil, err
	}
	if attempts(d.Settings["sslmode"]) == nil {
		return nil, fmt.Errorf("invalid sslmode value: \"%s\"\n", d.Settings["sslmode"])
	}
	for _, to := range servers {
		for _, address := range d.resolve(to) {
			raw, rejected := d.reach(to, address)
			if raw != nil {
				return begin(h, raw)
			} else if rejected {
				return nil, errors.New(d.log.String())
			}
		}
	}
	return nil, errors.New(d.log.String())
}

type dialer struct {
	Settings
	h   *module.Handle
	log strings.Builder
}

func (d *dialer) resolve(to server) (addresses []string) {
	if port, err := strconv.ParseUint(to.port, 10, 16); err != nil || port == 0 {
		fmt.Fprintf(&d.log, "invalid port number: \"%s\"\n", to.port)
		return nil
	}
	if to.isSocket() {
		return []string{to.host + "/.s.PGSQL." + to.port}
	}
	found, err := nss.Addresses(d.h.Context(), cmp.Or(to.address, to.host))
	if err != nil {
		fmt.Fprintf(&d.log, "could not translate host name \"%s\" to address: Name or service not known\n", cmp.Or(to.address, to.host))
	}
	for _, address := range found {
		addresses = append(addresses, address.Unmap().String())
	}
	return addresses
}

// reach tries one address. A server that has rejected the login ends the search.
func (d *dialer) reach(to server, address string) (raw *pgconn.PgConn, rejected bool) {
	where, hint, tries := fmt.Sprintf(`at "%s", port %s`, to.host, to.port), "on that host and accepting TCP/IP connections", attempts(d.Settings["sslmode"])
	if to.isSocket() {
		where, hint, tries = fmt.Sprintf(`on socket "%s"`, address), "locally and accepting connections on that socket", []bool{false}
	} else if address != to.host {
		where = fmt.Sprintf(`at "%s" (%s), port %s`, to.host, address, to.port)
	}
	password := d.password(d.h, to)
	for i, secure := range tries {
		raw, err := d.try(to, address, password, secure)
		if err == nil {
			return raw, false
		}
		why, final := module.ErrorText(err)+"\n", false
		refusal, _ := errors.AsType[*pgconn.PgError](err)
		network, _ := errors.AsType[*net.OpError](err)
		_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
		mismatch, wrongName := errors.AsType[x509.HostnameError](err)
		_, inProtocol := errors.AsType[*pgconn.ConnectError](err)
		switch {
		case refusal != nil && refusal.Code == invalidPassword && password == "":
			why, final, rejected = "fe_sendauth: no password supplied\n", true, true
		case refusal != nil:
			why, final, rejected = refusal.Severity+":  "+describe(refusal, ""), !strings.HasPrefix(refusal.Code, loginClass), refusal.Code != startingUp
		case pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded):
			why, final = "timeout expired\n", true
		case network != nil && network.Op == "dial":
			why, final = module.ErrnoText(err)+"\n\tIs the server running "+hint+"?\n", true
		case errors.Is(err, errNoTLS) && (i+1 < len(tries) || i > 0):
			continue
		case errors.Is(err, errNoTLS):
			why = errNoTLS.Error() + "\n"
		case wrongName:
			why = fmt.Sprintf("server certificate for \"%s\" does not match host name \"%s\"\n", cmp.Or(append(mismatch.Certificate.DNSNames, mismatch.Certificate.Subject.CommonName)...), to.host)
		case unverified:
			why = "SSL error: certificate verify failed\n"
		case inProtocol && secure && i+1 < len(tries):
			// OpenSSL may agree with a server where Go does not, so going on in the clear would be weaker.
			final = true
		}
		if d.log.WriteString("connection to server " + where + " failed: " + why); final {
			break
		}
	}
	return nil, rejected
}

// The codes of errors.
const (
	loginClass      = "28"
	invalidPassword = "28P01"
	startingUp      = "57P03"
)

var errNoTLS = errors.New("server does not support SSL, but SSL was required")

// answerToTLS gives a type to the server's "no", which the driver reports only as text.
type answerToTLS struct {
	net.Conn
	heard bool
}

func (c *answerToTLS) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	if !c.heard && n > 0 && buffer[0] == 'N' {
		return 0, errNoTLS
	}
	c.heard = true
	return n, err
}

func (d *dialer) try(to server, address, password string, secure bool) (*pgconn.PgConn, error) {
	// The driver wants to make the Config, and fills its gaps from the agent's environment. So it is left none.
	fixed := "host=/ port=1 user=- password=- sslmode=disable sslcertmode=allow sslnegotiation=postgres require_auth='' min_protocol_version=3.0 max_protocol_version=3.0"
	for _, pair := range [...][2]string{{"connect_timeout", "0"}, {"target_session_attrs", "any"}, {"channel_binding", "prefer"}} {
		fixed += " " + pair[0] + "=" + database.Quote(cmp.Or(d.Settings[pair[0]], pair[1]), "'")
	}
	config, err := pgconn.ParseConfig(fixed)
	if err != nil || d.Settings["target_session_attrs"] == "prefer-standby" {
		d.h.Refuse("this connect_timeout, target_session_attrs or channel_binding")
	}
	config.User, config.Database, config.Password = d.Settings["user"], d.Settings["dbname"], password
	config.RuntimeParams = map[string]string{"client_encoding": "UTF8"}
	for name, text := range map[string]string{
		"options": d.Settings["options"], "application_name": d.Settings["application_name"],
		"timezone": d.h.Env.Get("PGTZ"), "datestyle": d.h.Env.Get("PGDATESTYLE"),
	} {
		if text != "" {
			config.RuntimeParams[name] = text
		}
	}
	var unusable error // counts only if the server has TLS
	if secure {
		if config.TLSConfig, unusable = d.secured(d.h, to.host); unusable != nil {
			config.TLSConfig = &tls.Config{ServerName: to.host, RootCAs: x509.NewCertPool()} // which trusts nobody
		}
	}
	config.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
		if to.isSocket() {
			return new(net.Dialer).DialContext(ctx, "unix", address)
		}
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(address, to.port))
		if err == nil && secure {
			conn = &answerToTLS{Conn: conn}
		}
		return conn, err
	}
	raw, err := pgconn.ConnectConfig(d.h.Context(), config)
	if _, reached := errors.AsType[*tls.CertificateVerificationError](err); reached && unusable != nil {
		return nil, unusable
	}
	return raw, err
}

func begin(h *module.Handle, raw *pgconn.PgConn) (*Conn, error) {
	c := &Conn{h: h, raw: raw, Queries: []string{}}
	version := raw.ParameterStatus("server_version")
	_, _ = fmt.Sscanf(version, "%d", &c.Major) // 0 is refused
	if c.Major < oldest || raw.ParameterStatus("crdb_version") != "" || strings.Contains(version, "-YB-") {
		c.Close()
		h.Refuse(fmt.Sprintf("the server %s: it knows PostgreSQL from %d on", version, oldest))
	}
	if !c.QuotesPlainly() {
		c.Close()
		h.Refuse("standard_conforming_strings=off")
	}
	if !strings.HasPrefix(raw.ParameterStatus("DateStyle"), "ISO") {
		if _, err := c.Try("SET DATESTYLE TO 'ISO'"); err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}
