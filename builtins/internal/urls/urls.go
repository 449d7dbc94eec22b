// Package urls takes a URL apart as Python's urlsplit does, which accepts far more than net/url.
package urls

import (
	"errors"
	"net/netip"
	"strings"
)

// URL is the five parts of an address, with nothing decoded.
type URL struct {
	Scheme, Netloc, Path, Query, Fragment string
}

const letters = "abcdefghijklmnopqrstuvwxyz"

// Split is urllib.parse.urlsplit.
func Split(text string) (URL, error) {
	var u URL
	text = strings.TrimLeftFunc(text, func(r rune) bool { return r <= ' ' })
	text = strings.NewReplacer("\t", "", "\r", "", "\n", "").Replace(text)
	if before, after, found := strings.Cut(text, ":"); found && before != "" {
		if scheme := strings.ToLower(before); strings.Contains(letters, scheme[:1]) && strings.Trim(scheme, letters+"0123456789+-.") == "" {
			u.Scheme, text = scheme, after
		}
	}
	text, u.Fragment, _ = strings.Cut(text, "#")
	u.Path, u.Query, _ = strings.Cut(text, "?")
	if rest, found := strings.CutPrefix(u.Path, "//"); found {
		u.Netloc, _, _ = strings.Cut(rest, "/")
		u.Path = rest[len(u.Netloc):]
	}
	if strings.ContainsAny(u.Netloc, "[]") {
		host, _ := u.HostPort()
		address, err := netip.ParseAddr(host)
		if !strings.Contains(u.Netloc, "["+host+"]") || !strings.HasPrefix(host, "v") && (err != nil || address.Is4()) {
			return u, errors.New("Invalid IPv6 URL")
		}
	}
	return u, nil
}

// HostPort returns the host, without brackets, and the port as it was written.
func (u URL) HostPort() (host, port string) {
	place := u.Netloc[strings.LastIndexByte(u.Netloc, '@')+1:]
	if inside, bracketed := strings.CutPrefix(place, "["); bracketed {
		host, place, _ = strings.Cut(inside, "]")
		_, port, _ = strings.Cut(place, ":")
		return host, port
	}
	host, port, _ = strings.Cut(place, ":")
	return host, port
}
