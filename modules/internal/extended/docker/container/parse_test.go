package container

import (
	"encoding/binary"
	"strings"
	"testing"

	"playc/ir/value"
)

func FuzzParseBindings(f *testing.F) {
	for _, seed := range []string{"80", "1:2/udp", "[::1]:1-3:4-9", "1.2.3.4::5", "[fe80::1%e]:1:2", "1-99999999999", "[", "::::"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if bindings, err := parseBindings(text); (err == nil) == (len(bindings) == 0) || len(bindings) > 1<<16 {
			t.Errorf("%q gives %d bindings and %v", text, len(bindings), err)
		}
	})
}

func FuzzParseEnvFile(f *testing.F) {
	f.Add("# c\r\nA=b=c\n\n B= \rbad")
	f.Fuzz(func(t *testing.T, content string) {
		variables, badLine := parseEnvFile(content)
		if (variables == nil) == (badLine == 0) {
			t.Errorf("%q gives %v and line %d", content, variables, badLine)
		}
		for name, v := range variables.All() {
			if !strings.Contains(content, name+"="+value.Text(v)) {
				t.Errorf("%q does not set %q to %v", content, name, v)
			}
		}
	})
}

func FuzzParseDuration(f *testing.F) {
	for _, seed := range []string{"", "1h2m3s4ms5us", "1.5s", "-1s", "99999999999h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, ok := parseDuration(text); ok && (d < 0 || d%1000 != 0) {
			t.Errorf("%q gives %v", text, d)
		}
	})
}

func FuzzUnframe(f *testing.F) {
	f.Add([]byte("out"), []byte("\x01\x00\x00\x00\xff\xff\xff\xffcut"))
	f.Fuzz(func(t *testing.T, first, rest []byte) {
		framed := append(append(binary.BigEndian.AppendUint32([]byte{1, 0, 0, 0}, uint32(len(first))), first...), rest...)
		if got := unframe(framed, func(stream byte) bool { return stream == 1 }); !strings.HasPrefix(got, string(first)) || len(got) > len(first)+len(rest) {
			t.Errorf("%q gives %q", framed, got)
		}
	})
}
