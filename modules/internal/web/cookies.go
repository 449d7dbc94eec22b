package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Cookie is one that a server has set, with its value as it was sent.
type Cookie struct {
	Name, Value string
	Bare        bool // it came with no equals sign

	domain, path string // a domain with a dot in front takes in those under it
	secure       bool
}

// jar has the cookies of one exchange, in the order in which they came.
type jar []Cookie

func (j *jar) take(from address, header http.Header) {
	for _, line := range header.Values("Set-Cookie") {
		cookie, expired := parseCookie(from, line)
		if cookie.Name == "" || !cookie.belongsTo(from) {
			continue
		}
		same := func(old Cookie) bool {
			return old.Name == cookie.Name && old.domain == cookie.domain && old.path == cookie.path
		}
		switch at := slices.IndexFunc(*j, same); {
		case expired:
			*j = slices.DeleteFunc(*j, same)
		case at >= 0:
			(*j)[at] = cookie
		default:
			// Python keeps those of one domain and path together.
			at = len(*j)
			for i, old := range *j {
				if old.domain == cookie.domain && old.path == cookie.path {
					at = i + 1
				}
			}
			*j = slices.Insert(*j, at, cookie)
		}
	}
}

func parseCookie(from address, line string) (c Cookie, expired bool) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, content, hasValue := strings.Cut(pair, "=")
	_, named := Parameters(attributes)
	_, secure := named["secure"]
	folder := from.path[:max(0, strings.LastIndexByte(from.path, '/'))]
	c = Cookie{
		Name: strings.TrimSpace(name), Value: strings.TrimSpace(content), Bare: !hasValue,
		domain: strings.ToLower(from.hostname()), path: cmp.Or(named["path"], folder, "/"), secure: secure,
	}
	if domain := strings.TrimPrefix(strings.ToLower(named["domain"]), "."); domain != "" {
		c.domain = "." + domain
	}
	if seconds, err := strconv.Atoi(named["max-age"]); err == nil {
		return c, seconds <= 0
	}
	for _, layout := range [...]string{"Mon, 2 Jan 2006 15:04:05 MST", "Mon, 2 Jan 06 15:04:05 MST", "Monday, 2 Jan 06 15:04:05 MST", time.ANSIC} {
		if end, err := time.Parse(layout, strings.ReplaceAll(named["expires"], "-", " ")); err == nil {
			return c, end.Before(time.Now())
		}
	}
	return c, false
}

// belongsTo never lets a domain such as .com take in other hosts.
func (c Cookie) belongsTo(a address) bool {
	host := strings.ToLower(a.hostname())
	return strings.TrimPrefix(c.domain, ".") == host ||
		strings.HasPrefix(c.domain, ".") && strings.Count(c.domain, ".") > 1 && strings.HasSuffix(host, c.domain)
}

func (c Cookie) String() string {
	if c.Bare {
		return c.Name
	}
	return c.Name + "=" + c.Value
}

// header is the Cookie header for an address, or "".
func (j *jar) header(to address) string {
	var pairs []string
	for _, c := range slices.SortedStableFunc(slices.Values(*j), func(a, b Cookie) int { return len(b.path) - len(a.path) }) {
		if c.belongsTo(to) && (!c.secure || to.scheme == "https") && strings.HasPrefix(to.path+"/", strings.TrimSuffix(c.path, "/")+"/") {
			pairs = append(pairs, c.String())
		}
	}
	return strings.Join(pairs, "; ")
}
