package vault

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"playc/builtins/gate"
	"playc/builtins/outfile"
	"playc/cmd/playc/internal/cli"
	"playc/ir/diag"
	"playc/ir/value"
	"playc/ir/value/shlex"
	format "playc/parse/vault"
	"playc/parse/yaml"
	"playc/runtime/display"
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
	return c.change(ctx, opened{name: names[0], secret: secret}, secret.ID)
}

func (c *command) edit(ctx context.Context, names []string) error {
	vaults, err := c.openAll(ctx, names)
	if err != nil {
		return err
	}
	for _, v := range vaults {
		envelope, err := format.Parse(v.ciphertext)
		if err == nil {
			err = c.change(ctx, v, envelope.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// change edits one vault, which is new if it has no ciphertext. What the editor saved is never lost.
func (c *command) change(ctx context.Context, v opened, id string) error {
	edited, err := c.editUntilValid(ctx, v)
	isNew, changed := v.ciphertext == nil, edited != nil && !bytes.Equal(edited, v.plaintext)
	if err == nil && (changed || isNew) {
		err = c.save(v, edited, id)
	}
	if err != nil && changed {
		c.rescue(v, edited, id)
	}
	return err
}

// editUntilValid offers to reopen YAML that the edit has broken. With nobody to ask, it only warns.
func (c *command) editUntilValid(ctx context.Context, v opened) ([]byte, error) {
	load := func(text []byte) (value.Value, error) {
		return yaml.Load(v.name, text, yaml.Options{Secret: true, Duplicates: yaml.IgnoreDuplicates})
	}
	before, invalid := load(v.plaintext)
	_, isMapping := before.(*value.Dict)
	extension := filepath.Ext(v.name)
	wasYAML := invalid == nil && (isMapping && extension == "" || slices.Contains(c.app.Config.List("YAML_FILENAME_EXTENSIONS"), extension))
	for text := v.plaintext; ; {
		edited, err := c.runEditor(ctx, v.name, text)
		if edited != nil {
			text = edited
		}
		if _, invalid = load(text); err != nil || !wasYAML || invalid == nil {
			return text, err
		}
		problem := diag.From(invalid, diag.Pos{})
		c.app.Display.Remark(fmt.Sprintf("[WARNING]: %s no longer parses as YAML, at line %d, column %d.", v.name, problem.Pos.Line, problem.Pos.Col), display.Warn)
		if !c.app.Interactive() {
			return text, nil
		} else if again, err := c.askToReopen(ctx); !again {
			return text, err
		}
	}
}

func (c *command) askToReopen(ctx context.Context) (again bool, err error) {
	for {
		answer, err := c.app.Ask(ctx, "(E)dit again/(s)ave as it is/(q)uit: ")
		switch answer = strings.ToLower(strings.TrimSpace(answer)); {
		case err != nil || answer == "q" || answer == "quit":
			return false, cmp.Or(context.Cause(ctx), errors.New("The vault is left as it was"))
		case answer == "s" || answer == "save":
			return false, nil
		case slices.Contains([]string{"", "e", "edit", "y", "yes"}, answer):
			return true, nil
		}
	}
}

func (c *command) save(v opened, edited []byte, id string) error {
	ciphertext, err := v.secret.Encrypt(edited, id)
	if err != nil {
		return err
	} else if v.ciphertext == nil {
		return c.write(v.name, ciphertext, onlyNew)
	}
	if info, err := os.Stat(v.name); err == nil && info.Mode().IsRegular() {
		if now, err := os.ReadFile(v.name); err == nil && !bytes.Equal(now, v.ciphertext) {
			return fmt.Errorf("%s was changed while the editor was open, and is left as it is", v.name)
		}
	}
	return c.write(v.name, ciphertext, likeOld)
}

// rescue keeps an edit that did not reach its vault, under the same password, wherever there is room.
func (c *command) rescue(v opened, edited []byte, id string) {
	if format.IsEncrypted(edited) { // which cannot be encrypted as it is
		edited = append([]byte("#\n"), edited...)
	}
	ciphertext, err := v.secret.Encrypt(edited, id)
	if err != nil {
		c.app.Display.ReportError(err)
		return
	}
	for _, dir := range []string{c.app.Config.String("DEFAULT_LOCAL_TMP"), "/var/tmp", os.TempDir()} {
		path := filepath.Join(dir, "unsaved-"+rand.Text()[:8]+".vault")
		if outfile.Write(path, ciphertext, outfile.Options{Exclusive: true}) == nil {
			c.app.Display.ReportError(fmt.Errorf("The edit of %s is not saved. It is kept, under the same password, in %s", v.name, path))
			return
		}
	}
	c.app.Display.ReportError(fmt.Errorf("The edit of %s is not saved, and no folder has room. Here it is, under the same password:\n%s", v.name, ciphertext))
}

// runEditor lets the user change text in a private folder, which is wiped afterwards.
// A signal ends the editor too, or the process would be stopped with the plain text still there.
// What had been saved by then comes with the error.
func (c *command) runEditor(ctx context.Context, name string, text []byte) (edited []byte, err error) {
	words, err := shlex.Split(c.app.Config.String("EDITOR"))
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
	editor := gate.Command(ctx, words[0], append(words[1:], path)...)
	editor.Env, editor.Stdin, editor.Stdout, editor.Stderr = c.app.Environ, c.app.Stdin, c.app.Stdout, c.app.Stderr
	editor.Cancel, editor.WaitDelay = func() error { return editor.Process.Signal(syscall.SIGTERM) }, 2*time.Second
	// Some editors exit non-zero after any mistyped command, so what was saved counts regardless.
	if err := editor.Run(); ctx.Err() != nil {
		edited, _ = os.ReadFile(path)
		return edited, context.Cause(ctx)
	} else if err != nil && editor.ProcessState == nil {
		return nil, fmt.Errorf("unable to execute the editor: %w", err)
	}
	return os.ReadFile(path)
}
