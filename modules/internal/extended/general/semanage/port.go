package semanage

import (
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

type portArgs struct {
	Ports  []string `is:"required" doc:"Ports, or ranges such as '8000-8010'."`
	Proto  string   `is:"required" choices:"tcp|udp|dccp|sctp" doc:"Their protocol."`
	Setype string   `is:"required" doc:"Their type."`
	Local  bool     `default:"false" doc:"Look only at the host's own rules, and not at the policy's."`
	storeArgs
}

var portSpec = module.Spec{
	Name:  "community.general.seport",
	Doc:   "Gives network ports an SELinux type.",
	Check: true,
	Result: &ir.Record{Name: "seport", Fields: []ir.Field{
		{Name: "ports", Type: ir.Strs}, {Name: "proto", Type: ir.Str}, {Name: "setype", Type: ir.Str}, {Name: "state", Type: ir.Str},
	}},
	TestedAgainst: testedAgainst,
	Main:          module.Func[portArgs](managePorts),
}

// portTypes has the types of each port or range of one protocol.
type portTypes map[string][]string

// localPorts reads lines such as "portcon tcp 80 - 90 system_u:object_r:http_port_t:s0".
func (s *store) localPorts(protocol string) portTypes {
	types := portTypes{}
	for _, row := range s.rows(s.active + "/ports.local") {
		if label := strings.Split(row[len(row)-1], ":"); len(row) > 3 && row[1] == protocol && len(label) > 2 {
			types[strings.Join(row[2:len(row)-1], "")] = label[2:3]
		}
	}
	return types
}

// allPorts adds those of the compiled policy, from lines such as "http_port_t tcp 80, 443".
func (s *store) allPorts(protocol string) portTypes {
	listing, complaint := semanage(s.Handle, module.Consults, "port", "--list", "--noheading")
	if complaint != "" {
		s.Fail(complaint + "\n")
	}
	types := portTypes{}
	for line := range strings.Lines(listing) {
		if row := strings.Fields(strings.ReplaceAll(line, ",", "")); len(row) > 2 && row[1] == protocol {
			for _, port := range row[2:] {
				types[port] = append(types[port], row[0])
			}
		}
	}
	return types
}

func managePorts(h *module.Handle, args *portArgs) *value.Dict {
	s, present := openStore(h, &args.storeArgs), args.State == "present"
	known := s.localPorts(args.Proto)
	lacksType := func(port string) bool { return !slices.Contains(known[port], args.Setype) }
	all := known
	if slices.ContainsFunc(args.Ports, lacksType) && (present || !args.Local) {
		if all = s.allPorts(args.Proto); !args.Local {
			known = all
		}
	}
	changed := false
	for _, port := range args.Ports {
		if lacksType(port) != present {
			continue
		}
		changed = true
		listed := strings.ReplaceAll(port, " ", "")
		if low, high, _ := strings.Cut(listed, "-"); low == high {
			listed = low
		}
		switch {
		case !present:
			s.change("port", port, "-d", "-p", args.Proto)
		case all[listed] == nil:
			s.change("port", port, "-a", "-p", args.Proto, "-r", "s0", "--type="+args.Setype)
			all[listed] = []string{args.Setype}
		default:
			s.change("port", port, "-m", "-p", args.Proto, "-r", "s0", "--type="+args.Setype)
		}
	}
	return module.Fields("ports", args.Ports, "proto", args.Proto, "setype", args.Setype, "state", args.State, "changed", changed)
}
