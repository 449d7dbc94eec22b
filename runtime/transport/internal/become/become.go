// Package become is the table of ways to run a command as another user.
package become

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"playc/ir/value/shlex"
	"playc/modules/agent"
	"playc/modules/agent/launch"
	"playc/modules/module"
	"playc/runtime/transport/internal/conn"
)

// Method is one row of the table.
type Method struct {
	Name       string
	Collection string
	// Family names the method's own settings, as in ansible_sudo_user. It is Name if empty.
	Family string
	Exe    string // the default of become_exe; Name if empty
	Flags  string // the default of become_flags
	// Form is the command line. {u} is short for -u {user}; a word with either is left out if there is no user.
	Form string
	// Quoted marks a program that takes the whole command as one argument.
	Quoted bool
	// Bare marks a program that takes the script without a shell, unless Settings.Alternative says otherwise.
	Bare bool
	// OwnPrompt marks a program that takes sudo's -p, -S and -n, and so needs no terminal for a password.
	OwnPrompt bool
	Terminal  bool // it needs a terminal even without a password
	Login     bool // it always starts a login shell

	Wrong, Missing []string
}

const (
	builtin = "ansible.builtin"
	general = "community.general"
	// prompt is what sudo is told to ask with.
	prompt = "[playc become] password:"
)

var (
	sudoWrong   = []string{"Sorry, try again."}
	sudoMissing = []string{"a password is required", "interactive authentication is required"}
	polkitWrong = []string{"==== AUTHENTICATION FAILED"}
	// passwordWords are how login programs ask, in the languages that PAM is translated into.
	passwordWords = []string{
		"passw", "passo", "adgangskode", "contrase", "hasło", "heslo", "jelszó", "lösenord", "mot de passe", "mật khẩu",
		"parol", "parool", "pasahitza", "salasana", "sandi", "senha", "wachtwoord", "парол", "лозинка", "ססמה",
		"गुप्तशब्द", "शब्दकूट", "సంకేతపదము", "හස්පදය", "パスワード", "암호", "密码", "密碼", "口令",
	}
)

// Methods is the table.
var Methods = []Method{
	{Name: "sudo", Collection: builtin, Flags: "-H -S -n", Form: "{exe} {flags} {u}", OwnPrompt: true, Wrong: sudoWrong, Missing: sudoMissing},
	{Name: "su", Collection: builtin, Form: "{exe} {flags} {user} -c", Quoted: true, Wrong: []string{"Authentication failure"}},
	{Name: "doas", Collection: general, Form: "{exe} {flags} {u}",
		Wrong: []string{"Authentication failed"}, Missing: []string{"Authorization required", "Authentication required"}},
	{Name: "dzdo", Collection: general, Flags: "-H -S -n", Form: "{exe} {flags} {u}", OwnPrompt: true, Wrong: sudoWrong, Missing: sudoMissing},
	{Name: "ksu", Collection: general, Form: "{exe} {user} {flags} -e", Wrong: []string{"Password incorrect"}, Missing: []string{"No password given"}},
	{Name: "machinectl", Collection: general, Form: "{exe} -q shell {flags} {user}@", Terminal: true, Wrong: polkitWrong},
	{Name: "pbrun", Collection: general, Form: "{exe} {flags} {u}", Bare: true},
	{Name: "pfexec", Collection: general, Flags: "-H -S -n", Form: "{exe} {flags}", Bare: true},
	{Name: "pmrun", Collection: general, Form: "{exe} {flags}", Quoted: true},
	{Name: "run0", Collection: general, Form: "{exe} --user={user} {flags}", Terminal: true, Wrong: polkitWrong},
	{Name: "sesu", Collection: general, Flags: "-H -S -n", Form: "{exe} {flags} {user} -c", Wrong: []string{"Sorry, try again with sesu."}},
	{Name: "sudosu", Collection: general, Family: "sudo", Exe: "sudo", Flags: "-H -S -n", Form: "sudo {flags} su -l {user} -c",
		Quoted: true, OwnPrompt: true, Login: true, Wrong: sudoWrong, Missing: sudoMissing},
}

// Find returns the method with a short or full name.
func Find(name string) (*Method, error) {
	var names []string
	for i := range Methods {
		m := &Methods[i]
		if name == m.Name || module.Answers(name, m.Collection+"."+m.Name, nil) {
			return m, nil
		}
		names = append(names, m.Name)
	}
	return nil, fmt.Errorf("playc does not support the become method %q; it has %s", name, strings.Join(names, ", "))
}

// Settings are a task's choices. They are comparable.
type Settings struct {
	Method           *Method
	User, Exe, Flags string
	Password         conn.Secret
	Prompts          conn.Words // prompt_l10n
	Chdir            string     // sudo_chdir
	Alternative      bool       // wrap_exe
	Shell            string
	Timeout          time.Duration
}

// Plan says how to run a script under s. Like the reference, it takes Exe and Flags as shell text.
func (s Settings) Plan(remoteTmp string) *agent.Become {
	m := s.Method
	b := &agent.Become{
		Shell: s.Shell, User: s.User, Timeout: s.Timeout, RemoteTmp: remoteTmp,
		Terminal: m.Terminal || s.Password.IsSet() && !m.OwnPrompt,
		Profile:  m.Login || startsLogin(s.Exe+" "+s.Flags),
		Dialogue: launch.Dialogue{Method: m.Name, Password: s.Password.Reveal(), Prompts: passwordWords, Wrong: m.Wrong, Missing: m.Missing},
	}
	if prompts := s.Prompts.List(); len(prompts) > 0 {
		b.Dialogue.Prompts = prompts
	}
	flags := s.Flags
	switch {
	case m.OwnPrompt && s.Password.IsSet():
		flags = withoutNonInteractive(flags) + " -p " + shlex.Quote(prompt)
		b.Dialogue.Prompts = []string{prompt}
	case m.Name == "doas" && !s.Password.IsSet() && !strings.Contains(flags, "-n"):
		flags += " -n"
	}

	var words []string
	if s.Chdir != "" {
		words = append(words, "cd", shlex.Quote(s.Chdir), "&&")
	}
	fill := strings.NewReplacer("{exe}", s.Exe, "{flags}", flags, "{user}", shlex.Quote(s.User), "{u}", "-u "+shlex.Quote(s.User))
	for word := range strings.FieldsSeq(m.Form) {
		if s.User != "" || !strings.Contains(word, "{u") {
			words = append(words, fill.Replace(word))
		}
	}
	b.Before = strings.Join(words, " ")
	if m.Bare && !s.Alternative {
		b.Shell = ""
	}
	b.Quoted = m.Quoted || b.Shell == ""
	return b
}

// withoutNonInteractive drops sudo's -n, which forbids the prompt.
func withoutNonInteractive(flags string) string {
	words, err := shlex.Split(flags)
	if err != nil {
		return flags
	}
	var kept []string
	for _, word := range words {
		if isShortFlags(word) {
			word = strings.Replace(word, "n", "", 1)
		}
		if word != "-" && word != "--non-interactive" {
			kept = append(kept, shlex.Quote(word))
		}
	}
	return strings.Join(kept, " ")
}

func isShortFlags(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }

func startsLogin(command string) bool {
	return slices.ContainsFunc(strings.Fields(command), func(word string) bool {
		return word == "-" || word == "--login" || isShortFlags(word) && strings.ContainsAny(word, "il")
	})
}
