package history

import (
	"encoding/json"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
	"time"

	"github.com/google/go-cmp/cmp"

	"playc/runtime/output/watch"
)

func TestALineReadsAsThatOfEncodingJSON(t *testing.T) {
	dice := rand.New(rand.NewSource(1))
	values := []any{&Start{Started: time.Unix(1e9, 5).UTC(), Dir: "a \"b\" \\ {\n\xff"}, &End{}, &watch.Findings{}, (*watch.Findings)(nil)}
	for range 20 {
		for _, kind := range []reflect.Type{reflect.TypeFor[Invocation](), reflect.TypeFor[watch.HostsEnding](), reflect.TypeFor[watch.Result]()} {
			v, _ := quick.Value(kind, dice)
			values = append(values, v.Interface())
		}
	}
	for _, v := range values {
		var want, got any
		text, _ := json.Marshal(v)
		if err := json.Unmarshal(text, &want); err != nil {
			t.Fatal(err)
		} else if err := json.Unmarshal(lines(v), &got); err != nil {
			t.Fatal(err)
		} else if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%T (-encoding/json +lines):\n%s", v, diff)
		}
	}
}
