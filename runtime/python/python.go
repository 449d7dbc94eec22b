// Package python is the bridge to what is written in Python: modules, which the
// agent runs on the target, and controller plugins, which run in a sidecar
// process with an installed ansible-core. Nothing starts before it is needed,
// and no playbook is ever handed to Ansible.
package python

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"playc/builtins/catalog"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/runtime/config"
)

// The minor releases of ansible-core 2 that the bridge is tested with.
const (
	oldestTested = 14
	newestTested = 20
)

// Options connect a Bridge to its run.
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

// Bridge is safe for concurrent use.
type Bridge struct {
	options Options
	catalog *catalog.Catalog // nil before there is a playbook
	install func() (*install, error)

	pool    pool
	modules sync.Map // a file's path to its *moduleFile
	bundles sync.Map // what is in a bundle to a func that gives it
}

// install is an ansible-core with its interpreter.
type install struct{ interpreter, site, version string }

// New returns a Bridge that has looked for nothing yet.
func New(options Options) *Bridge {
	b := &Bridge{options: options}
	b.install = sync.OnceValues(b.locate)
	return b
}

// Use makes the plugins of a run's playbooks and roles known. Call it before anything is compiled.
func (b *Bridge) Use(c *catalog.Catalog) { b.catalog = c }

// Site returns the folder that holds the ansible package, or "".
func (b *Bridge) Site() string {
	if found, err := b.install(); err == nil {
		return found.site
	}
	return ""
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
	_, err := b.install()
	return err
}

const installHint = "install it with 'pipx install ansible-core', or set PLAYC_PYTHON to a Python that has it"

// locate reads files and starts nothing.
func (b *Bridge) locate() (*install, error) {
	cfg := b.options.Config
	chosen := cfg.String("playc.python")
	if chosen == "none" {
		return nil, errors.New("the Python bridge is turned off; " + installHint)
	}
	path, _ := cfg.Env("PATH")
	candidates := onPath(path, chosen)
	if chosen == "" {
		for _, script := range slices.Concat(onPath(path, "ansible-playbook"), onPath(path, "ansible")) {
			candidates = append(candidates, interpreterOf(script))
		}
		candidates = append(candidates, onPath(path, "python3")...)
	}
	for _, interpreter := range candidates {
		if found := b.inspect(interpreter); found != nil {
			return found, nil
		}
	}
	if chosen != "" {
		return nil, fmt.Errorf("ansible-core was not found for %s; %s", chosen, installHint)
	}
	return nil, errors.New("ansible-core was not found; " + installHint)
}

func onPath(path, name string) []string {
	if strings.ContainsRune(name, filepath.Separator) {
		return []string{name}
	}
	var found []string
	for _, dir := range filepath.SplitList(path) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() && filepath.IsAbs(dir) {
			found = append(found, filepath.Join(dir, name))
		}
	}
	return found
}

// interpreterOf reads a script's first line. playc's own links have none.
func interpreterOf(script string) string {
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	line, _ := bufio.NewReader(file).ReadSlice('\n')
	if words := strings.Fields(strings.TrimPrefix(string(line), "#!")); len(words) > 0 && strings.Contains(filepath.Base(words[0]), "python") {
		return words[0]
	}
	return ""
}

// inspect looks for ansible-core where an interpreter would import it from.
func (b *Bridge) inspect(interpreter string) *install {
	real, err := filepath.EvalSymlinks(interpreter)
	if interpreter == "" || err != nil {
		return nil
	}
	release := "python3*"
	if name := filepath.Base(real); strings.HasPrefix(name, "python3.") {
		release = name
	}
	prefix := filepath.Dir(filepath.Dir(interpreter))
	home, _ := b.options.Config.Env("HOME")
	extra, _ := b.options.Config.Env("PYTHONPATH")
	patterns := filepath.SplitList(extra)
	if _, err := os.Stat(filepath.Join(prefix, "pyvenv.cfg")); err != nil {
		patterns = append(patterns, filepath.Join(home, ".local/lib", release, "site-packages"))
	}
	for _, dir := range []string{"local/lib/" + release + "/*-packages", "lib*/" + release + "/site-packages", "lib/python3/dist-packages"} {
		patterns = append(patterns, filepath.Join(prefix, dir))
	}
	for _, pattern := range patterns {
		files, _ := filepath.Glob(filepath.Join(pattern, "ansible", "release.py")) // a bad pattern has no matches
		for _, file := range files {
			text, _ := os.ReadFile(file)
			if _, rest, ok := strings.Cut(string(text), "__version__ = "); ok && len(rest) > 1 {
				version, _, _ := strings.Cut(rest[1:], rest[:1])
				site, _ := filepath.EvalSymlinks(filepath.Dir(filepath.Dir(file)))
				return &install{interpreter: interpreter, site: site, version: version}
			}
		}
	}
	return nil
}

// ready returns the install that is about to be used.
func (b *Bridge) ready() (*install, error) {
	found, err := b.install()
	if err != nil {
		return nil, err
	}
	minor, _, _ := strings.Cut(strings.TrimPrefix(found.version, "2."), ".")
	if n, _ := strconv.Atoi(minor); n < oldestTested || n > newestTested {
		b.options.Warn(diag.Warnf(diag.Pos{}, "the Python bridge uses ansible-core %s, and is only tested with 2.%d to 2.%d", found.version, oldestTested, newestTested))
	}
	return found, nil
}
