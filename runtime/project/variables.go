package project

import (
	"context"

	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/python"
	"playc/runtime/vars"
	"playc/vm"
	"playc/vm/play"
)

func (p *Project) runVariables() *value.Dict {
	o, cfg := p.Options, p.Config
	minor, revision := p.Machine.Dialect.Numbers()
	full := value.String(p.Machine.Dialect.String())
	version := value.NewDict(5).Set("string", full).Set("full", full).
		Set("major", value.Int(2)).Set("minor", value.Int(minor)).Set("revision", value.Int(revision))
	file, interpreter, tags := value.None, "/usr/bin/python3", o.Tags
	if cfg.File() != "" {
		file = value.String(cfg.File())
	}
	if own := cfg.String("playc.python"); own != "" && own != "none" {
		interpreter = own
	}
	if len(tags) == 0 {
		tags = []string{"all"}
	}
	magic := value.NewDict(12).Set("ansible_playbook_python", value.String(interpreter)).Set("ansible_config_file", file).
		Set("ansible_version", version).Set("ansible_check_mode", value.Bool(o.Check)).Set("ansible_diff_mode", value.Bool(cfg.Bool("DIFF_ALWAYS"))).
		Set("ansible_forks", value.Int(max(1, cfg.Int("DEFAULT_FORKS")))).Set("ansible_inventory_sources", value.Strings(o.Inventory.Sources())).
		Set("ansible_skip_tags", value.Strings(o.SkipTags)).Set("ansible_run_tags", value.Strings(tags)).
		Set("ansible_verbosity", value.Int(cfg.Int("DEFAULT_VERBOSITY")))
	if o.Limit != "" {
		magic.Set("ansible_limit", value.String(o.Limit))
	}
	return magic
}

// flagsForPlugins is the command line as the reference's parser leaves it.
func (p *Project) flagsForPlugins() *value.Dict {
	o, cfg := p.Options, p.Config
	flags := module.Fields(
		"check", o.Check, "diff", cfg.Bool("DIFF_ALWAYS"), "forks", max(1, cfg.Int("DEFAULT_FORKS")), "inventory", value.Strings(o.Inventory.Sources()),
		"tags", p.Store.Magic.At("ansible_run_tags"), "skip_tags", value.Strings(o.SkipTags), "extra_vars", value.NewList(),
		"connection", cfg.String("DEFAULT_TRANSPORT"), "become", cfg.Bool("DEFAULT_BECOME"), "become_method", cfg.String("DEFAULT_BECOME_METHOD"),
	)
	for name, given := range map[string]string{
		"subset": o.Limit, "start_at_task": o.StartAtTask, "remote_user": cfg.String("DEFAULT_REMOTE_USER"), "become_user": o.Connection.BecomeUser,
		"private_key_file": cfg.String("DEFAULT_PRIVATE_KEY_FILE"), "ssh_common_args": o.Connection.SSHCommonArgs, "ssh_extra_args": o.Connection.SSHExtraArgs,
	} {
		if flags.Set(name, value.None); given != "" {
			flags.Set(name, value.String(given))
		}
	}
	if o.Connection.Timeout != 0 {
		flags.Set("timeout", value.Int(o.Connection.Timeout))
	}
	return flags
}

// variablesForCallbacks leaves no trace, since an event is being shown and a warning would have to wait for it.
func (p *Project) variablesForCallbacks(play *ir.Play, host string) (vm.Variables, error) {
	place, view := vars.Place{Controller: &Controller{Project: p, Ctx: context.Background(), Turn: unseen{}}}, &vars.View{}
	if play != nil {
		place.Play = p.Store.Play(play)
	}
	if host != "" {
		place.Host = p.Store.Host(host)
	}
	return view, p.Store.Open(view, place)
}

// unseen is the Turn of a reader who may neither warn nor run anything.
type unseen struct{}

func (unseen) Impure(bool) error              { return play.ErrUnknown }
func (unseen) WillRead(string) error          { return nil }
func (unseen) Warn(*diag.Diagnostic)          {}
func (unseen) Conceal(string)                 {}
func (unseen) PluginSession() *python.Session { return nil }
