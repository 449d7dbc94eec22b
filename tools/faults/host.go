//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

const base = "/srv/faults"

//go:embed prepare.sh
var preparation string

func prepare(engine string, hosts int) error {
	cmd := exec.Command("bash", "-euc", preparation, "prepare", base, engine, strconv.Itoa(hosts))
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

// host is a user with a small disk for a home. It serves one seed at a time.
type host struct{ number int }

func (h host) user() string { return fmt.Sprint("fault", h.number) }
func (h host) home() string { return base + "/homes/" + h.user() }

// processes lists what runs on the host: every process of a login works in its home, or below.
func (h host) processes() (found []string) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if folder, _ := os.Readlink("/proc/" + entry.Name() + "/cwd"); strings.HasPrefix(folder+"/", h.home()+"/") {
			found = append(found, strings.ReplaceAll(read("/proc/"+entry.Name()+"/cmdline"), "\x00", " "))
		}
	}
	return found
}

func (h host) fillDisk() {
	if file, err := os.Create(h.home() + "/filling"); err == nil {
		_, _ = io.Copy(file, zeros{}) // it ends with the error that is wanted
		_ = file.Close()
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

// network carries a seed's connections, each to an sshd of its own.
type network struct {
	listener net.Listener
	flowing  sync.RWMutex
	passed   [2]atomic.Int64 // bytes to the host, and from it
	onBytes  func(direction int, total int64)

	mu    sync.Mutex
	links []link
}

type link struct {
	near, far net.Conn
	sshd      int
}

func (n *network) serve() {
	for {
		near, err := n.listener.Accept()
		if err != nil {
			return
		}
		if err := n.connect(near); err != nil {
			fmt.Fprintln(os.Stderr, "faults:", err)
			_ = near.Close()
		}
	}
}

func (n *network) connect(near net.Conn) error {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "link"), os.NewFile(uintptr(pair[1]), "link")
	defer ours.Close()
	defer theirs.Close()
	far, err := net.FileConn(ours)
	if err != nil {
		return err
	}
	sshd := exec.Command("/usr/sbin/sshd", "-i", "-q", "-f", base+"/sshd_config")
	sshd.Stdin, sshd.Stdout, sshd.Dir = theirs, theirs, "/"
	sshd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := sshd.Start(); err != nil {
		return err
	}
	go func() { _ = sshd.Wait() }()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.links = append(n.links, link{near, far, sshd.Process.Pid})
	go n.relay(0, far, near)
	go n.relay(1, near, far)
	return nil
}

func (n *network) relay(direction int, to, from net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 32<<10); ; {
		size, err := from.Read(buffer)
		n.onBytes(direction, n.passed[direction].Add(int64(size)))
		n.flowing.RLock()
		_, failed := to.Write(buffer[:size])
		n.flowing.RUnlock()
		if err != nil || failed != nil {
			return
		}
	}
}

func (n *network) each(do func(link)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, l := range n.links {
		do(l)
	}
	n.links = nil
}

func (n *network) cut() { n.each(func(l link) { _ = l.near.Close(); _ = l.far.Close() }) }

// killServers kills each sshd that this network has started, and the one that it has forked for the user.
func (n *network) killServers() {
	n.each(func(l link) {
		if strings.HasPrefix(read(fmt.Sprintf("/proc/%d/comm", l.sshd)), "sshd") {
			forked := read(filepath.Join("/proc", strconv.Itoa(l.sshd), "task", strconv.Itoa(l.sshd), "children"))
			for _, word := range append(strings.Fields(forked), strconv.Itoa(l.sshd)) {
				if pid, err := strconv.Atoi(word); err == nil {
					_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended by itself
				}
			}
		}
	})
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}
