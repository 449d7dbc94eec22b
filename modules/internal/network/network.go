// Package network has the modules that talk to other programs over the network, or wait for them.
package network

import (
	"errors"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/web"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&getURL, &uri, &waitFor}

// The parameters that get_url and uri share.
var (
	urlParam          = argspec.Param{Name: "url", Required: true, Doc: "The address: http, https or file."}
	agentParam        = argspec.Param{Name: "http_agent", Default: "ansible-httpget", Doc: "The User-Agent header."}
	proxyParam        = argspec.Param{Name: "use_proxy", Type: argspec.Bool, Default: true, Doc: "Heed http_proxy and the like."}
	verifyParam       = argspec.Param{Name: "validate_certs", Type: argspec.Bool, Default: true, Doc: "Check the server's certificate."}
	passwordParam     = argspec.Param{Name: "url_password", Aliases: []string{"password"}, NoLog: true, Doc: "The password for Basic or Digest authentication."}
	basicParam        = argspec.Param{Name: "force_basic_auth", Type: argspec.Bool, Default: false, Doc: "Send the password without waiting to be asked."}
	certParam         = argspec.Param{Name: "client_cert", Type: argspec.Path, Doc: "A PEM file with the client's certificate."}
	keyParam          = argspec.Param{Name: "client_key", Type: argspec.Path, Doc: "A PEM file with its key."}
	gssapiParam       = argspec.Param{Name: "use_gssapi", Type: argspec.Bool, Default: false, Refused: "Kerberos needs the system's GSSAPI library", Doc: "Authenticate with Kerberos."}
	unredirectedParam = argspec.Param{Name: "unredirected_headers", Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "Headers that do not follow a redirect."}
	decompressParam   = argspec.Param{Name: "decompress", Type: argspec.Bool, Default: true, Doc: "Undo gzip content encoding."}
	ciphersParam      = argspec.Param{Name: "ciphers", Type: argspec.List, Elements: argspec.Str, Doc: "The TLS 1.2 suites to offer, each named in full."}
	netrcParam        = argspec.Param{Name: "use_netrc", Type: argspec.Bool, Default: true, Doc: "Take credentials from ~/.netrc."}
)

func options(h *module.Handle) web.Options {
	o := web.Options{
		Timeout: time.Duration(h.Int("timeout")) * time.Second, Agent: h.Str("http_agent"),
		User: h.Str("url_username"), Password: h.Str("url_password"), ForceBasic: h.Bool("force_basic_auth"), NoNetrc: !h.Bool("use_netrc"),
		Unredirected: h.Strs("unredirected_headers"), NoProxy: !h.Bool("use_proxy"), NoDecompress: !h.Bool("decompress"),
		Insecure: !h.Bool("validate_certs"), ClientCert: h.Str("client_cert"), ClientKey: h.Str("client_key"), Ciphers: h.Strs("ciphers"),
	}
	for name, content := range h.Dict("headers").All() {
		o.Header = append(o.Header, [2]string{name, strings.TrimSpace(value.Text(content))})
	}
	return o
}

// open is web.Open for a module that has changed nothing yet, and so may still refuse.
func open(h *module.Handle, address string, o web.Options) (*web.Response, error) {
	response, err := web.Open(h, address, o)
	if errors.Is(err, web.ErrNoCommonSuite) {
		h.Refuse(web.ErrNoCommonSuite.Error())
	}
	return response, err
}

// askIfNewer makes a request conditional on the file at dest or, with force, gets it past caches.
func askIfNewer(h *module.Handle, o web.Options, dest string, force bool) web.Options {
	if info, _ := h.Stat(dest); force {
		o.Header = append([][2]string{{"Cache-Control", "no-cache"}}, o.Header...)
	} else if info.IsRegular() {
		o.Header = append([][2]string{{"If-Modified-Since", info.Modified.UTC().Format(http.TimeFormat)}}, o.Header...)
	}
	return o
}

// fileName is what a download is called in a folder. The server cannot name anything outside it.
func fileName(r *web.Response, urlPath string) string {
	_, fields := web.Parameters(r.Header.Get("Content-Disposition"))
	_, encoded, _ := mime.ParseMediaType("attachment; filename*=" + fields["filename*"])
	for _, candidate := range [...]string{fields["filename"], encoded["filename"], urlPath} {
		if name := path.Base(candidate); name != "." && name != ".." && !strings.HasSuffix(candidate, "/") {
			return name
		}
	}
	return "index.html"
}

// store replaces dest with a downloaded file.
func store(h *module.Handle, download, dest string, ready func()) error {
	file, err := h.Open(download)
	if err != nil {
		return err
	}
	defer file.Close()
	return h.Replace(dest, file, module.Replacement{Attributes: h.Attributes(), Unsafe: h.Bool("unsafe_writes"), Ready: ready})
}

func secondsSince(start time.Time) int { return int(time.Since(start).Seconds()) }
