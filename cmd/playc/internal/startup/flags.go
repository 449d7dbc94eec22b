// Package startup is what the commands that read an inventory or run tasks have
// in common: their groups of flags, and the way from those flags to a Project
// and on to the engine.
//
// A flag that stands for a setting goes into the App's Config. The others go into Flags.
package startup

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/modules/agent/hostlock"
	"playc/runtime/vault"
)

// Flags holds the shared flags. A command adds the groups that it takes.
type Flags struct {
	Vault       vault.Sources
	Inventory   []string
	Limit       string
	ListHosts   bool
	FlushCache  bool
	ExtraVars   []string
	ModulePaths []string
	Tags        []string
	SkipTags    []string
	Check       bool
	Step        bool
	StartAtTask string
	Playbooks   []string // as the command line names them; an inventory may use the plugins beside them

	// EmptyLimit says that --limit was given no text, and LimitGuessed that Limit lists names which need not exist.
	EmptyLimit, LimitGuessed bool
	// Holder is the run as its locks name it, once it has any.
	Holder *hostlock.Holder
	// Recorded says that what the run changes and fails at is to be kept.
	Recorded bool
	// NoExec keeps Open from running anything that the project holds: scripts, plugins and lookups.
	NoExec bool
	// OnSealed, if set, is told of each vault that no password opens, which then counts as empty.
	OnSealed func(path string)
}

// AddVault adds the flags that name vault passwords.
func (f *Flags) AddVault(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.Vault.IDs, "vault-id", nil, "a vault password's `source`: [ID@]FILE or [ID@]prompt; may be repeated")
	flags.StringArrayVar(&f.Vault.PasswordFiles, "vault-password-file", nil, "a `file` or script that gives a vault password")
	cli.Alias(flags, "vault-password-file", "vault-pass-file")
	flags.BoolVarP(&f.Vault.Ask, "ask-vault-password", "J", false, "ask for a vault password")
	cli.Alias(flags, "ask-vault-password", "ask-vault-pass")
	cmd.MarkFlagsMutuallyExclusive("ask-vault-password", "vault-password-file")
}

// AddInventory adds -i, --limit, --flush-cache and -e.
func (f *Flags) AddInventory(app *cli.App, cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.Inventory, "inventory", "i", nil, "an inventory's `path`, or hosts separated by commas; may be repeated")
	cli.Alias(flags, "inventory", "inventory-file")
	flags.StringVarP(&f.Limit, "limit", "l", "", "keep only the hosts that match this `pattern`")
	flags.BoolVar(&f.FlushCache, "flush-cache", false, "drop the cached facts of every host in the inventory")
	f.addExtraVars(cmd)
	completeFlag(cmd, "limit", f.CompleteHosts(app))
}

func (f *Flags) addExtraVars(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.ExtraVars, "extra-vars", "e", nil, "set `variables`, as key=value, YAML, JSON or @FILE; may be repeated")
}

// AddListHosts adds --list-hosts.
func (f *Flags) AddListHosts(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.ListHosts, "list-hosts", false, "list the hosts that match, and run nothing")
}

// AddPlaybookDir adds --playbook-dir, which is the setting PLAYBOOK_DIR.
func (f *Flags) AddPlaybookDir(cmd *cobra.Command) {
	cli.Setting(cmd.Flags(), "playbook-dir", "", "find roles and variables as if the playbook were in this `folder`", "PLAYBOOK_DIR")
}

// AddTags adds --tags and --skip-tags.
func (f *Flags) AddTags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.Tags, "tags", "t", nil, "run only the tasks with one of these `tags`; may be repeated")
	cmd.Flags().StringArrayVar(&f.SkipTags, "skip-tags", nil, "leave out the tasks with one of these `tags`; may be repeated")
}

// AddCompiler adds -M and the flags of playc's own that choose how a playbook is compiled.
func (f *Flags) AddCompiler(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.ModulePaths, "module-path", "M", nil, "look for modules in these `folders` first")
	cli.Setting(flags, "optimize", "", "with a `level` of 0, use no optional pass and no run-ahead", "playc.optimize")
	cli.Setting(flags, "unsupported", "", "`when` to fail on what playc cannot run: refuse or when-reached", "playc.unsupported")
	cli.Own(flags, "optimize", "unsupported")
}

