package startup

import (
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/display"
	"playc/runtime/project"
	"playc/runtime/vault"
)

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err)
	}
}

// completeFrom completes the last member of a list from the words that the project offers.
func (f *Flags) completeFrom(app *cli.App, separators string, words func(*cobra.Command, *Project, []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		cli.ShutGate(cmd)
		project, err := f.openQuietly(cmd, app, args)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		head := typed[:strings.LastIndexAny(typed, separators)+1]
		var matches []string
		for _, word := range words(cmd, project, args) {
			if strings.HasPrefix(head+word, typed) && !strings.ContainsFunc(word, meansMore) {
				matches = append(matches, head+word)
			}
		}
		return matches, cobra.ShellCompDirectiveNoFileComp
	}
}

// meansMore is true of a character that a shell, or its completion script, might act on.
func meansMore(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-:@/+=%", r)
}

// openQuietly opens a project for a shell that is waiting: nothing may prompt, and only the answer may be printed.
func (f *Flags) openQuietly(cmd *cobra.Command, app *cli.App, args []string) (*Project, error) {
	playbooks := slices.DeleteFunc(slices.Clone(args), func(name string) bool {
		_, err := os.Stat(name)
		return err != nil
	})
	within, err := f.NewBounds(app, append(playbooks, "."), nil)
	if err != nil {
		return nil, err
	}
	cwd, _ := os.Getwd() // NewBounds has read it
	cfg, err := config.Load(app.Environ, cwd, nil)
	if err != nil {
		return nil, err
	}
	app.Stderr, app.Display = io.Discard, display.New(app.Stdout, io.Discard, display.Style{})
	cfg = within.Adopt(cfg, app.Display.Report).With("DEFAULT_VERBOSITY", value.Int(0))
	// Among the configured sources of passwords, only plain files count.
	sources := slices.Concat(cfg.List("DEFAULT_VAULT_IDENTITY_LIST"), f.Vault.IDs, f.Vault.PasswordFiles)
	app.Config = cfg.With("DEFAULT_VAULT_IDENTITY_LIST", value.Strings(sources))
	f.NoExec, f.OnSealed, f.Limit, f.Vault, f.FlushCache = true, func(string) {}, "", vault.Sources{}, false
	return f.OpenStatic(cmd.Context(), app, Static{Bounds: within, OnOutside: func(string) {}})
}

// CompleteHosts completes a pattern with the inventory's groups and hosts.
func (f *Flags) CompleteHosts(app *cli.App) cobra.CompletionFunc {
	return f.completeFrom(app, ",:&!", func(_ *cobra.Command, p *Project, _ []string) []string {
		return append(p.GroupNames(), p.Inventory.Hosts()...)
	})
}

// GroupNames lists the inventory's groups, sorted.
func (p *Project) GroupNames() (names []string) {
	for name := range p.Inventory.Groups().All() {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// CompleteTags completes --tags and --skip-tags from the playbooks on the command line.
func (f *Flags) CompleteTags(app *cli.App, cmd *cobra.Command) {
	complete := f.completeFrom(app, ",", func(cmd *cobra.Command, p *Project, playbooks []string) []string {
		compiler, tags := project.Open(f.ProjectOptions(app, p)), []string{"all", "tagged", "untagged"}
		compiler.Machine.PureOnly = true
		for _, name := range playbooks {
			program, err := compiler.Compile(cmd.Context(), name)
			if err != nil {
				continue
			}
			for _, play := range program.Plays {
				for _, task := range play.Body.Tasks {
					tags = append(tags, task.Tags...)
				}
			}
		}
		slices.Sort(tags)
		return slices.Compact(tags)
	})
	completeFlag(cmd, "tags", complete)
	completeFlag(cmd, "skip-tags", complete)
}
