// Package sshconn reaches hosts over SSH.
//
// A host's settings become the arguments that the reference would give to ssh,
// and those are read together with ssh_config. If the built-in client can honour
// every option that results, it connects. Otherwise the ssh program does, with
// the same arguments, so that no option is ever dropped.
package sshconn

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"playc/ir/value/shlex"
	"playc/runtime/transport/internal/conn"
)

// The values of Settings.Client.
const (
	Auto    = "auto"
	Builtin = "builtin"
	OpenSSH = "openssh"
)

// Settings are the options of Ansible's ssh connection, for one host. They are comparable.
type Settings struct {
	Host, User                  string
	Port                        int // 0 leaves it to ssh_config
	KeyFile                     string
	Password, Key, Passphrase   conn.Secret
	PasswordPrompt              string // marks the questions that Password answers
	Args, CommonArgs, ExtraArgs string
	ArgsGiven                   bool // Args replace the default, which asks for a ControlMaster
	ControlPath, ControlDir     string
	Executable, PKCS11          string
	CheckHostKey                bool
	Timeout                     time.Duration
	Retries, Verbosity          int
	Client                      string
}

// UserArgs are the arguments that the user wrote.
func (s *Settings) UserArgs() ([]string, error) { return split(s.Args, s.CommonArgs, s.ExtraArgs) }

func split(texts ...string) ([]string, error) {
	var args []string
	for _, text := range texts {
		words, err := shlex.Split(text)
		if err != nil {
			return nil, fmt.Errorf("the SSH arguments %q: %w", text, err)
		}
		args = append(args, words...)
	}
	return args, nil
}

// arguments are in the reference's order, which matters: for most options ssh keeps the first value.
func (s *Settings) arguments() ([]string, error) {
	args, err := split(s.Args)
	if err != nil {
		return nil, err
	}
	option := func(settings ...string) {
		for _, setting := range settings {
			args = append(args, "-o", setting)
		}
	}
	if s.PKCS11 != "" {
		option("KbdInteractiveAuthentication=no", "PreferredAuthentications=publickey", "PasswordAuthentication=no", "PKCS11Provider="+s.PKCS11)
	}
	if s.Verbosity > 0 {
		args = append(args, "-"+strings.Repeat("v", min(s.Verbosity, 3)))
	}
	if !s.CheckHostKey {
		option("StrictHostKeyChecking=no")
	}
	if s.Port != 0 {
		option("Port=" + strconv.Itoa(s.Port))
	}
	if s.KeyFile != "" && !s.Key.IsSet() {
		option("IdentityFile=" + quoted(s.KeyFile))
	}
	if s.Password.IsSet() {
		option("NumberOfPasswordPrompts=1")
	} else {
		option("KbdInteractiveAuthentication=no", "PreferredAuthentications=gssapi-with-mic,gssapi-keyex,hostbased,publickey", "PasswordAuthentication=no")
	}
	if s.User != "" {
		option("User=" + quoted(s.User))
	}
	option("ConnectTimeout=" + strconv.Itoa(int(s.Timeout.Seconds())))
	rest, err := split(s.CommonArgs, s.ExtraArgs)
	if args = append(args, rest...); s.ControlPath != "" {
		option("ControlPath=" + quoted(s.controlPath()))
	}
	return args, err
}

func quoted(text string) string { return `"` + strings.ReplaceAll(text, `"`, `\"`) + `"` }

// answers reports whether the password is the answer to a question.
func (s *Settings) answers(question string) bool {
	if s.PasswordPrompt != "" {
		return s.Password.IsSet() && strings.Contains(question, s.PasswordPrompt)
	}
	return s.Password.IsSet() && (strings.Contains(question, "assword") || s.PKCS11 != "" && strings.Contains(question, "PIN"))
}

// IsRefusal reports whether a failed login's message says that the host refused a password, or that
// its key was refused. Trying again cannot mend those, and might lock the account.
func IsRefusal(message string) bool {
	return strings.Contains(message, "Permission denied") && strings.Contains(message, "password") ||
		strings.Contains(message, "Host key verification failed")
}

// IsDenial is IsRefusal, or that the host refused a key.
func IsDenial(message string) bool {
	return IsRefusal(message) || strings.Contains(message, "Permission denied")
}

// droppedWords are in what ssh says when a server closes a connection before its banner, as sshd does past MaxStartups.
const droppedWords = "_exchange_identification: "

// WasDropped reports whether a failed login's message says that the server turned the connection away at once, and no more.
// ssh uses the same words after a proxy has given its own reason.
func WasDropped(message string) bool {
	for line := range strings.Lines(message) {
		if !slices.ContainsFunc([]string{droppedWords, "Connection closed by", "Connection reset by", "debug", "OpenSSH_", "Warning: "},
			func(words string) bool { return strings.Contains(line, words) }) && strings.TrimSpace(line) != "" {
			return false
		}
	}
	return strings.Contains(message, droppedWords)
}

// IsLoginFailure reports whether the last words of ssh show that it did not get as far as its command.
func IsLoginFailure(message string) bool {
	return strings.Contains(message, droppedWords) || strings.Contains(message, "ssh: connect to host ") || strings.Contains(message, "during banner exchange")
}
