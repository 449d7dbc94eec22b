package startup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"playc/builtins/gate"
	"playc/cmd/playc/internal/cli"
	"playc/ir/secret"
	"playc/ir/value"
	"playc/runtime/config"
	"playc/runtime/mask"
	"playc/runtime/transport"
)

// passwords asks for the connection and become passwords, or reads them, as the settings say.
func passwords(ctx context.Context, app *cli.App) (connection, become string, err error) {
	cfg := app.Config
	get := func(ask, file config.Name, prompt string) (string, error) {
		if cfg.Bool(ask) {
			password, err := app.AskSecret(ctx, prompt)
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return password, err
		} else if path := cfg.String(file); path != "" {
			return passwordFrom(ctx, app, path)
		}
		return "", nil
	}
	if connection, err = get("DEFAULT_ASK_PASS", "CONNECTION_PASSWORD_FILE", "SSH password: "); err != nil {
		return "", "", err
	}
	method, ending, fallback := "BECOME", " password: ", ""
	if !cfg.Bool("AGNOSTIC_BECOME_PROMPT") {
		method = strings.ToUpper(cfg.String("DEFAULT_BECOME_METHOD"))
	}
	if cfg.Bool("DEFAULT_ASK_PASS") && cfg.Bool("DEFAULT_BECOME_ASK_PASS") {
		ending, fallback = " password[defaults to SSH password]: ", connection
	}
	become, err = get("DEFAULT_BECOME_ASK_PASS", "BECOME_PASSWORD_FILE", method+ending)
	return connection, cmp.Or(become, fallback), err
}

// passwordFrom reads stdin if path is "-", runs the file if it is executable, and otherwise reads it.
func passwordFrom(ctx context.Context, app *cli.App, path string) (string, error) {
	var secret []byte
	blanks := "\r\n"
	info, err := os.Stat(path)
	switch {
	case path == "-":
		secret, err = io.ReadAll(app.Stdin)
	case err != nil:
		return "", fmt.Errorf("The password file %s was not found: %w", path, err)
	case info.Mode().IsRegular() && info.Mode()&0o111 != 0:
		script := gate.Command(ctx, path)
		script.Env, script.Stdin, script.Stderr = app.Environ, app.Stdin, app.Stderr
		if secret, err = script.Output(); err != nil {
			return "", fmt.Errorf("The password script %s failed: %w. If it is no script, remove its executable bit.", path, err)
		}
	default:
		secret, err = os.ReadFile(path)
		blanks += " \t\v\f"
	}
	if err != nil {
		return "", fmt.Errorf("Could not read the password file: %w", err)
	}
	password := strings.Trim(string(secret), blanks)
	if password == "" {
		return "", fmt.Errorf("Empty password was provided from file (%s)", path)
	}
	return password, nil
}

// knownSecrets gathers the secrets that a run is given before it starts.
func knownSecrets(cfg *config.Config, project *Project, flags transport.Flags) *mask.Set {
	secrets := mask.New(project.Keyring.Opened)
	secrets.Spare(project.Inventory.Hosts())
	secrets.AddLogin(value.String(flags.Password))
	secrets.AddLogin(value.String(flags.BecomePassword))
	for _, secret := range project.Keyring.Secrets() {
		secrets.AddLogin(value.String(secret.Reveal()))
	}
	secrets.AddNamed(project.ExtraVars)
	for _, v := range cfg.Secrets() {
		secrets.AddLogin(v)
	}
	for name, v := range project.ExtraVars.All() {
		if secret.IsLogin(name) && !value.IsLazy(v) {
			secrets.AddLogin(v)
		}
	}
	return secrets
}
