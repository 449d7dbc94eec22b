package login

import (
	"bufio"
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"playc/modules/agent/launch"
)

// stockGuards are how distributions' start-up files leave at once when the shell is not interactive, without spaces.
var stockGuards = []string{`case$-in*i*);;*)return;;esac`, `[-z"$PS1"]&&return`, `[-z"${PS1-}"]&&return`, `[[$-!=*i*]]&&return`}

// startsIdle reports whether the login shell is sure to run nothing before a command.
func startsIdle(etc string) bool {
	switch filepath.Base(os.Getenv("SHELL")) {
	case "sh", "dash", "ash", "ksh", ".":
		return true
	case "bash":
		return os.Getenv("BASH_ENV") == "" && isIdle(etc+"/bash.bashrc") && isIdle(os.Getenv("HOME")+"/.bashrc")
	}
	return false
}

func isIdle(file string) bool {
	content, _ := os.ReadFile(file)
	var code strings.Builder
	for line := range strings.Lines(string(content)) {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
			code.WriteString(strings.Join(words, ""))
		}
	}
	return code.Len() == 0 || slices.ContainsFunc(stockGuards, func(guard string) bool { return strings.HasPrefix(code.String(), guard) })
}

// runStartUp starts the login shell as sshd would, and returns what a command inherits from it.
// Start-up files are programs, so only running them tells what they read. A failure equals nothing.
func runStartUp() string {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, os.Getenv("SHELL"), "-c", `exec /bin/sh -c 'echo playc-login; env; umask; ulimit -a; pwd; echo playc-end'`)
	cmd.Env = []string{"PATH=/usr/local/bin:/usr/bin:/bin"}
	for _, name := range []string{"HOME", "USER", "LOGNAME", "SHELL", "SSH_CLIENT", "SSH_CONNECTION", "BASH_ENV"} {
		if text, set := os.LookupEnv(name); set {
			cmd.Env = append(cmd.Env, name+"="+text)
		}
	}
	launch.Detach(cmd)
	out, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		return rand.Text()
	}
	defer func() { _ = cmd.Wait() }() // the last line tells whether it worked
	// A job that the files have started may hold the pipe for ever.
	defer context.AfterFunc(ctx, func() { _ = out.Close() })()
	var said strings.Builder
	for lines := bufio.NewScanner(out); lines.Scan(); said.WriteString(lines.Text() + "\n") {
		if lines.Text() == "playc-end" {
			_, inherited, _ := strings.Cut(said.String(), "playc-login\n")
			return inherited
		}
	}
	_ = out.Close()
	return rand.Text()
}

func inBackground(work func() string) func() string {
	result := sync.OnceValue(work)
	go result()
	return result
}
