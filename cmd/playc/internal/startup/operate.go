package startup

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/modules/agent/hostlock"
	"playc/runtime/config"
	"playc/runtime/event"
	"playc/runtime/transport"
)

// AddOwn adds flags that stand for playc's own settings of the same names.
func AddOwn(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		setting := config.Find("playc." + strings.ReplaceAll(name, "-", "_"))
		cli.Setting(cmd.Flags(), name, "", strings.Replace(setting.Note, "this file", "this `file`", 1), setting.Name)
		cli.Own(cmd.Flags(), name)
	}
}

// AddLock adds --lock and --lock-wait.
func AddLock(cmd *cobra.Command) { AddOwn(cmd, "lock", "lock-wait") }

// Locking returns how the command's runs lock their hosts, or nil if they do not. Sessions with the same Holder share their locks.
func (f *Flags) Locking(app *cli.App) *transport.Locking {
	cfg := app.Config
	_, origin, _ := cfg.Value("playc.lock_wait")
	if !cfg.Bool("playc.lock") && origin != "cli" {
		return nil
	}
	if f.Holder == nil {
		f.Holder = newHolder(app, f.Playbooks)
	}
	return &transport.Locking{Holder: *f.Holder, File: cfg.String("playc.lock_file"), Wait: time.Duration(min(max(0, cfg.Int("playc.lock_wait")), 1e9)) * time.Second}
}

func newHolder(app *cli.App, playbooks []string) *hostlock.Holder {
	user, what := app.User(), app.Program()
	if person, _ := app.Config.Env("SUDO_USER"); person != "" {
		user = person
	}
	if len(playbooks) > 0 {
		what = filepath.Base(playbooks[0])
	}
	machine, _ := os.Hostname() // the user and the process still say something
	return &hostlock.Holder{Run: rand.Text(), Began: time.Now().UnixNano(), Who: fmt.Sprintf("%s@%s (process %d, %s)", user, machine, os.Getpid(), what)}
}

// Print has the session's runs printed by a format of the caller's, in place of the one that the settings choose.
func (s *Session) Print(format event.Consumer) { s.formats.Stdout = format }

// attended reports whether a person is looking. ansible-runner and CI systems give a run a terminal that nobody is.
func attended(app *cli.App) bool {
	kind, _ := app.Config.Env("TERM")
	_, runner := app.Config.Env("AWX_ISOLATED_DATA_DIR")
	ci, _ := app.Config.Env("CI")
	return !runner && ci == "" && kind != "" && kind != "dumb" && app.Columns() > 0 && !strings.Contains(app.Config.String("DEFAULT_STDOUT_CALLBACK"), "json")
}
