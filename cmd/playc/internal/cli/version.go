package cli

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"playc/ir/value"
	"playc/runtime/display"
)

// releaseFlag chooses the release of ansible-core to follow.
const releaseFlag = "ansible-core"

// jinjaVersion is the release of Jinja that playc matches. Public roles read it from `ansible --version`.
const jinjaVersion = "3.1.6"

// version is set by the Makefile.
var version string

// Version is playc's own version.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "devel"
}

// printVersion reads no flag but the release, so that it works on a command line that is otherwise wrong.
func (app *App) printVersion(cmd *cobra.Command, args []string) error {
	for i, arg := range args {
		release, attached := strings.CutPrefix(arg, "--"+releaseFlag+"=")
		if follows := i > 0 && args[i-1] == "--"+releaseFlag; attached || follows {
			if err := cmd.Flags().Set(releaseFlag, release); err != nil {
				return usageError{err}
			}
		}
	}
	if err := app.Configure(cmd); err != nil {
		return err
	}
	app.Display.Print(app.versionText(), display.Plain)
	return nil
}

// versionText leads with ansible-core's version, since Packer and Molecule take the first number that they find.
func (app *App) versionText() string {
	executable, err := exec.LookPath(app.invokedAs)
	if err != nil {
		executable, _ = os.Executable()
	}
	return strings.Join([]string{
		app.Program() + " [core " + app.Config.Dialect().String() + "]",
		"config file = " + cmp.Or(app.Config.File(), "None"),
		"configured module search path = " + value.Repr(value.Strings(app.Config.List("DEFAULT_MODULE_PATH"))),
		"ansible collection location = " + strings.Join(app.Config.List("COLLECTIONS_PATHS"), string(filepath.ListSeparator)),
		"executable location = " + executable,
		"jinja version = " + jinjaVersion,
		"playc version = " + Version() + " (" + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH + ")",
	}, "\n  ")
}
