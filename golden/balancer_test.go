//go:build slow

package golden

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var rollouts = flag.Int("rollouts", 2, "how many rolling restarts each engine does behind HAProxy")

// Two hosts are restarted in turn while a client asks the balancer fifty times a second. Each line is one run's failures.
const balanced = `
-- cmd --
sshd_up
install -d -o deploy /srv/w
haproxy -D -f haproxy.cfg
for host in 1 2; do su deploy -c "/srv/case/restart 127.0.0.$host"; done
for engine in $(cat engines); do
  sleep 4 # both hosts are in the pool again
  ./client >failures &
  $engine -i hosts site.yml -e "release=$engine" >log 2>&1 || cat log >&2
  touch stop && wait $! && rm stop
  echo "$engine $(grep -c 'RUNNING HANDLER \[Restart' log) $(cat failures)"
done
-- haproxy.cfg --
defaults
  mode http
  timeout connect 1s
  timeout client 5s
  timeout server 5s
  retries 3
  option redispatch 1
  retry-on all-retryable-errors
listen web
  bind 127.0.0.1:8000
  default-server check inter 1s fall 1 rise 3
  server one 127.0.0.1:8001
  server two 127.0.0.2:8001
-- restart --
#!/bin/sh
cd /srv/w
[ ! -f "$1.pid" ] || { kill "$(cat "$1.pid")" && sleep 1.2; }
echo up >index.html
setsid busybox httpd -f -p "$1:8001" </dev/null >/dev/null 2>&1 &
echo $! >"$1.pid"
-- client --
#!/usr/bin/python3
import os, time, urllib.request
direct, failures = urllib.request.build_opener(urllib.request.ProxyHandler({})), 0
for _ in range(50 * 120):
    if os.path.exists("stop"):
        break
    try:
        direct.open("http://127.0.0.1:8000/", timeout=5).read()
    except OSError:
        failures += 1
    time.sleep(0.02)
print(failures)
-- hosts --
127.0.0.[1:2] ansible_port=2222 ansible_user=deploy
-- site.yml --
- hosts: all
  serial: 1
  tasks:
    - {file: {path: "/srv/w/{{ inventory_hostname }}/{{ item }}", state: directory}, loop: [etc, log, run, data]}
    - copy: {dest: "/srv/w/{{ inventory_hostname }}/etc/{{ item }}", content: "{{ release }}"}
      loop: [pool, limits, routes, version]
      notify: Restart
  handlers:
    - {name: Restart, command: "/srv/case/restart {{ inventory_hostname }}"}
    - {name: Wait, listen: Restart, wait_for: {host: "{{ inventory_hostname }}", port: 8001}}
`

func TestARollingRestartFailsNoMoreRequestsThanTheReferences(t *testing.T) {
	sandbox := needSandbox(t)
	needPrograms(t, "\nNeeds: haproxy busybox")
	const playc = "/srv/bin/ansible-playbook"
	theirs := reference(t) + "/ansible-playbook"
	archive := txtar.Parse(fmt.Appendf(nil, "%s-- engines --\n%s %s\n", balanced, theirs, playc))
	failed := map[string][]int{}
	total := map[string]int{}
	for range *rollouts {
		out, stderr := runCase(t, sandbox, *archive, false)
		for line := range strings.Lines(strings.TrimSuffix(out, "[exit 0]\n")) {
			words := strings.Fields(line)
			if len(words) != 3 || words[1] != "2" || stderr != "" {
				t.Fatalf("a run did not restart both hosts:\n%s%s", out, stderr)
			}
			count, err := strconv.Atoi(words[2])
			must(t, err)
			failed[words[0]], total[words[0]] = append(failed[words[0]], count), total[words[0]]+count
		}
	}
	t.Logf("failed requests: playc %v, the reference %v", failed[playc], failed[theirs])
	if len(failed[playc]) != *rollouts || total[playc] > total[theirs] {
		t.Error("playc failed more")
	}
}
