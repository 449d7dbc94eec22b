package web

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/url"
	"strings"
)

// address is a URL as it was written. net/url would refuse some, and send others in another spelling,
// which a server may take for another resource.
type address struct {
	scheme, login, host   string // host has the port, if there is one
	path, query, fragment string // the last two with their ? and #
}

func cutBefore(text, marks string) (before, rest string) {
	if at := strings.IndexAny(text, marks); at >= 0 {
		return text[:at], text[at:]
	}
	return text, ""
}

// parseAddress also reads a relative reference.
func parseAddress(text string) (a address) {
	text = strings.TrimSpace(text)
	if scheme, rest := cutBefore(text, ":/?#"); scheme != "" && strings.HasPrefix(rest, ":") {
		a.scheme, text = strings.ToLower(scheme), rest[1:]
	}
	if rest, ok := strings.CutPrefix(text, "//"); ok {
		a.host, text = cutBefore(rest, "/?#")
		if at := strings.LastIndexByte(a.host, '@'); at >= 0 {
			a.login, a.host = a.host[:at], a.host[at+1:]
		}
	}
	if at := strings.LastIndexByte(text, '#'); at >= 0 {
		text, a.fragment = text[:at], text[at:]
	}
	a.path, a.query = cutBefore(text, "?")
	return a
}

// String leaves out the login.
func (a address) String() string { return a.scheme + "://" + a.host + a.path + a.query + a.fragment }

func (a address) isHTTP() bool { return a.scheme == "http" || a.scheme == "https" }

func (a address) hostname() string { return (&url.URL{Host: a.host}).Hostname() }

// port is the one that is written, or else the scheme's.
func (a address) port() string {
	return cmp.Or((&url.URL{Host: a.host}).Port(), map[string]string{"http": "80", "https": "443"}[a.scheme])
}

// resource is what the request line names.
func (a address) resource() string { return cmp.Or(a.path, "/") + a.query }

func (a address) credentials() (user, password string) {
	user, password, _ = strings.Cut(a.login, ":")
	return Unescape(user), Unescape(password)
}

func (a address) resolve(reference string) address {
	next := parseAddress(reference)
	switch next.scheme = cmp.Or(next.scheme, a.scheme); {
	case next.host != "" || next.scheme != a.scheme:
		return next
	case next.path == "":
		next.path, next.query = a.path, cmp.Or(next.query, a.query)
	default:
		// Given as Path, the text comes back as it went in.
		next.path = (&url.URL{Path: cmp.Or(a.path, "/")}).ResolveReference(&url.URL{Path: next.path}).Path
	}
	next.host = a.host
	return next
}

// Resolve returns the URL that a reference, such as a Location header, stands for.
func Resolve(base, reference string) string {
	if next := parseAddress(reference); next.scheme != "" {
		return reference
	}
	return parseAddress(base).resolve(reference).String()
}

// PathOf returns a URL's path, as it is written.
func PathOf(text string) string { return parseAddress(text).path }

// escapeUnsendable escapes only the bytes that a request line cannot hold.
func escapeUnsendable(text string) string {
	var out strings.Builder
	for _, b := range []byte(text) {
		if b <= ' ' || b > '~' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}

// Unescape undoes percent escapes, and keeps a percent sign that starts none.
func Unescape(text string) string {
	pieces := strings.Split(text, "%")
	for i, piece := range pieces[1:] {
		if b, err := hex.DecodeString(piece[:min(2, len(piece))]); err == nil && len(b) == 1 {
			pieces[i+1] = string(b) + piece[2:]
		} else {
			pieces[i+1] = "%" + piece
		}
	}
	return strings.Join(pieces, "")
}
