package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"playc/ir/diag"
)

func newProbe(app *App) *cobra.Command {
	var extra []string
	var step bool
	cmd := &cobra.Command{
		Use:  "probe WORD...",
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			switch args[0] {
			case "panic":
				panic("boom")
			case "plain":
				return errors.New("plain error")
			case "parse":
				return diag.Parsef(diag.Pos{}, "does not load")
			case "quiet":
				return Exit(3)
			}
			_, err := fmt.Fprintf(app.Display, "%q %q step=%t forks=%d v=%d", args, extra, step, app.Config.Int("DEFAULT_FORKS"), app.Display.Verbosity())
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&extra, "extra-vars", "e", nil, "")
	Alias(flags, "extra-vars", "more")
	flags.BoolVar(&step, "step", false, "")
	flags.Bool("start", false, "")
	flags.Bool("stereo", false, "")
	Own(flags, "stereo")
	Setting(flags, "forks", "f", "", "DEFAULT_FORKS")
	Setting(flags, "unsupported", "", "", "playc.unsupported")
	return cmd
}

func run(ctx context.Context, t *testing.T, line string) (int, string) {
	var out strings.Builder
	app := &App{Stdout: &out, Stderr: &out, Environ: []string{"HOME=" + t.TempDir(), "ANSIBLE_FORKS=9"}, Commands: []Command{
		{Name: "probe", Program: "ansible-probe", New: newProbe},
		{Name: "other", New: func(*App) *cobra.Command {
			if strings.Contains(line, "probe") {
				t.Errorf("%s: another command was built", line)
			}
			return &cobra.Command{Use: "other"}
		}},
	}}
	return app.Run(ctx, strings.Fields(line)), out.String()
}

func TestCommandLines(t *testing.T) {
	for _, test := range []struct {
		line string
		code int
		want string
	}{
		{"playc probe a", 0, `["a"] [] step=false forks=9 v=0`},
		{"/bin/ansible-probe a -vvv b -f2", 0, `["a" "b"] [] step=false forks=2 v=3`},
		{"ansible-probe.exe --ext x=1 --mo=y=2 --ste a", 0, `["a"] ["x=1" "y=2"] step=true`},
		{"ansible-probe -ve --ste --more --version a -- --st", 0, `["a" "--st"] ["--ste" "--version"] step=false`},
		{"ansible-probe --ster a", 0, "step=false"},
		{"ansible-probe --vers", 0, "ansible-probe [core 2.20.3]\n  config file = None\n"},
		{"ansible-probe --st a", 2, "ambiguous option: --st could match --start, --step"},
		{"ansible-probe --nothing a", 2, "unrecognized arguments: --nothing"},
		{"ansible-probe -f many a", 2, `"many"`},
		{"ansible-probe --unsupported=never a", 2, "invalid choice: 'never'"},
		{"ansible-probe", 2, "usage: ansible-probe WORD..."},
		{"playc", 2, "a command is required"},
		{"playc prob", 2, "Did you mean this?\n\tprobe"},
		{"playc probe plain", 1, "[ERROR]: plain error"},
		{"playc probe parse", 4, "[ERROR]: does not load"},
		{"playc probe quiet", 3, ""},
		{"playc probe panic", 250, "This is a bug in playc: boom"},
	} {
		if code, got := run(t.Context(), t, test.line); code != test.code || !strings.Contains(got, test.want) {
			t.Errorf("%s: exit code %d and %q, want %d and %q", test.line, code, got, test.code, test.want)
		}
	}
}

func TestInterruptOutranksTheErrorThatItCauses(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(interrupt{os.Interrupt})
	if code, got := run(ctx, t, "playc probe plain"); code != 99 || !strings.HasPrefix(got, "[ERROR]: User interrupted execution") {
		t.Errorf("exit code %d and %q", code, got)
	}
}
