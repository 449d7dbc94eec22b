//go:build linux

package main

import (
	"errors"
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

// clientConfig is ssh_config as it was at the start. A project may rewrite its host's, which is not meant for the controller.
const clientConfig = "/run/sshd/client"

func address(n int) string { return "127.0.1." + strconv.Itoa(10+n) }

// startHosts lets each server take 100 logins at once, since in crowd one stands for hundreds of hosts.
func startHosts(count int) error {
	if count == 0 {
		return nil
	}
	if err := shell(`rm -rf /root/.ssh; mkdir -p /root/.ssh /run/sshd /srv/app
		ssh-keygen -q -t ed25519 -N '' -f /root/.ssh/id_ed25519
		ssh-keygen -q -t ed25519 -N '' -f /run/sshd/key
		install -m 644 /root/.ssh/id_ed25519.pub /run/sshd/authorized
		cp /etc/ssh/ssh_config ` + clientConfig + `
		useradd -m -s /bin/sh -p '*' deploy
		echo 'deploy ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/bench`); err != nil {
		return err
	}
	for n := range count {
		if err := shell(`mkdir -p /srv/hosts/%[1]d/{app,home,root}; chown deploy /srv/hosts/%[1]d/home
			for port in %[3]d %[4]d; do echo "[%[2]s]:$port,[*.web%[1]d]:$port $(cat /run/sshd/key.pub)" >>/root/.ssh/known_hosts; done
			unshare --mount --uts sh -ec 'hostname web%[1]d; echo "%[2]s web%[1]d" >>/etc/hosts
				mount --bind /srv/hosts/%[1]d/app /srv/app
				mount --bind /srv/hosts/%[1]d/home /home/deploy
				mount --bind /srv/hosts/%[1]d/root /root
				/usr/sbin/sshd -f /dev/null -h /run/sshd/key -o ListenAddress=%[2]s:%[3]d \
					-o AuthorizedKeysFile=/run/sshd/authorized -o PidFile=none -o MaxStartups=100 -o "Subsystem sftp internal-sftp"'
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

// writeInputs writes the inventory, and whatever else depends on the workload's size.
func writeInputs(load workload) error {
	text := []byte("[web]\n")
	for n := range load.sshHosts {
		text = fmt.Appendf(text, "web%d ansible_host=%s ansible_port=%d ansible_user=deploy\n", n, address(n), load.port)
	}
	text = append(text, "[many]\n"...)
	var err error
	switch load.name {
	case "scale", "peers":
		text = fmt.Appendf(text, "node[00001:%05d] ansible_connection=local\n", load.size)
	case "items":
		text = fmt.Appendf(text, "localhost ansible_connection=local size=%d\n", load.size)
	case "diff":
		err = writeFleet(load.size)
	case "tasks":
		err = writeTasks(load.size)
	case "crowd": // each name is a login of its own
		for n := range load.sshHosts {
			text = fmt.Appendf(text, "node[%d:%d:%d].web%[1]d ansible_port=%[4]d ansible_user=deploy\n", n, load.size-1, load.sshHosts, load.port)
			err = errors.Join(err, shell("seq -f '%s node%%g.web%d' %[2]d %d %d >>/etc/hosts", address(n), n, load.sshHosts, load.size-1))
		}
	}
	return errors.Join(err, os.WriteFile(filepath.Join(workDir, "hosts"), text, 0o644))
}

func writeTasks(count int) error {
	text := []byte("- hosts: localhost\n  gather_facts: false\n  tasks:\n")
	for n := range count / 4 {
		text = fmt.Appendf(text, `    - {name: Look %[1]d, stat: {path: /srv/%[1]d}, register: seen%[1]d}
    - {name: Note %[1]d, set_fact: {word%[1]d: "{{ seen%[1]d.stat.exists | ternary('there', 'absent') }}"}}
    - {name: Tell %[1]d, debug: {msg: "%[1]d is {{ word%[1]d }}"}, when: "%[1]d is even"}
    - {name: Test %[1]d, assert: {that: word%[1]d == 'absent', quiet: true}}
`, n)
	}
	return os.WriteFile(filepath.Join(workDir, "tasks.yml"), text, 0o644)
}
