package check

import (
	"io"
	"os"
	"strings"
	"testing"

	"playc/cmd/playc/internal/cli"
)

// BenchmarkCheck checks the example. CHECK_PROJECT names another folder, followed by the arguments for it.
// It is for profiles: tools/bench has the time beside the reference's.
func BenchmarkCheck(b *testing.B) {
	words := strings.Fields(os.Getenv("CHECK_PROJECT"))
	if len(words) == 0 {
		words = []string{"../../../../examples/fleet", "site.yml"}
	}
	b.Chdir(words[0])
	for b.Loop() {
		var out strings.Builder
		app := &cli.App{Stdout: &out, Stderr: io.Discard, Environ: os.Environ(), Commands: []cli.Command{{Name: "check", New: New}}}
		if app.Run(b.Context(), append([]string{"playc", "check"}, words[1:]...)); !strings.Contains(out.String(), " native") {
			b.Fatalf("no task was checked: %s", &out)
		}
	}
}
