package adhoc

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"playc/builtins/catalog"
	"playc/modules/module"
	"playc/parse/playbook"
)

// lineReader reads plain lines from a pipe. On a terminal it adds editing, history and completion.
func (c *console) lineReader() func(ctx context.Context, prompt string) (string, error) {
	app := c.app
	keyboard, ok := app.Stdin.(*os.File)
	if !ok || !app.Interactive() || app.Columns() == 0 {
		return app.Ask
	}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keyboard, app.Stdout}, "")
	editor.AutoCompleteCallback = func(line string, cursor int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		head := c.complete(line[:cursor])
		return head + line[cursor:], len(head), true
	}
	return func(ctx context.Context, prompt string) (string, error) {
		if err := editor.SetSize(app.Columns(), 24); err != nil {
			return "", err
		}
		editor.SetPrompt(prompt)
		return app.AskRaw(ctx, keyboard, editor.ReadLine)
	}
}

// complete lengthens the last word of a line as far as all its candidates agree.
func (c *console) complete(line string) string {
	start := strings.LastIndexAny(line, " ,:&!") + 1
	matches := slices.DeleteFunc(c.candidates(line[:start]), func(word string) bool { return !strings.HasPrefix(word, line[start:]) })
	if len(matches) == 0 {
		return line
	}
	common, last := slices.Min(matches), slices.Max(matches)
	for !strings.HasPrefix(last, common) {
		common = common[:len(common)-1]
	}
	return line[:start] + strings.ToValidUTF8(common, "")
}

func (c *console) candidates(before string) (words []string) {
	switch command, _, _ := strings.Cut(before, " "); command {
	case "", "help":
		for _, command := range consoleCommands() {
			words = append(words, command.name+" ")
		}
		for _, name := range catalog.NativeNames() {
			words = append(words, playbook.ShortName(name)+" ")
		}
	case "cd":
		words = append(c.session.GroupNames(), c.session.Inventory.Hosts()...)
	default:
		if action, err := c.session.Engine.Project().Catalog.Action(command, nil); err == nil {
			spec := action.Module
			if action.Native != nil && action.Native.Spec != nil {
				spec = action.Native.Spec
			}
			for _, param := range cmp.Or(spec, &module.Spec{}).AllParams() {
				words = append(words, param.Name+"=")
			}
		}
	}
	return words
}
