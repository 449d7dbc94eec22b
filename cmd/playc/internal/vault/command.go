// Package vault is ansible-vault: it makes, opens and changes vaults.
//
// A file is replaced whole or not at all. Plain text that has been on the disk, in the file
// that was encrypted or in the editor's copy, is overwritten once it is no longer needed.
package vault

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/pager"
	"playc/cmd/playc/internal/startup"
	"playc/ir/diag"
	"playc/runtime/display"
	"playc/runtime/vault"
)

type command struct {
	startup.Flags
	app               *cli.App
	output            string
	newID, newFile    string
	skipTerminalCheck bool
	all               bool
	strings           stringOptions
}

// New returns the command.
func New(app *cli.App) *cobra.Command {
	c := &command{app: app}
	root := &cobra.Command{Use: "vault", Short: "Encrypt and decrypt files and values"}
	add := func(use, short string, run func(context.Context, []string) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, args []string) error {
			if i := slices.IndexFunc(c.Vault.IDs, func(id string) bool { return strings.Contains(id, ";") }); i >= 0 {
				return cli.Optionsf("'%s' is not a valid vault id. The character ';' is not allowed in vault ids", c.Vault.IDs[i])
			} else if c.output != "" && len(args) > 1 {
				return cli.Optionsf("At most one input file may be used with the --output option")
			}
			c.Vault.AskIfNone = true
			return run(cmd.Context(), args)
		}}
		c.AddVault(cmd)
		root.AddCommand(cmd)
		return cmd
	}
	create := add("create FILE", "Write a new vault in the editor", c.create)
	decrypt := add("decrypt [FILE]...", "Turn vaults into plain text", c.decrypt)
	edit := add("edit FILE...", "Change vaults in the editor", c.edit)
	add("view FILE...", "Show what vaults hold", c.view)
	encrypt := add("encrypt [FILE]...", "Turn files into vaults", c.encrypt)
	encryptString := add("encrypt_string [TEXT]...", "Encrypt values for use inside a YAML file", c.encryptString)
	rekey := add("rekey FILE... | --all [PATH]...", "Give vaults another password", c.rekey)
	add("list [PATH]...", "Say where each vaulted file and value is, and which id opens it", c.list)
	for _, cmd := range []*cobra.Command{decrypt, encrypt, encryptString} {
		cmd.Flags().StringVar(&c.output, "output", "", "write to this `file`; - is stdout")
	}
	for _, cmd := range []*cobra.Command{create, edit, encrypt, encryptString, rekey} {
		cli.Setting(cmd.Flags(), "encrypt-vault-id", "", "the `id` of the password to encrypt with, where there are several", "DEFAULT_VAULT_ENCRYPT_IDENTITY")
	}
	create.Flags().BoolVar(&c.skipTerminalCheck, "skip-tty-check", false, "open the editor even without a terminal")
	rekey.Flags().StringVar(&c.newID, "new-vault-id", "", "the new password's `source`: [ID@]FILE or [ID@]prompt")
	rekey.Flags().StringVar(&c.newFile, "new-vault-password-file", "", "a `file` or script that gives the new password")
	rekey.Flags().BoolVar(&c.all, "all", false, "change one id's password in every file and inline value below the paths (default .)")
	cli.Own(rekey.Flags(), "all")
	rekey.MarkFlagsMutuallyExclusive("new-vault-id", "new-vault-password-file")
	c.strings.addFlags(encryptString)
	return root
}

// secret returns the one password to encrypt with.
func (c *command) secret(ctx context.Context) (*vault.Secret, error) {
	c.Vault.New = true
	keyring, err := c.Keyring(ctx, c.app)
	if err != nil {
		return nil, err
	}
	id := c.app.Config.String("DEFAULT_VAULT_ENCRYPT_IDENTITY")
	if secrets := keyring.Secrets(); len(secrets) > 1 && id == "" {
		ids := make([]string, len(secrets))
		for i, secret := range secrets {
			ids[i] = secret.ID
		}
		return nil, cli.Optionsf("The vault-ids %s are available to encrypt. Specify the vault-id to encrypt with --encrypt-vault-id", strings.Join(ids, ","))
	}
	return keyring.Find(id)
}

