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
	"playc/modules/internal/web"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&getURL, &uri, &waitFor}

// clientArgs are the parameters that get_url and uri share.
type clientArgs struct {
	URLPassword         string   `aliases:"password" is:"secret" doc:"The password for Basic or Digest authentication."`
	ForceBasicAuth      bool     `default:"false" doc:"Send the password without waiting to be asked."`
	UseNetrc            bool     `default:"true" doc:"Take credentials from ~/.netrc."`
	UseGSSAPI           bool     `default:"false" refused:"Kerberos needs the system's GSSAPI library" doc:"Authenticate with Kerberos."`
	HTTPAgent           string   `default:"ansible-httpget" doc:"The User-Agent header."`
	UseProxy            bool     `default:"true" doc:"Heed http_proxy and the like."`
	UnredirectedHeaders []string `default:"[]" doc:"Headers that do not follow a redirect."`
	Decompress          bool     `default:"true" doc:"Undo gzip content encoding."`
	ValidateCerts       bool     `default:"true" doc:"Check the server's certificate."`
	ClientCert          string   `type:"path" doc:"A PEM file with the client's certificate."`
	ClientKey           string   `type:"path" doc:"A PEM file with its key."`
	Ciphers             []string `doc:"The TLS 1.2 suites to offer, each named in full."`
}

// with adds the parameters that the two modules declare differently.
func (a *clientArgs) with(user string, headers *value.Dict, seconds int) web.Options {
	o := web.Options{
		Timeout: time.Duration(seconds) * time.Second, Agent: a.HTTPAgent,
		User: user, Password: a.URLPassword, ForceBasic: a.ForceBasicAuth, NoNetrc: !a.UseNetrc,
		Unredirected: a.UnredirectedHeaders, NoProxy: !a.UseProxy, NoDecompress: !a.Decompress,
		Insecure: !a.ValidateCerts, ClientCert: a.ClientCert, ClientKey: a.ClientKey,
	}
	if len(a.Ciphers) > 0 {
		o.Ciphers = a.Ciphers
	}
	for name, content := range headers.All() {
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
	return h.Replace(dest, file, module.Replacement{Attributes: h.Attributes(), Unsafe: h.UnsafeWrites(), Ready: ready})
}

func secondsSince(start time.Time) int { return int(time.Since(start).Seconds()) }
