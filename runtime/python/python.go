// Package python is the bridge to what is written in Python: modules, which the
// agent runs on the target, and controller plugins, which run in a sidecar
// process with an installed ansible-core. Nothing starts before it is needed,
// and no playbook is ever handed to Ansible.
package python

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"playc/builtins/catalog"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/config"
	"playc/runtime/python/internal/sidecar"
	"playc/vm"
)

// Options connect a Bridge to its command.
type Options struct {
	Config *config.Config
	Warn   diag.Sink
	// Stdout and Stderr, if not nil, take what plugins print. Columns is the terminal's width, or 0 without one.
	Stdout, Stderr io.Writer
	Columns        int
	// Playbooks are the files on the command line. The plugins beside them are known from the start.
	Playbooks []string
	// ExtraVars and FlushCache are those of the command line, for inventory plugins.
	ExtraVars  *value.Dict
	FlushCache bool
	// Decrypt opens the vaults that plugins read.
	Decrypt func(ciphertext []byte) ([]byte, error)
}

// Run is what plugins can learn of a run.
type Run struct {
	Catalog *catalog.Catalog
	// Flags returns the command line's options, under the reference's names.
	Flags func() *value.Dict
	// Variables returns what a host, or none, sees in a play. It is called while an event is shown.
	Variables func(play *ir.Play, host string) (vm.Variables, error)
}

// Bridge is safe for concurrent use.
type Bridge struct {
	gate    context.Context // never ends; only its gate counts
	options Options
	early   func() *catalog.Catalog
	run     Run // empty while the inventory is read
	install func() (*install, error)
	ready   func() (*install, error) // install, for one who is about to use it
	started atomic.Pointer[running]
	start   func() (*running, error)

	modules      sync.Map // a file's path to its *moduleFile
	bundles      sync.Map // what is in a bundle to a func that gives it
	earlyBundles sync.Map // likewise, for those that no task has needed yet
	sources      sync.Map // the inventory sources that a plugin has read
	vars         sharedWorker

	hasCallbacks atomic.Bool
	advised      sync.Once
}

// running is a sidecar with its workers.
type running struct {
	*sidecar.Sidecar

	mu      sync.Mutex
	held    []*sidecar.Worker   // for the whole run
	sockets map[string][]string // of the connections that Ansible's plugins keep open, by host
}

// New returns a Bridge that has looked for nothing yet. If the gate of ctx is shut, it never starts Python.
func New(ctx context.Context, options Options) *Bridge {
	b := &Bridge{gate: context.WithoutCancel(ctx), options: options}
	b.install, b.start, b.early = sync.OnceValues(b.locate), sync.OnceValues(b.newSidecar), sync.OnceValue(b.newEarlyCatalog)
	b.ready = sync.OnceValues(func() (*install, error) {
		if err := b.Missing(); err != nil {
			return nil, err
		}
		found, _ := b.install()
		if found.age() != tested {
			options.Warn(diag.Warnf(diag.Pos{}, "the Python bridge uses ansible-core %s, and is only tested with %s", found.version, testedRange))
		}
		return found, nil
	})
	return b
}

// Use makes a run known. Call it before anything is compiled.
func (b *Bridge) Use(run Run) { b.run = run }

// Site returns the folder that holds the ansible package, or "".
func (b *Bridge) Site() string {
	if found, err := b.install(); err == nil {
		return found.site
	}
	return ""
}

// ImportPath returns the folders that the Python with ansible-core imports from.
func (b *Bridge) ImportPath() []string {
	if found, err := b.install(); err == nil {
		return found.path
	}
	return nil
}

// CollectionPaths returns the folders on the import path that hold collections, such as those of Ansible's own package.
func CollectionPaths(ctx context.Context, cfg *config.Config, warn diag.Sink) []string {
	if !cfg.Bool("COLLECTIONS_SCAN_SYS_PATH") {
		return nil
	}
	return slices.DeleteFunc(New(ctx, Options{Config: cfg, Warn: warn}).ImportPath(), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "ansible_collections"))
		return err != nil
	})
}

// Interpreter returns the Python that has ansible-core, or "".
func (b *Bridge) Interpreter() string {
	if found, err := b.install(); err == nil {
		return found.interpreter
	}
	return ""
}

// Missing says why there is no bridge and how to get one, or returns nil.
func (b *Bridge) Missing() error {
	found, err := b.install()
	if err == nil && b.Untested() && !b.options.Config.Bool("playc.untested_core") {
		return fmt.Errorf("the installed ansible-core %s is newer than those that playc is tested with, %s; %s, or set PLAYC_UNTESTED_CORE=1 to go on with this one",
			found.version, testedRange, installHint)
	}
	return err
}

