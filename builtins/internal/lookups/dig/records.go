package dig

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"playc/ir/value"
)

// layoutOf names the fields of each kind of record, in the library's order. A letter after the name says how it is written:
// n a number, q a quoted string, w a bare one, s several quoted ones, x hexadecimal, b base64; without one it is a name or an address.
func layoutOf(kind uint16) []string {
	return strings.Fields(map[uint16]string{
		dns.TypeA: "address", dns.TypeAAAA: "address", dns.TypeCNAME: "target", dns.TypeDNAME: "target", dns.TypeNS: "target", dns.TypePTR: "target",
		dns.TypeTXT: "strings:s", dns.TypeSPF: "strings:s", dns.TypeRP: "mbox txt", dns.TypeHINFO: "cpu:q os:q",
		dns.TypeCAA:        "flags:n tag:w value:q",
		dns.TypeDNSKEY:     "flags:n protocol:n algorithm:n key:b",
		dns.TypeDS:         "key_tag:n algorithm:n digest_type:n digest:x",
		dns.TypeMX:         "preference:n exchange",
		dns.TypeNAPTR:      "order:n preference:n flags:q service:q regexp:q replacement",
		dns.TypeNSEC3PARAM: "algorithm:n flags:n iterations:n - salt:x",
		dns.TypeSOA:        "mname rname serial:n refresh:n retry:n expire:n minimum:n",
		dns.TypeSRV:        "priority:n weight:n port:n target",
		dns.TypeSSHFP:      "algorithm:n fp_type:n fingerprint:x",
		dns.TypeTLSA:       "usage:n selector:n mtype:n cert:x",
	}[kind])
}

// describe returns a record's data as dnspython writes it, and as a dict.
func describe(record dns.RR) (string, *value.Dict) {
	var words []string
	fields := value.NewDict(8)
	for i, field := range layoutOf(record.Header().Rrtype) {
		name, form, _ := strings.Cut(field, ":")
		if name == "-" {
			continue
		}
		word := dns.Field(record, i+1)
		var v value.Value = value.String(word)
		switch form {
		case "n":
			number, _ := strconv.ParseInt(word, 10, 64)
			v = value.Int(number)
		case "q":
			v, word = unescape(word), `"`+word+`"`
		case "w":
			v = unescape(word)
		case "s":
			var parts []value.Value
			for _, part := range stringsOf(record) {
				parts = append(parts, unescape(part))
			}
			v, word = value.NewTuple(parts...), `"`+strings.Join(stringsOf(record), `" "`)+`"`
		case "x":
			word = cmp.Or(inChunks(word, 128), "-")
		case "b":
			word = inChunks(word, 32)
		}
		words = append(words, word)
		fields.Set(name, v)
	}
	return strings.Join(words, " "), fields
}

func stringsOf(record dns.RR) []string {
	switch record := record.(type) {
	case *dns.TXT:
		return record.Txt
	case *dns.SPF:
		return record.Txt
	}
	return nil
}

func inChunks(text string, size int) string {
	var chunks []string
	for chunk := range slices.Chunk([]byte(text), size) {
		chunks = append(chunks, string(chunk))
	}
	return strings.Join(chunks, " ")
}

// unescape undoes a zone file's \X and \DDD.
func unescape(text string) value.Value {
	var data []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			if code, err := strconv.ParseUint(text[i+1:min(i+4, len(text))], 10, 8); err == nil {
				c, i = byte(code), i+3
			} else {
				c, i = text[i+1], i+1
			}
		}
		data = append(data, c)
	}
	return value.Bytes(data)
}
