// Package pull is ansible-pull: it checks a repository out with an ad hoc task, and runs a playbook from it.
package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/adhoc"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/playbook"
	"playc/cmd/playc/internal/startup"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/display"
	"playc/runtime/event"
)

type pull struct {
	startup.Flags
	url, dir, revision, module, sleep             string
	purge, onlyIfChanged, force                   bool
	full, acceptHostKey, verify, clean, trackSubs bool

	names []string // of this machine: in full, then short
	// checkout is kept open to the end, since under --lock its agent holds this machine's lock.
	checkout *startup.Session
}

// New builds `ansible-pull`.
func New(app *cli.App) *cobra.Command {
	var p pull
	cmd := &cobra.Command{
		Use:     "pull -U URL [flags] [PLAYBOOK...]",
		Short:   "Check out a repository and run its playbook on this machine",
		Long:    "With no PLAYBOOK, it runs the first of FQDN.yml, HOSTNAME.yml and local.yml.",
		Example: "  playc pull -U https://git.example.com/site.git --only-if-changed",
		RunE:    func(cmd *cobra.Command, playbooks []string) error { return p.run(cmd.Context(), app, playbooks) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&p.url, "url", "U", "", "the repository's `address`")
	flags.StringVarP(&p.dir, "directory", "d", "", "check it out into this `folder`")
	flags.StringVarP(&p.revision, "checkout", "C", "", "the `revision` to check out: a branch, tag or commit")
	flags.StringVarP(&p.module, "module-name", "m", "git", "the `kind` of repository: git, subversion, hg or bzr")
	flags.StringVarP(&p.sleep, "sleep", "s", "", "first wait for a random time of up to so many `seconds`")
	flags.BoolVarP(&p.onlyIfChanged, "only-if-changed", "o", false, "run the playbook only if the repository has changed")
	flags.BoolVarP(&p.force, "force", "f", false, "run the playbook even if the repository could not be updated")
	flags.BoolVar(&p.purge, "purge", false, "remove the checkout afterwards")
	flags.BoolVar(&p.full, "full", false, "clone the whole history")
	flags.BoolVar(&p.clean, "clean", false, "discard changes in the checkout")
	flags.BoolVar(&p.acceptHostKey, "accept-host-key", false, "trust the key of a repository's host that is not known yet")
	flags.BoolVar(&p.verify, "verify-commit", false, "stop unless the commit has a good GPG signature")
	flags.BoolVar(&p.trackSubs, "track-subs", false, "have submodules follow their branches")
	p.AddInventory(app, cmd)
	p.AddListHosts(cmd)
	p.AddVault(cmd)
	p.AddTags(cmd)
	p.AddCompiler(cmd)
	p.AddConnection(cmd)
	p.AddCheck(cmd)
	p.AddWatch(cmd)
	startup.AddLock(cmd)
	startup.AddOwn(cmd, "strict")
	return cmd
}

func (p *pull) run(ctx context.Context, app *cli.App, playbooks []string) error {
	if err := p.settle(ctx, app); err != nil {
		return err
	}
	if p.ListHosts {
		return p.listHosts(ctx, app)
	}
	app.Display.Print(time.Now().Format("Starting Ansible Pull at 2006-01-02 15:04:05"), display.Plain)
	if err := p.wait(ctx, app); err != nil {
		return err
	}
	changed, err := p.checkOut(ctx, app)
	if p.checkout != nil {
		defer p.checkout.Close()
	}
	switch {
	case err != nil && (!p.force || ctx.Err() != nil || errors.Is(err, cli.Exit(diag.ExitUnreachable))): // the last is a lock
		return err
	case err != nil:
		app.Display.Report(diag.Warnf(diag.Pos{}, "Unable to update repository. Continuing with (forced) run of playbook."))
	case p.onlyIfChanged && !changed:
		app.Display.Print("Repository has not changed, quitting.", display.Plain)
		return nil
	}
	if playbooks, err = p.choose(playbooks); err != nil {
		return err
	}
	err = p.play(ctx, app, playbooks)
	if p.purge {
		if failure := errors.Join(os.Chdir(filepath.Dir(p.dir)), os.RemoveAll(p.dir)); failure != nil {
			app.Display.ReportError(fmt.Errorf("Failed to remove %s: %w", p.dir, failure))
		}
	}
	return err
}

// settle checks the flags and fills in what they leave open.
func (p *pull) settle(ctx context.Context, app *cli.App) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	full := fullName(ctx, host)
	p.names = []string{full, strings.Split(full, ".")[0], host, strings.Split(host, ".")[0]}
	p.dir = app.Config.Path(cmp.Or(p.dir, filepath.Join(app.Config.String("ANSIBLE_HOME"), "pull", full)))
	switch info, err := os.Stat(p.dir); {
	case err == nil && !info.IsDir():
		return cli.Optionsf("%s is not a valid or accessible directory.", p.dir)
	case p.url == "":
		return cli.Optionsf("URL for repository not specified, use -h for help")
	case !slices.Contains([]string{"git", "subversion", "hg", "bzr"}, p.module):
		return cli.Optionsf("Unsupported repo module %s, choices are git,subversion,hg,bzr", p.module)
	case p.verify && p.module != "git":
		return cli.Optionsf("--verify-commit works only with git.")
	}
	// These are named from here, and read in the checkout.
	for i, argument := range p.ExtraVars {
		if path, ok := strings.CutPrefix(argument, "@"); ok {
			p.ExtraVars[i] = "@" + app.Config.Path(path)
		}
	}
	for _, paths := range [][]string{p.Vault.PasswordFiles, p.ModulePaths} {
		for i, path := range paths {
			paths[i] = app.Config.Path(path)
		}
	}
	return nil
}

