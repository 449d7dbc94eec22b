package vault

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/gate"
	"playc/ir/diag"
	format "playc/parse/vault"
	"playc/runtime/config"
)

// Sources say where passwords come from: the command line's vault flags.
type Sources struct {
	IDs           []string // --vault-id: [ID@]FILE or [ID@]prompt
	PasswordFiles []string // --vault-password-file
	Ask           bool     // --ask-vault-pass
	AskIfNone     bool     // prompt if nothing else names a password
	New           bool     // prompt twice, for a password that is being chosen
	// FlagsOnly leaves out the passwords that the configuration names.
	FlagsOnly bool
	// UsersOwn, if not nil, picks the scripts that run although the gate is shut: those that the user has
	// named, and that are no part of the project. It is the one exception. Other scripts are skipped with a warning.
	UsersOwn func(script string) bool

	// Prompt asks on the terminal without echo. It may be nil if nothing prompts.
	Prompt func(text string) (string, error)
	// Stdin and Stderr are given to password scripts. They may be nil.
	Stdin  io.Reader
	Stderr io.Writer
	Warn   diag.Sink
}

// askSource stands for --ask-vault-pass among the ids, as it does in the reference.
const askSource = "prompt_ask_vault_pass"

// Load gathers the passwords that the flags and the configuration name. As in the reference,
// a file that gives no password is only a warning as long as another source gives one.
func Load(ctx context.Context, cfg *config.Config, from Sources) (*Keyring, error) {
	idMatch, _ := cfg.Written(config.Find("DEFAULT_VAULT_ID_MATCH")) // to the reference it is text, so even false is true
	k := &Keyring{
		defaultID: cfg.String("DEFAULT_VAULT_IDENTITY"),
		matchID:   idMatch != "",
		salt:      []byte(cfg.String("VAULT_ENCRYPT_SALT")),
	}
	var failures, skipped []error
	for _, slug := range from.slugs(cfg, k.defaultID) {
		id, source, labelled := strings.Cut(slug, "@")
		if !labelled {
			id, source = "", slug
		}
		if source == "prompt" || source == askSource {
			password, err := from.ask(cmp.Or(id, k.defaultID), source)
			if err != nil {
				return nil, err
			}
			k.Add(id, password)
		} else if password, err := from.read(ctx, cfg, k, id, cfg.Path(source)); errors.Is(err, gate.ErrShut) {
			skipped = append(skipped, err)
		} else if err != nil {
			failures = append(failures, err)
		} else {
			k.Add(id, password)
		}
	}
	if len(k.secrets) == 0 && len(failures) > 0 {
		return nil, errors.Join(failures...)
	}
	for _, err := range append(failures, skipped...) {
		if from.Warn != nil {
			from.Warn(diag.Warnf(diag.Pos{}, "Error in vault password file loading: %v", err))
		}
	}
	return k, nil
}

func (from *Sources) slugs(cfg *config.Config, defaultID string) []string {
	slugs, files, ask := slices.Clone(from.IDs), slices.Clone(from.PasswordFiles), from.Ask
	if !from.FlagsOnly {
		slugs = append(cfg.List("DEFAULT_VAULT_IDENTITY_LIST"), slugs...)
		if file := cfg.String("DEFAULT_VAULT_PASSWORD_FILE"); file != "" {
			files = append(files, file)
		}
		ask = ask || cfg.Bool("DEFAULT_ASK_VAULT_PASS")
	}
	for _, file := range files {
		slugs = append(slugs, defaultID+"@"+file)
	}
	if ask || from.AskIfNone && len(slugs) == 0 {
		slugs = append(slugs, defaultID+"@"+askSource)
	}
	return slugs
}

func (from *Sources) ask(id, source string) ([]byte, error) {
	prompts := []string{"Vault password (" + id + "): "}
	switch {
	case from.Prompt == nil:
		return nil, errors.New("a vault password is needed, and there is no terminal to ask on: use --vault-password-file")
	case from.New && source == askSource:
		prompts = []string{"New Vault password: ", "Confirm New Vault password: "}
	case from.New:
		prompts = []string{"New vault password (" + id + "): ", "Confirm new vault password (" + id + "): "}
	case source == askSource:
		prompts = []string{"Vault password: "}
	}
	var password string
	for i, prompt := range prompts {
		answer, err := from.Prompt(prompt)
		switch answer = strings.TrimSpace(answer); {
		case err != nil:
			return nil, fmt.Errorf("reading the vault password (%s): %w", id, err)
		case answer == "":
			return nil, diag.Errorf(diag.Pos{}, "Invalid vault password was provided: it is empty.")
		case i > 0 && answer != password:
			return nil, diag.Errorf(diag.Pos{}, "Passwords do not match.")
		}
		password = answer
	}
	return []byte(password), nil
}

func (from *Sources) read(ctx context.Context, cfg *config.Config, known *Keyring, id, path string) ([]byte, error) {
	var password []byte
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil, diag.Errorf(diag.Pos{}, "The vault password file %s was not found", path)
	case err != nil:
	case info.IsDir():
		return nil, diag.Errorf(diag.Pos{}, "The vault password file provided '%s' can not be a directory", path)
	case info.Mode().IsRegular() && info.Mode()&0o111 != 0:
		if password, err = from.run(ctx, cfg, id, path); err != nil {
			return nil, err
		}
	default:
		password, err = os.ReadFile(path)
		if password = bytes.Trim(password, " \t\r\n\v\f"); format.IsEncrypted(password) {
			password, err = known.Decrypt(password)
		}
	}
	if err != nil {
		return nil, diag.Errorf(diag.Pos{}, "Could not read vault password file %s: %w", path, err)
	}
	if password = bytes.Trim(password, "\r\n"); len(password) == 0 {
		return nil, diag.Errorf(diag.Pos{}, "Invalid vault password was provided from file (%s): it is empty.", path)
	}
	return password, nil
}

// run asks a script for the password. One whose name ends in -client is told the vault id.
func (from *Sources) run(ctx context.Context, cfg *config.Config, id, path string) ([]byte, error) {
	const unknownID = 2
	dir := cfg.Dir()
	if gate.IsShut(ctx) {
		if from.UsersOwn == nil || !from.UsersOwn(path) {
			return nil, fmt.Errorf("%s is a script of the project: %w", path, gate.ErrShut)
		}
		open, cancel := context.WithCancel(context.Background())
		defer cancel()
		defer context.AfterFunc(ctx, cancel)()
		ctx, dir = open, filepath.Dir(path) // where it finds nothing of the project's
	}
	script := gate.Command(ctx, path)
	script.Dir, script.Env, script.Stdin, script.Stderr = dir, cfg.Environ(), from.Stdin, from.Stderr
	client := strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "-client")
	var complaint strings.Builder
	if client {
		if script.Stderr = &complaint; id != "" {
			script.Args = append(script.Args, "--vault-id", id)
		}
	}
	password, err := script.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return password, nil
	case !exited:
		return nil, diag.Errorf(diag.Pos{}, "Problem running vault password script %s (%w). If this is not a script, remove the executable bit from the file.", path, err)
	case client && exit.ExitCode() == unknownID:
		return nil, diag.Errorf(diag.Pos{}, "Vault password client script %s did not find a secret for vault-id=%s: %s", path, id, &complaint)
	}
	return nil, diag.Errorf(diag.Pos{}, "Vault password script %s returned non-zero (%d): %s", path, exit.ExitCode(), &complaint)
}
