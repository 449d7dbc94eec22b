package remote

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/modules"
	"playc/modules/module"
)

// synchronization works out rsync's two ends. It runs on the controller, or on the
// delegate if there is one, and the far end is always the task's own host.
type synchronization struct {
	task      action.Task
	args      *modules.SynchronizeArgs
	through   action.Connection // of the delegate, if there is one
	delegated bool
}

func runSynchronize(t action.Task) (*value.Dict, error) {
	if t.Args().At("src") == value.None || t.Args().At("dest") == value.None {
		return failure("synchronize requires both src and dest parameters are set"), nil
	}
	checked, err := module.Validate[modules.SynchronizeArgs](modules.Find(synchronizeName), t.Args())
	if err != nil {
		return nil, err
	}
	s := synchronization{task: t, args: checked}
	s.delegated = sets(t, "delegate_to") || t.Host() != s.variable("inventory_hostname")
	if s.through, err = t.Connection(); err != nil {
		return nil, err
	}
	if !s.delegated && !slices.Contains([]string{"ssh", "local", "docker", "podman"}, s.through.Kind) {
		return failure("synchronize cannot reach a host through " + s.through.Kind + "; it needs ssh, docker, podman or a local connection"), nil
	}

	args := t.Args().Set("_local_rsync_path", value.String(cmp.Or(s.variable("ansible_rsync_path"), "rsync")))
	near, far := "src", "dest"
	if checked.Mode == "pull" {
		near, far = far, near
	}
	args.Set(near, value.String(s.absolute(value.Text(args.At(near)))))
	host := s.farEnd()
	if s.isOneMachine(host) {
		args.Set(far, value.String(s.absolute(value.Text(args.At(far)))))
		return t.Module(action.ModuleCall{Name: synchronizeName, Args: args})
	}
	args.Set(far, value.String(s.remotePath(host, value.Text(args.At(far)))))
	s.addLogin(args, host)
	return t.Module(action.ModuleCall{Name: synchronizeName, Args: args, OnController: !s.delegated || s.through.Kind == "local"})
}

// variable returns the last of the task's variables that is set.
func (s synchronization) variable(names ...string) string { return lastSet(s.task.Env().Var, names) }

// own is variable for the task's own host, whose connection variables a delegate's hide.
func (s synchronization) own(names ...string) string {
	hosts, _ := s.task.Env().Var("hostvars").(value.Mapping)
	if hosts == nil {
		return ""
	}
	host, _ := hosts.Lookup(value.String(s.variable("inventory_hostname")))
	variables, ok := host.(value.Mapping)
	if !ok {
		return ""
	}
	return lastSet(func(name string) value.Value {
		v, _ := variables.Lookup(value.String(name))
		return v
	}, names)
}

func lastSet(lookup func(string) value.Value, names []string) (text string) {
	for _, name := range names {
		switch v := lookup(name).(type) {
		case value.Str, value.Int, value.Bool:
			text = value.Text(v)
		}
	}
	return text
}

// farEnd is how the task's own host is reached.
func (s synchronization) farEnd() action.Connection {
	if !s.delegated {
		return s.through
	}
	host := s.through
	host.Kind, host.Password = "ssh", nil
	host.Address = cmp.Or(s.own("ansible_host", "ansible_ssh_host"), s.variable("inventory_hostname"))
	host.Port, _ = strconv.Atoi(s.own("ansible_port", "ansible_ssh_port"))
	if host.User = s.own("ansible_user", "ansible_ssh_user"); s.through.Kind != "local" {
		host.User = cmp.Or(host.User, s.through.User)
	} else {
		host.KeyFile = s.own("ansible_private_key_file", "ansible_ssh_private_key_file")
		// Connecting reports arguments that do not split.
		host.SSHArgs, _ = shlex.Split(s.option("ssh_args") + " " + s.option("ssh_common_args") + " " + s.option("ssh_extra_args"))
	}
	if password := s.own("ansible_password", "ansible_ssh_pass"); password != "" {
		host.Password = func() string { return password }
	}
	return host
}

func isLocalhost(name string) bool {
	return name == "localhost" || name == "127.0.0.1" || name == "::1"
}

func (s synchronization) isOneMachine(host action.Connection) bool {
	if !s.delegated {
		return host.Kind == "local"
	}
	return s.task.Host() == s.variable("inventory_hostname") || s.task.Host() == host.Address ||
		s.through.Kind == "local" && isLocalhost(host.Address) && host.Port == 0
}

// absolute finds a relative path as the copy module would, and keeps the final slash, which rsync heeds.
func (s synchronization) absolute(name string) string {
	if last := len(name) - 1; last > 0 && name[0] == name[last] && strings.ContainsAny(name[:1], `'"`) && !strings.Contains(name, ":") {
		name = name[1:last]
	}
	if name == "" || strings.Contains(name, ":") || name[0] == '/' || name[0] == '~' {
		return name
	}
	controller := s.task.Env().Controller()
	found, _ := controller.FindFile("files", name)
	if folders := controller.SearchPath(); found == "" && len(folders) > 0 {
		found = filepath.Join(folders[len(folders)-1], name)
	}
	if found = cmp.Or(found, name); strings.HasSuffix(name, "/") && !strings.HasSuffix(found, "/") {
		found += "/"
	}
	return found
}

func (s synchronization) remotePath(host action.Connection, name string) string {
	user := ""
	if host.Kind == "ssh" && host.User != "" && s.args.SetRemoteUser {
		user = host.User + "@"
	}
	switch {
	case strings.HasPrefix(name, "rsync://"):
		return name
	case strings.Contains(host.Address, ":"):
		return "[" + user + host.Address + "]:" + name
	case !strings.Contains(name, ":"):
		return user + host.Address + ":" + name
	case strings.Contains(name, "@"):
		return name
	}
	return user + name
}

func (s synchronization) addLogin(args *value.Dict, host action.Connection) {
	if host.Kind != "ssh" {
		command := slices.Concat(host.Program, []string{"exec"})
		if user := cmp.Or(host.BecomeUser, host.User); user != "" {
			command = append(command, "-u", user)
		}
		rsh := "--rsh=" + shlex.Join(shlex.Join(append(command, "-i")...))
		args.Set("rsync_opts", value.Strings(append(s.args.RsyncOpts, "--blocking-io", rsh)))
		return
	}
	if host.Port != 0 && !s.args.DestPort.Given {
		args.Set("dest_port", value.Int(host.Port))
	}
	if host.KeyFile != "" && !args.Has("private_key") {
		args.Set("private_key", value.String(host.KeyFile))
	}
	if host.Password != nil {
		args.Set("_local_rsync_password", value.String(host.Password()))
	}
	if s.args.UseSSHArgs {
		args.Set("_ssh_args", value.String(shlex.Join(host.SSHArgs...)))
	}
	if !s.args.VerifyHost.Given && s.checksHostKey() {
		if args.Set("verify_host", value.True); !s.args.UseSSHArgs {
			args.Set("_ssh_args", value.String(shlex.Join(hostKeyOptions(host.SSHArgs)...)))
		}
		if s.delegated && s.through.Kind != "local" {
			args.Set("_known_hosts", value.String(s.knownKeys(host.Address, args.At("dest_port"))))
		}
	}
	if host.BecomeMethod == "sudo" && s.args.RsyncPath == "" {
		args.Set("rsync_path", value.String(shlex.Join("sudo", "-u", cmp.Or(host.BecomeUser, "root"), "rsync")))
	}
	if s.delegated && s.through.Kind != "local" && isLocalhost(host.Address) && host.Port == 0 {
		args.Set("_substitute_controller", value.True)
	}
}
