//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

const (
	directPort  = 2200
	delayedPort = 2250
	roundTrip   = 50 * time.Millisecond
)

func address(n int) string { return "127.0.1." + strconv.Itoa(10+n) }

func startHosts(count int) error {
	if count == 0 {
		return nil
	}
	if err := shell(`rm -rf /root/.ssh; mkdir -p /root/.ssh /run/sshd /srv/app
		ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519
		ssh-keygen -q -t ed25519 -N '' -f /run/sshd/key
		install -m 644 /root/.ssh/id_ed25519.pub /run/sshd/authorized
		useradd -m -s /bin/sh -p '*' deploy
		echo 'deploy ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/race`); err != nil {
		return err
	}
	for n := range count {
		if err := shell(`mkdir -p /srv/hosts/%[1]d/{app,home,root}; chown deploy /srv/hosts/%[1]d/home
			for port in %[3]d %[4]d; do echo "[%[2]s]:$port $(cat /run/sshd/key.pub)" >>/root/.ssh/known_hosts; done
			unshare --mount --uts sh -ec 'hostname web%[1]d; echo "%[2]s web%[1]d" >>/etc/hosts
				mount --bind /srv/hosts/%[1]d/app /srv/app
				mount --bind /srv/hosts/%[1]d/home /home/deploy
				mount --bind /srv/hosts/%[1]d/root /root
				/usr/sbin/sshd -f /dev/null -h /run/sshd/key -o ListenAddress=%[2]s:%[3]d \
					-o AuthorizedKeysFile=/run/sshd/authorized -o PidFile=none -o "Subsystem sftp internal-sftp"'
			until (: </dev/tcp/%[2]s/%[3]d) 2>/dev/null; do ((SECONDS < 10)); sleep 0.02; done`,
			n, address(n), directPort, delayedPort); err != nil {
			return err
		}
		listener, err := net.Listen("tcp", net.JoinHostPort(address(n), strconv.Itoa(delayedPort)))
		if err != nil {
			return err
		}
		go serveDelayed(listener, net.JoinHostPort(address(n), strconv.Itoa(directPort)))
	}
	return nil
}

// serveDelayed makes the server at target look a round trip away.
func serveDelayed(listener net.Listener, target string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			time.Sleep(roundTrip) // the TCP handshake
			far, err := net.Dial("tcp", target)
			if err != nil {
				near.Close()
				return
			}
			go relay(near, far)
			relay(far, near)
		}()
	}
}

func relay(source, sink net.Conn) {
	type packet struct {
		data []byte
		due  time.Time
	}
	inFlight := make(chan packet, 1<<12)
	go func() {
		defer close(inFlight)
		for buffer := make([]byte, 1<<18); ; {
			n, err := source.Read(buffer)
			inFlight <- packet{append([]byte(nil), buffer[:n]...), time.Now().Add(roundTrip / 2)}
			if err != nil {
				return
			}
		}
	}()
	for p := range inFlight {
		time.Sleep(time.Until(p.due))
		_, _ = sink.Write(p.data) // a closed sink ends the other direction, and that closes source
	}
	sink.Close()
}

func writeInventory(load workload, many int) error {
	text := []byte("[web]\n")
	for n := range load.sshHosts {
		text = fmt.Appendf(text, "web%d ansible_host=%s ansible_port=%d ansible_user=deploy\n", n, address(n), load.port)
	}
	text = append(text, "[many]\n"...)
	if load.name == "scale" {
		text = fmt.Appendf(text, "node[00001:%05d] ansible_connection=local\n", many)
	}
	return os.WriteFile(filepath.Join(workDir, "hosts"), text, 0o644)
}
