package golden

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// browser drives one tab of headless Chromium through its DevTools pipe.
type browser struct {
	t       *testing.T
	in      *os.File
	out     *bufio.Reader
	calls   int
	session string
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium")
	}
	commands, in, err := os.Pipe()
	must(t, err)
	out, answers, err := os.Pipe()
	must(t, err)
	must(t, out.SetDeadline(time.Now().Add(3*time.Minute)))
	profile, err := os.MkdirTemp("", "chromium")
	must(t, err)
	cmd := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--window-size=1240,1000",
		"--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--host-resolver-rules=MAP * ~NOTFOUND")
	if os.Geteuid() == 0 { // Chromium will not start as root otherwise
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{commands, answers}, &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	commands.Close()
	answers.Close()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		in.Close()
		out.Close()
		os.RemoveAll(profile)
	})

	b := &browser{t: t, in: in, out: bufio.NewReader(out)}
	var tab struct{ TargetID, SessionID string }
	b.call("Target.createTarget", map[string]any{"url": "about:blank"}, &tab)
	b.call("Target.attachToTarget", map[string]any{"targetId": tab.TargetID, "flatten": true}, &tab)
	b.session = tab.SessionID
	b.call("Page.enable", nil, new(any))
	return b
}

type devToolsMessage struct {
	ID            int
	Method        string
	Result, Error json.RawMessage
}

func (b *browser) send(method string, params map[string]any) {
	b.calls++
	request := map[string]any{"id": b.calls, "method": method}
	if params != nil {
		request["params"] = params
	}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	text, err := json.Marshal(request)
	must(b.t, err)
	_, err = b.in.Write(append(text, 0))
	must(b.t, err)
}

func (b *browser) await(wanted func(devToolsMessage) bool) devToolsMessage {
	for {
		var message devToolsMessage
		text, err := b.out.ReadBytes(0)
		must(b.t, err)
		must(b.t, json.Unmarshal(text[:len(text)-1], &message))
		if message.Error != nil {
			b.t.Fatalf("Chromium: %s", message.Error)
		} else if wanted(message) {
			return message
		}
	}
}

func (b *browser) call(method string, params map[string]any, result any) {
	b.send(method, params)
	must(b.t, json.Unmarshal(b.await(func(m devToolsMessage) bool { return m.ID == b.calls }).Result, result))
}

func (b *browser) open(p *project, name string) {
	b.send("Page.navigate", map[string]any{"url": "file://" + filepath.Join(p.dir, name)})
	b.await(func(m devToolsMessage) bool { return m.Method == "Page.loadEventFired" })
}

// eval runs JavaScript in the page, and returns its last value as text. $ and $$ select elements.
func (b *browser) eval(script string) string {
	b.t.Helper()
	var answer struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", map[string]any{"expression": script + ` + ""`, "includeCommandLineAPI": true}, &answer)
	if answer.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", script, answer.ExceptionDetails)
	}
	return answer.Result.Value
}
