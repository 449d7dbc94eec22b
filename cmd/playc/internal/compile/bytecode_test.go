package compile

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/setup"
	"playc/ir"
	"playc/ir/bytecode"
	"playc/runtime/transport"
)

func TestMain(m *testing.M) {
	transport.RunAgentIfAsked()
	m.Run()
}

// withSession gives body an engine of its own, and returns what was printed.
func withSession(t *testing.T, body func(*setup.Session) error) string {
	t.Helper()
	var out strings.Builder
	app := &cli.App{Stdout: &out, Stderr: &out, Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "ANSIBLE_FORKS=1"}}
	app.Commands = []cli.Command{{Name: "test", New: func(app *cli.App) *cobra.Command {
		return &cobra.Command{Use: "test", RunE: func(cmd *cobra.Command, _ []string) error {
			session, err := new(setup.Flags).Start(cmd.Context(), app, false)
			if err != nil {
				return err
			}
			defer session.Close()
			return body(session)
		}}
	}}}
	if code := app.Run(t.Context(), []string{"playc", "test"}); code != 0 {
		t.Fatalf("exit code %d\n%s", code, &out)
	}
	return out.String()
}

func TestExampleRunsFromBytecode(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	must(os.CopyFS(dir, os.DirFS("../../../../examples/fleet")))
	t.Chdir(dir)
	must(os.RemoveAll("state"))

	var encoded []byte
	want := withSession(t, func(s *setup.Session) (err error) {
		var program *ir.Program
		if program, err = s.Engine.Compile(t.Context(), "site.yml"); err != nil {
			return err
		}
		if encoded, err = bytecode.Encode(program); err != nil {
			return err
		}
		return s.Run(t.Context(), program)
	})
	// Nothing is left from which a syntax tree could be made again.
	for _, path := range []string{"state", "site.yml", "roles/web/tasks", "roles/web/handlers", "roles/web/defaults"} {
		must(os.RemoveAll(path))
	}
	got := withSession(t, func(s *setup.Session) error {
		program, err := bytecode.Decode(encoded)
		if err != nil {
			return err
		}
		return s.Run(t.Context(), program)
	})
	if diff := cmp.Diff(want, got); diff != "" || !strings.Contains(got, "RUNNING HANDLER") {
		t.Errorf("the transcripts differ, or show no handler:\n%s\n%s", diff, got)
	}
}
