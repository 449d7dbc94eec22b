package install

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"playc/builtins/outfile"
	"playc/cmd/playc/internal/cli"
)

// NewMan builds `playc man`.
func NewMan(app *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:     "man DIR",
		Short:   "Write a manual page for each command",
		Example: "  playc man ~/.local/share/man/man1",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := os.MkdirAll(args[0], 0o777); err != nil {
				return err
			}
			return writePages(args[0], app.Tree())
		},
	}
}

func writePages(dir string, cmd *cobra.Command) error {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			if err := writePages(dir, sub); err != nil {
				return err
			}
		}
	}
	return outfile.Write(filepath.Join(dir, pageName(cmd)+".1"), page(cmd), outfile.Options{Mode: 0o666})
}

func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// roff keeps text from being read as requests or escapes.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "\n", "\n\\&").Replace(text)
}

func page(cmd *cobra.Command) []byte {
	out := fmt.Appendf(nil, ".TH %q 1 \"\" \"playc %s\" \"playc manual\"\n", strings.ToUpper(pageName(cmd)), cli.Version())
	out = fmt.Appendf(out, ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n%s\n", pageName(cmd), cmd.Short, roff(cmd.UseLine()))
	if cmd.Long != "" {
		out = fmt.Appendf(out, ".SH DESCRIPTION\n%s\n", roff(cmd.Long))
	}
	if cmd.HasAvailableSubCommands() {
		out = append(out, ".SH COMMANDS\n"...)
		for _, sub := range cmd.Commands() {
			if sub.IsAvailableCommand() {
				out = fmt.Appendf(out, ".TP\n.BR %s (1)\n%s\n", pageName(sub), roff(sub.Short))
			}
		}
	}
	out = append(out, ".SH OPTIONS\n"...)
	describe := func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		operand, usage := pflag.UnquoteUsage(flag)
		if flag.NoOptDefVal != "" {
			operand = ""
		}
		out = fmt.Appendf(out, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(names), roff(operand), roff(usage))
	}
	cmd.LocalFlags().VisitAll(describe)
	cmd.InheritedFlags().VisitAll(describe)
	if cmd.Example != "" {
		out = fmt.Appendf(out, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(cmd.Example))
	}
	if cmd.HasParent() {
		out = fmt.Appendf(out, ".SH SEE ALSO\n.BR %s (1)\n", pageName(cmd.Parent()))
	}
	return out
}
