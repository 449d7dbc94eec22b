// Package codec holds the filters that write a value in a format, or read it back: JSON, YAML, INI, XML, base64, hashes and vaults.
package codec

import (
	"encoding/base64"
	"errors"
	"strings"

	"playc/builtins/internal/define"
	"playc/ir/value"
	"playc/ir/value/pystr"
)

// Rows lists the filters.
func Rows() []define.Row {
	return []define.Row{
		define.New("ansible.utils.from_xml", "data, engine='xmltodict'", define.F2(fromXML), "Reads XML into dictionaries."),
		define.New("b64decode", "string, encoding='utf-8', urlsafe=false", define.F3(decodeBase64), "Decodes base64."),
		define.New("b64encode", "string, encoding='utf-8', urlsafe=false", define.F3(encodeBase64), "Encodes as base64.", define.Textual),
		define.New("community.general.from_ini", "obj, delimiters=none", define.F2(fromINI), "Reads an INI file's text into a dictionary of sections."),
		define.New("community.general.json_query json_query", "data, expr", define.F3(query), "Selects from data with a JMESPath expression.", define.Sparing, define.Opens(0)),
		define.New("community.general.to_ini", "obj", define.F1(toINI), "Writes a dictionary of sections as an INI file's text."),
		define.New("from_json", "a, profile=none", define.F4(fromJSON), "Reads JSON."),
		define.New("from_yaml", "data", define.F2(fromYAML), "Reads one YAML document."),
		define.New("from_yaml_all", "data", define.F2(fromYAMLAll), "Reads every YAML document."),
		define.New("hash", "data, hashtype='sha1'", define.F2(digest), "Gives a hexadecimal digest: md5, sha1, sha2, sha3, blake2 or ripemd160.", define.Textual),
		define.New("md5", "data", define.F1(digestWith("md5")), "Gives the MD5 digest.", define.Textual),
		define.New("password_hash", "password, hashtype='sha512', salt=none, salt_size=none, rounds=none, ident=none", define.F6(passwordHash), "Hashes a password with sha512, sha256, md5 or blowfish.", define.ReadsController),
		define.New("sha1 checksum", "data", define.F1(digestWith("sha1")), "Gives the SHA-1 digest.", define.Textual),
		define.New("to_json", "a", define.F2(toJSON), "Writes JSON; takes the options of json.dumps."),
		define.New("to_nice_json", "a, indent=4, sort_keys=true", define.F4(toNiceJSON), "Writes indented JSON with sorted keys."),
		define.New("to_nice_yaml", "a, indent=4", define.F4(toNiceYAML), "Writes YAML in block style.", define.Sparing, define.Textual),
		define.New("to_uuid", "string, namespace='361E6D51-FAEC-444A-9079-341386DA8E2E'", define.F2(toUUID), "Gives the version 5 UUID of a name."),
		define.New("to_yaml", "a", define.F3(toYAML), "Writes YAML; takes the options of yaml.dump.", define.Sparing, define.Textual),
		define.New("tojson", "value, indent=none", define.F2(htmlSafeJSON), "Writes JSON that is safe in HTML."),
		define.New("unvault", "vault, secret, vault_id='filter_default'", define.F3(unvault), "Decrypts vault text with a password.", define.ReadsController, define.TakesUndefined),
		define.New("vault", "data, secret, salt=none, vault_id='filter_default', wrap_object=false", define.F5(encryptVault), "Encrypts text as a vault.", define.ReadsController),
	}
}

func encodeBase64(v value.Value, encoding string, urlSafe bool) (text string, err error) {
	data := define.Raw(v)
	if !isBytes(v) {
		data, err = pystr.Encode(data, encoding)
	}
	if urlSafe {
		return base64.URLEncoding.EncodeToString([]byte(data)), err
	}
	return base64.StdEncoding.EncodeToString([]byte(data)), err
}

// decodeBase64 is as lenient as Python: it skips foreign characters, and padding that comes too early.
func decodeBase64(v value.Value, encoding string, urlSafe bool) (string, error) {
	text := define.Raw(v)
	if urlSafe {
		text = strings.NewReplacer("-", "+", "_", "/").Replace(text)
	}
	digits, padding := make([]byte, 0, len(text)), 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '=':
			padding++
		case 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '+' || c == '/':
			digits, padding = append(digits, c), 0
		}
	}
	data, err := base64.RawStdEncoding.AppendDecode(nil, digits)
	if err != nil || len(digits)%4 != 0 && len(digits)%4+padding < 4 {
		return "", errors.New("Incorrect padding: the text is not base64, or is cut short")
	}
	return pystr.Decode(string(data), encoding)
}
