package web

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/icholy/digest"

	"playc/ir/value/shlex"
	"playc/modules/module"
)

// login is the credentials for the first host of a request.
type login struct {
	user, password string
	eager          bool // sent without a challenge
}

func newLogin(h *module.Handle, target address, o Options) login {
	l := login{o.User, o.Password, o.ForceBasic}
	if l.user == "" && target.login != "" {
		l.user, l.password = target.credentials()
	}
	if l.user == "" && !o.NoNetrc {
		netrc, _ := h.ReadText(cmp.Or(h.Env.Get("NETRC"), h.Env.ExpandHome("~/.netrc")))
		return netrcLogin(netrc, target.hostname())
	}
	return l
}

func netrcLogin(netrc, host string) login {
	var words []string
	for line := range strings.Lines(netrc) {
		if fields, err := shlex.Split(line); err == nil && len(fields) > 0 && !strings.HasPrefix(fields[0], "#") {
			words = append(words, fields...)
		}
	}
	logins, machine := map[string]login{}, ""
	for i := 0; i+1 < len(words); i += 2 {
		l := logins[machine]
		switch words[i] {
		case "default":
			machine = ""
			i--
			continue
		case "machine":
			machine = words[i+1]
			continue
		case "login", "user":
			l.user = words[i+1]
		case "password":
			l.password, l.eager = words[i+1], true
		}
		logins[machine] = l
	}
	return cmp.Or(logins[host], logins[""])
}

func (l login) basic() string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(l.user+":"+l.password))
}

// upFront is the Authorization header of a request that has met no challenge.
func (l login) upFront() string {
	if l.user == "" || !l.eager {
		return ""
	}
	return l.basic()
}

// understands fails unless the first challenge, which is the server's choice, is one that a password can answer.
func (l login) understands(challenges []string) error {
	if l.user == "" || l.eager || len(challenges) == 0 {
		return nil
	}
	scheme, _ := cutBefore(strings.TrimSpace(challenges[0]), " \t")
	if scheme == "" || strings.EqualFold(scheme, "basic") || strings.EqualFold(scheme, "digest") {
		return nil
	}
	return invalidError("the server asks for the scheme '" + scheme + "', which is not supported. If it also takes Basic, set force_basic_auth")
}

// answer is the Authorization header that meets one of the challenges, or "".
func (l login) answer(challenges []string, method string, target address) string {
	if l.user == "" || l.eager {
		return ""
	}
	proof := ""
	for _, challenge := range challenges {
		if asked, err := digest.ParseChallenge(challenge); err == nil {
			for i, protection := range asked.QOP {
				asked.QOP[i] = strings.TrimSpace(protection)
			}
			asked.Algorithm = cmp.Or(asked.Algorithm, "MD5") // the reference always names it
			if answer, err := digest.Digest(asked, digest.Options{Method: method, URI: target.resource(), Username: l.user, Password: l.password}); err == nil {
				return answer.String()
			}
		}
		if digest.IsDigest(challenge) {
			return "" // and not the password in clear, which a later challenge might take
		}
		if strings.Contains(strings.ToLower(challenge), "basic") {
			proof = l.basic()
		}
	}
	return proof
}
