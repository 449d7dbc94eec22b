package install

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
)

// NewCompletion builds `playc completion`.
func NewCompletion(app *cli.App) *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:   "completion SHELL [PROGRAM]",
		Short: "Print a shell's completion script",
		Long: "Prints the script that completes commands, flags, hosts, groups and tags in " + strings.Join(shells, ", ") + ".\n" +
			"It is for playc, or for the Ansible command PROGRAM if that is a link to playc.",
		Example:   "  source <(playc completion bash)\n  source <(playc completion bash ansible-playbook)",
		ValidArgs: shells,
		Args: func(cmd *cobra.Command, args []string) error {
			cli.ShutGate(cmd) // a shell sources it in whatever folder it starts
			_, err := new(startup.Flags).NewBounds(app, nil, nil)
			return cmp.Or(cobra.RangeArgs(1, 2)(cmd, args), err)
		},
		RunE: func(_ *cobra.Command, args []string) error {
			// The scripts ask the program for everything but its name.
			target := &cobra.Command{Use: "playc"}
			if len(args) > 1 {
				if err := cli.Choice("PROGRAM", args[1], programs(app)...); err != nil {
					return err
				}
				target.Use = args[1]
			}
			switch args[0] {
			case "bash":
				return target.GenBashCompletionV2(app.Display, true)
			case "zsh":
				return target.GenZshCompletion(app.Display)
			case "fish":
				return target.GenFishCompletion(app.Display, true)
			case "powershell":
				return target.GenPowerShellCompletionWithDesc(app.Display)
			}
			return cli.Choice("SHELL", args[0], shells...)
		},
	}
}
