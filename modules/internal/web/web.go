// Package web is the one HTTP client of the modules. It behaves as Python's urllib does
// under the reference, with one difference: credentials never follow a redirect to another host.
package web

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"

	"playc/modules/module"
)

// Options shape a request. The zero value is a plain GET.
type Options struct {
	Method string
	Header [][2]string
	// Body opens the content to send, of BodySize bytes. A redirect or a challenge calls it again.
	Body     func() (io.ReadCloser, error)
	BodySize int64
	Timeout  time.Duration // for each step that makes no progress; ten seconds if zero
	Agent    string

	User, Password string
	ForceBasic     bool // send them without waiting for a challenge
	NoNetrc        bool

	Redirects    string   // all, safe or none; by default those that urllib follows
	Unredirected []string // headers for the first request only
	NoProxy      bool
	NoDecompress bool
	UnixSocket   string

	Insecure              bool // accept any certificate
	CAFile                string
	ClientCert, ClientKey string
	Ciphers               []string
}

// Response is a server's last answer, whatever its status. The caller closes Body.
type Response struct {
	Status     int
	Reason     string
	URL        string // after redirects, without credentials
	Redirected bool
	Header     http.Header
	Cookies    []Cookie
	Body       io.ReadCloser
}

// OK reports whether the status is a success.
func (r *Response) OK() bool { return r.Status/100 == 2 }

// Message is the reference's summary, such as "OK (12 bytes)" or "HTTP Error 404: Not Found".
func (r *Response) Message() string {
	if !r.OK() {
		return fmt.Sprintf("HTTP Error %d: %s", r.Status, r.Reason)
	}
	if size := r.Header.Get("Content-Length"); size != "" {
		return "OK (" + size + " bytes)"
	}
	return "OK (unknown bytes)"
}

// Get returns what a URL holds. Any status but success is an error.
func Get(h *module.Handle, address string, o Options) ([]byte, error) {
	response, err := openOK(h, address, o)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return module.ReadAll(response.Body)
}

// Download saves what a URL holds in the private folder, under its own name, or fails the module.
func Download(h *module.Handle, address string, o Options) string {
	name := "download"
	if base := path.Base(Unescape(PathOf(address))); strings.Trim(base, "./") != "" {
		name = base
	}
	name = h.TempDir() + "/" + name
	response, err := openOK(h, address, o)
	if err == nil {
		err = response.Save(h, name)
	}
	if err != nil {
		h.Failf("Failure downloading %s, %v", module.HideCredentials(address), err)
	}
	return name
}

// Save streams the body into a new file, and closes it.
func (r *Response) Save(h *module.Handle, name string) error {
	defer r.Body.Close()
	file, err := h.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, r.Body)
	return errors.Join(err, file.Close())
}

func openOK(h *module.Handle, address string, o Options) (*Response, error) {
	response, err := Open(h, address, o)
	if err == nil && !response.OK() {
		response.Body.Close()
		return nil, errors.New(response.Message())
	}
	return response, err
}

// Open sends a request. The error, in the reference's words, says why no answer came.
func Open(h *module.Handle, address string, o Options) (*Response, error) {
	if o.Method == "" {
		o.Method = http.MethodGet
	}
	h.NoProbe()
	target := parseAddress(address)
	switch {
	case target.scheme == "":
		return nil, fmt.Errorf("unknown url type: '%s'", module.HideCredentials(address))
	case target.scheme == "file":
		return openFile(h, target)
	case target.scheme == "ftp":
		h.Refuse("ftp:// addresses")
	case !target.isHTTP():
		return nil, requestFailed("unknown url type: " + target.scheme)
	}
	config, err := tlsConfig(h, o)
	if err != nil {
		return nil, describe(err)
	}
	e := exchange{h: h, Options: o, tls: config, origin: target, login: newLogin(h, target, o)}
	e.roots = sync.OnceValues(func() (*authorities, error) { return roots(h, o.CAFile) })
	response, err := e.follow(target)
	if err == nil { // the reference takes any URL that differs from the task's for a redirect
		response.Redirected = response.URL != target.scheme+address[len(target.scheme):]
	}
	return response, err
}

func openFile(h *module.Handle, target address) (*Response, error) {
	name := Unescape(target.path)
	file, err := h.Open(name)
	if err != nil {
		return nil, requestFailed(module.ErrorText(err))
	}
	info, _ := h.Stat(name)
	header := http.Header{"Content-Length": {strconv.FormatInt(info.Size, 10)}, "Last-Modified": {info.Modified.UTC().Format(http.TimeFormat)}}
	return &Response{Status: http.StatusOK, URL: target.String(), Header: header, Body: file}, nil
}
