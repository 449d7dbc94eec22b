package vault

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"playc/runtime/display"
)

// list says where each vault is, and which id opens it. It needs no password, and shows no plain text.
func (c *command) list(ctx context.Context, paths []string) error {
	c.Vault.AskIfNone = false
	keyring, err := c.Keyring(ctx, c.app)
	if err != nil {
		return err
	}
	found, err := c.walk(ctx, paths)
	if err != nil {
		return err
	} else if len(found.files) == 0 {
		c.app.Display.Remark("No vaults found", display.Plain)
		return nil
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "WHERE\tWHAT\tLABEL\tOPENS WITH")
	var add func([]item)
	add = func(items []item) {
		for _, it := range items {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", it.place, it.kind(), cmp.Or(it.label, "-"), it.opener(len(keyring.Secrets()) > 0))
			add(it.inner)
		}
	}
	for _, file := range found.files {
		add(file.items(keyring.Secrets()))
	}
	err = table.Flush()
	c.app.Display.Print(text.String(), display.Plain)
	return cmp.Or(err, ctx.Err())
}

func (it *item) kind() string {
	switch {
	case it.mention:
		return "comment"
	case it.Whole:
		return "file"
	}
	return strings.TrimSpace("value " + it.Key)
}

func (it *item) opener(tried bool) string {
	switch {
	case it.secret != nil:
		return it.secret.ID
	case it.damage != nil:
		return "nothing: it is damaged"
	case tried:
		return "none of the passwords given"
	}
	return "? (no password given)"
}
