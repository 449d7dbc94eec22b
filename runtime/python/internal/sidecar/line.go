package sidecar

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"playc/ir/value"
	"playc/ir/value/pyjson"
)

// Call is one call of a Python function.
type Call struct {
	Function string // module.name, in the playc package
	Args     *value.Dict
	// Trusting keeps the trust that Python gives to the strings in the result.
	Trusting bool
	// Attribute, if not nil, reads an attribute of an object in the result, which is named by its pickle.
	Attribute func(pickled, name string) (value.Value, bool)
	// Members, if not nil, has the templates that are withheld from Args.
	Members *Members
	// Warned, if not nil, is also told of each warning.
	Warned func(text string)
	// Serve, if not nil, answers the questions that are not about values.
	Serve func(question string, args *value.Dict) (value.Value, error)
}

// PluginError is an exception in a plugin.
type PluginError struct {
	Text        string
	Unreachable bool
}

func (e *PluginError) Error() string { return e.Text }

// errBroken says that the process at the other end is gone, or speaks nonsense.
var errBroken = errors.New("the Python bridge ended")

// line carries one JSON message a line to a Python process and back.
type line struct {
	codec
	in    io.Writer
	out   *bufio.Reader
	tell  func(notice, text string)
	learn func(lesson *value.Dict) // nil on the parent's line
}

func newLine(options *Options, in io.Writer, out io.Reader) line {
	return line{codec: codec{decrypt: options.Decrypt}, in: in, out: bufio.NewReader(out), tell: options.Tell}
}

func (l *line) send(message *value.Dict) error {
	text, err := pyjson.Encode(message, pyjson.Options{})
	if err != nil {
		return fmt.Errorf("%w: %w", errBroken, err)
	}
	if _, err := io.WriteString(l.in, text+"\n"); err != nil {
		return errBroken
	}
	return nil
}

// receive returns the next message that is not just to be shown.
func (l *line) receive() (*value.Dict, error) {
	for {
		text, err := l.out.ReadString('\n')
		if err != nil {
			return nil, errBroken
		}
		decoded, _ := pyjson.Decode(text)
		message, ok := decoded.(*value.Dict)
		switch {
		case !ok: // what Python or its site hooks print as they start
			l.tell(Junk, text)
		case message.Has("tell"):
			l.tell(value.Text(message.At("tell")), value.Text(message.At("text")))
		case message.Has("lesson"):
			if lesson, ok := message.At("lesson").(*value.Dict); ok && l.learn != nil {
				l.learn(lesson)
			}
		default:
			return message, nil
		}
	}
}

// exchange makes a call, and answers questions until the result comes.
func (l *line) exchange(call Call) (value.Value, error) {
	if tell := l.tell; call.Warned != nil {
		defer func() { l.tell = tell }()
		l.tell = func(notice, text string) {
			if tell(notice, text); notice == Warning {
				call.Warned(text)
			}
		}
	}
	message := value.NewDict(2).Set("call", value.String(call.Function)).Set("args", l.encode(call.Args.Copy()))
	for {
		if err := l.send(message); err != nil {
			return nil, err
		}
		reply, err := l.receive()
		switch {
		case err != nil:
			return nil, err
		case reply.Has("result"):
			return decoder{call.Trusting, call.Attribute, call.Members}.decode(reply.At("result")), nil
		case value.Truth(reply.At("undefined")):
			return nil, value.NewUndefined("%s", value.Text(reply.At("error"))).Err
		case reply.Has("error"):
			return nil, &PluginError{Text: value.Text(reply.At("error")), Unreachable: value.Truth(reply.At("unreachable"))}
		}
		args, _ := decoder{}.decode(reply.At("args")).(*value.Dict)
		answer, err := l.answer(call, value.Text(reply.At("ask")), args)
		if message = value.NewDict(2); err != nil {
			var lost interface{ Unreachable() }
			message.Set("error", value.String(err.Error())).Set("unreachable", value.Bool(errors.As(err, &lost)))
		} else {
			message.Set("result", l.encode(answer))
		}
	}
}

func (l *line) answer(call Call, question string, args *value.Dict) (value.Value, error) {
	switch {
	case question == "decrypt":
		plain, err := l.decrypt([]byte(value.Text(args.At("text"))))
		return value.Bytes(plain), err
	case question == "keys" || question == "member":
		return l.read(question, args)
	case question == "render":
		return call.Members.render(args.At("member")), nil
	case call.Serve == nil:
		return nil, fmt.Errorf("a plugin of this kind cannot ask playc for %s", question)
	}
	return call.Serve(question, args)
}
