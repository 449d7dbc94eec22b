// Package rsync has the synchronize module. Its action has already turned src and dest into rsync's two ends.
package rsync

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules/argspec"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&synchronize}

var synchronize = module.Spec{
	Name:  "ansible.posix.synchronize",
	Doc:   "Runs rsync between the controller, or the delegate, and the host.",
	Check: true, Diff: true,
	TestedAgainst: "rsync and OpenSSH",
	Params: []argspec.Param{
		{Name: "src", Type: argspec.Path, Required: true, Doc: "What to copy. With a final slash, a folder's contents."},
		{Name: "dest", Type: argspec.Path, Required: true, Doc: "Where to put it."},
		{Name: "mode", Default: "push", Choices: []string{"pull", "push"}, Doc: "`pull` copies from the host."},
		{Name: "dest_port", Type: argspec.Int, Doc: "The host's SSH port."},
		{Name: "private_key", Type: argspec.Path, Doc: "The key to log in with."},
		{Name: "set_remote_user", Type: argspec.Bool, Default: true, Doc: "Put the login user before the host's name."},
		{Name: "use_ssh_args", Type: argspec.Bool, Default: false, Doc: "Give ssh the connection's own arguments."},
		{Name: "ssh_connection_multiplexing", Type: argspec.Bool, Default: false, Doc: "Let ssh use a ControlMaster."},
		{Name: "verify_host", Type: argspec.Bool, Doc: "Check the host's key. If it is not given, `host_key_checking` decides."},
		{Name: "rsync_path", Doc: "The command that starts rsync at the far end."},
		{Name: "rsync_timeout", Type: argspec.Int, Default: 0, Doc: "Seconds without data after which rsync gives up."},
		{Name: "rsync_opts", Type: argspec.List, Elements: argspec.Str, Default: []string{}, Doc: "More arguments, split as a shell would."},
		{Name: "archive", Type: argspec.Bool, Default: true, Doc: "Turn on the next six."},
		{Name: "recursive", Type: argspec.Bool, Doc: "Enter folders."},
		{Name: "links", Type: argspec.Bool, Doc: "Copy links as links."},
		{Name: "perms", Type: argspec.Bool, Doc: "Keep permissions."},
		{Name: "times", Type: argspec.Bool, Doc: "Keep modification times."},
		{Name: "owner", Type: argspec.Bool, Doc: "Keep owners."},
		{Name: "group", Type: argspec.Bool, Doc: "Keep groups."},
		{Name: "checksum", Type: argspec.Bool, Default: false, Doc: "Compare content, not size and time."},
		{Name: "compress", Type: argspec.Bool, Default: true, Doc: "Compress on the way."},
		{Name: "copy_links", Type: argspec.Bool, Default: false, Doc: "Copy what links point to."},
		{Name: "delay_updates", Type: argspec.Bool, Default: true, Doc: "Put all files in place at the end."},
		{Name: "delete", Type: argspec.Bool, Default: false, Doc: "Remove what `src` lacks."},
		{Name: "dirs", Type: argspec.Bool, Default: false, Doc: "Copy folders without entering them."},
		{Name: "existing_only", Type: argspec.Bool, Default: false, Doc: "Create no new files."},
		{Name: "partial", Type: argspec.Bool, Default: false, Doc: "Keep a file whose transfer broke off."},
		{Name: "link_dest", Type: argspec.List, Elements: argspec.Path, Doc: "Folders whose equal files are hard-linked."},
		{Name: "_local_rsync_path", Type: argspec.Path, Default: "rsync"},
		{Name: "_local_rsync_password", NoLog: true},
		{Name: "_substitute_controller", Type: argspec.Bool, Default: false},
		{Name: "_ssh_args"},
		{Name: "_known_hosts"},
	},
	Result: &ir.Record{Name: "synchronize", Fields: []ir.Field{{Name: "rc", Type: ir.Int}, {Name: "cmd", Type: ir.Str}, {Name: "stdout_lines"}}},
	Run:    run,
}

// changeMark starts each line in which rsync reports on a file.
const changeMark = "<<CHANGED>>"

func run(h *module.Handle) *value.Dict {
	h.NoProbe()
	src, dest := end(h, "src"), end(h, "dest")
	if isDaemon(src) && isDaemon(dest) {
		h.Fail("either src or dest must be a localhost", "rc", 1)
	}
	line := strings.Join(commandLine(h, src, dest), " ")
	args, err := shlex.Split(line)
	h.Must(err)
	command := module.Command{Args: h.Expanded(args...)}
	if h.Check {
		command.Effect = module.Reads
	}
	if password := h.Str("_local_rsync_password"); password != "" {
		command.Stdin = password + "\n"
	}
	out := h.Run(command)
	if out.Code != 0 {
		h.Fail(out.Stderr, "rc", out.Code, "cmd", line)
	}

	changed := strings.Contains(out.Stdout, changeMark)
	if len(h.Strs("link_dest")) > 0 { // every file is then listed, and a dot marks those that needed no transfer
		changed = !strings.Contains(out.Stdout, changeMark+".")
	}
	report := strings.ReplaceAll(out.Stdout, changeMark, "")
	result := module.Fields("changed", changed, "msg", report, "rc", 0, "cmd", line,
		"stdout_lines", strings.FieldsFunc(report, func(r rune) bool { return r == '\n' }))
	if h.Diff {
		result.Set("diff", module.Fields("prepared", report))
	}
	return result
}

