package network

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"playc/ir"
	"playc/ir/nss"
	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/modules/argspec"
	"playc/modules/module"
)

var waitFor = module.Spec{
	Name: "ansible.builtin.wait_for",
	Doc:  "Waits for a port, a file or some text to come or go, or just for a time.",
	Params: []argspec.Param{
		{Name: "host", Default: "127.0.0.1", Doc: "The machine whose port to try."},
		{Name: "port", Type: argspec.Int, Doc: "The TCP port to wait for."},
		{Name: "path", Type: argspec.Path, Doc: "The file to wait for."},
		{Name: "state", Default: "started", Choices: []string{"absent", "drained", "present", "started", "stopped"}, Doc: "What to wait for. `drained` is a port without connections."},
		{Name: "search_regex", Doc: "Wait until the file, or what the port says, matches this."},
		{Name: "timeout", Type: argspec.Int, Default: 300, Doc: "Seconds to wait in all."},
		{Name: "connect_timeout", Type: argspec.Int, Default: 5, Doc: "Seconds to wait for each connection."},
		{Name: "delay", Type: argspec.Int, Default: 0, Doc: "Seconds to wait before the first look."},
		{Name: "sleep", Type: argspec.Int, Default: 1, Doc: "Seconds between looks."},
		{Name: "active_connection_states", Type: argspec.List, Elements: argspec.Str,
			Default: []string{"ESTABLISHED", "FIN_WAIT1", "FIN_WAIT2", "SYN_RECV", "SYN_SENT", "TIME_WAIT"}, Doc: "The TCP states that count as a connection."},
		{Name: "exclude_hosts", Type: argspec.List, Elements: argspec.Str, Doc: "Peers whose connections do not count."},
		{Name: "msg", Doc: "What to say on failure."},
	},
	Result: &ir.Record{Name: "wait_for", Fields: []ir.Field{
		{Name: "state", Type: ir.Str}, {Name: "port"}, {Name: "path"}, {Name: "search_regex"},
		{Name: "match_groups", Type: ir.List}, {Name: "match_groupdict", Type: ir.Dict}, {Name: "elapsed", Type: ir.Int},
	}},
	Run: runWaitFor,
}

// tcpStates are in the order of the numbers, from 1, that Linux gives them.
var tcpStates = []string{"ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"}

type watch struct {
	h          *module.Handle
	start, end time.Time
	path       string
	pattern    *pyre.Regexp
	result     *value.Dict
}

func runWaitFor(h *module.Handle) *value.Dict {
	h.NoProbe()
	w := newWatch(h)
	w.pause(h.Int("delay"))
	subject, state := cmp.Or(w.path, fmt.Sprintf("%s:%d", h.Str("host"), h.Int("port"))), h.Str("state")
	gone := state == "absent" || state == "stopped"
	switch {
	case state == "drained":
		w.until(w.drained, subject+" to drain")
	case w.path == "" && h.Int("port") == 0:
		w.pause(h.Int("timeout"))
	case gone && w.path != "":
		w.until(func() bool { return !h.Exists(w.path) }, subject+" to be absent.")
	case gone:
		w.until(func() bool { return !w.answers(false) }, subject+" to stop.")
	case w.pattern != nil && w.path != "":
		w.until(w.fileReady, "search string "+w.pattern.String()+" in "+subject)
	case w.pattern != nil:
		w.until(func() bool { return w.answers(true) }, "search string "+w.pattern.String()+" in "+subject)
	case w.path != "":
		w.until(w.fileReady, "file "+subject)
	default:
		w.until(func() bool { return w.answers(false) }, subject)
	}
	return module.Add(w.result, "elapsed", secondsSince(w.start))
}

func newWatch(h *module.Handle) *watch {
	w := &watch{h: h, start: time.Now(), path: h.Str("path")}
	w.end = w.start.Add(time.Duration(h.Int("timeout")) * time.Second)
	state := h.Str("state")
	w.result = module.Fields("state", state, "port", h.Arg("port"), "search_regex", h.Arg("search_regex"),
		"match_groups", []string{}, "match_groupdict", module.Fields(), "path", h.Arg("path"))
	if h.Given("search_regex") {
		var err error
		if w.pattern, err = pyre.Compile(h.Str("search_regex"), pyre.Multiline|pyre.ASCII); err != nil {
			h.Fail("Invalid regular expression: " + err.Error())
		}
	}
	switch {
	case w.path != "" && h.Int("port") != 0:
		h.Fail("port and path parameter can not both be passed to wait_for", "elapsed", 0)
	case w.path != "" && (state == "stopped" || state == "drained"):
		h.Fail("state="+state+" should only be used for checking a port in the wait_for module", "elapsed", 0)
	case h.Given("exclude_hosts") && state != "drained":
		h.Fail("exclude_hosts should only be with state=drained", "elapsed", 0)
	case state == "drained" && !h.Given("port"):
		h.Fail("state=drained needs a port", "elapsed", 0)
	}
	for _, name := range h.Strs("active_connection_states") {
		if !slices.Contains(tcpStates, name) {
			h.Fail("unknown active_connection_state ("+name+") defined", "elapsed", 0)
		}
	}
	return w
}

