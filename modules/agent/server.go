package agent

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"playc/ir/value"
	"playc/modules/agent/hostlock"
	"playc/modules/agent/launch"
	"playc/modules/agent/login"
	"playc/modules/module"
)

const (
	maxProbes = 8 // at once
	// probeTurn is how long a probe counts among them, so that slow ones hold no other up.
	probeTurn = 20 * time.Millisecond
	// exitGrace is how long an agent that has nothing left to finish waits for its probes to be killed, or its last reply to arrive.
	exitGrace = 500 * time.Millisecond
)

// Runner runs one module. A nil result is a probe's "unknown".
type Runner func(context.Context, *module.Request, module.Link) *value.Dict

// Options configure Serve.
type Options struct {
	Run    Runner
	Marker launch.Marker
	// Executable is a program that calls Main, for children and async jobs. Without one those are refused.
	Executable string

	abandoned <-chan os.Signal // another agent says that the link is lost
}

type server struct {
	Options
	out             *outbox
	children        children
	lock            hostlock.Lock
	probes          chan struct{}
	acting, probing sync.WaitGroup
	linked          context.Context // ends with the link
	unlink          context.CancelFunc

	lead *lead // the last call that probes follow; only the reader uses it

	starting          sync.Mutex // guards the next two
	view              *login.View
	epoch, childEpoch uint64 // the highest for which the view is known to hold, for the agent itself and for its children

	mu         sync.Mutex
	login      Login
	calls      map[uint32]*running // until the reply has arrived
	downloads  map[uint32]*download
	lastStream uint32
	leaving    bool     // it takes no more calls
	keeping    bool     // replies go to files
	collected  []string // files that are no longer needed once the link ends on purpose
}

type running struct {
	acts           bool
	cancel, detach context.CancelFunc
	reply          *frame
}

var errBye = errors.New("the link has ended on purpose")

// Serve answers the calls that it reads from r until r or ctx ends. It returns once those that may change the host have finished.
func Serve(ctx context.Context, r io.Reader, w io.Writer, options Options) error {
	s := &server{
		Options: options, out: newOutbox(Packets(w, options.Marker)), probes: make(chan struct{}, maxProbes),
		calls: map[uint32]*running{}, downloads: map[uint32]*download{},
	}
	s.linked, s.unlink = context.WithCancel(context.Background())
	s.children.executable = options.Executable
	ended := make(chan error, 2)
	go func() { ended <- s.read(bufio.NewReaderSize(r, 64<<10)) }()
	defer context.AfterFunc(ctx, func() { s.leave(); ended <- io.EOF })()
	var err error
	select {
	case err = <-ended:
	case <-options.abandoned:
	}
	s.hangUp(errors.Is(err, errBye))
	s.acting.Wait()
	s.lock.Release()
	s.children.stop()
	waitAtMost(exitGrace, s.probing.Wait)
	if _, broken := errors.AsType[ProtocolError](err); broken {
		return err
	}
	return nil
}

func waitAtMost(limit time.Duration, wait func()) {
	done := make(chan struct{})
	go func() { wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(limit):
	}
}

// leave is the answer to a signal: the agent takes no more calls, and sees those that it has to their end.
func (s *server) leave() {
	s.mu.Lock()
	s.leaving = true
	s.mu.Unlock()
	s.acting.Wait()
	s.out.post(frame{kind: kindStale})
	waitAtMost(exitGrace, func() { <-s.linked.Done() })
}

// hangUp ends the probes and streams, and keeps whatever the caller may not have.
func (s *server) hangUp(onPurpose bool) {
	s.out.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unlink()
	maps.DeleteFunc(s.calls, func(_ uint32, c *running) bool { return !c.acts })
	left := onPurpose && s.login.KeepLeft && len(s.calls) > 0
	if left || onPurpose && len(s.collected) > 0 {
		sweep(s.collected...)
	}
	if s.leaving, s.keeping = true, s.login.Keep || left; !s.keeping {
		return
	}
	if !onPurpose {
		keepList(s.Marker, slices.Collect(maps.Keys(s.calls)))
	}
	for _, c := range s.calls {
		if c.reply != nil {
			keepReply(s.Marker, *c.reply)
		}
	}
}

