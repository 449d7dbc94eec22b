package sshtest

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"playc/modules/agent/launch"
)

func (s *Server) session(login ssh.ConnMetadata, request ssh.NewChannel) {
	channel, requests, err := request.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	ends := strings.ReplaceAll(login.RemoteAddr().String()+" "+login.LocalAddr().String(), ":", " ")
	env := []string{"HOME=" + s.Home, "USER=" + login.User(), "PATH=" + os.Getenv("PATH"), "SSH_CONNECTION=" + ends}
	terminal := false
	var process *launch.Process
	for r := range requests {
		var variable struct{ Name, Text string }
		var run struct{ Command string }
		ok := true
		switch {
		case r.Type == "env" && ssh.Unmarshal(r.Payload, &variable) == nil:
			env = append(env, variable.Name+"="+variable.Text)
		case r.Type == "pty-req":
			terminal = true
		case r.Type == "signal" && process != nil:
			process.Terminate()
		case r.Type == "exec" && process == nil && ssh.Unmarshal(r.Payload, &run) == nil:
			cmd := exec.Command(cmp.Or(s.options.Shell, "/bin/sh"), "-c", run.Command)
			cmd.Env, cmd.Dir = slices.Concat(env, s.options.Env), s.Home
			process, err = start(cmd, terminal)
			if _ = r.Reply(err == nil, nil); err == nil {
				go relay(channel, process)
			}
			continue
		default:
			ok = false
		}
		_ = r.Reply(ok, nil)
	}
	if process != nil {
		process.Stop()
	}
}

func start(cmd *exec.Cmd, terminal bool) (*launch.Process, error) {
	if terminal {
		return launch.StartOnTerminal(cmd, false)
	}
	launch.Detach(cmd)
	return launch.Start(cmd)
}

func relay(channel ssh.Channel, process *launch.Process) {
	go func() {
		_, _ = io.Copy(process.Stdin, channel)
		_ = process.Stdin.Close()
	}()
	var output sync.WaitGroup
	output.Go(func() { _, _ = io.Copy(channel, process.Stdout) })
	if process.Stderr != nil {
		output.Go(func() { _, _ = io.Copy(channel.Stderr(), process.Stderr) })
	}
	output.Wait()
	if code, err := process.Wait(); err == nil && code >= 0 {
		_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(struct{ Status uint32 }{uint32(code)}))
	}
	_ = channel.Close()
}
