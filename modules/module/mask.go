package module

import (
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/credential"
)

// Mask returns v with every secret hidden, as the reference hides no_log arguments.
func Mask(v value.Value, secrets []string) value.Value {
	if len(secrets) == 0 {
		return v
	}
	const placeholder = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"
	switch v := v.(type) {
	case *value.Dict:
		return maskDict(v, secrets)
	case *value.List:
		masked := value.NewList()
		for _, item := range v.Items() {
			masked.Append(Mask(item, secrets))
		}
		return masked
	case value.Str:
		if slices.Contains(secrets, v.Text) {
			return value.String(placeholder)
		}
		for _, secret := range secrets {
			v = value.String(strings.ReplaceAll(v.Text, secret, "********"))
		}
		return v
	case value.Int, value.BigInt, value.Float:
		if slices.ContainsFunc(secrets, func(secret string) bool { return strings.Contains(value.Text(v), secret) }) {
			return value.String(placeholder)
		}
	}
	return v
}

func maskDict(dict *value.Dict, secrets []string) *value.Dict {
	masked := value.NewDict(dict.Len())
	for _, e := range dict.Entries() {
		masked.Put(e.Key, Mask(e.Value, secrets))
	}
	return masked
}

// HideCredentials masks the password or token of each URL in text.
func HideCredentials(text string) string {
	parts := strings.Split(text, "://")
	for i, part := range parts[1:] {
		authority := part
		if end := strings.IndexAny(part, " \t\r\n"); end >= 0 {
			authority = part[:end]
		}
		if start, end := credential.InAuthority(authority); start < end {
			parts[i+1] = part[:start] + "********" + part[end:]
		}
	}
	return strings.Join(parts, "://")
}
