// Package install holds the commands that fit playc into a system: the links
// under Ansible's names, shell completion and manual pages.
package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/ir/diag"
	"playc/runtime/display"
)

// NewLink builds `playc link`.
func NewLink(app *cli.App) *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:   "link DIR [PROGRAM...]",
		Short: "Create Ansible's command names as links to playc",
		Long: "Creates a symbolic link to playc in DIR for each of Ansible's commands, or for those named.\n" +
			"If another file has one of the names, nothing is created.",
		Example: "  playc link ~/.local/bin ansible-playbook",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			names := programs(app)
			for _, name := range args[1:] {
				if !slices.Contains(names, name) {
					return cli.Usagef("playc does not stand in for %q (choose from %s)", name, strings.Join(names, ", "))
				}
			}
			if len(args) > 1 {
				names = slices.Compact(slices.Sorted(slices.Values(args[1:])))
			}
			self, err := os.Executable()
			if err != nil {
				return err
			}
			if remove {
				return unlink(app.Display, self, paths(args[0], names))
			}
			return link(app.Display, self, paths(args[0], names))
		},
	}
	cmd.Flags().BoolVar(&remove, "remove", false, "remove the links that lead to this playc, and nothing else")
	return cmd
}

// programs lists the Ansible commands that playc stands in for.
func programs(app *cli.App) (names []string) {
	for _, command := range app.Commands {
		if command.Program != "" {
			names = append(names, command.Program)
		}
	}
	return names
}

func paths(dir string, names []string) (all []string) {
	for _, name := range names {
		if runtime.GOOS == "windows" {
			name += ".exe"
		}
		all = append(all, filepath.Join(dir, name))
	}
	return all
}

func isLinkTo(path, self string) bool {
	if _, err := os.Readlink(path); err != nil {
		return false
	}
	target, err := os.Stat(path)
	own, ownErr := os.Stat(self)
	return err == nil && ownErr == nil && os.SameFile(target, own)
}

func link(out *display.Display, self string, paths []string) error {
	paths = slices.DeleteFunc(paths, func(path string) bool { return isLinkTo(path, self) })
	var taken diag.List
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			taken = append(taken, diag.Errorf(diag.Pos{}, "%s exists already, so no link was made.", path).
				WithHint("Choose a folder that comes earlier in PATH, or name only the other commands."))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if len(taken) > 0 {
		return taken
	}
	for _, path := range paths {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.Symlink(self, path); err != nil {
			return err
		}
		out.Print(path+" -> "+self, display.Plain)
	}
	return nil
}

func unlink(out *display.Display, self string, paths []string) error {
	for _, path := range paths {
		if isLinkTo(path, self) {
			if err := os.Remove(path); err != nil {
				return err
			}
			out.Print("removed "+path, display.Plain)
		}
	}
	return nil
}
