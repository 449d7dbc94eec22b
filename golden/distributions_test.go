//go:build systems

package golden

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// TestSystemsBorrowCases runs ordinary cases on other systems, and expects what the reference printed on this one.
func TestSystemsBorrowCases(t *testing.T) {
	sandbox := needSandbox(t)
	helpers, err := os.ReadFile("systems/distributions/helpers.sh")
	must(t, err)
	list, err := os.ReadFile("systems/distributions/borrowed.txt")
	must(t, err)
	for line := range strings.Lines(string(list)) {
		words := strings.Fields(line)
		if len(words) == 0 || words[0] == "#" {
			continue
		}
		path := "cases/" + words[0] + ".txtar"
		for _, system := range words[1:] {
			t.Run(system+"/"+words[0], func(t *testing.T) {
				t.Parallel()
				archive, err := txtar.ParseFile(path)
				must(t, err)
				want := take(archive, "want")
				script := string(helpers) + "move_to " + system + "\nolder_defaults\n"
				if strings.HasPrefix(words[0], "modules/") {
					script += "local_over_ssh\n"
				}
				script += take(archive, "cmd")
				archive.Files = append(archive.Files, txtar.File{Name: "cmd", Data: []byte(script)})
				stdout, stderr := runCase(t, sandbox, *archive, false)
				compareOutput(t, path+" on "+system, want, stdout, stderr)
			})
		}
	}
}
