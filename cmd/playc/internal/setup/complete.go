package setup

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/ir/value"
	"playc/runtime/engine"
	"playc/runtime/output"
)

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(err)
	}
}

// completeFrom completes the last member of a list from the words that the project offers.
func (f *Flags) completeFrom(app *cli.App, separators string, words func(*cobra.Command, *Project, []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		// A shell is waiting: nothing may prompt, and only the answer may be printed.
		quiet := *f
		quiet.Limit, quiet.Vault.Ask, quiet.Vault.IDs, quiet.FlushCache = "", false, nil, false
		app.Stderr = io.Discard
		if app.Configure(cmd) != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		app.Display = output.NewDisplay(app.Stdout, io.Discard, output.Style{})
		ids := slices.DeleteFunc(app.Config.List("DEFAULT_VAULT_IDENTITY_LIST"), func(id string) bool { return strings.HasSuffix(id, "prompt") })
		app.Config = app.Config.With("DEFAULT_ASK_VAULT_PASS", value.False).With("DEFAULT_VAULT_IDENTITY_LIST", value.Strings(ids))
		project, err := quiet.Open(cmd.Context(), app)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		head := typed[:strings.LastIndexAny(typed, separators)+1]
		var matches []string
		for _, word := range words(cmd, project, args) {
			if strings.HasPrefix(head+word, typed) {
				matches = append(matches, head+word)
			}
		}
		return matches, cobra.ShellCompDirectiveNoFileComp
	}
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
		compiler, tags := engine.New(f.EngineOptions(app, p)), []string{"all", "tagged", "untagged"}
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
