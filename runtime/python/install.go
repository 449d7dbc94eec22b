package python

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"playc/builtins/gate"
	"playc/ir"
	"playc/ir/diag"
	"playc/runtime/config"
	"playc/runtime/python/internal/sidecar"
)

// The minor releases of ansible-core 2 between which the bridge is tested.
const (
	oldestTested = 14
	newestTested = 20
	testedRange  = "2.14 to 2.20"
)

// install is an ansible-core with its interpreter.
type install struct {
	interpreter, version string
	site                 string   // holds the ansible package
	path                 []string // where the interpreter imports from
}

const installHint = "install a tested release with 'pipx install ansible-core==2.20.3', or set PLAYC_PYTHON to a Python that has one"

// locate reads files. It starts only an interpreter that the user has named and that they do not explain.
func (b *Bridge) locate() (*install, error) {
	cfg := b.options.Config
	chosen := cfg.String("playc.python")
	if chosen == "none" {
		return nil, errors.New("the Python bridge is turned off; " + installHint)
	}
	path, _ := cfg.Env("PATH")
	candidates := onPath(path, chosen)
	if chosen == "" || gate.IsShut(b.gate) { // the usual one then stands in for one that cannot be asked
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
	if chosen != "" && gate.IsShut(b.gate) {
		b.options.Warn(diag.Warnf(diag.Pos{}, "The Python %s is not started without --allow-exec, so the modules and collections that are installed with it are not known.", chosen))
		return &install{interpreter: chosen, version: "2." + strconv.Itoa(newestTested)}, nil
	} else if chosen != "" {
		if found := b.ask(candidates); found != nil {
			return found, nil
		}
		return nil, fmt.Errorf("ansible-core was not found for %s; %s", chosen, installHint)
	}
	return nil, errors.New("ansible-core was not found; " + installHint)
}

// AdviseRelease says, once, that the installed ansible-core is older than the one that playc follows by default.
// It starts no interpreter.
func (b *Bridge) AdviseRelease() {
	b.advised.Do(func() {
		cfg := b.options.Config
		if cfg.IsSet(config.Release) {
			return
		}
		var found *install
		if chosen := cfg.String("playc.python"); chosen == "" {
			found, _ = b.install() // there is nothing to say without one
		} else if path, _ := cfg.Env("PATH"); chosen != "none" {
			for _, interpreter := range onPath(path, chosen) {
				found = cmp.Or(found, b.inspect(interpreter))
			}
		}
		if found == nil {
			return
		}
		if d, err := ir.ParseDialect(found.version); err == nil && d.IsOlder() {
			b.options.Warn(diag.Warnf(diag.Pos{}, "ansible-core %s is installed, but this project has chosen no release, so playc follows %s.", d, ir.Dialect{}).
				WithHint("To follow the installed one, add `ansible_core = %s` under [playc] in ansible.cfg. Naming any release there ends this notice.", d))
		}
	})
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
	for _, dir := range []string{"local/lib*/" + release + "/*-packages", "lib*/" + release + "/site-packages", "lib/python3/dist-packages"} {
		patterns = append(patterns, filepath.Join(prefix, dir))
	}
	var path []string
	for _, pattern := range patterns {
		dirs, _ := filepath.Glob(pattern) // a bad pattern has no matches
		path = append(path, dirs...)
	}
	return installOn(interpreter, path)
}

// ask has the first of the interpreters say where it imports from. A wrapper or an editable install shows it no other way.
func (b *Bridge) ask(interpreters []string) *install {
	const script = `import importlib.util
print(os.path.dirname(os.path.dirname(importlib.util.find_spec("ansible").origin)), *sys.path, sep="\n")`
	if len(interpreters) == 0 {
		return nil
	}
	out, _ := sidecar.Script(b.gate, interpreters[0], script, b.options.Config.Environ(), b.options.Config.Dir()).Output() // one that fails has no ansible-core
	return installOn(interpreters[0], strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' }))
}

func installOn(interpreter string, path []string) *install {
	for _, dir := range path {
		text, _ := os.ReadFile(filepath.Join(dir, "ansible", "release.py"))
		if _, rest, ok := strings.Cut(string(text), "__version__ = "); ok && len(rest) > 1 {
			version, _, _ := strings.Cut(rest[1:], rest[:1])
			version, _, _ = strings.Cut(version, "\n")
			site, _ := filepath.EvalSymlinks(dir)
			return &install{interpreter: interpreter, version: version, site: site, path: path}
		}
	}
	return nil
}

// age is how a release stands to the tested ones.
type age uint8

const (
	older age = iota
	tested
	newer // or of a version that cannot be read
)

func (found *install) age() age {
	var major, minor int
	switch _, err := fmt.Sscanf(found.version, "%d.%d", &major, &minor); {
	case err != nil || major > 2 || major == 2 && minor > newestTested:
		return newer
	case major < 2 || minor < oldestTested:
		return older
	}
	return tested
}
