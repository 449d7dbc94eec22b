package vault

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/outfile"
	"playc/cmd/playc/internal/cli"
	"playc/ir/diag"
	"playc/runtime/display"
	"playc/runtime/vault"
)

// rotation is `rekey --all`. Files are replaced one by one, each whole, and what the new password opens
// already is passed over. So it keeps no state, and an interrupted one is finished by running it again.
type rotation struct {
	id      string // whose password changes
	named   bool   // that id is not the default one
	next    *vault.Secret
	relabel bool
	secrets []*vault.Secret
	warn    diag.Sink

	changed, done, others int
	obstacles             []string
}

func (c *command) rekeyAll(ctx context.Context, paths []string) error {
	r, err := c.newRotation(ctx)
	if err != nil {
		return err
	}
	found, err := c.walk(ctx, paths)
	if err != nil {
		return err
	}
	options := outfile.Options{Inputs: c.app.Config.Inputs(), Indivisible: true}
	texts := make([][]byte, len(found.files))
	for i, file := range found.files {
		if texts[i], err = r.rewrite(file.text, file.items(r.secrets)); err != nil || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		} else if bytes.Equal(texts[i], file.text) {
			texts[i] = nil
		} else if err := outfile.Check(file.path, options); err != nil {
			r.obstacles = append(r.obstacles, "cannot "+err.Error())
		}
	}
	if len(r.obstacles) > 0 {
		return diag.Errorf(diag.Pos{}, "Nothing was changed, because of:\n  %s", strings.Join(r.obstacles, "\n  ")).
			WithHint("Give the passwords of other ids too, each with --vault-id ID@FILE, or name only the files and folders to change.")
	} else if r.changed+r.done == 0 {
		return diag.Errorf(diag.Pos{}, "No vault of the id %s was found", r.id).WithHint("playc vault list shows what there is.")
	}
	files := 0
	for i, file := range found.files {
		if texts[i] == nil {
			continue
		} else if err := file.replace(ctx, texts[i], options); err != nil {
			c.app.Display.Remark(fmt.Sprintf("Stopped after %s. Keep both passwords, and run the same command again to finish.", display.Counted(files, "file")), display.Warn)
			return err
		}
		if files++; file.linked {
			r.warn(diag.Warnf(diag.Pos{}, "%s had hard links, which are now files of their own. One that lies elsewhere keeps the old password.", file.path))
		}
		c.app.Display.Print(file.path, display.Changed)
	}
	found.sweep()
	c.app.Display.Remark(r.account(files), display.Plain)
	return nil
}

func (c *command) newRotation(ctx context.Context) (*rotation, error) {
	old, err := c.Keyring(ctx, c.app)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, secret := range old.Secrets() {
		if !slices.Contains(ids, secret.ID) {
			ids = append(ids, secret.ID)
		}
	}
	label, _, labelled := strings.Cut(c.newID, "@")
	r := &rotation{id: c.app.Config.String("DEFAULT_VAULT_ENCRYPT_IDENTITY"), warn: c.app.Display.Report}
	switch {
	case labelled && slices.Contains(ids, label):
		r.id = label
	case len(ids) == 1:
		r.id = ids[0]
	case !slices.Contains(ids, r.id):
		return nil, cli.Optionsf("The vault-ids %s are available. Say whose password is to change, with --new-vault-id ID@FILE", strings.Join(ids, ","))
	}
	c.useNewPassword(true)
	fresh, err := c.Keyring(ctx, c.app)
	if err != nil {
		return nil, err
	} else if r.next, err = fresh.Find(""); err != nil {
		return nil, err
	}
	r.named, r.relabel = r.id != c.app.Config.String("DEFAULT_VAULT_IDENTITY"), labelled && label != r.id
	r.secrets = append(old.Secrets(), r.next)
	if !slices.ContainsFunc(r.secrets, func(s *vault.Secret) bool { return s.ID == r.id && !r.isNew(s) }) {
		return nil, cli.Optionsf("The new password of %s is the same as the old one", r.id)
	}
	return r, nil
}

func (r *rotation) isNew(s *vault.Secret) bool {
	return s == r.next || s.ID == r.id && s.Reveal() == r.next.Reveal()
}

// rewrite returns a text with its vaults under the new password. What stands in the way is noted.
func (r *rotation) rewrite(text []byte, items []item) ([]byte, error) {
	var out []byte
	at := 0
	for _, it := range items {
		secret, label := r.choose(&it)
		if secret == nil {
			continue
		}
		plaintext, err := r.rewrite(it.plaintext, it.inner)
		if err != nil {
			return nil, err
		} else if secret == it.secret && bytes.Equal(plaintext, it.plaintext) {
			continue
		}
		ciphertext, err := secret.Encrypt(plaintext, label)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", it.place, err)
		}
		out, at = append(append(out, text[at:it.Start]...), it.Respell(ciphertext)...), it.End
	}
	return append(out, text[at:]...), nil
}

// choose returns the password and the label that a vault is to have, or nil for one that stays closed.
func (r *rotation) choose(it *item) (*vault.Secret, string) {
	foreign := it.label != "" && it.label != r.id && it.label != r.next.ID
	old := it.secret != nil && it.secret.ID == r.id && !r.isNew(it.secret)
	switch {
	case it.mention:
		if old {
			r.warn(diag.Warnf(diag.Pos{}, "%s keeps the old password, since it is in a comment or a manual", it.place))
		}
		return nil, ""
	case it.secret == nil && it.damage != nil:
		r.obstacles = append(r.obstacles, it.place+": "+it.damage.Error())
	case it.secret == nil && !foreign:
		r.obstacles = append(r.obstacles, it.place+": none of the passwords opens it")
	case old && foreign && r.named:
		r.obstacles = append(r.obstacles, fmt.Sprintf("%s: it is labelled %s, but the password of %s opens it", it.place, it.label, r.id))
	case old && r.relabel:
		r.changed++
		return r.next, r.next.ID
	case old:
		r.changed++
		return r.next, it.label
	case it.secret != nil && r.isNew(it.secret):
		r.done++
	default:
		r.others++
	}
	return it.secret, it.label
}

func (f vaultedFile) replace(ctx context.Context, text []byte, options outfile.Options) error {
	if now, err := os.ReadFile(f.path); err != nil || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err())
	} else if !bytes.Equal(now, f.text) {
		return fmt.Errorf("%s was changed meanwhile, and is left as it is", f.path)
	}
	return outfile.Write(f.path, text, options)
}

// sweep removes what a killed rotation has left beside the vaults.
func (t *tree) sweep() {
	for _, draft := range t.drafts {
		if slices.ContainsFunc(t.files, func(f vaultedFile) bool { return filepath.Dir(f.path) == filepath.Dir(draft) }) {
			_ = os.Remove(draft) // it holds nothing in the clear that its file does not
		}
	}
}

func (r *rotation) account(files int) string {
	text := fmt.Sprintf("Rekey successful: %s of the id %s, in %s", display.Counted(r.changed, "vault"), r.id, display.Counted(files, "file"))
	if r.done > 0 {
		text += fmt.Sprintf("; %d had the new password already", r.done)
	}
	if r.others > 0 {
		text += fmt.Sprintf("; %d of other ids left alone", r.others)
	}
	return text
}
