package module

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"playc/ir/value"
	"playc/modules/credential"
)

// Audit says how the host's log hears of a call that changes or runs something.
type Audit struct {
	On       bool
	Facility string // such as LOG_LOCAL0; one that is not known is LOG_USER
	Prefix   string // the target_log_info setting
}

var (
	// logSockets are where the journal or a syslog daemon listens, on Linux, macOS and the BSDs.
	logSockets = []string{"/dev/log", "/var/run/syslog", "/var/run/log"}
	facilities = []string{
		"KERN", "USER", "MAIL", "DAEMON", "AUTH", "SYSLOG", "LPR", "NEWS", "UUCP", "CRON", "AUTHPRIV", "FTP", 16: "LOCAL0",
		"LOCAL1", "LOCAL2", "LOCAL3", "LOCAL4", "LOCAL5", "LOCAL6", "LOCAL7",
	}
)

// audit writes the reference's line, once, before the call's first change.
func (h *Handle) audit() {
	if h.request.Audit.On {
		h.log(h.invocationText())
	}
}

// Log writes a line to the host's log, unless the task has no_log. A log that does not take it stops nothing.
func (h *Handle) Log(text string) { h.log(value.Text(Mask(value.String(text), h.secrets))) }

func (h *Handle) log(text string) {
	if !h.request.Audit.On || h.request.NoLog {
		return
	}
	const info, longest = 6, 32 << 10
	facility := max(1, slices.Index(facilities, cmp.Or(strings.TrimPrefix(h.request.Audit.Facility, "LOG_"), "USER")))
	line := fmt.Sprintf("<%d>%s ansible-%s: %s", facility<<3|info, time.Now().Format(time.Stamp), h.spec.reportedName(h.request.Called), text)
	for _, socket := range logSockets {
		for _, network := range [...]string{"unixgram", "unix"} {
			if log, err := net.DialTimeout(network, socket, time.Second); err == nil {
				_ = log.SetDeadline(time.Now().Add(time.Second))
				_, _ = log.Write([]byte(line[:min(len(line), longest)]))
				_ = log.Close()
				return
			}
		}
	}
}

// invocationText lists the arguments, without those that are secret or playc's own.
func (h *Handle) invocationText() string {
	words := []string{strings.TrimSpace(h.request.Audit.Prefix + " Invoked with")}
	for name, v := range credential.Hidden(h.Values()).All() {
		text := HideCredentials(value.Text(Mask(v, h.secrets)))
		switch param := h.spec.Param(name); {
		case name[0] == '_' && name != "_raw_params" && name != "_uses_shell":
			continue
		case param != nil && param.NoLog:
			text = "NOT_LOGGING_PARAMETER"
		case namesPassword(name):
			text = "NOT_LOGGING_PASSWORD"
		}
		words = append(words, name+"="+text)
	}
	return strings.Join(words, " ")
}

func namesPassword(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool {
		return slices.Contains([]string{"pass", "password", "passwd", "passphrase"}, word)
	})
}
