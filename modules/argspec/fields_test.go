package argspec

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"playc/ir/value"
	"playc/ir/value/pyjson"
)

type login struct {
	SSLMode  string `default:"prefer" choices:"prefer|require" env:"MODE"`
	Password string `is:"secret"`
}

type peer struct {
	Host   string `is:"required"`
	Port   int    `default:"22"`
	Socket string
}

func (peer) Rules() Rules { return Rules{MutuallyExclusive: [][]string{{"host", "socket"}}} }

type sampleArgs struct {
	login
	Name    string `aliases:"id dest" type:"path" is:"required"`
	IPv4    bool   `name:"ipv4" default:"true"`
	Limit   Opt[int]
	Weight  Opt[float64]
	Ports   []int `default:"[80]"`
	Tags    []string
	None    []string
	Peers   []peer
	Gateway *peer
	Mode    value.Value
}

func validated(t *testing.T, text string) Validation {
	given, err := pyjson.Decode(text)
	if err != nil {
		t.Fatal(err)
	}
	return Validate(Of[sampleArgs](), Rules{}, given.(*value.Dict), nil)
}

func TestArgumentsFillTheFieldsThatDeclareThem(t *testing.T) {
	v := validated(t, `{"id": 7, "limit": "0", "tags": [], "peers": [{"host": "a"}], "password": "pw"}`)
	want := &sampleArgs{
		login: login{SSLMode: "prefer", Password: "pw"}, Name: "7", IPv4: true, Limit: Opt[int]{Given: true},
		Ports: []int{80}, Tags: []string{}, Peers: []peer{{Host: "a", Port: 22}}, Mode: value.None,
	}
	if diff := cmp.Diff(want, Read[sampleArgs](v.Values), cmp.AllowUnexported(sampleArgs{})); diff != "" || v.Problems != nil {
		t.Error(diff, v.Problems)
	}
	if diff := cmp.Diff([]string{"pw"}, v.Secrets); diff != "" {
		t.Error(diff)
	}
}

func TestTagsAndRulesOfFieldsAreChecked(t *testing.T) {
	for given, want := range map[string]string{
		`{}`:                             "missing required arguments: name",
		`{"name": "n", "ssl_mode": "x"}`: "value of ssl_mode must be one of: prefer, require, got: x",
		`{"name": "n", "gateway": {"host": "a", "socket": "b"}}`: "parameters are mutually exclusive: host|socket found in gateway",
	} {
		if v := validated(t, given); len(v.Problems) == 0 || v.Problems[0].Message != want {
			t.Errorf("%s gives %v, want %s", given, v.Problems, want)
		}
	}
}

func TestCodeInDocsIsMarked(t *testing.T) {
	if got, want := markCode("'src' is the user's, not 'a b'."), "`src` is the user's, not `a b`."; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
