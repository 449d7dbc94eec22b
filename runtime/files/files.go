// Package files reads the author's files on the controller: it decrypts vaults, and parses
// each data file once however many hosts ask for it.
//
// A parsed file is kept under its size and time of change, so a file that a task rewrites
// during the run is read again.
package files

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"playc/builtins/outfile"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/source"
	format "playc/parse/vault"
	"playc/parse/yaml"
	"playc/runtime/config"
	"playc/runtime/vault"
)

// Loader reads files. It is safe for concurrent use.
type Loader struct {
	// OnSealed, if set before the first use, is told of each data file that no password opens. Load then takes it as empty.
	OnSealed func(path string)
	// Withhold, if set before the first use, is asked before each file is read. One for which it says true counts as empty.
	Withhold func(path string) bool
	// Outside, if set with Withhold, says the same of a path without taking note of it.
	Outside func(path string) bool

	keyring    *vault.Keyring
	inputs     *outfile.Inputs
	options    yaml.Options
	extensions []string
	merge      bool

	mu     sync.Mutex
	parsed map[string]parsed
}

type parsed struct {
	version source.Version
	load    func() (value.Value, error)
}

// New returns a Loader. Each argument may be nil.
func New(cfg *config.Config, keyring *vault.Keyring, warn diag.Sink) *Loader {
	l := &Loader{
		keyring:    keyring,
		inputs:     cfg.Inputs(),
		options:    yaml.Options{Trusted: true, Warn: warn},
		extensions: cfg.List("YAML_FILENAME_EXTENSIONS"),
		merge:      cfg.String("DEFAULT_HASH_BEHAVIOUR") == "merge",
		parsed:     map[string]parsed{},
	}
	switch cfg.String("DUPLICATE_YAML_DICT_KEY") {
	case "error":
		l.options.Duplicates = yaml.RefuseDuplicates
	case "ignore":
		l.options.Duplicates = yaml.IgnoreDuplicates
	}
	return l
}

// Apart returns a Loader with l's settings that parses each file anew, and tells warn.
func (l *Loader) Apart(warn diag.Sink) *Loader {
	options := l.options
	options.Warn = warn
	return &Loader{keyring: l.keyring, inputs: l.inputs, options: options, extensions: l.extensions, merge: l.merge, parsed: map[string]parsed{}}
}

// Hides reports whether a path is withheld. Nothing may then depend on whether it exists.
func (l *Loader) Hides(path string) bool { return l != nil && l.Outside != nil && l.Outside(path) }

// Find is source.Find, to which a hidden file is always there. A hidden folder is not searched.
func (l *Loader) Find(folders []string, name string) (path string, tried []string) {
	if l == nil || l.Outside == nil {
		return source.Find(folders, name)
	}
	if !filepath.IsAbs(source.ExpandUser(name)) {
		folders = slices.DeleteFunc(slices.Clone(folders), l.Hides)
	}
	for _, dir := range folders {
		if candidate := source.Within(dir, name); l.Hides(candidate) {
			return candidate, nil
		} else if source.Exists(candidate) {
			break
		}
	}
	return source.Find(folders, name)
}

// Decrypt opens vault text with the run's secrets.
func (l *Loader) Decrypt(ciphertext []byte) ([]byte, error) { return l.keyring.Decrypt(ciphertext) }

// Read returns a file's content, decrypted if it is a vault. A missing file is fs.ErrNotExist.
func (l *Loader) Read(path string) ([]byte, error) {
	data, _, err := l.ReadSecret(path)
	return data, err
}

// ReadSecret is Read, and also reports whether the file is a vault.
func (l *Loader) ReadSecret(path string) (data []byte, secret bool, err error) {
	if l.Withhold != nil && l.Withhold(path) {
		return nil, false, nil
	}
	if data, err = source.Read(path); err != nil {
		return nil, false, err
	}
	if l.inputs.Add(path); !format.IsEncrypted(data) {
		return data, false, nil
	}
	if data, err = l.keyring.Decrypt(data); err != nil {
		d := diag.Errorf(diag.Pos{File: path}, "%w", err)
		if !errors.Is(err, format.ErrFormat) {
			d.Hint = "Give the file's password with --vault-password-file, --vault-id or --ask-vault-pass."
		}
		return nil, true, d
	}
	return data, true, nil
}

// Load reads a YAML or JSON file that the author wrote. The value is shared and must not be changed.
func (l *Loader) Load(path string) (value.Value, error) {
	if l.Withhold != nil && l.Withhold(path) {
		return value.None, nil
	}
	version, err := source.Stat(path)
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	entry, ok := l.parsed[path]
	if !ok || !version.Unchanged(entry.version) {
		entry = parsed{version, sync.OnceValues(func() (value.Value, error) {
			data, secret, err := l.ReadSecret(path)
			if err != nil && secret && l.OnSealed != nil && !errors.Is(err, format.ErrFormat) {
				l.OnSealed(path)
				return value.None, nil
			}
			if err != nil {
				return nil, err
			}
			return l.Parse(path, data, secret)
		})}
		l.parsed[path] = entry
	}
	l.mu.Unlock()
	return entry.load()
}

// Parse reads YAML or JSON text that the author wrote, under the run's settings.
func (l *Loader) Parse(name string, data []byte, secret bool) (value.Value, error) {
	options := l.options
	options.Secret, options.OnVault = secret, l.keyring.Expect
	return yaml.Load(name, data, options)
}
