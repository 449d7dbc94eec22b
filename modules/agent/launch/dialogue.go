package launch

import (
	"slices"
	"strings"
)

// Dialogue says how a become program asks for a password and how it refuses.
// The password is sent once, and only in answer to a prompt.
type Dialogue struct {
	Method   string // its name in messages
	Password string
	// Prompts are parts of a prompt, in any case. A prompt is an unfinished line that ends with a colon.
	Prompts []string
	Wrong   []string // what it says to a wrong password
	Missing []string // what it says when it may not ask for one
}

// Refusal is a become program's "no", in the reference's words.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// react decides on what was heard since the start, or since the password was sent.
func (d *Dialogue) react(heard string, answered bool) (answer bool, refusal error) {
	lastLine := strings.TrimRight(heard[strings.LastIndexByte(heard, '\n')+1:], " ")
	prompted := (strings.HasSuffix(lastLine, ":") || strings.HasSuffix(lastLine, "：")) && mentions(lastLine, d.Prompts)
	switch {
	case answered && (prompted || mentions(heard, d.Wrong)):
		return false, Refusal("Incorrect " + d.Method + " password")
	case prompted && d.Password == "", mentions(heard, d.Missing):
		return false, Refusal("Missing " + d.Method + " password")
	}
	return prompted, nil
}

func mentions(text string, phrases []string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, strings.ToLower(phrase)) })
}

// WantsTerminal reports whether a become program's last words ask for a terminal, as sudo's do under requiretty.
func WantsTerminal(said string) bool {
	return mentions(said, []string{"must have a tty", "a terminal is required", "no tty present", "must be run from a terminal"})
}
