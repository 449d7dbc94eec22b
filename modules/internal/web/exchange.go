package web

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"playc/modules/module"
)

// exchange is one request with its redirects and challenges.
type exchange struct {
	Options
	h      *module.Handle
	tls    *tls.Config
	roots  func() (*authorities, error)
	jar    jar
	origin address
	login  login
	sent   bool // some request has gone out
}

func (e *exchange) follow(target address) (*Response, error) {
	const maxRedirects = 10
	for hop := 0; ; hop++ {
		answer, err := e.send(target, hop, e.login.upFront())
		if err == nil && answer.Status == http.StatusUnauthorized && e.trusts(target) {
			challenges := answer.Header.Values("Www-Authenticate")
			if err = e.login.understands(challenges); err != nil {
				answer.Body.Close()
			} else if proof := e.login.answer(challenges, e.Method, target); proof != "" {
				answer.Body.Close()
				answer, err = e.send(target, hop, proof)
			}
		}
		if err != nil {
			return nil, describe(err)
		}
		location := strings.TrimSpace(cmp.Or(answer.Header.Get("Location"), answer.Header.Get("Uri")))
		next := target.resolve(escapeUnsendable(headerBytes(location)))
		if location == "" || hop == maxRedirects || !next.isHTTP() || !e.redirect(answer.Status) {
			answer.URL, answer.Cookies = target.String(), e.jar
			return e.decompress(answer)
		}
		answer.Body.Close()
		target = next
	}
}

// trusts reports whether credentials meant for the first address may go to target.
func (e *exchange) trusts(target address) bool {
	same := target.scheme == e.origin.scheme && target.port() == e.origin.port()
	upgraded := e.origin.scheme == "http" && target.scheme == "https" && target.port() == "443"
	return (same || upgraded) && strings.EqualFold(target.hostname(), e.origin.hostname())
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
	e.Body, e.Unredirected = nil, append(slices.Clip(e.Unredirected), "Content-Type", "Content-Length", "Transfer-Encoding")
	return true
}

func (e *exchange) header(target address, hop int, authorization string) http.Header {
	header := http.Header{"Accept-Encoding": {"identity"}, "User-Agent": {cmp.Or(e.Agent, "ansible-httpget")}}
	if e.Body != nil {
		header.Set("Content-Type", "application/x-www-form-urlencoded")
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
	if header.Get("Host") == "" {
		header.Set("Host", target.host)
	}
	if cookies := e.jar.header(target); cookies != "" && header.Get("Cookie") == "" {
		header.Set("Cookie", cookies)
	}
	if header.Set("Connection", "close"); header.Get("Content-Length") != "" || isChunked(header) {
		return header
	} else if e.Body != nil {
		header.Set("Content-Length", strconv.FormatInt(e.BodySize, 10))
	} else if e.Method == http.MethodPost || e.Method == http.MethodPut || e.Method == http.MethodPatch {
		header.Set("Content-Length", "0")
	}
	return header
}

func (e *exchange) send(target address, hop int, authorization string) (*Response, error) {
	if target.host == "" {
		return nil, invalidError(requestFailed("no host given").Error())
	} else if strings.ContainsFunc(target.host+target.path+target.query, func(r rune) bool { return r <= ' ' || r == '\x7f' }) {
		return nil, invalidError("An unknown error occurred: URL can't contain control characters. " + strconv.Quote(target.String()))
	} else if resource := target.resource(); resource != escapeUnsendable(resource) {
		return nil, invalidError("the URL has characters beyond ASCII: escape them, as with the filter urlencode")
	}
	header := e.header(target, hop, authorization)
	conn, resource, err := e.connect(target, header)
	if err != nil {
		return nil, err
	}
	answered := false
	defer func() {
		if !answered {
			conn.Close()
		}
	}()
	if e.sent = true; e.Method != http.MethodGet && e.Method != http.MethodHead {
		e.h.WillChange(target.String())
	}
	// A server may answer, and hang up, before it has taken the whole body.
	unsent := e.write(conn, resource, header)
	if unsent != nil && !errors.Is(unsent, syscall.EPIPE) && !errors.Is(unsent, syscall.ECONNRESET) {
		return nil, unsent
	}
	reader := bufio.NewReader(conn)
	answer, err := readHead(reader)
	if err != nil {
		return nil, cmp.Or(unsent, err)
	}
	e.jar.take(target, answer.Header)
	answered, answer.Body = true, readCloser{bodyOf(answer, e.Method, reader), conn}
	return answer, nil
}

func (e *exchange) write(to io.Writer, resource string, header http.Header) (err error) {
	var body io.ReadCloser = http.NoBody
	if e.Body != nil && e.BodySize > 0 {
		if body, err = e.Body(); err != nil {
			return err
		}
		defer body.Close()
	}
	// Small servers expect a short request in one piece.
	buffer := bufio.NewWriterSize(to, 32<<10)
	if err = writeHead(buffer, e.Method, resource, header); err != nil {
		return err
	}
	if isChunked(header) {
		chunks := httputil.NewChunkedWriter(buffer)
		if _, err = io.Copy(chunks, body); err == nil {
			err = errors.Join(chunks.Close(), buffer.WriteByte('\r'), buffer.WriteByte('\n'))
		}
	} else if e.Body != nil {
		_, err = io.CopyN(buffer, body, e.BodySize)
	}
	if err != nil {
		return err
	}
	return buffer.Flush()
}

type readCloser struct {
	io.Reader
	io.Closer
}

func (e *exchange) decompress(r *Response) (*Response, error) {
	if e.NoDecompress || !r.OK() || !strings.EqualFold(r.Header.Get("Content-Encoding"), "gzip") {
		return r, nil
	}
	plain, err := gzip.NewReader(r.Body)
	if errors.Is(err, io.EOF) {
		return r, nil
	} else if err != nil {
		r.Body.Close()
		return nil, describe(err)
	}
	r.Body = readCloser{plain, r.Body}
	return r, nil
}
