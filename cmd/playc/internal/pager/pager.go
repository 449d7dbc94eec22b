// Package pager shows a document a screen at a time, where there is a screen.
package pager

import (
	"context"
	"io"
	"os/exec"
	"strings"

	"playc/builtins/gate"
	"playc/cmd/playc/internal/cli"
)

// Show sends text to the user's pager if stdout is a terminal, and otherwise prints it.
func Show(ctx context.Context, app *cli.App, text string) error {
	if !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	if command := app.Config.String("PAGER"); cli.IsTerminal(app.Stdout) && strings.TrimSpace(command) != "" {
		if _, err := exec.LookPath(strings.Fields(command)[0]); err == nil {
			pager := gate.Command(ctx, "sh", "-c", command)
			pager.Env = append([]string{"LESS=FRSX"}, app.Environ...)
			pager.Stdin, pager.Stdout, pager.Stderr = strings.NewReader(text), app.Stdout, app.Stderr
			if app.Display.Flush() == nil && pager.Start() == nil {
				_ = pager.Wait() // how the user leaves the pager is no failure of the command
				return nil
			}
		}
	}
	_, err := io.WriteString(app.Display, text)
	return err
}
