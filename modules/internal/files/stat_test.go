//go:build unix

package files

import (
	"net"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"playc/ir/value"
	"playc/modules/internal/fixture"
	"playc/modules/module"
)

func TestMIMETypesAreThoseOfFile(t *testing.T) {
	if _, err := exec.LookPath("file"); err != nil {
		t.Skip("needs file")
	}
	t.Chdir(fixture.Tree(t, map[string]string{"text": "words\n", "empty": "", "link": "-> text", "broken": "-> nowhere"}))
	socket, err := net.Listen("unix", "socket")
	if err != nil || syscall.Mkfifo("pipe", 0o600) != nil {
		t.Fatal("cannot make a socket and a pipe", err)
	}
	defer socket.Close()
	for _, env := range [][]string{nil, {"POSIXLY_CORRECT=1"}} {
		for _, path := range []string{".", "text", "empty", "link", "broken", "socket", "pipe", "/dev/null"} {
			file := exec.Command("file", "--brief", "--mime-type", "--mime-encoding", path)
			file.Env = env
			out, _ := file.Output()
			want := strings.TrimSpace(string(out))
			if !strings.Contains(want, "; charset=") {
				want = "unknown; charset=unknown"
			}
			found, _ := module.Run(t.Context(), &statSpec, &module.Request{Args: module.Fields("path", path), Env: env}, nil).At("stat").(*value.Dict)
			if got := value.Text(found.At("mimetype")) + "; charset=" + value.Text(found.At("charset")); got != want {
				t.Errorf("%s under %v: got %s, want %s", path, env, got, want)
			}
		}
	}
}