func (w *watch) fail(msg string) {
	w.h.Fail(cmp.Or(w.h.Str("msg"), msg), "elapsed", secondsSince(w.start))
}

func (w *watch) pause(seconds int) {
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-w.h.Context().Done():
		w.h.Fail("the task was cancelled")
	}
}

func (w *watch) until(holds func() bool, what string) {
	for ; time.Now().Before(w.end); w.pause(w.h.Int("sleep")) {
		if holds() {
			return
		}
	}
	w.fail("Timeout when waiting for " + what)
}

func (w *watch) fileReady() bool {
	if _, err := w.h.Stat(w.path); errors.Is(err, fs.ErrNotExist) {
		return false
	} else if err != nil {
		w.fail("Failed to stat " + w.path + ", " + module.ErrnoText(err))
	} else if w.pattern == nil {
		return true
	}
	text, _ := w.h.ReadText(w.path)
	match, err := w.pattern.Search(text)
	if w.h.Must(err); match == nil {
		return false
	}
	groups, named := value.NewList(), module.Fields()
	for i := 1; i <= w.pattern.Groups(); i++ {
		if start, _ := match.Span(i); start < 0 {
			groups.Append(value.None)
		} else {
			groups.Append(value.String(match.Group(i)))
		}
	}
	for _, opening := range strings.Split(w.pattern.String(), "(?P<")[1:] {
		if name, _, _ := strings.Cut(opening, ">"); w.pattern.GroupIndex(name) > 0 {
			named.Set(name, groups.Items()[w.pattern.GroupIndex(name)-1])
		}
	}
	module.Add(w.result, "match_groups", groups, "match_groupdict", named)
	return true
}

// answers reports whether the port takes a connection and, with listen, says what the pattern matches.
func (w *watch) answers(listen bool) bool {
	dialer := net.Dialer{Timeout: time.Duration(w.h.Int("connect_timeout")) * time.Second, Deadline: w.end.Add(time.Second)}
	conn, err := nss.Dial(w.h.Context(), &dialer, w.h.Str("host"), w.h.Str("port"))
	if err != nil {
		return false
	}
	defer conn.Close()
	defer context.AfterFunc(w.h.Context(), func() { conn.Close() })()
	var heard []byte
	buffer := make([]byte, 4096)
	for err = conn.SetDeadline(w.end); listen && err == nil; {
		var n int
		n, err = conn.Read(buffer)
		heard = append(heard, buffer[:n]...)
		if match, _ := w.pattern.Search(string(heard)); match != nil && n > 0 {
			return true
		}
	}
	return !listen
}

func (w *watch) drained() bool {
	h := w.h
	ours, excluded := w.resolve(h.Str("host")), w.resolve(h.Strs("exclude_hosts")...)
	table, err := h.ReadText("/proc/net/tcp")
	if err != nil {
		h.Refuse("state=drained without Linux's /proc/net/tcp")
	}
	more, _ := h.ReadText("/proc/net/tcp6") // missing without IPv6
	for line := range strings.Lines(table + more) {
		fields := strings.Fields(line)
		if len(fields) < 4 {
			continue
		}
		local, peer := procAddress(fields[1]), procAddress(fields[2])
		state, _ := strconv.ParseUint(fields[3], 16, 8)
		active := 0 < state && int(state) <= len(tcpStates) && slices.Contains(h.Strs("active_connection_states"), tcpStates[state-1])
		listensAt := func(a netip.Addr) bool {
			return a == local.Addr() || a.IsUnspecified() && a.Is4() == local.Addr().Is4()
		}
		if active && int(local.Port()) == h.Int("port") && !slices.Contains(excluded, peer.Addr()) && slices.ContainsFunc(ours, listensAt) {
			return false
		}
	}
	return true
}

func (w *watch) resolve(hosts ...string) (addresses []netip.Addr) {
	for _, host := range hosts {
		found, err := nss.Addresses(w.h.Context(), host)
		w.h.Must(err)
		for _, address := range found {
			addresses = append(addresses, address.Unmap())
		}
	}
	return addresses
}

// procAddress reads an address of /proc/net/tcp, which is written as 32-bit words in the machine's own order.
func procAddress(text string) netip.AddrPort {
	words, portText, _ := strings.Cut(text, ":")
	var raw []byte
	for ; len(words) >= 8; words = words[8:] {
		word, _ := strconv.ParseUint(words[:8], 16, 32)
		raw = binary.NativeEndian.AppendUint32(raw, uint32(word))
	}
	address, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(portText, 16, 16)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}
