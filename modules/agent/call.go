package agent

import (
	"fmt"
	"io"
	"math"
	"time"

	"playc/ir/value"
	"playc/ir/value/wire"
	"playc/modules/agent/launch"
	"playc/modules/module"
)

// Streams are the caller's side of a module.Link. Any of them may be nil.
type Streams struct {
	Open   func(index int) (io.ReadCloser, error) // serves the Sources that are not inline
	Sink   io.Writer                              // receives what the module sends
	Output func(stream int, data []byte)          // receives what commands write, as they write it
}

// Become says how to start an agent as another user.
type Become struct {
	Before    string // the command line up to the script
	Quoted    bool   // what follows Before is one argument
	Shell     string // runs the script, with -c; "" if Before takes the script itself
	User      string
	Dialogue  launch.Dialogue
	Terminal  bool // the program needs one
	Profile   bool // it reads the user's profile, which any task may have changed
	Timeout   time.Duration
	RemoteTmp string
}

// Command is the command line that runs script as the user.
func (b *Become) Command(script string) string {
	if b.Shell != "" {
		script = b.Shell + " -c " + launch.Quote(script)
	}
	if b.Quoted {
		script = launch.Quote(script)
	}
	return b.Before + " " + script
}

func (b *Become) encode() []byte {
	if b == nil {
		return nil
	}
	var e wire.Encoder
	for _, text := range []string{b.Before, b.Shell, b.User, b.RemoteTmp, b.Dialogue.Method, b.Dialogue.Password} {
		e.Text(text)
	}
	e.Texts(b.Dialogue.Prompts)
	e.Texts(b.Dialogue.Wrong)
	e.Texts(b.Dialogue.Missing)
	e.Bool(b.Quoted)
	e.Int(int64(b.Timeout))
	e.Bool(b.Terminal)
	e.Bool(b.Profile)
	data, _ := e.Finish() // only values can fail
	return data
}

func decodeBecome(data []byte) (*Become, error) {
	d := wire.NewDecoder(data)
	b := &Become{
		Before: d.Text(), Shell: d.Text(), User: d.Text(), RemoteTmp: d.Text(),
		Dialogue: launch.Dialogue{Method: d.Text(), Password: d.Text(), Prompts: d.Texts(), Wrong: d.Texts(), Missing: d.Texts()},
		Quoted:   d.Bool(), Timeout: time.Duration(d.Int()), Terminal: d.Bool(), Profile: d.Bool(),
	}
	return b, d.Finish()
}

// envelope is a call as the first agent reads it. The request stays encoded, since it may only be passed on.
type envelope struct {
	become      []byte // empty for the agent's own user
	request     []byte // empty to start the child and do nothing else
	probe       bool   // the call must not start a child
	wantsOutput bool
}

func (v envelope) encode() []byte {
	var e wire.Encoder
	e.Bytes(v.become)
	e.Bytes(v.request)
	e.Bool(v.probe)
	e.Bool(v.wantsOutput)
	data, _ := e.Finish() // only values can fail
	return data
}

func decodeEnvelope(data []byte) (envelope, error) {
	d := wire.NewDecoder(data)
	return envelope{become: d.Bytes(), request: d.Bytes(), probe: d.Bool(), wantsOutput: d.Bool()}, d.Finish()
}

func encodeRequest(r *module.Request) ([]byte, error) {
	var e wire.Encoder
	e.Text(r.Module)
	e.Text(r.Called)
	e.Value(r.Args)
	e.Texts(r.Env)
	e.Text(r.Dir)
	e.Bool(r.Check)
	e.Bool(r.Diff)
	e.Bool(r.Probe)
	e.Bool(r.NoLog)
	e.Int(int64(r.Verbosity))
	e.Int(int64(r.Async))
	e.Text(r.AsyncDir)
	e.Bool(r.Audit.On)
	e.Text(r.Audit.Facility)
	e.Text(r.Audit.Prefix)
	e.Count(len(r.Sources))
	for _, source := range r.Sources {
		e.Int(source.Size)
		e.Text(source.SHA1)
		if e.Bool(source.Inline != nil); source.Inline != nil {
			e.Bytes(source.Inline)
		}
	}
	data, err := e.Finish()
	if err != nil {
		return nil, fmt.Errorf("the arguments of %s cannot be sent: %w", r.Module, err)
	}
	if len(data) > MaxMessage-chunkSize {
		return nil, fmt.Errorf("the arguments of %s are larger than %d MiB; pass a file instead", r.Module, MaxMessage>>20)
	}
	return data, nil
}

func decodeRequest(data []byte) (*module.Request, error) {
	d := wire.NewDecoder(data)
	d.MaxItems = math.MaxInt
	r := &module.Request{
		Module: d.Text(), Called: d.Text(), Args: d.Dict(), Env: d.Texts(), Dir: d.Text(),
		Check: d.Bool(), Diff: d.Bool(), Probe: d.Bool(), NoLog: d.Bool(), Verbosity: int(d.Int()),
		Async: int(d.Int()), AsyncDir: d.Text(), Audit: module.Audit{On: d.Bool(), Facility: d.Text(), Prefix: d.Text()},
	}
	for range d.Count() {
		source := module.Source{Size: d.Int(), SHA1: d.Text()}
		if d.Bool() {
			source.Inline = d.Bytes()
		}
		r.Sources = append(r.Sources, source)
	}
	return r, d.Finish()
}

func encodeResult(result *value.Dict) ([]byte, error) {
	if result == nil {
		return nil, nil
	}
	data, err := wire.Encode(result)
	if len(data) > MaxMessage {
		return nil, fmt.Errorf("the module's result is larger than %d MiB; write the output to a file and fetch that", MaxMessage>>20)
	}
	return data, err
}

func decodeResult(data []byte) (*value.Dict, error) {
	if len(data) == 0 {
		return nil, nil
	}
	d := wire.NewDecoder(data)
	result := d.Dict()
	if err := d.Finish(); err != nil {
		return nil, ProtocolError(err.Error())
	}
	return result, nil
}
