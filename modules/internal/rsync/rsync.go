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

// Args are synchronize's.
type Args struct {
	Src                       string              `type:"path" is:"required" doc:"What to copy. With a final slash, a folder's contents."`
	Dest                      string              `type:"path" is:"required" doc:"Where to put it."`
	Mode                      string              `default:"push" choices:"pull|push" doc:"'pull' copies from the host."`
	DestPort                  argspec.Opt[int]    `doc:"The host's SSH port."`
	PrivateKey                argspec.Opt[string] `type:"path" doc:"The key to log in with."`
	SetRemoteUser             bool                `default:"true" doc:"Put the login user before the host's name."`
	UseSSHArgs                bool                `default:"false" doc:"Give ssh the connection's own arguments."`
	SSHConnectionMultiplexing bool                `default:"false" doc:"Let ssh use a ControlMaster."`
	VerifyHost                argspec.Opt[bool]   `doc:"Check the host's key. If it is not given, 'host_key_checking' decides."`
	RsyncPath                 string              `doc:"The command that starts rsync at the far end."`
	RsyncTimeout              int                 `default:"0" doc:"Seconds without data after which rsync gives up."`
	RsyncOpts                 []string            `default:"[]" doc:"More arguments, split as a shell would."`
	Archive                   bool                `default:"true" doc:"Turn on the next six."`
	Recursive                 argspec.Opt[bool]   `doc:"Enter folders."`
	Links                     argspec.Opt[bool]   `doc:"Copy links as links."`
	Perms                     argspec.Opt[bool]   `doc:"Keep permissions."`
	Times                     argspec.Opt[bool]   `doc:"Keep modification times."`
	Owner                     argspec.Opt[bool]   `doc:"Keep owners."`
	Group                     argspec.Opt[bool]   `doc:"Keep groups."`
	Checksum                  bool                `default:"false" doc:"Compare content, not size and time."`
	Compress                  bool                `default:"true" doc:"Compress on the way."`
	CopyLinks                 bool                `default:"false" doc:"Copy what links point to."`
	DelayUpdates              bool                `default:"true" doc:"Put all files in place at the end."`
	Delete                    bool                `default:"false" doc:"Remove what 'src' lacks."`
	Dirs                      bool                `default:"false" doc:"Copy folders without entering them."`
	ExistingOnly              bool                `default:"false" doc:"Create no new files."`
	Partial                   bool                `default:"false" doc:"Keep a file whose transfer broke off."`
	LinkDest                  []string            `elements:"path" doc:"Folders whose equal files are hard-linked."`
	LocalRsyncPath            string              `name:"_local_rsync_path" type:"path" default:"rsync"`
	LocalRsyncPassword        string              `name:"_local_rsync_password" is:"secret"`
	SubstituteController      bool                `name:"_substitute_controller" default:"false"`
	SSHArgs                   string              `name:"_ssh_args"`
	KnownHosts                string              `name:"_known_hosts"`
}

var synchronize = module.Spec{
	Name:  "ansible.posix.synchronize",
	Doc:   "Runs rsync between the controller, or the delegate, and the host.",
	Check: true, Diff: true,
	TestedAgainst: "rsync and OpenSSH",
	Result:        &ir.Record{Name: "synchronize", Fields: []ir.Field{{Name: "rc", Type: ir.Int}, {Name: "cmd", Type: ir.Str}, {Name: "stdout_lines"}}},
	Main:          module.Func[Args](run),
}

// changeMark starts each line in which rsync reports on a file.
const changeMark = "<<CHANGED>>"

