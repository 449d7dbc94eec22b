// Package remote fetches roles and collections: from Galaxy servers, from URLs and from repositories.
package remote

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"playc/builtins/wait"
)

const (
	attempts     = 6
	maxRedirects = 10
	firstDelay   = 500 * time.Millisecond
	maxDelay     = time.Minute
)

// Client makes requests, and repeats those that may work a little later.
type Client struct {
	Insecure bool          // skips the check of certificates
	Timeout  time.Duration // the longest silence from a server
	Environ  []string      // for git and hg

	http *http.Client
}

// statusError is an answer other than success.
type statusError struct {
	code       int
	url, body  string
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s answered HTTP %d %s %s", e.url, e.code, http.StatusText(e.code), e.body))
}

func isNotFound(err error) bool { return hasStatus(err, http.StatusNotFound) }

func hasStatus(err error, code int) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.code == code
}

// Redacted is an address without the credentials in it, for messages.
func Redacted(address string) string {
	if u, err := url.Parse(address); err == nil && u.User != nil && strings.Contains(u.Scheme, "http") {
		u.User = url.User("xxxxx")
		return u.String()
	}
	return address
}

// watchedConn fails a read that waits too long, however long the whole download takes.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c watchedConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(c.timeout)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c *Client) client() *http.Client {
	if c.http == nil {
		c.http = &http.Client{CheckRedirect: keepCredentials, Transport: &http.Transport{
			Proxy:           http.ProxyFromEnvironment,
			TLSClientConfig: &tls.Config{InsecureSkipVerify: c.Insecure}, //nolint:gosec // the user's --ignore-certs
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := (&net.Dialer{Timeout: c.Timeout}).DialContext(ctx, network, address)
				if err != nil || c.Timeout == 0 {
					return conn, err
				}
				return watchedConn{conn, c.Timeout}, nil
			},
		}}
	}
	return c.http
}

// keepCredentials lets them follow no redirect to another scheme, host or port. net/http looks at the host alone.
func keepCredentials(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= maxRedirects {
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	return nil
}

type request struct {
	url, authorization string
	contentType, body  string // with a contentType, the request is a POST
}

// do gives the answer's body to read. A GET is repeated, read included, after a passing fault.
func (c *Client) do(ctx context.Context, r request, read func(io.Reader) error) error {
	for attempt, delay := 1, firstDelay; ; attempt, delay = attempt+1, delay*2 {
		err := c.once(ctx, r, read)
		passing := errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) ||
			errors.Is(err, os.ErrDeadlineExceeded) && attempt == 1
		if status, ok := errors.AsType[*statusError](err); ok {
			passing, delay = slices.Contains([]int{429, 502, 503, 504, 520}, status.code), max(delay, status.retryAfter)
		}
		if !passing || attempt == attempts || r.contentType != "" {
			return err
		}
		if err := wait.For(ctx, min(delay, maxDelay)); err != nil {
			return err
		}
	}
}

func (c *Client) once(ctx context.Context, r request, read func(io.Reader) error) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, strings.NewReader(r.body))
	if err != nil {
		return fmt.Errorf("%q is not a URL", Redacted(r.url))
	}
	req.Header.Set("User-Agent", "ansible-galaxy/2.20.3 (playc)")
	if r.authorization != "" {
		req.Header.Set("Authorization", r.authorization)
	}
	if r.contentType != "" {
		req.Method = http.MethodPost
		req.Header.Set("Content-Type", r.contentType)
	}
	response, err := c.client().Do(req)
	if cause, ok := errors.AsType[*url.Error](err); ok {
		return fmt.Errorf("cannot reach %s: %w", Redacted(r.url), cause.Err)
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return read(response.Body)
	}
	status := &statusError{code: response.StatusCode, url: Redacted(r.url)}
	if strings.Contains(response.Header.Get("Content-Type"), "json") {
		body, _ := io.ReadAll(io.LimitReader(response.Body, 400))
		status.body = string(body)
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		status.retryAfter = time.Duration(seconds) * time.Second
	}
	return status
}

// Download returns the path of a file with the content at an http, https or file URL.
// What it fetches goes into dir.
func (c *Client) Download(ctx context.Context, address, dir string) (string, error) {
	if u, err := url.Parse(address); err == nil && u.Scheme == "file" {
		return u.Path, nil
	}
	return c.download(ctx, request{url: address}, dir, "")
}

func (c *Client) download(ctx context.Context, r request, dir, wantSHA256 string) (path string, err error) {
	err = c.do(ctx, r, func(body io.Reader) error {
		f, err := os.CreateTemp(dir, "download-")
		if err != nil {
			return err
		}
		path = f.Name()
		sum := sha256.New()
		_, err = io.Copy(io.MultiWriter(f, sum), body)
		if err = errors.Join(err, f.Close()); err == nil && wantSHA256 != "" && hex.EncodeToString(sum.Sum(nil)) != wantSHA256 {
			return fmt.Errorf("the checksum of %s is not the one that the server announced", Redacted(r.url))
		}
		return err
	})
	return path, err
}
