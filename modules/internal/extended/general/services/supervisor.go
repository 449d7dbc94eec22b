package services

import (
	"path"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

type supervisorArgs struct {
	Name               string `is:"required" doc:"A program, a group with ':' after it, or 'all'."`
	State              string `is:"required" choices:"present|started|restarted|stopped|absent|signalled" doc:"What it is to be."`
	Signal             string `doc:"The signal to send."`
	StopBeforeRemoving bool   `default:"false" doc:"Stop it first, for 'absent'."`
	Config             string `type:"path" doc:"The file of settings."`
	ServerURL          string `doc:"Where supervisord listens."`
	Username           string `doc:"The user to log in as."`
	Password           string `is:"secret" doc:"The password."`
	SupervisorctlPath  string `type:"path" doc:"The program."`
}

var supervisorSpec = module.Spec{
	Name:  "community.general.supervisorctl",
	Doc:   "Adds, starts, signals, stops and removes the programs of supervisord.",
	Check: true,
	Rules: argspec.Rules{RequiredIf: []argspec.Requirement{{Param: "state", Value: "signalled", Needs: []string{"signal"}}}},
	Result: &ir.Record{Name: "supervisorctl", Fields: []ir.Field{
		{Name: "name", Type: ir.Str}, {Name: "state", Type: ir.Str}, {Name: "affected", Type: ir.Strs},
	}},
	TestedAgainst: "supervisord",
	Main:          module.Func[supervisorArgs](supervise),
}

type supervisor struct {
	*module.Handle
	client  []string
	name    string
	isGroup bool
}

func (s *supervisor) command(effect module.Effect, words ...string) module.Command {
	return module.Command{Args: slices.Concat(s.client, words), Effect: effect, Env: []string{"LANG=C", "LC_ALL=C", "LC_MESSAGES=C", "LC_CTYPE=C"}}
}

func connectSupervisor(h *module.Handle, args *supervisorArgs) *supervisor {
	program, config := args.SupervisorctlPath, args.Config
	if program == "" {
		program = h.Require("supervisorctl")
	} else if !h.May(module.Execute, program) {
		h.Fail("Provided path to supervisorctl does not exist or isn't executable: " + program)
	}
	if args.Password != "" {
		config = configWithPassword(h, program, config, args.Password)
	}
	s := &supervisor{h, []string{program}, strings.TrimRight(args.Name, ":"), strings.HasSuffix(args.Name, ":")}
	for _, option := range [...][2]string{{"-c", config}, {"-s", args.ServerURL}, {"-u", args.Username}} {
		if option[1] != "" {
			s.client = append(s.client, option[0], h.Word(option[1]))
		}
	}
	return s
}

// configWithPassword copies the file that supervisorctl would read and adds the password, which any user could see in its arguments.
func configWithPassword(h *module.Handle, program, config, password string) string {
	if password != strings.TrimSpace(password) || platform.ContainsAny(" "+password, " ;", " #", "\t", "\n", "\r") {
		h.Refuse("a password that supervisor's settings cannot hold")
	}
	prefix := path.Dir(path.Dir(program))
	usual := []string{prefix + "/etc/supervisord.conf", prefix + "/supervisord.conf", "supervisord.conf", "etc/supervisord.conf", "/etc/supervisord.conf", "/etc/supervisor/supervisord.conf"}
	if at := slices.IndexFunc(usual, h.Exists); config == "" && at >= 0 {
		config = usual[at]
	}
	literal, text := strings.NewReplacer("%", "%%").Replace, ""
	if config != "" {
		content, err := h.ReadText(config)
		h.Must(err)
		text = strings.ReplaceAll(content, "%(here)s", literal(path.Dir(h.Abs(config))))
	}
	private := h.TempDir() + "/supervisord.conf"
	h.Must(h.WriteInPlace(private, text+"\n[supervisorctl]\npassword="+literal(password)+"\n", 0o600))
	return private
}

// processes returns the names of the task's processes, and their states.
func (s *supervisor) processes() (names []string, states map[string]string) {
	states = map[string]string{}
	for line := range strings.Lines(s.Run(s.command(module.Consults, "status")).Stdout) {
		words := strings.Fields(line)
		if len(words) > 1 && (s.isGroup && strings.HasPrefix(words[0], s.name+":") || !s.isGroup && (words[0] == s.name || s.name == "all")) {
			names, states[words[0]] = append(names, words[0]), words[1]
		}
	}
	return names, states
}

// tell gives an order for each process, and expects supervisord to confirm it.
func (s *supervisor) tell(names []string, order, done string) {
	for _, name := range names {
		if out := s.MustRun(s.command(module.Changes, order, name)).Stdout; !strings.Contains(out, name+": "+done) {
			s.Fail(out)
		}
	}
}

func supervise(h *module.Handle, args *supervisorArgs) *value.Dict {
	platform.Operands(h, args.Name)
	s, state := connectSupervisor(h, args), args.State
	if state == "restarted" && !h.Check {
		h.MustRun(s.command(module.Changes, "update"))
	}
	names, states := s.processes()
	in := func(wanted bool, among ...string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(among, states[name]) != wanted })
	}
	result := module.Fields("changed", false, "name", s.name, "state", state)
	if state == "present" || state == "absent" {
		if (names != nil) == (state == "present") {
			return result
		} else if h.Check {
			return module.Fields("changed", true)
		}
		order, done := "add", "added"
		if state == "absent" {
			order, done = "remove", "removed"
		}
		if args.StopBeforeRemoving {
			s.tell(in(true, "RUNNING", "STARTING"), "stop", "stopped")
		}
		h.MustRun(s.command(module.Changes, "reread"))
		if out := h.Run(s.command(module.Changes, order, s.name)).Stdout; !strings.Contains(out, s.name+": "+done+" process group") {
			h.FailWith(result, out)
		}
		return module.Add(result, "changed", true)
	}
	if names == nil && state == "restarted" && h.Check && strings.Contains("\n"+h.MustRun(s.command(module.Consults, "reread")).Stdout, "\n"+s.name+": available") {
		return module.Fields("changed", true) // the update would add it
	} else if names == nil {
		h.Fail("ERROR (no such process)", "name", s.name)
	}
	due, order, done := names, "restart", "started"
	switch state {
	case "started":
		due, order = in(false, "RUNNING", "STARTING"), "start"
	case "stopped":
		due, order, done = in(true, "RUNNING", "STARTING"), "stop", state
	case "signalled":
		due, order, done = in(true, "RUNNING"), "signal "+args.Signal, state
	}
	if len(due) == 0 {
		return result
	} else if h.Check {
		return module.Fields("changed", true)
	}
	s.tell(due, order, done)
	return module.Add(result, "changed", true, "affected", due)
}