// Untested reports whether the installed ansible-core is newer than those tested. Such a one may not mask the values of no_log parameters.
func (b *Bridge) Untested() bool {
	found, err := b.install()
	return err == nil && found.age() == newer
}

func (b *Bridge) newSidecar() (*running, error) {
	found, err := b.ready()
	if err != nil {
		return nil, err
	}
	cfg, stderr := b.options.Config, b.options.Stderr
	if stderr == nil {
		stderr = io.Discard
	}
	noColor, _ := cfg.Env("NO_COLOR")
	coloured := b.options.Columns > 0 && noColor == "" && !cfg.Bool("ANSIBLE_NOCOLOR") || cfg.Bool("ANSIBLE_FORCE_COLOR")
	r := &running{sockets: map[string][]string{}, Sidecar: sidecar.New(sidecar.Options{
		Context: b.gate, Interpreter: found.interpreter, Env: cfg.Environ(), Dir: cfg.Dir(), Stderr: stderr, Tell: b.tell, Decrypt: b.options.Decrypt,
		Start: module.Fields("columns", b.options.Columns, "coloured", coloured), Revision: b.revision, Settings: b.settings,
		TempDir: cfg.String("DEFAULT_LOCAL_TMP"), Spares: cfg.Int("playc.optimize") > 0,
	})}
	b.started.Store(r)
	return r, nil
}

func (b *Bridge) tell(notice, text string) {
	switch out := b.options.Stdout; {
	case notice == sidecar.Deprecation:
		b.options.Warn(&diag.Diagnostic{Severity: diag.Deprecation, Text: text})
	case notice != sidecar.Print:
		b.options.Warn(diag.Warnf(diag.Pos{}, "%s", text))
	case out != nil:
		_, _ = io.WriteString(out, text) // the run reports an output that fails
		if buffered, ok := out.(interface{ Flush() error }); ok {
			_ = buffered.Flush()
		}
	}
}

func (b *Bridge) revision() int {
	if b.run.Catalog == nil {
		return 0
	}
	playbooks, plugins := b.run.Catalog.Dirs()
	return 1 + len(playbooks) + len(plugins)
}

// namedDirs returns the folders of the playbooks on the command line.
func (b *Bridge) namedDirs() (dirs []string) {
	cfg := b.options.Config
	for _, name := range b.options.Playbooks {
		if _, err := os.Stat(cfg.Path(name)); err == nil {
			dirs = append(dirs, filepath.Dir(cfg.Path(name)))
		}
	}
	if dir := cfg.String("PLAYBOOK_DIR"); dir != "" {
		dirs = append(dirs, dir)
	}
	return dirs
}

// pluginDirs returns the folders of the playbooks and roles that may have plugins.
func (b *Bridge) pluginDirs() []string {
	if b.run.Catalog == nil {
		return b.namedDirs()
	}
	_, dirs := b.run.Catalog.Dirs()
	return dirs
}

// settings tells the sidecar where plugins are, and what the command line says.
func (b *Bridge) settings() *value.Dict {
	cfg := b.options.Config
	var modules []string
	if _, origin, _ := cfg.Value("DEFAULT_MODULE_PATH"); origin == "cli" {
		modules = cfg.List("DEFAULT_MODULE_PATH")
	}
	playbooks, plugins, flags := b.namedDirs(), slices.Concat(b.namedDirs(), b.pluginDirs()), &value.Dict{}
	if b.run.Catalog != nil {
		known, _ := b.run.Catalog.Dirs()
		playbooks, flags = append(playbooks, known...), b.run.Flags()
	}
	module.Add(flags, "verbosity", cfg.Int("DEFAULT_VERBOSITY"), "args", value.Strings(b.options.Playbooks))
	return module.Fields("playbook_dirs", value.Strings(playbooks), "plugin_dirs", value.Strings(plugins), "module_dirs", value.Strings(modules), "flags", flags)
}

// hold forks a worker that lives until the run ends.
func (b *Bridge) hold() (*sidecar.Worker, error) {
	r, err := b.start()
	if err != nil {
		return nil, err
	}
	w, err := r.Fork(context.Background(), sidecar.OutsideTasks)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = append(r.held, w)
	return w, err
}

// Close ends the sidecar, and the connections that its plugins have opened.
func (b *Bridge) Close() {
	r := b.started.Load()
	if r == nil {
		return
	}
	r.mu.Lock()
	held, sockets := r.held, r.sockets
	r.held, r.sockets = nil, map[string][]string{}
	r.mu.Unlock()
	for _, paths := range sockets {
		r.disconnect(paths)
	}
	for _, w := range held {
		w.Close()
	}
	r.Close()
}
