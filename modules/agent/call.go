package agent

import (
	"fmt"
	"io"
	"math"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/ir/value/shlex"
	"playc/ir/value/wire"
	"playc/modules/agent/launch"
	"playc/modules/agent/login"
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
		script = b.Shell + " -c " + shlex.Quote(script)
	}
	if b.Quoted {
		script = shlex.Quote(script)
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

// Login is what an agent is told of the way on which it was started.
type Login struct {
	Reads login.Reads
	Began time.Time
	// Epoch is the caller's count of changes when the login began. A call with a higher one makes the agent look again.
	Epoch     uint64
	Keep      bool // another login can collect results
	KeepLeft  bool // so can a later run, of the calls that this one leaves on purpose
	OpenFiles int  // the soft limit for commands; 0 keeps the login's
}

func (l Login) encode() []byte {
	var e wire.Encoder
	for _, n := range []int64{int64(l.Reads), int64(time.Since(l.Began)), int64(l.Epoch), int64(l.OpenFiles)} {
		e.Int(n)
	}
	e.Bool(l.Keep)
	e.Bool(l.KeepLeft)
	data, _ := e.Finish() // only values can fail
	return data
}

func decodeLogin(data []byte) (Login, error) {
	d := wire.NewDecoder(data)
	return Login{
		Reads: login.Reads(d.Int()), Began: time.Now().Add(-time.Duration(d.Int())), Epoch: uint64(d.Int()), OpenFiles: int(d.Int()), Keep: d.Bool(), KeepLeft: d.Bool(),
	}, d.Finish()
}

// Call is work for an agent: a Request or a Shell. With neither, it only starts the child for Become.
type Call struct {
	Request *module.Request
	Become  *Become // for Request; nil for the agent's own user
	Shell   *Shell
	Streams Streams
	Epoch   uint64 // see Login
	// Collect asks for the reply that an earlier agent owes for this call, and runs nothing.
	Collect *Receipt
	// Sent, if set, is told the receipt of a call that may change the host, as it leaves.
	Sent func(Receipt)
	// Leads, if set, is called once the call has left. The probes that are then made with Follows wait on the host for it to succeed.
	Leads   func()
	Follows bool
}

type work int64

const (
	workPrepare work = iota
	workProbe
	workModule
	workShell
	workCollect
)

// envelope is a call as the first agent reads it. The body stays encoded, since it may only be passed on.
type envelope struct {
	work           work
	become         []byte // empty for the agent's own user
	body           []byte
	epoch          uint64
	limit          time.Duration // after which the agent ends the call by itself; 0 is never
	wantsOutput    bool
	leads, follows bool
	// These do not travel.
	sent   func(Receipt)
	posted func()
}

func (c Call) envelope() (v envelope, err error) {
	v = envelope{epoch: c.Epoch, wantsOutput: c.Streams.Output != nil, leads: c.Leads != nil, follows: c.Follows, posted: c.Leads}
	if c.Collect == nil {
		v.sent = c.Sent
	}
	switch {
	case c.Collect != nil:
		var e wire.Encoder
		e.Text(string(c.Collect.Agent.Marker))
		e.Int(int64(c.Collect.Agent.PID))
		e.Int(int64(c.Collect.Tag))
		v.work = workCollect
		v.body, err = e.Finish()
	case c.Shell != nil:
		v.work, v.body = workShell, c.Shell.encode()
	case c.Request == nil:
		v.become = c.Become.encode()
	default:
		if v.work, v.become = workModule, c.Become.encode(); c.Request.Probe {
			v.work = workProbe
		}
		v.body, err = encodeRequest(c.Request)
	}
	return v, err
}

func decodeReceipt(data []byte) (Receipt, error) {
	d := wire.NewDecoder(data)
	return Receipt{Agent: launch.Agent{Marker: launch.Marker(d.Text()), PID: int(d.Int())}, Tag: uint32(d.Int())}, d.Finish()
}

// acts reports whether the call may change the host, and so must finish.
func (v envelope) acts() bool { return v.work > workProbe }

func (v envelope) encode() []byte {
	var e wire.Encoder
	e.Int(int64(v.work))
	e.Bytes(v.become)
	e.Bytes(v.body)
	e.Int(int64(v.epoch))
	e.Int(int64(v.limit))
	e.Bool(v.wantsOutput)
	e.Bool(v.leads)
	e.Bool(v.follows)
	data, _ := e.Finish() // only values can fail
	return data
}

func decodeEnvelope(data []byte) (envelope, error) {
	d := wire.NewDecoder(data)
	return envelope{
		work: work(d.Int()), become: d.Bytes(), body: d.Bytes(), epoch: uint64(d.Int()), limit: time.Duration(d.Int()), wantsOutput: d.Bool(),
		leads: d.Bool(), follows: d.Bool(),
	}, d.Finish()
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
	e.Bool(r.Terminal)
	e.Text(r.Keep.Store)
	for _, n := range [...]int64{int64(r.Keep.Step), r.Keep.Bytes, int64(r.Keep.Days)} {
		e.Int(n)
	}
	e.Text(r.Dialect.Release())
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
		Terminal: d.Bool(), Keep: module.Keeping{Store: d.Text(), Step: int(d.Int()), Bytes: d.Int(), Days: int(d.Int())},
	}
	if release := d.Text(); release != "" {
		r.Dialect, _ = ir.ParseDialect(release) // the controller has checked it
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
