package web

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"strings"

	"playc/ir/value/hashlib"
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

// answer is the Authorization header that meets one of the challenges, or "".
func (l login) answer(challenges []string, method string, target address) string {
	if l.user == "" || l.eager {
		return ""
	}
	proof := ""
	for _, challenge := range challenges {
		if scheme, fields, _ := strings.Cut(challenge, " "); strings.EqualFold(scheme, "Digest") {
			return l.digest(challengeFields(fields), method, target.resource())
		}
		if strings.Contains(strings.ToLower(challenge), "basic") {
			proof = l.basic()
		}
	}
	return proof
}

func challengeFields(text string) map[string]string {
	fields := map[string]string{}
	for text != "" {
		key, rest, _ := strings.Cut(strings.TrimLeft(text, ", "), "=")
		rest, quoted := strings.CutPrefix(rest, `"`)
		end := ","
		if quoted {
			end = `"`
		}
		fields[strings.ToLower(key)], text, _ = strings.Cut(rest, end)
	}
	return fields
}

// digest is RFC 7616's proof, for qop=auth or none.
func (l login) digest(challenge map[string]string, method, uri string) string {
	algorithm := cmp.Or(challenge["algorithm"], "MD5")
	sum := hashlib.New(map[string]string{"MD5": "md5", "SHA": "sha1", "SHA-256": "sha256"}[strings.ToUpper(algorithm)])
	if sum == nil {
		return ""
	}
	hash := func(parts ...string) string {
		sum.Reset()
		sum.Write([]byte(strings.Join(parts, ":")))
		return hex.EncodeToString(sum.Sum(nil))
	}
	secret, nonce, request := hash(l.user, challenge["realm"], l.password), challenge["nonce"], hash(method, uri)
	proof := fmt.Sprintf(`Digest username=%q, realm=%q, nonce=%q, uri=%q, algorithm=%s`, l.user, challenge["realm"], nonce, uri, algorithm)
	if opaque, ok := challenge["opaque"]; ok {
		proof += fmt.Sprintf(", opaque=%q", opaque)
	}
	if challenge["qop"] == "" {
		return proof + fmt.Sprintf(", response=%q", hash(secret, nonce, request))
	}
	own := rand.Text()
	return proof + fmt.Sprintf(", qop=auth, nc=00000001, cnonce=%q, response=%q", own, hash(secret, nonce, "00000001", own, "auth", request))
}
