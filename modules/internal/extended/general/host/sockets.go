package host

import (
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/pystr"
	"playc/modules/module"
)

type socketsArgs struct {
	Command             string `choices:"netstat|ss" doc:"The program to ask. By default the first of them that the host has."`
	IncludeNonListening bool   `default:"false" doc:"List connections too, with their state and peer."`
}

var socketsSpec = module.Spec{
	Name:          "community.general.listen_ports_facts",
	Doc:           "Sets the facts `tcp_listen` and `udp_listen` to the open ports and their processes.",
	Check:         true,
	Facts:         []string{"tcp_listen", "udp_listen"},
	Result:        &ir.Record{Name: "listen_ports_facts", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict}}},
	TestedAgainst: "netstat and ss",
	Main:          module.Func[socketsArgs](listSockets),
}

type socket struct {
	protocol, state, address, peer, program string
	port, pid                               int
}

func listSockets(h *module.Handle, args *socketsArgs) *value.Dict {
	h.NoProbe()
	program, scope := args.Command, "-l"
	switch {
	case runtime.GOOS != "linux":
		h.Fail("This module requires Linux.")
	case program != "":
	case h.Which("netstat") != "":
		program = "netstat"
	case h.Which("ss") != "":
		program = "ss"
	default:
		h.Fail("Unable to find any of the supported commands in PATH: netstat, ss")
	}
	if args.IncludeNonListening {
		scope = "-a"
	}
	var sockets []socket
	switch out := h.Query(h.Require(program), "-p", "-u", "-n", "-t", scope); {
	case out.Code != 0:
	case program == "netstat":
		sockets = parseNetstat(out.Stdout)
	case strings.HasPrefix(out.Stdout, "Netid "):
		sockets = parseSS(out.Stdout)
	default:
		h.Fail("Unknown stdout format of `ss`: " + out.Stdout)
	}
	found, processes := map[string][]*value.Dict{}, map[int]*value.Dict{}
	for _, s := range sockets {
		entry := module.Fields("protocol", s.protocol, "state", s.state, "address", s.address, "foreign_address", s.peer, "port", s.port, "name", s.program, "pid", s.pid)
		if !args.IncludeNonListening {
			entry.Delete("state")
			entry.Delete("foreign_address")
		}
		if processes[s.pid] == nil {
			processes[s.pid] = module.Fields("stime", askPS(h, s.pid, "lstart"), "user", askPS(h, s.pid, "user"))
		}
		found[s.protocol] = append(found[s.protocol], entry.Update(processes[s.pid]))
	}
	return module.Fields("changed", false, "ansible_facts", module.Fields("tcp_listen", found["tcp"], "udp_listen", found["udp"]))
}

func askPS(h *module.Handle, pid int, column string) string {
	_, answer, _ := strings.Cut(h.Query(h.Require("ps"), "-o", column, "-p", strconv.Itoa(pid)).Stdout, "\n")
	return strings.TrimSuffix(answer, "\n")
}

func cutPort(endpoint string) (address string, port int, ok bool) {
	at := strings.LastIndexByte(endpoint, ':')
	port, err := strconv.Atoi(endpoint[at+1:])
	return endpoint[:max(0, at)], port, at > 0 && err == nil
}

// parseNetstat finds a row's process only where the reference does: in a name of at most two words, and for UDP without a state.
func parseNetstat(listing string) (sockets []socket) {
	seen := map[socket]bool{}
	for line := range strings.Lines(listing) {
		words := strings.Fields(line)
		if len(words) < 5 || !strings.HasPrefix(line, "tcp") && !strings.HasPrefix(line, "udp") {
			continue
		}
		s, rest, ok := socket{protocol: line[:3], peer: words[4]}, words[5:], false
		s.address, s.port, ok = cutPort(words[3])
		if s.protocol == "tcp" && (len(rest) == 2 || len(rest) == 3) {
			s.state, rest = rest[0], rest[1:]
		}
		if len(rest) == 1 || len(rest) == 2 {
			pid, name, _ := strings.Cut(rest[0], "/")
			s.pid, _ = strconv.Atoi(pid) // a dash stands for a process that the user may not see
			s.program = strings.TrimRight(name, ":")
		}
		if ok && !seen[s] {
			seen[s], sockets = true, append(sockets, s)
		}
	}
	return sockets
}

// parseSS gives a socket once for each process that has it open.
func parseSS(listing string) (sockets []socket) {
	holder := regexp.MustCompile(`"(.*?)",pid=(\d+)`)
	for line := range strings.Lines(listing) {
		cells := append(pystr.Fields(line, 6), "")
		if len(cells) < 7 {
			continue
		}
		address, port, ok := cutPort(cells[4])
		if !ok {
			continue
		}
		s := socket{protocol: cells[0], state: cells[1], address: strings.TrimSuffix(strings.TrimPrefix(address, "["), "]"), port: port, peer: cells[5]}
		holders := holder.FindAllStringSubmatch(cells[6], -1)
		if holders == nil {
			sockets = append(sockets, s)
		}
		for _, match := range holders {
			s.program = match[1]
			s.pid, _ = strconv.Atoi(match[2])
			sockets = append(sockets, s)
		}
	}
	return sockets
}
