// Package web is the one HTTP client of the modules. It behaves as Python's urllib does
// under the reference, with one difference: credentials never follow a redirect to another host.
package web

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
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
	Cookies    []*http.Cookie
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
	if parsed, err := url.Parse(address); err == nil && strings.Trim(path.Base(parsed.Path), "./") != "" {
		name = path.Base(parsed.Path)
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
	if h.NoProbe(); o.Method != http.MethodGet && o.Method != http.MethodHead {
		h.WillChange(module.HideCredentials(address))
	}
	target, err := url.Parse(strings.TrimSpace(address))
	switch {
	case err != nil || target.Scheme == "":
		return nil, fmt.Errorf("unknown url type: '%s'", module.HideCredentials(address))
	case target.Scheme == "file":
		return openFile(h, target)
	case target.Scheme == "ftp":
		h.Refuse("ftp:// addresses")
	case target.Scheme != "http" && target.Scheme != "https":
		return nil, requestFailed("unknown url type: " + target.Scheme)
	}
	transport, err := newTransport(h, o)
	if err != nil {
		return nil, err
	}
	jar, _ := cookiejar.New(nil) // without options it cannot fail
	e := exchange{h: h, Options: o, transport: transport, jar: jar, origin: target, login: newLogin(h, target, o)}
	target.User = nil
	return e.follow(target)
}

// exchange is one request with its redirects and challenges.
type exchange struct {
	Options
	h         *module.Handle
	transport *http.Transport
	jar       http.CookieJar
	cookies   []*http.Cookie
	origin    *url.URL
	login     login
}

func (e *exchange) follow(target *url.URL) (*Response, error) {
	const maxRedirects = 10
	for hop := 0; ; hop++ {
		answer, err := e.send(target, hop, e.login.upFront())
		if err == nil && answer.StatusCode == http.StatusUnauthorized && e.trusts(target) {
			if proof := e.login.answer(answer.Header.Values("Www-Authenticate"), e.Method, target); proof != "" {
				answer.Body.Close()
				answer, err = e.send(target, hop, proof)
			}
		}
		if err != nil {
			return nil, describe(err)
		}
		next, err := answer.Location()
		if err != nil || hop == maxRedirects || next.Scheme != "http" && next.Scheme != "https" || !e.redirect(answer.StatusCode) {
			return e.finish(answer, target)
		}
		answer.Body.Close()
		next.RawQuery = strings.ReplaceAll(next.RawQuery, " ", "%20")
		target = next
	}
}

// trusts reports whether credentials meant for the first address may go to target.
func (e *exchange) trusts(target *url.URL) bool {
	upgraded := e.origin.Scheme == "http" && target.Scheme == "https" && target.Port() == ""
	return strings.EqualFold(target.Host, e.origin.Host) && target.Scheme == e.origin.Scheme ||
		upgraded && strings.EqualFold(target.Hostname(), e.origin.Hostname())
}

// redirect reports whether to follow a status, and if so reshapes the request as browsers do.
func (e *exchange) redirect(status int) bool {
	safe, repeats := e.Method == http.MethodGet || e.Method == http.MethodHead, status == 307 || status == 308
	switch {
	case !repeats && (status < 301 || status > 303), e.Redirects == "none", e.Redirects == "safe" && !safe:
		return false
	case e.Redirects == "" && !safe && (e.Method != http.MethodPost || repeats):
		return false
	case repeats:
		return true
	}
	if e.Method != http.MethodHead && (status != 301 || e.Method == http.MethodPost) {
		e.Method = http.MethodGet
	}
	e.Body, e.Unredirected = nil, append(slices.Clip(e.Unredirected), "Content-Type", "Content-Length")
	return true
}

func (e *exchange) send(target *url.URL, hop int, authorization string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(e.h.Context(), e.Method, target.String(), nil)
	if err != nil {
		return nil, err
	}
	if config := e.transport.TLSClientConfig; target.Scheme == "https" && !e.Insecure && config.RootCAs == nil {
		if config.RootCAs, err = roots(e.h, e.CAFile); err != nil {
			return nil, err
		}
	}
	header := request.Header
	header.Set("Accept-Encoding", "identity")
	if header.Set("User-Agent", "ansible-httpget"); e.Agent != "" {
		header.Set("User-Agent", e.Agent)
	}
	if e.Body != nil {
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	if e.Body != nil && e.BodySize > 0 {
		if request.Body, err = e.Body(); err != nil {
			return nil, err
		}
		request.ContentLength = e.BodySize
	}
	for _, field := range e.Header {
		header.Set(field[0], field[1])
	}
	if authorization != "" {
		header.Set("Authorization", authorization)
	}
	if hop > 0 {
		for _, name := range e.Unredirected {
			if authorization == e.login.upFront() || !strings.EqualFold(name, "Authorization") {
				header.Del(name)
			}
		}
	}
	if !e.trusts(target) {
		header.Del("Authorization")
		header.Del("Cookie")
		header.Del("Host")
	}
	if host := header.Get("Host"); host != "" {
		request.Host = host
	}
	if header.Get("Cookie") == "" {
		for _, cookie := range e.jar.Cookies(target) {
			request.AddCookie(cookie)
		}
	}
	answer, err := e.transport.RoundTrip(request)
	if err == nil {
		e.jar.SetCookies(target, answer.Cookies())
		e.cookies = append(e.cookies, answer.Cookies()...)
	}
	return answer, err
}

func (e *exchange) finish(answer *http.Response, target *url.URL) (*Response, error) {
	_, reason, _ := strings.Cut(answer.Status, " ")
	r := &Response{Status: answer.StatusCode, Reason: reason, URL: target.String(), Redirected: target != e.origin, Header: answer.Header, Cookies: e.cookies, Body: answer.Body}
	// Go takes these two out of the header, and playbooks see them.
	if len(answer.TransferEncoding) > 0 {
		r.Header.Set("Transfer-Encoding", strings.Join(answer.TransferEncoding, ", "))
	}
	if answer.Close && answer.ProtoAtLeast(1, 1) && r.Header.Get("Connection") == "" {
		r.Header.Set("Connection", "close")
	}
	if !e.NoDecompress && r.OK() && strings.EqualFold(r.Header.Get("Content-Encoding"), "gzip") {
		plain, err := gzip.NewReader(answer.Body)
		if errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			answer.Body.Close()
			return nil, describe(err)
		}
		r.Body = struct {
			io.Reader
			io.Closer
		}{plain, answer.Body}
	}
	return r, nil
}

func openFile(h *module.Handle, target *url.URL) (*Response, error) {
	file, err := h.Open(target.Path)
	if err != nil {
		return nil, requestFailed(module.ErrorText(err))
	}
	info, _ := h.Stat(target.Path)
	header := http.Header{"Content-Length": {strconv.FormatInt(info.Size, 10)}, "Last-Modified": {info.Modified.UTC().Format(http.TimeFormat)}}
	return &Response{Status: http.StatusOK, URL: target.String(), Header: header, Body: file}, nil
}
