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

// CoreVersion is the release of ansible-core that playc matches.
const CoreVersion = "2.20.3"

// jinjaVersion is the release of Jinja that playc matches. Public roles read it from `ansible --version`.
const jinjaVersion = "3.1.6"

// version is set by the Makefile.
var version string

// Version is playc's own version.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return cmp.Or(version, "devel")
}

func (app *App) printVersion(cmd *cobra.Command) error {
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
		app.Program() + " [core " + CoreVersion + "]",
		"config file = " + cmp.Or(app.Config.File(), "None"),
		"configured module search path = " + value.Repr(value.Strings(app.Config.List("DEFAULT_MODULE_PATH"))),
		"ansible collection location = " + strings.Join(app.Config.List("COLLECTIONS_PATHS"), string(filepath.ListSeparator)),
		"executable location = " + executable,
		"jinja version = " + jinjaVersion,
		"playc version = " + Version() + " (" + runtime.Version() + " " + runtime.GOOS + "/" + runtime.GOARCH + ")",
	}, "\n  ")
}
