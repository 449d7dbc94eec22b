package vault

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"playc/cmd/playc/internal/cli"
	"playc/modules/module"
	format "playc/parse/vault"
)

func (c *command) create(ctx context.Context, names []string) error {
	if len(names) != 1 {
		return cli.Optionsf("ansible-vault create can take only one filename argument")
	} else if !c.skipTerminalCheck && !cli.IsTerminal(c.app.Stdout) {
		return cli.Optionsf("not a tty, editor cannot be opened")
	} else if _, err := os.Stat(names[0]); err == nil {
		return fmt.Errorf("%s exists, please use 'edit' instead", names[0])
	}
	secret, err := c.secret(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(names[0]), 0o700); err != nil {
		return err
	}
	plaintext, err := c.runEditor(ctx, names[0], nil)
	if err != nil {
		return err
	}
	ciphertext, err := secret.Encrypt(plaintext, secret.ID)
	if err != nil {
		return err
	}
	return c.write(names[0], ciphertext, private)
}

func (c *command) edit(ctx context.Context, names []string) error {
	vaults, err := c.openAll(ctx, names)
	if err != nil {
		return err
	}
	for _, v := range vaults {
		edited, err := c.runEditor(ctx, v.name, v.plaintext)
		if err != nil {
			return err
		} else if bytes.Equal(edited, v.plaintext) {
			continue
		}
		envelope, err := format.Parse(v.ciphertext)
		if err != nil {
			return err
		}
		ciphertext, err := v.secret.Encrypt(edited, envelope.ID)
		if err == nil {
			err = c.write(v.name, ciphertext, likeOld)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runEditor lets the user change text in a private folder, which is wiped afterwards.
// A signal ends the editor too, or the process would be stopped with the plain text still there.
func (c *command) runEditor(ctx context.Context, name string, text []byte) (edited []byte, err error) {
	words, err := module.SplitWords(c.app.Config.String("EDITOR"))
	if err != nil || len(words) == 0 {
		return nil, cli.Optionsf("EDITOR must be a command, not %q", c.app.Config.String("EDITOR"))
	}
	parent := c.app.Config.String("DEFAULT_LOCAL_TMP")
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "playc-vault-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, wipeDir(dir)) }()
	path := filepath.Join(dir, filepath.Base(name))
	if err := errors.Join(os.WriteFile(path, text, 0o600), c.app.Display.Flush()); err != nil {
		return nil, err
	}
	editor := exec.CommandContext(ctx, words[0], append(words[1:], path)...)
	editor.Env, editor.Stdin, editor.Stdout, editor.Stderr = c.app.Environ, c.app.Stdin, c.app.Stdout, c.app.Stderr
	editor.Cancel, editor.WaitDelay = func() error { return editor.Process.Signal(syscall.SIGTERM) }, 2*time.Second
	// Some editors exit non-zero after any mistyped command, so what was saved counts regardless.
	if err := editor.Run(); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil && editor.ProcessState == nil {
		return nil, fmt.Errorf("unable to execute the editor: %w", err)
	}
	return os.ReadFile(path)
}