// tell says something to a user who is watching.
func (c *command) tell(stream any, text string) {
	if cli.IsTerminal(stream) {
		c.app.Display.Remark(text, display.Plain)
	}
}

func (c *command) orStdin(names []string, what string) []string {
	if len(names) > 0 {
		return names
	}
	c.tell(c.app.Stdin, "Reading "+what+" input from stdin")
	return []string{stdio}
}

// opened is a vault that has been decrypted.
type opened struct {
	name                  string
	ciphertext, plaintext []byte
	secret                *vault.Secret
}

// openAll decrypts every file before anything is written, so that a wrong password changes none of them.
// With an error come the vaults before the one that failed.
func (c *command) openAll(ctx context.Context, names []string) ([]opened, error) {
	keyring, err := c.Keyring(ctx, c.app)
	if err != nil {
		return nil, err
	}
	vaults := make([]opened, len(names))
	for i, name := range names {
		v := &vaults[i]
		v.name = name
		if v.ciphertext, err = c.read(name); err != nil {
			return vaults[:i], err
		}
		if v.plaintext, v.secret, err = keyring.Unlock(v.ciphertext); err != nil {
			return vaults[:i], diag.Errorf(diag.Pos{}, "%s: %w", name, err)
		}
	}
	return vaults, nil
}

func (c *command) encrypt(ctx context.Context, names []string) error {
	secret, err := c.secret(ctx)
	if err != nil {
		return err
	}
	for _, name := range c.orStdin(names, "plaintext") {
		plaintext, err := c.read(name)
		if err != nil {
			return err
		}
		ciphertext, err := secret.Encrypt(plaintext, secret.ID)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if err := c.write(cmp.Or(c.output, name), ciphertext, wipeOld); err != nil {
			return err
		}
	}
	c.tell(c.app.Stdout, "Encryption successful")
	return nil
}

func (c *command) decrypt(ctx context.Context, names []string) error {
	vaults, err := c.openAll(ctx, c.orStdin(names, "ciphertext"))
	if err != nil {
		return err
	}
	for _, v := range vaults {
		if err := c.write(cmp.Or(c.output, v.name), v.plaintext, private); err != nil {
			return err
		}
	}
	c.tell(c.app.Stdout, "Decryption successful")
	return nil
}

func (c *command) view(ctx context.Context, names []string) error {
	vaults, failure := c.openAll(ctx, names)
	for _, v := range vaults {
		if err := pager.Show(ctx, c.app, string(v.plaintext)); err != nil {
			return err
		}
	}
	return failure
}

// useNewPassword has the next Keyring hold the password that rekey is to give.
func (c *command) useNewPassword(flagsOnly bool) {
	c.Vault = vault.Sources{New: true, AskIfNone: true, FlagsOnly: flagsOnly}
	if c.newID != "" {
		c.Vault.IDs = []string{c.newID}
	} else if c.newFile != "" {
		c.Vault.PasswordFiles = []string{c.newFile}
	}
}

func (c *command) rekey(ctx context.Context, names []string) error {
	if c.all {
		return c.rekeyAll(ctx, names)
	}
	vaults, err := c.openAll(ctx, names)
	if err != nil {
		return err
	}
	// The configuration names the old passwords, so it counts only if an id picks one of them.
	c.useNewPassword(c.app.Config.String("DEFAULT_VAULT_ENCRYPT_IDENTITY") == "")
	secret, err := c.secret(ctx)
	if err != nil {
		return err
	}
	for _, v := range vaults {
		ciphertext, err := secret.Encrypt(v.plaintext, secret.ID)
		if err == nil {
			err = c.write(v.name, ciphertext, likeOld)
		}
		if err != nil {
			return err
		}
	}
	c.app.Display.Remark("Rekey successful", display.Plain)
	return nil
}
