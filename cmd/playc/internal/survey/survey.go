// Package survey opens a project for the commands that look at it without running it:
// check, compile, explain, diff, render and eval. It gives them their view of files, hosts and variables.
//
// Unless told to, it starts no program, and reads no file from outside the project. That makes it safe on a pull request.
package survey

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"playc/builtins/gate"
	"playc/cmd/playc/internal/bounds"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/optimize/abstract"
	"playc/optimize/check"
	"playc/optimize/finding"
	"playc/parse/source"
	"playc/runtime/project"
	"playc/vm"
)

// Flags are those that every surveying command takes.
type Flags struct {
	startup.Flags
	// KeepDuplicates holds back the warnings of keys that stand twice, for Survey.Duplicates.
	KeepDuplicates bool
	// Private is set by the commands that print the project's files.
	Private   *Private
	allowExec bool
	allowRead []string
	bounds    *bounds.Bounds // nil with --allow-exec
}

// Add adds the flags to cmd, whose operands from the first'th on are playbooks. Once cmd.Args has passed them,
// and before anything of the project is read, it shuts the gate of the command's context and sets the bounds.
func (f *Flags) Add(app *cli.App, cmd *cobra.Command, first int) {
	valid := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := valid(cmd, args); err != nil || f.allowExec {
			return err
		}
		cli.ShutGate(cmd)
		var err error
		f.bounds, err = f.NewBounds(app, args[first:], f.allowRead)
		return err
	}
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		app.Config, f.Playbooks = f.bounds.Adopt(app.Config, app.Display.Report), args[first:]
		return unquotedIfNoLog(run(cmd, args))
	}
	f.AddInventory(app, cmd)
	f.AddVault(cmd)
	f.AddCompiler(cmd)
	f.AddTags(cmd)
	cmd.Flags().BoolVar(&f.allowExec, "allow-exec", false, "trust the project: run its inventory scripts and plugins, vault scripts and the lookups that name imports, and read any file")
	cmd.Flags().StringArrayVar(&f.allowRead, "allow-read", nil, "also read the files in this `folder`, which lies outside the project; may be repeated")
	for _, name := range [...]string{"flush-cache", "unsupported"} {
		cmd.Flags().Lookup(name).Hidden = true // nothing runs, so they have no effect
	}
}

// Bounds says what the command may read.
func (f *Flags) Bounds() *bounds.Bounds { return f.bounds }

// Survey is a project that is only compiled.
type Survey struct {
	*startup.Project
	Compiler *project.Project

	app     *cli.App
	ctx     context.Context
	bounds  *bounds.Bounds
	unread  unread
	shared  *shared
	willRun bool // the inventory is about to serve a run

	facts           *Facts
	keyFiles        []string
	keepsDuplicates bool
	duplicates      []*finding.Finding
}

// ballast is never touched, so it takes no memory. It spaces out the collections of a short-lived command,
// which were a quarter of the time of a large check. A larger one costs as much in page faults as it saves.
var ballast = sync.OnceValue(func() []byte { return make([]byte, 40<<20) })

// Open reads the project. A vault that no password opens counts as empty.
func (f *Flags) Open(ctx context.Context, app *cli.App) (*Survey, error) {
	ballast()
	s := &Survey{app: app, ctx: ctx, bounds: f.bounds, unread: newUnread(), keepsDuplicates: f.KeepDuplicates, keyFiles: f.withhold(app.Config)}
	f.NoExec, f.OnSealed = gate.IsShut(ctx), s.unread.addSealed
	// A play for which the inventory has no host is still checked.
	app.Config = app.Config.With("HOST_PATTERN_MISMATCH", value.String("ignore"))
	var err error
	if s.Project, err = f.OpenStatic(ctx, app, startup.Static{Bounds: f.bounds, OnOutside: s.unread.addOutside, Warn: s.warn}); err != nil {
		return nil, err
	}
	options := f.ProjectOptions(app, s.Project)
	options.Warn = s.warn
	s.Compiler = project.Open(options)
	return s, nil
}

