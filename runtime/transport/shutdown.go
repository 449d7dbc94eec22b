package transport

import (
	"regexp"
	"sync"
	"time"

	"playc/ir/value"
	"playc/modules/agent"
)

// A host that has gone looks just like one whose sshd is restarting, and only waiting tells them apart.
// So playc goes by what it has told the host to do: one that was told to shut down is not waited for.

// shutdownTakes is how long after such a command a closed link is put down to it. Plain `shutdown` waits a minute.
const shutdownTakes = 2 * time.Minute

// shutsDown finds a command that stops the system, in a command line or in argv.
var shutsDown = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[\n;&|('"]|bin/|\b(sudo|nohup|exec|then|do|systemctl)\s+(-\S+\s+)*)\s*` +
		`(reboot|poweroff|halt|shutdown|kexec|(tel)?init\s+[06])($|[\s;&|)'"])|/proc/sysrq-trigger`)
})

// shutdowns are the machines that were told to shut down.
type shutdowns struct{ told sync.Map } // Target.machine to time.Time

func (s *shutdowns) note(t Target, call agent.Call) {
	if t.IsLocal() {
		return
	}
	var lines []value.Value
	if r := call.Request; r != nil && !r.Check {
		lines = []value.Value{r.Args.At("_raw_params"), r.Args.At("cmd"), r.Args.At("argv")}
	} else if call.Shell != nil {
		lines = []value.Value{value.String(call.Shell.Command)}
	}
	for _, line := range lines {
		if value.Truth(line) && shutsDown().MatchString(value.Text(line)) {
			s.told.Store(t.machine(), time.Now())
		}
	}
}

func (s *shutdowns) expected(t Target) bool {
	at, told := s.told.Load(t.machine())
	return told && time.Since(at.(time.Time)) < shutdownTakes
}
