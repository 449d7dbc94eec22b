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

type waitForArgs struct {
	Host                   string              `default:"127.0.0.1" doc:"The machine whose port to try."`
	Port                   argspec.Opt[int]    `doc:"The TCP port to wait for."`
	Path                   argspec.Opt[string] `type:"path" doc:"The file to wait for."`
	State                  string              `default:"started" choices:"absent|drained|present|started|stopped" doc:"What to wait for. 'drained' is a port without connections."`
	SearchRegex            argspec.Opt[string] `doc:"Wait until the file, or what the port says, matches this."`
	Timeout                int                 `default:"300" doc:"Seconds to wait in all."`
	ConnectTimeout         int                 `default:"5" doc:"Seconds to wait for each connection."`
	Delay                  int                 `default:"0" doc:"Seconds to wait before the first look."`
	Sleep                  int                 `default:"1" doc:"Seconds between looks."`
	ActiveConnectionStates []string            `default:"['ESTABLISHED', 'FIN_WAIT1', 'FIN_WAIT2', 'SYN_RECV', 'SYN_SENT', 'TIME_WAIT']" doc:"The TCP states that count as a connection."`
	ExcludeHosts           []string            `doc:"Peers whose connections do not count."`
	Msg                    string              `doc:"What to say on failure."`
}

var waitFor = module.Spec{
	Name: "ansible.builtin.wait_for",
	Doc:  "Waits for a port, a file or some text to come or go, or just for a time.",
	Result: &ir.Record{Name: "wait_for", Fields: []ir.Field{
		{Name: "state", Type: ir.Str}, {Name: "port"}, {Name: "path"}, {Name: "search_regex"},
		{Name: "match_groups", Type: ir.List}, {Name: "match_groupdict", Type: ir.Dict}, {Name: "elapsed", Type: ir.Int},
	}},
	Main: module.Func[waitForArgs](runWaitFor),
}

// tcpStates are in the order of the numbers, from 1, that Linux gives them.
var tcpStates = []string{"ESTABLISHED", "SYN_SENT", "SYN_RECV", "FIN_WAIT1", "FIN_WAIT2", "TIME_WAIT"}

type watch struct {
	h          *module.Handle
	args       *waitForArgs
	start, end time.Time
	path       string
	pattern    *pyre.Regexp
	result     *value.Dict
}

func runWaitFor(h *module.Handle, args *waitForArgs) *value.Dict {
	h.NoProbe()
	w := newWatch(h, args)
	w.pause(args.Delay)
	subject, state := cmp.Or(w.path, fmt.Sprintf("%s:%d", args.Host, args.Port.V)), args.State
	gone := state == "absent" || state == "stopped"
	switch {
	case state == "drained":
		w.until(w.drained, subject+" to drain")
	case w.path == "" && args.Port.V == 0:
		w.pause(args.Timeout)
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

func newWatch(h *module.Handle, args *waitForArgs) *watch {
	w := &watch{h: h, args: args, start: time.Now(), path: args.Path.V}
	w.end = w.start.Add(time.Duration(args.Timeout) * time.Second)
	state := args.State
	w.result = module.Fields("state", state, "port", args.Port, "search_regex", args.SearchRegex,
		"match_groups", []string{}, "match_groupdict", module.Fields(), "path", args.Path)
	if args.SearchRegex.Given {
		var err error
		if w.pattern, err = pyre.Compile(args.SearchRegex.V, pyre.Multiline|pyre.ASCII); err != nil {
			h.Fail("Invalid regular expression: " + err.Error())
		}
	}
	switch {
	case w.path != "" && args.Port.V != 0:
		h.Fail("port and path parameter can not both be passed to wait_for", "elapsed", 0)
	case w.path != "" && (state == "stopped" || state == "drained"):
		h.Fail("state="+state+" should only be used for checking a port in the wait_for module", "elapsed", 0)
	case args.ExcludeHosts != nil && state != "drained":
		h.Fail("exclude_hosts should only be with state=drained", "elapsed", 0)
	case state == "drained" && !args.Port.Given:
		h.Fail("state=drained needs a port", "elapsed", 0)
	}
	for _, name := range args.ActiveConnectionStates {
		if !slices.Contains(tcpStates, name) {
			h.Fail("unknown active_connection_state ("+name+") defined", "elapsed", 0)
		}
	}
	return w
}

func (w *watch) fail(msg string) {
	w.h.Fail(cmp.Or(w.args.Msg, msg), "elapsed", secondsSince(w.start))
}

func (w *watch) pause(seconds int) {
	select {
	case <-time.After(time.Duration(seconds) * time.Second):
	case <-w.h.Context().Done():
		w.h.Fail("the task was cancelled")
	}
}

func (w *watch) until(holds func() bool, what string) {
	for ; time.Now().Before(w.end); w.pause(w.args.Sleep) {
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
	dialer := net.Dialer{Timeout: time.Duration(w.args.ConnectTimeout) * time.Second, Deadline: w.end.Add(time.Second)}
	conn, err := nss.Dial(w.h.Context(), &dialer, w.args.Host, strconv.Itoa(w.args.Port.V))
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
	ours, excluded := w.resolve(w.args.Host), w.resolve(w.args.ExcludeHosts...)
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
		active := 0 < state && int(state) <= len(tcpStates) && slices.Contains(w.args.ActiveConnectionStates, tcpStates[state-1])
		listensAt := func(a netip.Addr) bool {
			return a == local.Addr() || a.IsUnspecified() && a.Is4() == local.Addr().Is4()
		}
		if active && int(local.Port()) == w.args.Port.V && !slices.Contains(excluded, peer.Addr()) && slices.ContainsFunc(ours, listensAt) {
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
