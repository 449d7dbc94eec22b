package credential

import (
	"strings"
	"testing"

	"playc/ir/value"
	"playc/ir/value/pyjson"
)

func TestHidden(t *testing.T) {
	for given, want := range map[string]string{
		`{"connparams": {"user": "pg", "password": "pg", "sslpassword": 1234}}`:   `{"connparams": {"user": "pg", "password": "*", "sslpassword": "*"}}`,
		`{"a": {"password": "x,y z"}, "b": ["host=h password=x,y z port=1"]}`:     `{"a": {"password": "*"}, "b": ["host=h password=* port=1"]}`,
		`{"opts": "username=ann,password=pw,uid=1", "o": "pass='a b' c"}`:         `{"opts": "username=ann,password=*,uid=1", "o": "pass='*' c"}`,
		`{"repo": "deb http://ann:p@w@c.test:80/a@b x"}`:                          `{"repo": "deb http://ann:*@c.test:80/a@b x"}`,
		`{"a": "https://0123456789abcdefghij@c.test/r", "b": "ssh://git@c.test"}`: `{"a": "https://*@c.test/r", "b": "ssh://git@c.test"}`,
		`{"url": "http://c.test:80/a@b?private_token=t0k&x=1"}`:                   `{"url": "http://c.test:80/a@b?private_token=*&x=1"}`,
		`{"Env": ["DB_PASSWORD=a b,c", "EMPTY_PASSWORD=yes", "PWD=/srv"]}`:        `{"Env": ["DB_PASSWORD=*", "EMPTY_PASSWORD=yes", "PWD=/srv"]}`,
		`{"headers": {"Authorization": "Bearer t", "X-Api-Key": "k"}}`:            `{"headers": {"Authorization": "*", "X-Api-Key": "*"}}`,
		`{"update_password": "always", "line": "password=x", "a": "bypass=x"}`:    `{"update_password": "always", "line": "password=x", "a": "bypass=x"}`,
	} {
		args, err := pyjson.Decode(given)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := pyjson.Encode(Hidden(args.(*value.Dict)), pyjson.Options{})
		if got = strings.ReplaceAll(got, stars, "*"); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"password=", "a://:@", "://", "token: '", "A_PASS=x", "x://a@b:c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var found Set
		found.learn(value.String(text))
		if masked := found.Text(text); found == nil && masked != text || found != nil && !strings.Contains(masked, stars) {
			t.Errorf("%q has %q, and became %q", text, found, masked)
		}
	})
}