func (s *server) read(r io.Reader) error {
	for {
		f, err := readFrame(r)
		switch {
		case err != nil:
		case f.kind == kindHello:
			err = s.greet(f)
		case f.kind == kindCall && s.view != nil:
			err = s.receive(f)
		default:
			err = s.handle(f)
		}
		if err != nil {
			return err
		}
	}
}

func (s *server) greet(f frame) error {
	l, err := decodeLogin(f.payload)
	if err != nil {
		return ProtocolError(err.Error())
	}
	login.LimitOpenFiles(l.OpenFiles)
	s.view, s.epoch = login.Note(l.Reads, time.Since(l.Began)), l.Epoch
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.login, s.children.openFiles = l, l.OpenFiles; l.Keep {
		go sweep()
	}
	return nil
}

func (s *server) handle(f frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.calls[f.tag]
	switch f.kind {
	case kindBye:
		return errBye
	case kindPing:
		s.out.post(frame{kind: kindPong})
	case kindGot:
		delete(s.calls, f.tag)
	case kindCancel:
		if c != nil {
			c.cancel()
			delete(s.calls, f.tag)
		}
	case kindDetach:
		if c != nil {
			c.detach()
		}
	case kindChunk, kindStreamEnd:
		if d := s.downloads[f.tag]; d != nil {
			select {
			case d.frames <- f:
			default:
				return ProtocolError(fmt.Sprintf("stream %d overran its window", f.tag))
			}
		}
	default:
		return ProtocolError(fmt.Sprintf("a message of kind %d", f.kind))
	}
	return nil
}

// current reports whether a new agent would do the call no differently.
func (s *server) current(v envelope) bool {
	epoch, changed := &s.epoch, s.view.Changed
	if len(v.become) > 0 {
		epoch, changed = &s.childEpoch, s.view.ChangedForChild
	}
	if v.epoch > max(s.epoch, *epoch) && v.work != workCollect {
		if changed() {
			s.children.makeWay("")() // they must not outlast this agent into the next one's call
			return false
		}
		*epoch = v.epoch
	}
	if v.acts() {
		s.view.Settle()
	}
	return true
}

// start picks the child before the next frame is read, so that a probe finds the one that an earlier call started.
// It tells ended of the reply, or of an empty one if the call does not run.
func (s *server) start(tag uint32, v envelope, ended func(frame)) error {
	s.starting.Lock()
	defer s.starting.Unlock()
	current := s.current(v)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !current || s.leaving {
		if v.work != workPrepare {
			s.out.post(frame{kind: kindStale, tag: tag})
		}
		ended(frame{})
		return nil
	}
	child, err := s.children.acquire(v, nil)
	if err != nil || v.work == workPrepare {
		s.children.release(child, v)
		return err
	}
	ctx, group, makeWay := s.linked, &s.probing, func() {}
	if v.acts() {
		ctx, group, makeWay = context.Background(), &s.acting, s.children.makeWay(child.user())
	}
	c, view := &running{acts: v.acts()}, s.view
	if v.limit > 0 {
		ctx, c.cancel = context.WithTimeout(ctx, v.limit)
	} else {
		ctx, c.cancel = context.WithCancel(ctx)
	}
	l := &link{server: s, tag: tag, wantsOutput: v.wantsOutput}
	l.ctx, c.detach = context.WithCancel(s.linked)
	s.calls[tag] = c
	group.Go(func() {
		defer c.cancel()
		context.AfterFunc(ctx, c.detach)
		makeWay()
		reply, err := s.answer(ctx, l, v, child)
		view.Settle()
		// Modules take a source in before they act on it, and put files in place whole, so one that lacks it can start again.
		if l.cut.Load() && ctx.Err() == nil && success(reply) == nil {
			err = ErrNotRun
		}
		if err != nil {
			reply = errorFrame(err)
		}
		reply.tag = tag
		s.finish(c, reply)
		ended(reply)
	})
	return nil
}

// success is the result in a reply, unless it has none or that has failed.
func success(reply frame) *value.Dict {
	if result, _ := decodeResult(reply.payload); !value.Truth(result.At("failed")) {
		return result
	}
	return nil
}

func (s *server) finish(c *running, reply frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.calls[reply.tag] != c:
	case s.keeping:
		keepReply(s.Marker, reply)
	default:
		if c.reply = &reply; !c.acts {
			delete(s.calls, reply.tag)
		}
		s.out.post(reply)
	}
}