func run(h *module.Handle, args *Args) *value.Dict {
	h.NoProbe()
	src, dest := end(h, args, args.Src), end(h, args, args.Dest)
	if isDaemon(src) && isDaemon(dest) {
		h.Fail("either src or dest must be a localhost", "rc", 1)
	}
	line := strings.Join(commandLine(h, args, src, dest), " ")
	argv, err := shlex.Split(line)
	h.Must(err)
	command := module.Command{Args: h.Expanded(argv...)}
	if h.Check {
		command.Effect = module.Reads
	}
	if password := args.LocalRsyncPassword; password != "" {
		command.Stdin = password + "\n"
	}
	out := h.Run(command)
	if out.Code != 0 {
		h.Fail(out.Stderr, "rc", out.Code, "cmd", line)
	}

	changed := strings.Contains(out.Stdout, changeMark)
	if len(args.LinkDest) > 0 { // every file is then listed, and a dot marks those that needed no transfer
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
func end(h *module.Handle, args *Args, name string) string {
	path, onController := strings.CutPrefix(name, "localhost:")
	if !onController || !args.SubstituteController {
		return name
	}
	client, _, _ := strings.Cut(cmp.Or(h.Env.Get("SSH_CLIENT"), h.Env.Get("SSH_CONNECTION")), " ")
	if client == "" {
		h.Fail("Could not determine controller hostname for rsync to send to")
	}
	return client + ":" + path
}

// commandLine is shell text, in the reference's order, since the result shows it.
func commandLine(h *module.Handle, args *Args, src, dest string) (words []string) {
	add := func(when bool, more ...string) {
		if when {
			words = append(words, more...)
		}
	}
	program := args.LocalRsyncPath
	if !strings.Contains(program, "/") {
		program = h.Require(program)
	}
	if args.LocalRsyncPassword != "" && h.Which("sshpass") == "" {
		h.Fail("to use rsync connection with passwords, you must install the sshpass program")
	}
	add(args.LocalRsyncPassword != "", "sshpass", "-d0")
	add(true, program)
	add(args.DelayUpdates, "--delay-updates", "-F")
	add(args.Compress, "--compress")
	add(args.RsyncTimeout != 0, fmt.Sprintf("--timeout=%d", args.RsyncTimeout))
	add(h.Check, "--dry-run")
	add(args.Delete, "--delete-after")
	add(args.ExistingOnly, "--existing")
	add(args.Checksum, "--checksum")
	add(args.CopyLinks, "--copy-links")
	add(args.Archive, "--archive")
	part := func(name string, on argspec.Opt[bool]) {
		add(on.Given && !on.V && args.Archive, "--no-"+name)
		add(on.V && !args.Archive, "--"+name)
	}
	part("recursive", args.Recursive)
	part("links", args.Links)
	part("perms", args.Perms)
	part("times", args.Times)
	part("owner", args.Owner)
	part("group", args.Group)
	add(args.Dirs, "--dirs")
	options := args.RsyncOpts
	ownShell := slices.ContainsFunc(options, func(option string) bool { return strings.Contains(option, "--rsh") })
	if strings.Contains(src+dest, ":") && !isDaemon(src) && !isDaemon(dest) && !ownShell {
		add(true, "--rsh="+shlex.Join(remoteShell(h, args)))
	}
	add(args.RsyncPath != "", "--rsync-path="+shlex.Join(args.RsyncPath))
	add(true, options...)
	add(args.Partial, "--partial")
	add(len(args.LinkDest) > 0, "-H", "-vv")
	for _, folder := range args.LinkDest {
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

func remoteShell(h *module.Handle, args *Args) string {
	argv := []string{h.Require("ssh")}
	if !args.SSHConnectionMultiplexing {
		argv = append(argv, "-S", "none")
	}
	if args.PrivateKey.Given {
		argv = append(argv, "-i", args.PrivateKey.V)
	}
	if args.DestPort.Given {
		argv = append(argv, "-o", fmt.Sprintf("Port=%d", args.DestPort.V))
	}
	if !args.VerifyHost.V {
		argv = append(argv, "-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null")
	} else if keys := args.KnownHosts; keys != "" {
		file := h.TempDir() + "/known_hosts"
		h.Must(h.WriteInPlace(file, keys, 0o600))
		argv = append(argv, "-o", "GlobalKnownHostsFile="+file+" /etc/ssh/ssh_known_hosts")
	}
	return strings.TrimSpace(shlex.Join(argv...) + " " + args.SSHArgs)
}