// Of surveys a project that is about to be run.
func Of(ctx context.Context, app *cli.App, session *startup.Session) *Survey {
	return &Survey{Project: session.Project, Compiler: session.Engine.Project(), app: app, ctx: ctx, unread: newUnread(), willRun: true}
}

// Compile lowers a playbook or, given a role's folder, a play that applies that role to all hosts.
func (s *Survey) Compile(name string) (*ir.Program, error) {
	library := s.Compiler.Machine.Library
	s.Compiler.Machine.Library = seeingFiles{library, s}
	program, err := s.compile(name)
	s.Compiler.Machine.Library = library
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok && errors.Is(err, vm.ErrImpure) {
		d.Hint = "a lookup is only run with --allow-exec"
	} else if ok && slices.Contains(s.unread.outside, d.Pos.File) {
		return nil, s.bounds.Refusal(d.Pos.File)
	}
	if err == nil && s.app.Config.Bool("DEFAULT_NO_LOG") {
		for _, play := range program.Plays {
			if !play.Scope.Keywords.Has("no_log") {
				play.Scope.Keywords = play.Scope.Keywords.Copy().Set("no_log", value.True)
			}
		}
	}
	return program, err
}

func (s *Survey) compile(name string) (*ir.Program, error) {
	path := s.app.Config.Path(name)
	info := source.Info(path)
	switch {
	case info == nil && s.Compiler.Catalog.Playbook(name) == "":
		return nil, fmt.Errorf("the playbook: %s could not be found", name)
	case info == nil:
		return s.Compiler.Compile(s.ctx, name)
	case !info.IsDir():
		return s.Compiler.Compile(s.ctx, path)
	case !isRole(path):
		return nil, diag.Errorf(diag.Pos{}, "%s is a folder, and has no tasks/ or meta/ as a role would", name).WithHint("name a playbook, or a role's folder")
	}
	here := diag.Pos{File: path}
	play := value.NewDict(2).Set("hosts", value.Authored("all", here)).Set("roles", value.NewList(value.Authored(path, here)))
	return s.Compiler.CompileData(s.ctx, path, filepath.Dir(path), value.NewList(play))
}

func isRole(dir string) bool {
	return source.IsDir(filepath.Join(dir, "tasks")) || source.IsDir(filepath.Join(dir, "meta"))
}

// Options are the checker's options as the project's settings have them.
func (s *Survey) Options() check.Options {
	own := slices.DeleteFunc(slices.Clone(s.app.Config.List("DEFAULT_ROLES_PATH")), func(dir string) bool { return !s.bounds.InProject(dir) })
	options := check.Options{
		Options: abstract.Options{Machine: s.Compiler.Machine, RolesPath: own}, Preflight: s.Compiler.OptimizeOptions(),
		Become: s.app.Config.Bool("DEFAULT_BECOME"), BrokenConditionals: s.app.Config.Bool("ALLOW_BROKEN_CONDITIONALS"),
		Undecryptable: s.undecryptable, WillRun: s.willRun,
	}
	if options.OpensVaults = len(s.Keyring.Secrets()) > 0; options.OpensVaults {
		options.Sends = s.sends
	}
	return options
}

// Check walks programs that have not been optimised.
func (s *Survey) Check(o check.Options, programs ...*ir.Program) *check.Result {
	return check.Run(programs, func() abstract.World { return s.World(o.Describe) }, o)
}

// NeedHost fails unless the inventory has the host, and returns its own name for it.
func (s *Survey) NeedHost(name string) (string, error) {
	if host, ok := s.Inventory.Host(name); ok {
		return host.Name, nil
	}
	d := diag.Errorf(diag.Pos{}, "the inventory has no host '%s'", name).WithHint("name the inventory with -i")
	if near := diag.Nearest(name, s.Inventory.Hosts()); near != "" {
		d.Hint = fmt.Sprintf("did you mean '%s'?", near)
	}
	return "", d
}

// Place spells a position for the user, relative to the working folder and without its column.
func (s *Survey) Place(pos diag.Pos) string {
	if rel, err := filepath.Rel(s.app.Config.Dir(), pos.File); err == nil && filepath.IsLocal(rel) {
		pos.File = filepath.ToSlash(rel)
	}
	pos.Col = 0
	return pos.String()
}