// AddConnection adds the flags that say how to log in, and those for the become password.
func (f *Flags) AddConnection(cmd *cobra.Command) {
	flags := cmd.Flags()
	cli.Setting(flags, "connection", "c", "the `type` of connection (default ssh)", "DEFAULT_TRANSPORT")
	cli.Setting(flags, "user", "u", "log in as this `user`", "DEFAULT_REMOTE_USER", "ssh.remote_user")
	cli.Setting(flags, "private-key", "", "log in with the key in this `file`", "DEFAULT_PRIVATE_KEY_FILE", "ssh.private_key_file")
	cli.Alias(flags, "private-key", "key-file")
	cli.Setting(flags, "timeout", "T", "give up connecting after so many `seconds`", "DEFAULT_TIMEOUT", "ssh.timeout")
	cli.Setting(flags, "ssh-common-args", "", "further `arguments` for every SSH connection", "ssh.ssh_common_args")
	cli.Setting(flags, "ssh-extra-args", "", "further `arguments` for ssh", "ssh.ssh_extra_args")
	cli.Setting(flags, "scp-extra-args", "", "further `arguments` for scp, which playc has no need of", "ssh.scp_extra_args")
	cli.Setting(flags, "sftp-extra-args", "", "further `arguments` for sftp, which playc has no need of", "ssh.sftp_extra_args")

	cli.Setting(flags, "ask-pass", "k", "ask for the connection password", "DEFAULT_ASK_PASS")
	cli.Setting(flags, "connection-password-file", "", "a `file` or script that gives the connection password", "CONNECTION_PASSWORD_FILE")
	cli.Alias(flags, "connection-password-file", "conn-pass-file")
	cmd.MarkFlagsMutuallyExclusive("ask-pass", "connection-password-file")

	cli.Setting(flags, "ask-become-pass", "K", "ask for the password to become another user", "DEFAULT_BECOME_ASK_PASS")
	cli.Setting(flags, "become-password-file", "", "a `file` or script that gives that password", "BECOME_PASSWORD_FILE")
	cli.Alias(flags, "become-password-file", "become-pass-file")
	cmd.MarkFlagsMutuallyExclusive("ask-become-pass", "become-password-file")
}

// AddBecome adds the flags that choose another user.
func (f *Flags) AddBecome(cmd *cobra.Command) {
	flags := cmd.Flags()
	cli.Setting(flags, "become", "b", "run tasks as another user", "DEFAULT_BECOME")
	cli.Setting(flags, "become-user", "", "the `user` to become (default root)", "DEFAULT_BECOME_USER")
	cli.Setting(flags, "become-method", "", "the `method` by which to do so (default sudo)", "DEFAULT_BECOME_METHOD")
}

// AddCheck adds --check and --diff, with their short forms unless the command has other uses for those.
func (f *Flags) AddCheck(cmd *cobra.Command) {
	check, diff := "C", "D"
	if cmd.Flags().ShorthandLookup(check) != nil {
		check, diff = "", ""
	}
	cmd.Flags().BoolVarP(&f.Check, "check", check, false, "change nothing, and tell what would change")
	cli.Setting(cmd.Flags(), "diff", diff, "show how files change", "DIFF_ALWAYS")
}

// AddRun adds every group that a command needs to run tasks on a fleet.
func (f *Flags) AddRun(app *cli.App, cmd *cobra.Command) {
	f.AddInventory(app, cmd)
	f.AddListHosts(cmd)
	f.AddVault(cmd)
	f.AddCompiler(cmd)
	f.AddConnection(cmd)
	f.AddBecome(cmd)
	f.AddCheck(cmd)
	addForks(cmd)
}

// AddAgain adds the groups for a command that takes its playbooks and hosts from the record of a run.
func (f *Flags) AddAgain(cmd *cobra.Command) {
	f.addExtraVars(cmd)
	f.AddVault(cmd)
	f.AddConnection(cmd)
	f.AddCheck(cmd)
	f.AddWatch(cmd)
	AddLock(cmd)
	addForks(cmd)
}

func addForks(cmd *cobra.Command) {
	cli.Setting(cmd.Flags(), "forks", "f", "change at most this `number` of hosts at once (default 5)", "DEFAULT_FORKS")
}

// splitTags returns the tags of a setting and of the flags, each once.
func splitTags(setting, flags []string) (tags []string) {
	for _, list := range slices.Concat(setting, flags) {
		for tag := range strings.SplitSeq(list, ",") {
			if tag = strings.TrimSpace(tag); !slices.Contains(tags, tag) {
				tags = append(tags, tag)
			}
		}
	}
	return tags
}

// modulePath is the search path with the folders of -M in front, the last flag first.
func (f *Flags) modulePath(app *cli.App) (dirs []string) {
	for _, list := range slices.Backward(f.ModulePaths) {
		for _, dir := range filepath.SplitList(list) {
			dirs = append(dirs, app.Config.Path(dir))
		}
	}
	return append(dirs, app.Config.List("DEFAULT_MODULE_PATH")...)
}