func isDaemon(end string) bool { return strings.HasPrefix(end, "rsync://") }

// end returns src or dest. On a delegate, localhost stands for the controller.
func end(h *module.Handle, name string) string {
	path, onController := strings.CutPrefix(h.Str(name), "localhost:")
	if !onController || !h.Bool("_substitute_controller") {
		return h.Str(name)
	}
	client, _, _ := strings.Cut(cmp.Or(h.Env.Get("SSH_CLIENT"), h.Env.Get("SSH_CONNECTION")), " ")
	if client == "" {
		h.Fail("Could not determine controller hostname for rsync to send to")
	}
	return client + ":" + path
}

// commandLine is shell text, in the reference's order, since the result shows it.
func commandLine(h *module.Handle, src, dest string) (words []string) {
	add := func(when bool, more ...string) {
		if when {
			words = append(words, more...)
		}
	}
	program := h.Str("_local_rsync_path")
	if !strings.Contains(program, "/") {
		program = h.Require(program)
	}
	if h.Str("_local_rsync_password") != "" && h.Which("sshpass") == "" {
		h.Fail("to use rsync connection with passwords, you must install the sshpass program")
	}
	add(h.Str("_local_rsync_password") != "", "sshpass", "-d0")
	add(true, program)
	add(h.Bool("delay_updates"), "--delay-updates", "-F")
	add(h.Bool("compress"), "--compress")
	add(h.Int("rsync_timeout") != 0, fmt.Sprintf("--timeout=%d", h.Int("rsync_timeout")))
	add(h.Check, "--dry-run")
	add(h.Bool("delete"), "--delete-after")
	add(h.Bool("existing_only"), "--existing")
	add(h.Bool("checksum"), "--checksum")
	add(h.Bool("copy_links"), "--copy-links")
	add(h.Bool("archive"), "--archive")
	for _, name := range []string{"recursive", "links", "perms", "times", "owner", "group"} {
		add(h.Given(name) && !h.Bool(name) && h.Bool("archive"), "--no-"+name)
		add(h.Bool(name) && !h.Bool("archive"), "--"+name)
	}
	add(h.Bool("dirs"), "--dirs")
	options := h.Strs("rsync_opts")
	ownShell := slices.ContainsFunc(options, func(option string) bool { return strings.Contains(option, "--rsh") })
	if strings.Contains(src+dest, ":") && !isDaemon(src) && !isDaemon(dest) && !ownShell {
		add(true, "--rsh="+shlex.Join(remoteShell(h)))
	}
	add(h.Str("rsync_path") != "", "--rsync-path="+shlex.Join(h.Str("rsync_path")))
	add(true, options...)
	add(h.Bool("partial"), "--partial")
	add(len(h.Strs("link_dest")) > 0, "-H", "-vv")
	for _, folder := range h.Strs("link_dest") {
		if parent := h.Abs(filepath.Dir(dest)); strings.HasPrefix(parent, h.Abs(folder)) {
			h.Failf("Hardlinking into a subdirectory of the source would cause recursion. %s and %s", parent, dest)
		}
		add(true, shlex.Join("--link-dest="+h.Abs(folder)))
	}
	if strings.HasPrefix(src, "-") || strings.HasPrefix(dest, "-") {
		h.Fail("src and dest must not start with a dash, which rsync would take for an option")
	}
	return append(words, "--out-format="+shlex.Join(changeMark+"%i %n%L"), shlex.Join(src, dest))
}

func remoteShell(h *module.Handle) string {
	args := []string{h.Require("ssh")}
	if !h.Bool("ssh_connection_multiplexing") {
		args = append(args, "-S", "none")
	}
	if h.Given("private_key") {
		args = append(args, "-i", h.Str("private_key"))
	}
	if h.Given("dest_port") {
		args = append(args, "-o", fmt.Sprintf("Port=%d", h.Int("dest_port")))
	}
	if !h.Bool("verify_host") {
		args = append(args, "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null")
	} else if keys := h.Str("_known_hosts"); keys != "" {
		file := h.TempDir() + "/known_hosts"
		h.Must(h.WriteInPlace(file, keys, 0o600))
		args = append(args, "-o", "GlobalKnownHostsFile="+file+" /etc/ssh/ssh_known_hosts")
	}
	return strings.TrimSpace(shlex.Join(args...) + " " + h.Str("_ssh_args"))
}
