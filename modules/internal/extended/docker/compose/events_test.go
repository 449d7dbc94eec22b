package compose

import (
	"slices"
	"strings"
	"testing"
)

func FuzzReadEvents(f *testing.F) {
	f.Add(`{"id":"Container a","status":"Working","text":"Creating"}` + "\n" + `{"tail":true,"text":"WARNING: a"}` + "\nWarning: b\n{")
	f.Add("DRY-RUN MODE -  Network a  Creating\n 0123 Downloading [=>]  1kB/2kB\nweb Error\nwhy\ntime=\"t\" level=warning msg=\"a \\\"b\"")
	f.Fuzz(func(t *testing.T, output string) {
		for _, r := range []report{readJSON(output), readText(output, true)} {
			hasError := slices.ContainsFunc(r.events, func(e event) bool { return e.status == failed })
			if len(r.events) > strings.Count(output, "\n")+1 || hasError != (r.errors() != "") {
				t.Errorf("%q gives %+v", output, r)
			}
		}
	})
}
