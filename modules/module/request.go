package module

import (
	"io"

	"playc/ir"
	"playc/ir/value"
)

// Request is one call of a module. Its result is a dict with the reference's keys, a failure included.
type Request struct {
	Module    string // in full, such as ansible.builtin.copy
	Called    string // as the task spells it, for messages; "" if an action chose the module
	Args      *value.Dict
	Env       []string // NAME=value, laid over the login environment
	Dir       string   // the working folder; "" is the agent's
	Check     bool
	Diff      bool
	Probe     bool // stop at the first write, with a nil result: "unknown"
	NoLog     bool
	Verbosity int
	Dialect   ir.Dialect
	Async     int    // the time limit in seconds of a job that is left running; 0 waits for the result
	AsyncDir  string // where such a job's results file goes; it may start with ~
	Audit     Audit
	Terminal  bool     // commands get a controlling terminal
	Sources   []Source // files on the controller that the module may read
	Keep      Keeping
	Keeper    Keeper // the agent's answer to Keep; it does not travel
}

// Source describes content that the controller offers. It travels only if the module opens it.
type Source struct {
	Size   int64
	SHA1   string
	Inline []byte // small content is sent with the request, which saves a round trip
}

// ReadAhead is how many Sources a module may open before it reads them, so that their round trips overlap.
const ReadAhead = 64

// Link is a running module's way back to the controller. The transport carries it across.
type Link interface {
	// Open streams Request.Sources[index], when it is not inline.
	Open(index int) (io.ReadCloser, error)
	// Send streams content to the controller, as fetch does.
	Send(content io.Reader) error
	// Output passes on what a command writes to stream 1 or 2, as it is written.
	Output(stream int, data []byte)
}
