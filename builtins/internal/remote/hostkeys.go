package remote

import (
	"cmp"
	"strings"

	"playc/builtins/gate"
	"playc/ir/value"
	"playc/parse/source"
)

// option is a setting of the ssh connection to the task's own host.
func (s synchronization) option(name string, otherVariables ...string) string {
	read, names := s.variable, append([]string{"ansible_" + name}, otherVariables...)
	if s.delegated {
		read = s.own
	}
	return cmp.Or(read(names...), lastSet(func(name string) value.Value {
		v, _, _ := s.task.Env().Controller().Setting(name)
		return v
	}, []string{"ssh." + name}))
}

// checksHostKey is what the host's other tasks do. The reference checks no key here unless it is told to.
func (s synchronization) checksHostKey() bool {
	checks, known := value.ParseBool(value.String(s.option("host_key_checking", "ansible_ssh_host_key_checking")))
	return checks || !known
}

// hostKeyOptions picks those of ssh's arguments that say how a host's key is checked.
func hostKeyOptions(args []string) (picked []string) {
	for i, arg := range args {
		option, isOption := strings.CutPrefix(arg, "-o")
		if isOption && option == "" && i+1 < len(args) {
			option = args[i+1]
		}
		if name := strings.ToLower(option[:strings.IndexAny(option+"=", "= \t")]); isOption && (strings.Contains(name, "hostkey") || strings.Contains(name, "knownhosts") || name == "checkhostip") {
			picked = append(picked, "-o", option)
		}
	}
	return picked
}

// knownKeys has the controller's lines of known_hosts for a host, since a delegate has seldom met it.
func (s synchronization) knownKeys(address string, port value.Value) (lines string) {
	if port != value.None && value.Text(port) != "22" {
		address = "[" + address + "]:" + value.Text(port)
	}
	files := []string{"~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts"}
	for _, option := range hostKeyOptions(s.through.SSHArgs) {
		if words := strings.Fields(strings.Replace(option, "=", " ", 1)); strings.HasSuffix(strings.ToLower(words[0]), "knownhostsfile") {
			files = append(files, words[1:]...)
		}
	}
	for _, file := range files {
		// Without a line, ssh goes by the delegate's own files, and refuses a host that they lack.
		found, _ := gate.Command(s.task.Context(), "ssh-keygen", "-F", address, "-f", source.ExpandUser(file)).Output()
		lines += string(found)
	}
	return lines
}
