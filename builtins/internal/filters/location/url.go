package location

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"playc/builtins/internal/define"
	"playc/builtins/internal/urls"
	"playc/ir/value"
)

func queryEscape(v value.Value) string {
	if b, ok := v.(value.Bytes); ok {
		return url.QueryEscape(string(b))
	}
	return url.QueryEscape(value.Text(v))
}

func urlEncode(v value.Value) (string, error) {
	var fields []string
	switch v := v.(type) {
	case value.Mapping:
		for _, entry := range value.AsDict(v).Entries() {
			fields = append(fields, queryEscape(entry.Key)+"="+queryEscape(entry.Value))
		}
	case *value.List:
		for _, item := range v.Items() {
			pair, err := value.Items(item)
			if len(pair) != 2 {
				return "", cmp.Or(err, define.Mismatch("pairs", item))
			}
			fields = append(fields, queryEscape(pair[0])+"="+queryEscape(pair[1]))
		}
	case value.Bytes:
		if v != "" {
			return "", define.Mismatch("text or pairs", v)
		}
	default:
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(queryEscape(v)), nil
	}
	return strings.Join(fields, "&"), nil
}

// urlDecode leaves a % alone that starts no escape, which net/url refuses.
func urlDecode(text string) string {
	parts := strings.Split(strings.ReplaceAll(text, "+", " "), "%")
	decoded := []byte(parts[0])
	for _, part := range parts[1:] {
		if b, _ := hex.DecodeString(part[:min(2, len(part))]); len(b) == 1 {
			decoded = append(append(decoded, b...), part[2:]...)
		} else {
			decoded = append(append(decoded, '%'), part...)
		}
	}
	return string([]rune(string(decoded)))
}

func urlSplit(text string, component value.Value) (value.Value, error) {
	u, err := urls.Split(text)
	if err != nil {
		return nil, err
	}
	host, digits := u.HostPort()
	hostname, port, username, password := value.None, value.None, value.None, value.None
	if name, _, _ := strings.Cut(host, "%"); host != "" {
		hostname = value.String(strings.ToLower(name) + host[len(name):])
	}
	if n, err := strconv.ParseUint(digits, 10, 16); err == nil {
		port = value.Int(n)
	} else if digits != "" {
		return nil, fmt.Errorf("the URL's port is not a number from 0 to 65535")
	}
	if at := strings.LastIndexByte(u.Netloc, '@'); at >= 0 {
		name, secret, hasSecret := strings.Cut(u.Netloc[:at], ":")
		if username = value.String(name); hasSecret {
			password = value.String(secret)
		}
	}
	parts := value.NewDict(9).
		Set("fragment", value.String(u.Fragment)).Set("hostname", hostname).Set("netloc", value.String(u.Netloc)).
		Set("password", password).Set("path", value.String(u.Path)).Set("port", port).
		Set("query", value.String(u.Query)).Set("scheme", value.String(u.Scheme)).Set("username", username)
	if !value.Truth(component) {
		return parts, nil
	} else if part, ok := parts.Lookup(component); ok {
		return part, nil
	}
	return nil, fmt.Errorf("unknown URL component: %s", value.Text(component))
}
