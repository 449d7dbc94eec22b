package sshconn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

var errNoMoreWays = errors.New("no way to authenticate is left")

// authenticator tries each method once, in the order of PreferredAuthentications, and again after a partial success.
func (l *login) authenticator() ssh.ClientAuthCallback {
	order := strings.Split(cmp.Or(l.config.Get("preferredauthentications"), "gssapi-with-mic,publickey,keyboard-interactive,password"), ",")
	return func(state *ssh.ClientAuthContext) (ssh.AuthMethod, error) {
		l.offered = state.AllowedMethods
		for _, name := range order {
			if slices.Contains(state.AllowedMethods, name) && !slices.Contains(state.TriedMethods, name) {
				if method := l.method(name, len(state.PartialSuccessMethods) > 0); method != nil {
					return method, nil
				}
			}
		}
		return nil, errNoMoreWays
	}
}

func (l *login) method(name string, laterStep bool) ssh.AuthMethod {
	// A password that was refused one way is not tried another, since each try counts towards a lock-out.
	mayTell := !l.keyChanged && (!l.sentSecret || laterStep) && (l.settings.Password.IsSet() || l.dialer.Prompt != nil)
	switch {
	case name == "publickey" && !l.config.Off("pubkeyauthentication"):
		return ssh.PublicKeysCallback(func() ([]ssh.Signer, error) { return l.signers(), nil })
	case name == "keyboard-interactive" && !l.config.Off("kbdinteractiveauthentication") && l.isForAskPass(),
		name == "password" && !l.config.Off("passwordauthentication") && l.isForAskPass():
		l.passedOver = "the host's questions go to SSH_ASKPASS"
	case name == "keyboard-interactive" && mayTell && !l.config.Off("kbdinteractiveauthentication"):
		return ssh.KeyboardInteractive(l.challenge)
	case name == "password" && mayTell && !l.config.Off("passwordauthentication"):
		return ssh.PasswordCallback(func() (string, error) {
			if l.sentSecret = true; l.settings.Password.IsSet() {
				return l.settings.Password.Reveal(), nil
			}
			return l.answer(l.config.User()+"@"+l.config.Host()+"'s password: ", false)
		})
	case strings.HasPrefix(name, "gssapi") && l.config.On("gssapiauthentication"):
		l.passedOver = "the host offers GSSAPI"
	}
	return nil
}

func (l *login) isForAskPass() bool { return !l.settings.Password.IsSet() && l.dialer.asksOwnProgram() }

func (l *login) challenge(_, instruction string, questions []string, echoes []bool) ([]string, error) {
	answers := make([]string, len(questions))
	for i, question := range questions {
		if l.settings.answers(question) && !l.sentSecret {
			answers[i], l.sentSecret = l.settings.Password.Reveal(), true
			continue
		}
		text := fmt.Sprintf("(%s@%s) %s", l.config.User(), l.config.Host(), printable(strings.TrimSpace(instruction+" "+question)))
		var err error
		if answers[i], err = l.answer(text+" ", echoes[i]); err != nil {
			l.keyProblems = append(l.keyProblems, fmt.Sprintf("the host asked %q, and %v", question, err))
			return nil, err
		}
	}
	return answers, nil
}

func (l *login) answer(question string, echo bool) (answer string, err error) {
	l.unhurried(func() { answer, err = l.dialer.ask(l.config, question, echo) })
	return answer, err
}

// printable keeps a host's text from steering the terminal.
func printable(text string) string {
	quoted := fmt.Sprintf("%q", text)
	return quoted[1 : len(quoted)-1]
}

// denied is the error of a login that ran out of ways, unless OpenSSH has one more.
func (l *login) denied() error {
	if l.passedOver != "" && !l.sentSecret {
		return l.passedOver
	}
	lines := append(l.keyProblems, fmt.Sprintf("%s@%s: Permission denied (%s).", l.config.User(), l.config.Host(), strings.Join(l.offered, ",")))
	if l.sentSecret {
		lines = slices.Insert(lines, 0, "Invalid/incorrect password:")
	}
	return errors.New(strings.Join(lines, "\n"))
}
