package check

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"playc/cmd/playc/internal/cli"
)

// BenchmarkCheck checks the example. CHECK_PROJECT names another folder, followed by the arguments for it.
// If the reference is installed, the metric x-faster compares its --syntax-check.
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
	reference, err := exec.LookPath(filepath.Join(cmp.Or(os.Getenv("PLAYC_REFERENCE"), "/opt/playc-reference"), "bin", "ansible-playbook"))
	if err != nil {
		return
	}
	start := time.Now()
	if out, err := exec.CommandContext(b.Context(), reference, append([]string{"--syntax-check"}, words[1:]...)...).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	b.ReportMetric(time.Since(start).Seconds()/(b.Elapsed().Seconds()/float64(b.N)), "x-faster")
}
