package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"playc/builtins/action"
	"playc/builtins/wait"
	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/module"
)

type rebootArgs struct {
	PreRebootDelay  int      `default:"0" doc:"Seconds before the reboot, which most systems round down to minutes."`
	PostRebootDelay int      `default:"0" doc:"Seconds to wait before the first try to log in."`
	RebootTimeout   int      `default:"600" doc:"Seconds to wait for the boot, and again for 'test_command'."`
	ConnectTimeout  int      `doc:"Seconds to wait for each login."`
	TestCommand     string   `default:"whoami" doc:"A command that succeeds once the host is ready."`
	Msg             string   `default:"Reboot initiated by Ansible" doc:"What logged-in users are told."`
	SearchPaths     []string `doc:"Where to look for the command that reboots."`
	BootTimeCommand string   `doc:"A command whose output differs after each boot."`
	RebootCommand   string   `doc:"The command that reboots, with its arguments."`
}

var rebootSpec = module.Spec{
	Name:   "ansible.builtin.reboot",
	Doc:    "Reboots the host and waits until it is back.",
	Check:  true,
	Main:   module.Takes[rebootArgs]{},
	Result: &ir.Record{Name: "reboot", Fields: []ir.Field{{Name: "rebooted", Type: ir.Bool}, {Name: "elapsed", Type: ir.Int}}},
}

// rebootWay is how one kind of system reboots. In command, 1 is the delay in minutes, 2 in seconds, and 3 the message.
type rebootWay struct{ distribution, command, bootTime string }

const linuxBootTime = "cat /proc/sys/kernel/random/boot_id"

// rebootWays ends with the way of all the rest.
var rebootWays = []rebootWay{
	{"alpine", "reboot", linuxBootTime},
	{"void", "shutdown -r +%[1]d %[3]s", linuxBootTime},
	{"freebsd", "shutdown -r +%[2]ds %[3]s", "/sbin/sysctl kern.boottime"},
	{"macosx", "shutdown -r +%[1]d %[3]s", "who -b"},
	{"", "shutdown -r %[1]d %[3]s", linuxBootTime},
}

type reboot struct {
	task action.Task
	args *rebootArgs
}

func runReboot(t action.Task) (*value.Dict, error) {
	args, err := validate[rebootArgs](t, &rebootSpec)
	if err != nil {
		return nil, err
	}
	connection, err := t.Connection()
	switch {
	case err != nil:
		return nil, err
	case connection.Kind == "local":
		return failure("Running "+t.Info().Action+" with local connection would reboot the control node.",
			"changed", false, "elapsed", 0, "rebooted", false), nil
	case t.Check():
		return module.Fields("changed", true, "elapsed", 0, "rebooted", true), nil
	}
	r := reboot{t, args}
	way, err := r.way()
	if err != nil {
		return nil, err
	}
	bootTime := cmp.Or(r.args.BootTimeCommand, way.bootTime)
	before, err := r.output(bootTime)
	if err != nil {
		return failure(t.Info().Action+": failed to get host boot time info, "+err.Error(), "reboot", false), nil
	}
	command, err := r.command(way)
	if err != nil {
		return nil, err
	}
	out, err := t.Shell(action.ShellCall{Command: command, Terminal: true, Portable: true})
	if err != nil && !action.IsUnreachable(err) { // the reboot may cut the connection
		return nil, err
	}
	start := time.Now()
	if out.Code != 0 {
		msg := fmt.Sprintf("Reboot command failed. Error was: '%s, %s'", bytes.TrimSpace(out.Stdout), bytes.TrimSpace(out.Stderr))
		return failure(msg, "rebooted", false, "elapsed", 0), nil
	}
	result := r.await(bootTime, before)
	return module.Add(result, "rebooted", true, "elapsed", int(time.Since(start).Seconds())), t.Context().Err()
}

func (r reboot) way() (rebootWay, error) {
	result, err := r.task.Module(action.ModuleCall{Name: "ansible.builtin.setup", Args: module.Fields("gather_subset", "min")})
	if err != nil {
		return rebootWay{}, err
	}
	facts, ok := result.At("ansible_facts").(*value.Dict)
	if !ok {
		return rebootWay{}, fmt.Errorf("could not tell the host's distribution: %s", value.Text(result.At("msg")))
	}
	return rebootWays[slices.IndexFunc(rebootWays, func(w rebootWay) bool {
		return w.distribution == "" || strings.EqualFold(w.distribution, value.Text(facts.At("ansible_distribution"))) ||
			strings.EqualFold(w.distribution, value.Text(facts.At("ansible_os_family")))
	})], nil
}

// command is the command line that reboots, with its program found.
func (r reboot) command(way rebootWay) (string, error) {
	line := way.command
	if delay := max(r.args.PreRebootDelay, 0); strings.Contains(line, "%") {
		line = fmt.Sprintf(line, delay/60, delay, shlex.Quote(r.args.Msg))
	}
	line = cmp.Or(r.args.RebootCommand, line)
	program, arguments, _ := strings.Cut(line, " ")
	if path.IsAbs(program) {
		return line, nil
	}
	folders := r.args.SearchPaths
	if r.args.SearchPaths == nil {
		folders = []string{"/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin"}
	}
	for _, folder := range folders {
		candidate := shellPath(path.Join(folder, program))
		if out, err := r.task.Shell(action.ShellCall{Command: "test -e " + candidate, Portable: true}); err != nil || out.Code == 0 {
			return candidate + " " + arguments, err
		}
	}
	return "", fmt.Errorf("Unable to find command %q in search paths: %s", program, value.Repr(value.Strings(folders)))
}

func (r reboot) output(command string) (string, error) {
	out, err := r.task.Shell(action.ShellCall{Command: command, Terminal: true, Portable: true, ConnectTimeout: seconds(r.args.ConnectTimeout)})
	if err == nil && out.Code != 0 {
		err = fmt.Errorf("rc: %d, stdout: %s, stderr: %s", out.Code, out.Stdout, out.Stderr)
	}
	return string(bytes.TrimSpace(out.Stdout)), err
}

func (r reboot) await(bootTime, before string) *value.Dict {
	limit := r.args.RebootTimeout
	pause := func(failures int) time.Duration { return seconds(min(failures+1, 4)) }
	timedOut := func(what string) *value.Dict {
		return failure(fmt.Sprintf("Timed out waiting for %s (timeout=%d)", what, limit))
	}
	_ = wait.For(r.task.Context(), seconds(r.args.PostRebootDelay)) // the tries below see a cancellation too

	if keepTrying(r.task, seconds(limit), pause, func() error {
		r.task.Reconnect()
		now, err := r.output(bootTime)
		if err == nil && (now == "" || now == before) {
			return errors.New("the boot time has not changed")
		}
		return err
	}) != nil {
		return timedOut("last boot time check")
	}
	if keepTrying(r.task, seconds(limit), pause, func() error {
		_, err := r.output(r.args.TestCommand)
		return err
	}) != nil {
		return timedOut("post-reboot test command")
	}
	return module.Fields("changed", true)
}