// fullName is the machine's first name with a dot in it, as Python's getfqdn finds it.
func fullName(ctx context.Context, host string) string {
	addresses, _ := net.DefaultResolver.LookupHost(ctx, host)
	for _, address := range addresses[:min(1, len(addresses))] {
		names, _ := net.DefaultResolver.LookupAddr(ctx, address)
		for _, name := range names {
			if name = strings.TrimSuffix(name, "."); strings.Contains(name, ".") {
				return name
			}
		}
	}
	return host
}

func (p *pull) wait(ctx context.Context, app *cli.App) error {
	most, err := strconv.Atoi(cmp.Or(p.sleep, "0"))
	if err != nil || most < 0 {
		return cli.Optionsf("%s is not a number.", p.sleep)
	}
	seconds := rand.IntN(max(1, most))
	if seconds > 0 {
		app.Display.Print(fmt.Sprintf("Sleeping for %d seconds...", seconds), display.Plain)
	}
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
		return app.Display.Flush()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *pull) checkOutTask(app *cli.App) *value.Dict {
	args := value.NewDict(8).Set("dest", value.String(p.dir))
	give := func(name string, v value.Value) {
		if value.Truth(v) {
			args.Set(name, v)
		}
	}
	source, revision := "repo", "revision"
	switch p.module {
	case "git":
		revision = "version"
		give("accept_hostkey", value.Bool(p.acceptHostKey))
		give("key_file", value.String(app.Config.String("DEFAULT_PRIVATE_KEY_FILE")))
		give("verify_commit", value.Bool(p.verify))
		give("track_submodules", value.Bool(p.trackSubs))
		if !p.full {
			give("depth", value.Int(1))
		}
	case "subversion":
		give("export", value.Bool(!p.full))
	case "bzr":
		source, revision = "name", "version"
	}
	give(source, adhoc.Typed(p.url))
	give(revision, adhoc.Typed(p.revision))
	give("force", value.Bool(p.clean))
	return adhoc.NewTask(p.module, args)
}

// changeFlag notes whether a task changed anything.
type changeFlag bool

func (f *changeFlag) Flush() error { return nil }

func (f *changeFlag) Consume(e *event.Event) {
	*f = *f || e.Kind == event.Result && e.Outcome.Status == event.Changed
}

