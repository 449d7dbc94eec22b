package engine

import (
	"strings"
	"testing"
)

func FuzzParseHost(f *testing.F) {
	for _, seed := range []string{"", "unix://var/run/x", "tcp://:1", "box", "https://[::1]/a/", "ssh://u@h", "tcp://u:secret@h", "fd://"} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, host string, secure bool) {
		address, err := parseHost(host, secure)
		if err == nil && secure && address.Scheme == "http" && !strings.HasPrefix(strings.ToLower(strings.TrimSpace(host)), "http://") {
			t.Errorf("%q would be reached without TLS", host)
		}
	})
}

func FuzzParseRef(f *testing.F) {
	for _, seed := range []string{"a", "a:1", "h:5000/a", "a:1@sha256:00", "a:", "@", "sha256:" + strings.Repeat("0", 64)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		ref := ParseRef(name, "")
		if !strings.HasPrefix(name, ref.Name) || !strings.HasSuffix(name, ref.Tag) || len(ref.Name)+len(ref.Tag) < len(name)-1 {
			t.Errorf("%q became %#v", name, ref)
		}
		if _, rest := ref.Registry(); !strings.HasSuffix(ref.Name, rest) {
			t.Errorf("%q has the path %q", name, rest)
		}
	})
}

func FuzzParsePlatform(f *testing.F) {
	for _, seed := range []string{"linux", "aarch64", "linux/arm", "Linux/arm64/8", "macos/i386/x", "a//", "armel"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if p, err := parsePlatform(text, platform{system: "linux", processor: "x86_64"}); err == nil {
			if again, err := parsePlatform(p.String(), platform{}); err != nil || again.system != p.system || again.processor != p.processor {
				t.Errorf("%q gives %v, which gives %v (%v)", text, p, again, err)
			}
		}
	})
}

func FuzzOlder(f *testing.F) {
	f.Add("1.9", "1.41")
	f.Add("2.29.1-desktop.1", "2.29")
	f.Fuzz(func(t *testing.T, a, b string) {
		if Older(a, b) && Older(b, a) {
			t.Errorf("%q and %q are each older than the other", a, b)
		}
	})
}
