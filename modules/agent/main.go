package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"playc/modules"
	"playc/modules/agent/launch"
	"playc/modules/agent/login"
	"playc/modules/module"
)

// Main is an agent process, and returns its exit code. The arguments are launch.Flag and one of:
//
//	serve MARKER [FOLDER]   answer calls on the standard streams, working in FOLDER
//	once MARKER FOLDER      the same, from a temporary copy that removes itself
//	job                     run the async job that standard input describes
func Main(args []string) int {
	// The signals are caught, since ignoring them would pass on to commands.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGHUP, os.Interrupt)
	defer stop()

	err := errors.New("this program is started by playc, and has no use by itself")
	switch {
	case len(args) < 2 || args[0] != launch.Flag:
	case args[1] == "job":
		err = runJob(context.WithoutCancel(ctx), modules.Run, os.Stdin, os.Stdout)
	case len(args) > 2 && (args[1] == "serve" || args[1] == "once"):
		err = serveStandardStreams(ctx, launch.Marker(args[2]), args[1] == "once", args[3:])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "playc-agent:", err)
		return 1
	}
	return 0
}

// Executable is a path to the running program that works, on Linux, even after its file is replaced or removed.
func Executable() (string, error) {
	const own = "/proc/self/exe"
	if _, err := os.Stat(own); err == nil && runtime.GOOS == "linux" {
		return own, nil
	}
	return filepath.Abs(executablePath())
}

func executablePath() string {
	if path, err := os.Executable(); err == nil {
		return path
	}
	return os.Args[0] // a chroot may have no /proc
}

func serveStandardStreams(ctx context.Context, marker launch.Marker, temporary bool, folder []string) error {
	executable, err := Executable()
	if err != nil {
		return err
	}
	if len(folder) > 0 && (!temporary || os.Geteuid() == 0) { // other users' agents make way by themselves
		leaveSharedFolder(executable, temporary, marker, folder[0])
	}
	if temporary {
		path, _ := filepath.Abs(os.Args[0])
		remove := func() {
			_ = os.Remove(path)
			_ = os.Remove(filepath.Dir(path))
		}
		if filepath.Base(executable) == filepath.Base(path) { // children are started from the file itself
			defer remove()
		} else {
			remove()
		}
	}
	enterFolder(folder)
	in, out, err := takeStandardStreams()
	if err != nil {
		return err
	}
	if limit := login.TightLimit(); limit != "" {
		_, err := io.WriteString(out, marker.Line(launch.Limited+limit))
		return err
	}
	options := Options{Run: modules.Run, Executable: executable, Marker: marker, abandoned: onAbandoned()}
	if _, err := io.WriteString(out, marker.Line(fmt.Sprint(launch.Ready, " ", os.Getpid()))); err != nil {
		return err
	}
	module.MayOwnTerminal()
	defer module.ReleaseTerminal()
	return Serve(ctx, in, out, options)
}

// enterFolder goes back to the login's folder. A user who cannot enter that starts elsewhere, as in the reference.
func enterFolder(login []string) {
	if len(login) == 0 && canEnter(".") {
		return
	}
	for _, folder := range append(login, os.Getenv("HOME"), os.TempDir(), "/") {
		if canEnter(folder) && os.Chdir(folder) == nil {
			_ = os.Setenv("PWD", folder)
			_ = os.Unsetenv("OLDPWD")
			return
		}
	}
}