// checkOut runs the repository's module on this machine, for real even under --check.
func (p *pull) checkOut(ctx context.Context, outer *cli.App) (changed bool, err error) {
	app := new(*outer) // with settings of its own
	for _, setting := range [...]config.Name{
		"DEFAULT_ASK_PASS", "DEFAULT_BECOME_ASK_PASS", "DEFAULT_ASK_VAULT_PASS", "playc.summary", "playc.profile", "playc.detailed_exit_code",
	} {
		app.Config = app.Config.With(setting, value.False)
	}
	for _, setting := range [...]config.Name{"CONNECTION_PASSWORD_FILE", "BECOME_PASSWORD_FILE", "playc.report"} {
		app.Config = app.Config.With(setting, value.None)
	}
	app.Config = app.Config.With("DEFAULT_TRANSPORT", value.String("local"))
	adhoc.ChooseFormats(app, false)
	flags := startup.Flags{Inventory: []string{p.checkOutHost(ctx, app) + ","}, ExtraVars: p.ExtraVars}
	flags.Vault.PasswordFiles = p.Vault.PasswordFiles
	session, err := flags.Start(ctx, app, true)
	if err != nil {
		return false, err
	}
	p.checkout, p.Holder, session.Also = session, flags.Holder, (*changeFlag)(&changed)
	err = adhoc.RunTask(ctx, app, session, adhoc.NewPlay("Ansible Ad-Hoc", "all"), p.checkOutTask(app))
	return changed, err
}

// checkOutHost is this machine's name in the inventories that exist before the checkout does, or else localhost.
func (p *pull) checkOutHost(ctx context.Context, outer *cli.App) string {
	flags := startup.Flags{NoExec: true, OnSealed: func(string) {}, Inventory: slices.DeleteFunc(slices.Clone(p.Inventory), func(source string) bool {
		_, err := os.Stat(source)
		return err != nil && !strings.Contains(source, ",")
	})}
	if len(flags.Inventory) > 0 {
		app := new(*outer)
		app.Display = display.New(io.Discard, io.Discard, display.Style{}) // the playbook's run reads them again, aloud
		if project, err := flags.Open(ctx, app); err == nil {
			for _, host := range project.Inventory.Hosts() {
				if slices.Contains(p.names, host) || host == "127.0.0.1" {
					return host
				}
			}
		}
	}
	return "localhost"
}

func (p *pull) choose(named []string) ([]string, error) {
	candidates := named
	if len(named) == 0 {
		candidates = []string{p.names[0] + ".yml", p.names[1] + ".yml", "local.yml"}
	}
	var found, missing []string
	for _, path := range candidates {
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.dir, path)
		}
		if _, err := os.Stat(path); err != nil {
			missing = append(missing, path)
		} else if found = append(found, path); len(named) == 0 {
			return found, nil
		}
	}
	if len(missing) > 0 {
		return nil, cli.Optionsf("Could not find a playbook to run. Missing: %s", strings.Join(slices.Compact(missing), ", "))
	}
	return found, nil
}

func (p *pull) limitToThisMachine() {
	p.LimitGuessed = p.Limit == ""
	p.Limit = cmp.Or(p.Limit, "localhost,"+strings.Join(slices.Compact(slices.Sorted(slices.Values(p.names))), ",")+",127.0.0.1")
}

func (p *pull) listHosts(ctx context.Context, app *cli.App) error {
	p.limitToThisMachine()
	project, err := p.Open(ctx, app)
	if err != nil {
		return err
	}
	hosts, err := project.Targets(app, "all")
	if err == nil {
		adhoc.PrintHosts(app, hosts)
	}
	return err
}

// play runs the playbooks from within the checkout, under its own ansible.cfg.
func (p *pull) play(ctx context.Context, app *cli.App, playbooks []string) error {
	if err := os.Chdir(p.dir); err != nil {
		return err
	}
	if err := app.Reconfigure(); err != nil {
		return err
	}
	app.Config = app.Config.With("DEFAULT_TRANSPORT", value.String("local"))
	p.limitToThisMachine()
	return playbook.Run(ctx, app, &p.Flags, playbooks)
}
