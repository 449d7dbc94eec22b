package cli

import "playc/runtime/output"

func (app *App) printVersion() error {
	app.Display.Print(app.Program()+" [core 2.20.3]", output.Plain)
	return nil
}
