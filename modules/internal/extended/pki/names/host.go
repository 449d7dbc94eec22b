package names

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"playc/modules/internal/extended/pki/der"
)

// Spelling says how international domain names are written.
type Spelling string

// The spellings that change a name. Any other leaves it as it is.
const (
	IDNA    Spelling = "idna"
	Unicode Spelling = "unicode"
)

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// toASCII takes a label by IDNA 2008 where that allows it as it stands, and by IDNA 2003, which also folds case, where not.
func toASCII(label string) (string, error) {
	if isASCII(label) {
		return label, nil
	}
	// The library allows symbols under IDNA 2008 too, which matters where the two standards spell a letter differently.
	deviates := strings.ContainsAny(label, "ßς\u200c\u200d") && strings.ContainsFunc(label, unicode.IsSymbol)
	if deviates || strings.ContainsAny(label, "。．｡") || strings.HasPrefix(label, "xn--") {
		return "", errors.New("it has no spelling in ASCII that all standards agree on")
	}
	if ascii, err := idna.Registration.ToASCII(label); err == nil {
		return ascii, nil
	}
	return idna.New(idna.MapForLookup(), idna.Transitional(true), idna.StrictDomainName(false), idna.BidiRule(), idna.VerifyDNSLength(true)).ToASCII(label)
}

func (s Spelling) domain(name string) (string, error) {
	labels := strings.Split(name, ".")
	for i, label := range labels {
		var err error
		if s == IDNA {
			labels[i], err = toASCII(label)
		} else if s == Unicode && strings.HasPrefix(label, "xn--") {
			labels[i], err = idna.Display.ToUnicode(label)
		}
		if err != nil {
			return "", Doubt(fmt.Sprintf(`Error while transforming part "%s" of DNS name "%s": %v`, label, name, err))
		}
	}
	return strings.Join(labels, "."), nil
}

func (s Spelling) email(address string) (string, error) {
	local, host, found := strings.Cut(address, "@")
	if !found {
		return address, nil
	}
	host, err := s.domain(host)
	return local + "@" + host, err
}

// hostedSchemes keep their two slashes in Python even without a host.
const hostedSchemes = "file ftp git git+ssh gopher http https imap mms nfs nntp prospero rsync rtsp rtspu sftp shttp snews svn svn+ssh telnet wais ws wss"

// uri also tidies an address as the reference does, or the two would replace each other's requests: scheme and host
// are in lower case, and an empty query or fragment is dropped.
func (s Spelling) uri(address string) (string, error) {
	odd := der.Unsupported("the URI " + strconv.Quote(address))
	rest, fragment, _ := strings.Cut(address, "#")
	rest, query, _ := strings.Cut(rest, "?")
	if strings.HasSuffix(rest, ";") || strings.HasPrefix(rest, " ") || strings.ContainsFunc(address, func(r rune) bool { return r < ' ' }) {
		return "", odd
	}
	var tidy string
	if scheme, after, found := strings.Cut(rest, ":"); found && isScheme(strings.ToLower(scheme)) {
		tidy, rest = strings.ToLower(scheme)+":", after
	}
	var authority string
	if after, found := strings.CutPrefix(rest, "//"); found {
		authority, _, _ = strings.Cut(after, "/")
		rest = after[len(authority):]
	}
	if authority == "" {
		// Releases of Python disagree on the slashes of most addresses that lack a host.
		hosted := slices.Contains(strings.Fields(hostedSchemes), strings.TrimSuffix(tidy, ":"))
		if strings.HasPrefix(rest, "//") || hosted && !strings.HasPrefix(rest, "/") {
			return "", odd
		} else if hosted {
			tidy += "//"
		}
	} else {
		user := authority[:strings.LastIndexByte(authority, '@')+1]
		host, port, _ := strings.Cut(authority[len(user):], ":")
		if number, err := strconv.ParseUint(port, 10, 16); err == nil {
			port = ":" + strconv.FormatUint(number, 10)
		} else if port != "" || strings.ContainsAny(host, "[]%") {
			return "", odd // the reference drops the brackets of an IPv6 address
		}
		host, err := s.domain(strings.ToLower(host))
		if err != nil {
			return "", err
		} else if host == "" {
			return "", odd
		}
		tidy += "//" + user + host + port
	}
	if tidy += rest; query != "" {
		tidy += "?" + query
	}
	if fragment != "" {
		tidy += "#" + fragment
	}
	return tidy, nil
}

func isScheme(text string) bool {
	return text != "" && text[0] >= 'a' && strings.Trim(text, "abcdefghijklmnopqrstuvwxyz0123456789+-.") == ""
}
