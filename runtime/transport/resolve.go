package transport

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unique"

	"playc/ir/value"
	"playc/modules/module"
	"playc/runtime/transport/internal/become"
	"playc/runtime/transport/internal/conn"
	"playc/runtime/transport/internal/sshconn"
)

// Inputs are what decides how a task reaches its host.
type Inputs struct {
	Host string // the inventory name; the delegate's under delegation
	// Var returns one of that host's variables, rendered.
	Var func(name string) (value.Value, bool, error)
	// Keywords holds those of connection, remote_user, port, become, become_user,
	// become_method, become_flags and become_exe that the task sets, rendered.
	Keywords *value.Dict
	Defaults *Defaults
}

type connection struct {
	kind    string
	name    string // in full
	aliases []string
	// read fills in l, and returns the host's address.
	read func(r *reader, l *login) string
}

var connections = []connection{
	{kindSSH, "ansible.builtin.ssh", []string{"smart", "paramiko", "paramiko_ssh"}, readSSH},
	{kindLocal, "ansible.builtin.local", nil, readLocal},
	{"docker", "community.docker.docker", []string{"community.general.docker"}, readDocker},
	{"podman", "containers.podman.podman", nil, readPodman},
	{"kubectl", "kubernetes.core.kubectl", []string{"community.kubernetes.kubectl"}, readKubectl},
	{"chroot", "community.general.chroot", nil, readChroot},
}

func findConnection(name string) (*connection, error) {
	for i := range connections {
		if c := &connections[i]; name == c.kind || module.Answers(name, c.name, c.aliases) {
			return c, nil
		}
	}
	return nil, fmt.Errorf("playc does not support the connection %q; it has ssh, local, docker, podman, kubectl and chroot", name)
}

// Connections lists the connections by their full names.
func Connections() (names []string) {
	for _, c := range connections {
		names = append(names, c.name)
	}
	return names
}

// BecomeMethods lists the become methods by their full names.
func BecomeMethods() (names []string) {
	for _, m := range become.Methods {
		names = append(names, m.Collection+"."+m.Name)
	}
	return names
}

// CheckConnection returns an error if playc has no such connection.
func CheckConnection(name string) error {
	_, err := findConnection(name)
	return err
}

// CheckBecome returns an error if playc has no such become method.
func CheckBecome(method string) error {
	_, err := become.Find(method)
	return err
}

var (
	connectionName = option{vars: "ansible_connection", key: "connection", setting: "DEFAULT_TRANSPORT", fallback: kindSSH}
	shellType      = option{vars: "ansible_shell_type"}
	shellPath      = option{vars: "ansible_executable ansible_shell_executable", setting: "DEFAULT_EXECUTABLE", fallback: "/bin/sh"}
	remoteTmp      = option{vars: "ansible_remote_tmp", setting: "sh.remote_tmp"}

	openFiles = option{vars: "ansible_python_module_rlimit_nofile", setting: "PYTHON_MODULE_RLIMIT_NOFILE"}

	becomeOn       = option{vars: "ansible_become", key: "become", setting: "DEFAULT_BECOME"}
	becomeMethod   = option{vars: "ansible_become_method", key: "become_method", setting: "DEFAULT_BECOME_METHOD", fallback: "sudo"}
	becomeSameUser = option{setting: "BECOME_ALLOW_SAME_USER"}
	becomeTimeout  = option{vars: "ansible_local_become_success_timeout", setting: "local.become_success_timeout", fallback: "10"}

	sshHost       = option{vars: "ansible_host ansible_ssh_host"}
	sshPort       = option{vars: "ansible_port ansible_ssh_port", key: "port", setting: "ssh.port"}
	sshUser       = option{vars: "ansible_user ansible_ssh_user", key: "remote_user", setting: "ssh.remote_user"}
	sshPassword   = option{vars: "ansible_password ansible_ssh_pass ansible_ssh_password", key: "password"}
	sshMechanism  = option{vars: "ansible_ssh_password_mechanism", setting: "ssh.password_mechanism"}
	sshPrompt     = option{vars: "ansible_sshpass_prompt", setting: "ssh.sshpass_prompt"}
	sshKeyFile    = option{vars: "ansible_private_key_file ansible_ssh_private_key_file", key: "private_key_file", setting: "ssh.private_key_file"}
	sshKey        = option{vars: "ansible_private_key ansible_ssh_private_key", setting: "ssh.private_key"}
	sshPassphrase = option{vars: "ansible_private_key_passphrase ansible_ssh_private_key_passphrase", setting: "ssh.private_key_passphrase"}
	sshArgs       = option{vars: "ansible_ssh_args", setting: "ssh.ssh_args"}
	sshCommonArgs = option{vars: "ansible_ssh_common_args", key: "ssh_common_args", setting: "ssh.ssh_common_args"}
	sshExtraArgs  = option{vars: "ansible_ssh_extra_args", key: "ssh_extra_args", setting: "ssh.ssh_extra_args"}
	sshExecutable = option{vars: "ansible_ssh_executable", setting: "ssh.ssh_executable", fallback: "ssh"}
	sshRetries    = option{vars: "ansible_ssh_retries", setting: "ssh.reconnection_retries"}
	sshTerminal   = option{vars: "ansible_ssh_use_tty", setting: "ssh.use_tty", fallback: "true"}
	sshPipelining = option{vars: "ansible_pipelining ansible_ssh_pipelining", setting: "ssh.pipelining"}
	sshControl    = option{vars: "ansible_control_path", setting: "ssh.control_path"}
	sshControlDir = option{vars: "ansible_control_path_dir", setting: "ssh.control_path_dir", fallback: "~/.ansible/cp"}
	keepFiles     = option{setting: "DEFAULT_KEEP_REMOTE_FILES"}
	sshTimeout    = option{vars: "ansible_ssh_timeout", key: "timeout", setting: "ssh.timeout", fallback: "10"}
	sshPKCS11     = option{vars: "ansible_ssh_pkcs11_provider", setting: "ssh.pkcs11_provider"}
	sshVerbosity  = option{vars: "ansible_ssh_verbosity", setting: "ssh.verbosity"}
	sshClient     = option{setting: "playc.ssh", fallback: sshconn.Auto}
	sshCheckKey   = option{vars: "ansible_host_key_checking ansible_ssh_host_key_checking", setting: "ssh.host_key_checking", fallback: "true"}
)

