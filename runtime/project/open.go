package project

import (
	"context"

	"playc/builtins"
	"playc/builtins/catalog"
	"playc/builtins/gate"
	"playc/ir/diag"
	"playc/lower"
	"playc/lower/jinja"
	"playc/parse/playbook"
	"playc/runtime/config"
	"playc/runtime/python"
	"playc/runtime/vars"
	"playc/vm"
)

// Open returns a Project, which must be closed.
func Open(options Options) *Project {
	cfg, dialect := options.Config, options.Config.Dialect()
	p := &Project{Options: options, native: builtins.LibraryFor(dialect, cfg.List("STRING_TYPE_FILTERS"))}
	if p.Warn == nil {
		p.Warn = func(*diag.Diagnostic) {}
	}
	p.Machine = &vm.Machine{
		Dialect: dialect, Compiler: jinja.CompilerFor(dialect), Library: &library{Library: p.native, project: p, found: map[builtinKey]*vm.Builtin{}},
		AllowBrokenConditionals: cfg.Bool("ALLOW_BROKEN_CONDITIONALS"), Recall: cfg.Int("playc.optimize") > 0, PureOnly: options.NoExec,
	}
	p.openBridge()
	p.Compiler = lower.New(p.lowerOptions())
	p.Store = vars.NewStore(vars.Options{
		Inventory: p.Inventory, Files: p.Files, Machine: p.Machine, Cache: p.FactCache,
		Extra: p.ExtraVars, Magic: p.runVariables(), Warn: p.Warn,
		MergeHashes: cfg.String("DEFAULT_HASH_BEHAVIOUR") == "merge", InjectFacts: cfg.Bool("INJECT_FACTS_AS_VARS"),
		VarsRoot: cfg.String("PLAYBOOK_VARS_ROOT"),
	})
	return p
}

// Reconfigure takes other settings, as far as they show in variables.
func (p *Project) Reconfigure(cfg *config.Config) {
	p.Config = cfg
	p.Store.Magic = p.runVariables()
}

func (p *Project) lowerOptions() lower.Options {
	cfg := p.Config
	o := lower.Options{
		Files: p.Files, Hides: p.Files.Hides, Catalog: p.Catalog, Warn: p.Warn, Dialect: p.Machine.Dialect, Gathering: cfg.Gathering(),
		Parser:    playbook.Parser{Warn: p.Warn, Lenient: !cfg.Bool("INVALID_TASK_ATTRIBUTE_FAILED")},
		RolesPath: cfg.List("DEFAULT_ROLES_PATH"), Tags: p.Tags, SkipTags: p.SkipTags,
		ForceHandlers: cfg.Bool("DEFAULT_FORCE_HANDLERS"), Strict: p.Listing, Unrunnable: p.Unrunnable,
		HasLookup: func(name string) bool {
			return p.native.Find(vm.Lookup, name) != nil || p.PluginFile(vm.Lookup, name) != ""
		},
	}
	if cfg.IsSet("DEFAULT_PRIVATE_ROLE_VARS") {
		o.PublicRoles = new(!cfg.Bool("DEFAULT_PRIVATE_ROLE_VARS"))
	}
	return o
}

func (p *Project) openBridge() {
	options, cfg := p.Options, p.Config
	if p.Python == nil {
		ctx := context.Background()
		if options.NoExec {
			ctx = gate.Shut(ctx)
		}
		p.Python = python.New(ctx, python.Options{Config: cfg, Warn: p.Warn, Decrypt: options.Files.Decrypt, ExtraVars: options.ExtraVars})
	}
	where := catalog.Options{
		Site: p.Python.Site, PreferPython: !cfg.Bool("playc.native"), Load: options.Files.Load,
		CollectionPaths: cfg.List("COLLECTIONS_PATHS"), IgnoredEndings: cfg.List("MODULE_IGNORE_EXTS"),
		PluginPaths: cfg.PluginPaths,
	}
	if cfg.Bool("COLLECTIONS_SCAN_SYS_PATH") {
		where.ImportPath = p.Python.ImportPath
	}
	if cfg.Bool("VALIDATE_ACTION_GROUP_METADATA") {
		where.Warn = p.Warn
	}
	p.Catalog = catalog.New(where)
	p.Python.Use(python.Run{Catalog: p.Catalog, Flags: p.flagsForPlugins, Variables: p.variablesForCallbacks})
}
