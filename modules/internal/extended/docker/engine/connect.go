package engine

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"playc/modules/argspec"
	"playc/modules/module"
)

// DefaultHost is where an engine listens unless the task says otherwise.
const DefaultHost = "unix:///var/run/docker.sock"

// TestedAgainst names the engines that the modules were compared on.
const TestedAgainst = "Docker 20.10 and 26.1"

// Access has the parameters that hold for the API and for the docker command alike.
type Access struct {
	TLSHostname   string `env:"DOCKER_TLS_HOSTNAME" doc:"The name that the engine's certificate must have."`
	APIVersion    string `aliases:"docker_api_version" default:"auto" env:"DOCKER_API_VERSION" doc:"The version of the API to speak."`
	CAPath        string `aliases:"ca_cert tls_ca_cert cacert_path" type:"path" doc:"The authority that vouches for the engine."`
	ClientCert    string `aliases:"tls_client_cert cert_path" type:"path" doc:"The certificate to show the engine."`
	ClientKey     string `aliases:"tls_client_key key_path" type:"path" doc:"The key of client_cert."`
	TLS           bool   `default:"false" env:"DOCKER_TLS" doc:"Use TLS without checking the engine's certificate."`
	ValidateCerts bool   `aliases:"tls_verify" default:"false" env:"DOCKER_TLS_VERIFY" doc:"Use TLS, and check the engine's certificate."`
}

// Options are the parameters of every module that uses the API.
type Options struct {
	DockerHost string `aliases:"docker_url" default:"unix:///var/run/docker.sock" env:"DOCKER_HOST" doc:"The engine's socket or address."`
	Access
	Timeout      int  `default:"60" env:"DOCKER_TIMEOUT" doc:"Seconds to wait for an answer."`
	UseSSHClient bool `default:"false" is:"inert" doc:"How to reach an ssh:// engine. Those are handed over."`
	Debug        bool `default:"false" doc:"Say more in the result."`
}

// Together is the rule of Access.
var Together = [][]string{{"client_cert", "client_key"}}

// Rules are those of a module that has none of its own.
var Rules = argspec.Rules{RequiredTogether: Together}

// Connect finds the engine and agrees on a version. A failure carries the pairs, as in module.Fields. Close it afterwards.
func Connect(h *module.Handle, o *Options, onFailure ...any) *Engine {
	h.NoProbe()
	e := &Engine{Handle: h, OnFailure: module.Fields(onFailure...), timeout: time.Duration(o.Timeout) * time.Second, config: ReadConfig(h, "")}
	address, err := parseHost(o.DockerHost, o.TLS || o.ValidateCerts)
	e.Checked(err, "Error connecting: ")
	e.transport, e.base, e.shownBase = &http.Transport{DisableCompression: true}, address, address.Scheme+"://"+address.Host
	switch address.Scheme {
	case "unix":
		e.base, e.shownBase = url.URL{Scheme: "http", Host: "localhost"}, "http+docker://localhost"
		e.transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", h.Abs(address.Path))
		}
	case "http", "https":
		if proxied(h.Env, address) {
			h.Refuse("reaching a Docker engine through a proxy")
		}
		e.transport.TLSClientConfig, err = tlsConfig(h, &o.Access)
		e.Checked(err, "TLS config error: ")
	default:
		h.Refuse("a docker_host with " + address.Scheme + "://")
	}
	if e.version = o.APIVersion; strings.EqualFold(e.version, "auto") {
		e.version = ""
		version, err := e.ownVersion()
		e.Checked(err, "Error connecting: Error while fetching server API version: ")
		e.version = version
	}
	if !e.AtLeast("1.25") {
		e.Failf("Docker API version is %s. Minimum version required is 1.25.", e.version)
	}
	return e
}

// ownVersion prefers the ping: to answer /version the engine starts runc and others, which takes twenty times as long.
func (e *Engine) ownVersion() (version string, err error) {
	err = e.exchange(Request{Method: http.MethodGet, Path: "/_ping"}, func(response *http.Response) error {
		version = response.Header.Get("Api-Version")
		_, err := module.ReadAll(response.Body) // so that the connection can be used again
		return err
	})
	if version != "" || err != nil && Status(err) == 0 {
		return version, err
	}
	answer, err := e.Get("/version")
	if version = Text(answer, "ApiVersion"); err == nil && version == "" {
		err = errors.New(`Invalid response from docker daemon: key "ApiVersion" is missing.`)
	}
	return version, err
}

// parseHost reads docker_host. The scheme of what it returns is unix, http, https, ssh or npipe.
func parseHost(host string, secure bool) (url.URL, error) {
	if host = strings.TrimSpace(host); host == "" || host == "unix://" {
		host = DefaultHost
	}
	scheme, rest, found := strings.Cut(host, "://")
	if !found {
		scheme, rest = "tcp", host
	}
	switch scheme = strings.ToLower(scheme); scheme {
	case "unix", "http+unix":
		return url.URL{Scheme: "unix", Path: path.Join("/", rest)}, nil
	case "ssh", "npipe":
		return url.URL{Scheme: scheme}, nil
	case "tcp":
		if scheme = "http"; secure {
			scheme = "https"
		}
	case "http", "https":
	default:
		return url.URL{}, fmt.Errorf("Invalid bind address protocol: %s", host)
	}
	address, err := url.Parse(scheme + "://" + rest)
	if err != nil || address.Host == "" || address.RawQuery != "" || address.Fragment != "" || address.User != nil {
		return url.URL{}, fmt.Errorf("Invalid bind address format: %s", module.HideCredentials(host))
	}
	// The reference has the usual ports the wrong way round.
	port := cmp.Or(address.Port(), map[string]string{"http": "2376", "https": "2375"}[scheme])
	return url.URL{Scheme: scheme, Host: net.JoinHostPort(cmp.Or(address.Hostname(), "127.0.0.1"), port), Path: strings.TrimRight(address.Path, "/")}, nil
}

// proxied reports whether the reference might send its requests to a proxy.
func proxied(env module.Environment, address url.URL) bool {
	setting := func(name string) string { return cmp.Or(env.Get(name), env.Get(strings.ToUpper(name))) }
	exempt := slices.ContainsFunc(strings.Split(setting("no_proxy"), ","), func(host string) bool {
		host = strings.TrimSpace(host)
		return host == "*" || host != "" && strings.HasSuffix(address.Hostname(), host)
	})
	return !exempt && setting(address.Scheme+"_proxy")+setting("all_proxy") != ""
}

func tlsConfig(h *module.Handle, a *Access) (*tls.Config, error) {
	file := func(given, name string) string {
		if folder, set := h.Env.Lookup("DOCKER_CERT_PATH"); set && given == "" {
			return path.Join(folder, name)
		}
		return given
	}
	config := &tls.Config{ServerName: a.TLSHostname, InsecureSkipVerify: a.TLS && !a.ValidateCerts}
	if cert, key := file(a.ClientCert, "cert.pem"), file(a.ClientKey, "key.pem"); cert != "" && (a.TLS || a.ValidateCerts) {
		pair, err := tls.LoadX509KeyPair(h.Abs(cert), h.Abs(key))
		if err != nil {
			return nil, fmt.Errorf("Path to a certificate and key files must be provided through the client_cert param: %v", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if authority := file(a.CAPath, "ca.pem"); authority != "" && a.ValidateCerts {
		text, _ := h.ReadFile(authority)
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, fmt.Errorf("Invalid CA certificate provided for `ca_cert`: %s holds none", authority)
		}
	}
	return config, nil
}
