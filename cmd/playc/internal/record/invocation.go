package record

import (
	"maps"
	"os"
	"slices"
	"strings"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/module"
	"playc/runtime/config"
	"playc/runtime/history"
	"playc/runtime/mask"
)

// ofTheMoment reports whether a setting or variable says how one command is shown or recorded, and so does not carry over to another.
func ofTheMoment(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{
		"verbosity", "progress", "live", "summary", "summary_json", "detailed_exit_code", "report", "profile", "stdout_callback", "color", "state_dir", "record", "default_module_path",
	}, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// describe returns how a run was invoked, less all that may hold a secret. The texts of -e are only judged once the run is over.
func describe(cfg *config.Config, f *startup.Flags, given []*value.Dict, secrets *mask.Set, over bool) history.Invocation {
	in := history.Invocation{
		Playbooks: f.Playbooks, Check: f.Check, Inventory: f.Inventory, Limit: f.Limit, Tags: f.Tags, SkipTags: f.SkipTags, StartAtTask: f.StartAtTask, ModulePaths: f.ModulePaths,
		VaultIDs: f.Vault.IDs, PasswordFiles: f.Vault.PasswordFiles, AskVault: f.Vault.Ask, Settings: map[string]string{},
	}
	for i, argument := range f.ExtraVars {
		if file := strings.HasPrefix(argument, "@"); file && !strings.HasPrefix(argument, "@/dev/") || !file && over && !holdsSecret(argument, given[i], secrets) {
			in.ExtraVars, in.LackingVars = append(in.ExtraVars, argument), slices.DeleteFunc(in.LackingVars, given[i].Has)
			continue
		}
		for name := range given[i].All() {
			in.LackingVars = append(in.LackingVars, name)
		}
	}
	for name, v := range cfg.FromFlags() {
		switch text := value.Text(v); {
		case ofTheMoment(string(name)):
		case strings.HasSuffix(string(name), "_args") && revealing(text, secrets):
			in.LackingSettings = append(in.LackingSettings, string(name))
		default:
			in.Settings[string(name)] = text
		}
	}
	for _, pair := range cfg.Environ() {
		switch name, text, _ := strings.Cut(pair, "="); {
		case !strings.HasPrefix(name, "ANSIBLE_") && !strings.HasPrefix(name, "PLAYC_") || ofTheMoment(name):
		case strings.Contains(name, "GALAXY") || strings.HasSuffix(name, "_SALT") || !givesSetting(name) && !choosesHosts(pair):
		case strings.HasSuffix(name, "_ARGS") && revealing(text, secrets), module.HideCredentials(text) != text,
			strings.HasSuffix(name, "_CONNECTION") && strings.Count(text, ":") > 2: // a cache's HOST:PORT:DB:PASSWORD
			in.LackingSettings = append(in.LackingSettings, name)
		default:
			in.Environment = append(in.Environment, pair)
		}
	}
	return in
}

// choosesHosts reports whether a variable of the environment says which fleet is meant.
func choosesHosts(pair string) bool {
	return strings.HasPrefix(pair, "ANSIBLE_CONFIG=") || strings.HasPrefix(pair, "ANSIBLE_INVENTORY=")
}

// givesSetting reports whether a variable of the environment gives a setting that is no secret.
func givesSetting(variable string) bool {
	return slices.ContainsFunc(config.Settings(), func(s config.Setting) bool {
		return !s.Secret && strings.Contains(s.Env, variable) && slices.Contains(strings.Fields(s.Env), variable)
	})
}

// revealing reports whether the arguments of a program may hold a password.
func revealing(text string, secrets *mask.Set) bool {
	return secrets.Text(text) != text || module.HideCredentials(text) != text || strings.Contains(text, "sshpass")
}

func holdsSecret(argument string, v value.Value, secrets *mask.Set) bool {
	switch v := v.(type) {
	case *value.Dict:
		return revealing(argument, secrets) || slices.ContainsFunc(v.Entries(), func(e value.Entry) bool {
			return mask.Name(value.Text(e.Key)) || holdsSecret("", e.Value, secrets)
		})
	case *value.List:
		return slices.ContainsFunc(v.Items(), func(item value.Value) bool { return holdsSecret("", item, secrets) })
	}
	return false
}

// commandLine is the process's, with stars for each -e and setting that the invocation lacks.
func commandLine(app *cli.App, f *startup.Flags, in history.Invocation) string {
	words := append([]string{app.Program()}, os.Args[1:]...)
	for i, word := range words {
		for _, argument := range f.ExtraVars {
			if flag, ends := strings.CutSuffix(word, argument); ends && argument != "" && !slices.Contains(in.ExtraVars, argument) {
				word = flag + "********"
			}
		}
		if words[i] = module.HideCredentials(word); len(in.LackingSettings) > 0 && revealing(word, app.Display.Secrets) {
			words[i] = "********"
		}
	}
	return shlex.Join(words...)
}

// Adopt takes a command to the folder, settings and flags of a recorded run. What the command was given itself wins.
func Adopt(app *cli.App, f *startup.Flags, run *history.Run) error {
	in, own := run.Invoked(), app.Config.FromFlags()
	anchor(app.Config, f)
	if err := os.Chdir(run.Dir); err != nil {
		return cli.Optionsf("The folder of run %s cannot be entered: %v", run.ID, err)
	}
	// Of two variables with one name, the later counts. Only the record chooses the hosts.
	app.Environ = slices.Concat(in.Environment, slices.DeleteFunc(slices.Clone(app.Environ), choosesHosts), []string{"PWD=" + run.Dir})
	if err := app.Reconfigure(); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(in.Settings)) {
		if setting := config.Find(name); setting != nil {
			app.Config = app.Config.WithText(setting, in.Settings[name])
		}
	}
	for name, v := range own {
		app.Config = app.Config.With(name, v)
	}
	for _, name := range in.LackingSettings {
		if _, set := app.Config.Env(name); !set && !app.Config.IsSet(config.Name(name)) {
			return cli.Optionsf("Run %s had a value for %s, which was not stored since it may hold a password. Give it again.", run.ID, name)
		}
	}
	f.Playbooks, f.Inventory, f.Tags, f.SkipTags, f.StartAtTask = in.Playbooks, in.Inventory, in.Tags, in.SkipTags, in.StartAtTask
	f.Limit, f.ModulePaths, f.ExtraVars = in.Limit, slices.Concat(in.ModulePaths, f.ModulePaths), slices.Concat(in.ExtraVars, f.ExtraVars)
	if len(f.Vault.IDs)+len(f.Vault.PasswordFiles) == 0 && !f.Vault.Ask {
		f.Vault.IDs, f.Vault.PasswordFiles, f.Vault.Ask = in.VaultIDs, in.PasswordFiles, in.AskVault
	}
	return nil
}

// anchor makes the paths in a command's own flags outlast a change of folder.
func anchor(cfg *config.Config, f *startup.Flags) {
	for i, argument := range f.ExtraVars {
		if path, isFile := strings.CutPrefix(argument, "@"); isFile {
			f.ExtraVars[i] = "@" + cfg.Path(path)
		}
	}
	for i, path := range f.Vault.PasswordFiles {
		f.Vault.PasswordFiles[i] = cfg.Path(path)
	}
	for i, id := range f.Vault.IDs {
		if at := strings.IndexByte(id, '@') + 1; id[at:] != "prompt" {
			f.Vault.IDs[i] = id[:at] + cfg.Path(id[at:])
		}
	}
}