// Resolve applies the reference's precedence: variables, keywords, flags, the environment, ansible.cfg.
func Resolve(in Inputs) (Target, error) {
	if in.Defaults == nil {
		in.Defaults = NewDefaults(nil, Flags{})
	}
	r := &reader{Inputs: in}
	c, err := findConnection(r.text(&connectionName))
	if err != nil {
		return Target{}, cmp.Or(r.err, err)
	}
	if shell := r.text(&shellType); strings.HasSuffix(shell, "powershell") || strings.HasSuffix(shell, "cmd") {
		return Target{}, errors.New("playc does not support Windows hosts (ansible_shell_type is " + shell + ")")
	}
	l := login{kind: c.kind, shell: posixShell(r.text(&shellPath)), remoteTmp: r.text(&remoteTmp), openFiles: r.int(&openFiles)}
	t := Target{address: c.read(r, &l)}
	t.login = unique.Make(l)
	t.terminal = c.kind == kindSSH && r.bool(&sshTerminal)
	if r.bool(&becomeOn) {
		settings, err := readBecome(r, &l)
		if err != nil {
			return Target{}, cmp.Or(r.err, err)
		}
		t.become = unique.Make(settings)
		t.sameUser = settings.User == l.user && l.user != "" && !r.bool(&becomeSameUser)
	}
	// The reference asks for a terminal unless it pipes the module in, which it cannot through su.
	t.moduleTerminal = t.terminal && (!r.bool(&sshPipelining) || r.bool(&keepFiles) || t.hasBecome() && t.become.Value().Method.Name == "su")
	return t, r.err
}

// posixShell passes over an `executable` that cannot run playc's scripts.
func posixShell(executable string) string {
	if executable == "" || slices.Contains([]string{"fish", "csh", "tcsh"}, path.Base(executable)) {
		return "/bin/sh"
	}
	return executable
}

func readBecome(r *reader, l *login) (become.Settings, error) {
	method, err := become.Find(r.text(&becomeMethod))
	if err != nil {
		return become.Settings{}, err
	}
	o := r.Defaults.optionsOf(method)
	s := become.Settings{
		Method: method, Shell: l.shell, User: r.text(&o.user), Exe: cmp.Or(r.text(&o.exe), o.exe.fallback),
		Flags: r.text(&o.flags), Password: r.secret(&o.password),
	}
	switch {
	case method.Name == "sudo":
		s.Chdir = r.text(&o.chdir)
	case method.Bare:
		s.Alternative = r.bool(&o.wrap)
	default:
		s.Prompts = conn.Join(r.list(&o.prompts)...)
	}
	if l.kind == kindSSH {
		s.Timeout = l.ssh.Timeout + 2*time.Second
	} else {
		s.Timeout = time.Duration(max(r.int(&becomeTimeout), 1)) * time.Second
	}
	if strings.HasPrefix(s.User, "-") {
		return s, fmt.Errorf("become_user %q would be taken for an option", s.User)
	}
	return s, nil
}

func readLocal(r *reader, l *login) string {
	l.user = r.Defaults.localUser()
	l.program.Args = conn.Join(l.shell, "-c")
	return r.Host
}

func readSSH(r *reader, l *login) string {
	l.user = r.text(&sshUser)
	l.ssh = sshconn.Settings{
		Host: cmp.Or(r.text(&sshHost), r.Host), Port: r.int(&sshPort), User: l.user,
		Password: r.secret(&sshPassword), KeyFile: r.text(&sshKeyFile), Key: r.secret(&sshKey),
		Args: r.text(&sshArgs), CommonArgs: r.text(&sshCommonArgs), ExtraArgs: r.text(&sshExtraArgs),
		CheckHostKey: r.bool(&sshCheckKey), Timeout: time.Duration(cmp.Or(r.int(&sshTimeout), 10)) * time.Second,
		Retries: r.int(&sshRetries), Executable: r.text(&sshExecutable), PKCS11: r.text(&sshPKCS11),
		Verbosity: r.int(&sshVerbosity), Client: r.text(&sshClient), ArgsGiven: r.value(&sshArgs) != nil,
		ControlPath: r.text(&sshControl), ControlDir: r.Defaults.config.Path(r.text(&sshControlDir)),
	}
	if l.ssh.KeyFile != "" {
		l.ssh.KeyFile = r.Defaults.config.Path(l.ssh.KeyFile)
	}
	if l.ssh.Key.IsSet() || l.ssh.KeyFile != "" {
		l.ssh.Passphrase = r.secret(&sshPassphrase)
	}
	if l.ssh.Password.IsSet() {
		l.ssh.PasswordPrompt = r.text(&sshPrompt)
		if r.text(&sshMechanism) == "disable" {
			l.ssh.Password = conn.Secret{}
		}
	}
	if !slices.Contains([]string{sshconn.Auto, sshconn.Builtin, sshconn.OpenSSH}, l.ssh.Client) {
		r.fail(&sshClient, "auto, builtin or openssh", value.String(l.ssh.Client))
	}
	return l.ssh.Host
}
