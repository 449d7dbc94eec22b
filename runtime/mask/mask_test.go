package mask_test

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/ir/value/pyyaml"
	"playc/runtime/mask"
)

var quotings = []func(string) string{
	strconv.QuoteToASCII,
	func(s string) string { data, _ := json.Marshal(s); return string(data) },
	func(s string) string { text, _ := pyjson.Encode(value.String(s), pyjson.Options{}); return text },
	func(s string) string {
		text, _ := pyyaml.Dump(value.Strings([]string{s}), pyyaml.Options{})
		return text
	},
	func(s string) string { return value.Repr(value.String(s)) },
	func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'"'"'`) + "'" },
}

var encodings = []func(string) string{
	func(s string) string { return s }, html.EscapeString, url.QueryEscape,
	func(s string) string { return value.Repr(value.Bytes(s)) },
}

func TestASecretIsFoundHoweverItIsQuoted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Split("\\|\"|'| |\t|é|😀|<|&|%41|n|u00e9|x|{{|#|: |\x1b|$|/|a long run of words that YAML will fold at some point", "|")
	for range 3000 {
		secret := "QZ"
		for range 1 + random.IntN(8) {
			secret += pieces[random.IntN(len(pieces))]
		}
		secret += "ZQ"
		set := mask.New(nil)
		set.Add(value.String(secret))
		text := encodings[random.IntN(len(encodings))]("before=" + secret + ";after")
		for range random.IntN(4) {
			text = quotings[random.IntN(len(quotings))](text)
		}
		if got := set.Text(text); strings.Contains(got, "QZ") || strings.Contains(got, "ZQ") || !strings.Contains(got, "before") || !strings.Contains(got, "after") {
			t.Fatalf("%q in %q gives %q", secret, text, got)
		}
	}
}

func TestASecretIsFoundInBase64(t *testing.T) {
	set := mask.New(nil)
	set.Add(value.String("hunter2"))
	for _, user := range []string{"", "a:", "ab:", "abc:"} {
		if got := set.Text(base64.StdEncoding.EncodeToString([]byte(user + "hunter2\n"))); !strings.Contains(got, "********") {
			t.Errorf("after %q it gives %q", user, got)
		}
	}
}

func TestVaultsGiveTheirValuesAndLines(t *testing.T) {
	set := mask.New(func() [][]byte {
		return [][]byte{[]byte("pin: 4711\non: true\nusers: [{name: al, key: \"line one\\nline two\"}]\n"), []byte("TOKEN='abcdef'\n")}
	})
	if got, want := set.Text("4711 true al line two, abcdefabcdef"), "******** true al ********, ********"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzText(f *testing.F) {
	f.Add(`a\u00e9\ud83d\ude00b`, `\\\x4`, `\U`)
	f.Fuzz(func(t *testing.T, secret, before, after string) {
		set := mask.New(nil)
		set.Add(value.String("QZ" + secret + "ZQ"))
		if got := set.Text(before + "QZ" + secret + "ZQ" + after); strings.Contains(got, "QZ"+secret+"ZQ") {
			t.Errorf("got %q", got)
		}
	})
}
