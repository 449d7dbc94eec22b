package sshconn

import (
	"crypto/rand"
	"encoding/binary"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"playc/runtime/transport/internal/sshconf"
)

// maxSocketPath leaves room for the suffix under which ssh first makes a socket.
const maxSocketPath = 86

// masterArgs are the reference's default. They come last, so that the user's own count.
var masterArgs = []string{"-o", "ControlMaster=auto", "-o", "ControlPersist=60s"}

// shares reports whether the reference's tasks would share one login, so that a task that locks the door does not stop the next.
func (s *Settings) shares(config *sshconf.Config) bool {
	return !s.ArgsGiven || config.Named("controlpersist") != "" && !config.Off("controlpersist") && config.Get("controlmaster") != "" && !config.Off("controlmaster")
}

// controlPath is the control_path setting as ssh takes it, or "".
func (s *Settings) controlPath() string {
	return strings.NewReplacer("%(directory)s", s.ControlDir, "%%", "%").Replace(s.ControlPath)
}

// openMaster returns the path of the user's own ControlMaster, or "" if none is open.
func openMaster(config *sshconf.Config) string {
	for _, path := range config.Paths("controlpath") {
		if isSocket(path) {
			return path
		}
	}
	return ""
}

func isSocket(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&fs.ModeSocket != 0
}

// newMasterPath returns a place for the socket of a ControlMaster that is one connection's own, or "".
func newMasterPath(folder string) string {
	path := filepath.Join(folder, "playc-"+rand.Text()[:10])
	if !filepath.IsAbs(path) || len(path) > maxSocketPath || strings.ContainsAny(path, "% \t\"") || os.MkdirAll(folder, 0o700) != nil {
		return ""
	}
	// ssh gives up where it cannot make the socket.
	listener, err := net.Listen("unix", path)
	if err != nil {
		return ""
	}
	_ = listener.Close()
	return path
}

// stopMaster has a ControlMaster exit when its commands have ended, as `ssh -O stop` does, but without another process.
func stopMaster(path string) {
	const hello, version, stopListening = 1, 4, 0x10000009 // from OpenSSH's PROTOCOL.mux
	c, err := net.DialTimeout("unix", path, time.Second)
	if err != nil {
		return
	}
	defer c.Close()
	_ = c.SetDeadline(time.Now().Add(200 * time.Millisecond))
	if binary.Write(c, binary.BigEndian, []uint32{8, hello, version, 8, stopListening, 0}) == nil {
		_, _ = io.ReadFull(c, make([]byte, 24)) // its own hello, and its answer
	}
}
