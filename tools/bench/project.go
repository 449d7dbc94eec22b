//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// projectDir holds a copy of the folder that -project names.
const projectDir = "/srv/project"

// projectWorkloads run anybody's playbook beside a real systemd. Every host of its inventory is the sandbox.
var projectWorkloads = []workload{
	{name: "here", converged: true, summary: "the project that -project names, converged, over the local connection"},
	{name: "near", sshHosts: 1, port: directPort, converged: true, summary: "the same over SSH"},
	{name: "far", sshHosts: 1, port: delayedPort, converged: true, summary: "the same 50 ms away"},
}

func (load workload) isProject() bool { return slices.ContainsFunc(projectWorkloads, load.is) }

func (load workload) is(other workload) bool { return load.name == other.name }

// installProject copies the project, and runs its setup.sh if it has one. The sandbox has no network, so that is the place for a local package source.
func installProject(opts options) error {
	return shell(`cp -aL %q %s; cd %[2]s; rm -f /usr/sbin/policy-rc.d; [ ! -e setup.sh ] || bash -e setup.sh >&2`, opts.project, projectDir)
}

func projectContenders(opts options, load workload, env []string) ([]*contender, error) {
	reach := "[all:vars]\nansible_connection=local\n"
	if load.sshHosts > 0 {
		reach = fmt.Sprintf("[all:vars]\nansible_host=%s\nansible_port=%d\nansible_user=deploy\n", address(0), load.port)
	}
	words := append(strings.Fields(opts.arguments), "-i", workDir+"/reach")
	field := []*contender{{name: engine, dir: projectDir, env: env, argv: append([]string{workDir + "/ansible-playbook"}, words...)}}
	if !opts.alone {
		field = append(field, &contender{name: reference, dir: projectDir, env: env, argv: append([]string{opts.reference + "/ansible-playbook"}, words...)})
	}
	return field, os.WriteFile(workDir+"/reach", []byte(reach), 0o644)
}

var commandTime = regexp.MustCompile(`"delta": "(\d+):(\d\d):([\d.]+)"`)

// ownCommands runs a converged project once more, and returns what its commands take, with a round trip for each on a delayed link.
func ownCommands(c *contender, load workload) (time.Duration, error) {
	verbose := *c
	verbose.argv = append(slices.Clone(c.argv), "-v")
	run, err := verbose.time()
	var total time.Duration
	for _, m := range commandTime.FindAllStringSubmatch(run.output, -1) {
		spent, _ := time.ParseDuration(m[1] + "h" + m[2] + "m" + m[3] + "s") // the pattern leaves nothing to fail
		if total += spent; load.port == delayedPort {
			total += roundTrip
		}
	}
	return total, err
}
