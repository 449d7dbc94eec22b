package vault

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/runtime/display"
)

type stringOptions struct {
	prompt, showInput bool
	names             []string
	stdinName         string
}

func (o *stringOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&o.prompt, "prompt", "p", false, "ask for the text to encrypt")
	cmd.Flags().BoolVar(&o.showInput, "show-input", false, "show that text as it is typed")
	cmd.Flags().StringArrayVarP(&o.names, "name", "n", nil, "the `variable` that each text is for")
	cmd.Flags().StringVar(&o.stdinName, "stdin-name", "", "the `variable` that the text on stdin is for")
}

type namedText struct{ name, text, from string }

func (c *command) encryptString(ctx context.Context, args []string) error {
	readStdin := slices.Contains(args, stdio) || c.strings.stdinName != "" || len(args) == 0 && !c.strings.prompt
	if readStdin && c.strings.prompt {
		return cli.Optionsf("The --prompt option is not supported if also reading input from stdin")
	}
	secret, err := c.secret(ctx)
	if err != nil {
		return err
	}
	texts, err := c.gather(ctx, args, readStdin)
	if err != nil {
		return err
	}
	var out strings.Builder
	for i, t := range texts {
		if t.text == "" {
			return cli.Optionsf("The plaintext provided from %s was empty, not encrypting", t.from)
		}
		ciphertext, err := secret.Encrypt([]byte(t.text), secret.ID)
		if err != nil {
			return err
		}
		if len(texts) > 1 {
			c.app.Display.Remark(fmt.Sprintf("# The encrypted version of the string #%d from %s.", i+1, t.from), display.Plain)
		}
		if t.name != "" {
			out.WriteString(t.name + ": ")
		}
		out.WriteString("!vault |\n")
		for line := range strings.Lines(string(ciphertext)) {
			out.WriteString(strings.Repeat(" ", 10) + line)
		}
	}
	if c.output == "" {
		c.output = stdio
	}
	if err := c.write(c.output, []byte(out.String()), private); err != nil {
		return err
	}
	c.tell(c.app.Stdout, "Encryption successful")
	return nil
}

func (c *command) gather(ctx context.Context, args []string, readStdin bool) ([]namedText, error) {
	var texts []namedText
	if c.strings.prompt {
		name, err := c.app.Ask(ctx, "Variable name (enter for no name): ")
		if err != nil {
			return nil, err
		}
		ask, prompt := c.app.AskSecret, "String to encrypt (hidden): "
		if c.strings.showInput {
			ask, prompt = c.app.Ask, "String to encrypt:"
		}
		text, err := ask(ctx, prompt)
		if err != nil {
			return nil, err
		}
		texts = append(texts, namedText{name, text, "the interactive prompt"})
	}
	if readStdin {
		c.tell(c.app.Stdin, "Reading plaintext input from stdin. (ctrl-d to end input, twice if your content does not already have a newline)")
		text, err := c.read(stdio)
		if err != nil {
			return nil, err
		}
		texts = append(texts, namedText{c.strings.stdinName, string(text), "stdin"})
	}
	for i, text := range slices.DeleteFunc(args, func(arg string) bool { return arg == stdio }) {
		t := namedText{text: text, from: "the command line args"}
		if i < len(c.strings.names) {
			t.name = c.strings.names[i]
		}
		texts = append(texts, t)
	}
	return texts, nil
}
