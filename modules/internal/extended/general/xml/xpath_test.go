package xml

import (
	"testing"

	"playc/ir/value/pyxml"
)

func TestAPathWithAStrayEndSelectsNothing(t *testing.T) {
	document, err := pyxml.Options{}.Parse("<r><a/></r>")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"/r/a]", "/r/a b", "/r/a)", "/r/a@k='1']", "/r/a'x'"} {
		if nodes, _, err := evaluate(path, nil, document.Root()); err == nil {
			t.Errorf("%s selects %d nodes", path, len(nodes))
		}
	}
}
