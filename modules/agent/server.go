package agent

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"time"

	"playc/ir/value"
	"playc/modules/module"
)

const (
	maxProbes = 8 // at once
	// exitGrace is how long cancelled modules have to stop their commands and remove their temporary files.
	exitGrace = 3 * time.Second
)

// Runner runs one module. A nil result is a probe's "unknown".
type Runner func(context.Context, *module.Request, module.Link) *value.Dict

// Options configure Serve.
type Options struct {
	Run Runner
	// Executable is a program that calls Main, for children and async jobs. Without one those are refused.
	Executable string
}

type server struct {
	Options
	out      *outbox
	children children
	login    loginFiles
	probes   chan struct{}
	running  sync.WaitGroup

	mu         sync.Mutex
	cancels    map[uint32]context.CancelFunc
	downloads  map[uint32]*download
	lastStream uint32
}

// Serve answers the calls that it reads from r until r or ctx ends. It then cancels those that are still running.
func Serve(ctx context.Context, r io.Reader, w io.Writer, options Options) error {
	s := &server{
		Options: options, out: newOutbox(w), probes: make(chan struct{}, maxProbes),
		cancels: map[uint32]context.CancelFunc{}, downloads: map[uint32]*download{},
	}
	s.children.executable = options.Executable
	s.login.note()
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- s.read(ctx, bufio.NewReaderSize(r, 64<<10)) }()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	// The outbox closes first, so that a module's "cancelled" is never taken for its result.
	s.out.close()
	s.mu.Lock()
	cancel()
	s.mu.Unlock()
	s.children.stop()

	idle := make(chan struct{})
	go func() { s.running.Wait(); close(idle) }()
	select {
	case <-idle:
	case <-time.After(exitGrace):
	}
	if err == io.EOF {
		return nil
	}
	return err
}

func (s *server) read(ctx context.Context, r io.Reader) error {
	for {
		f, err := readFrame(r)
		if err == nil {
			err = s.handle(ctx, f)
		}
		if err != nil {
			return err
		}
	}
}

func (s *server) handle(ctx context.Context, f frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch f.kind {
	case kindCall:
		return s.start(ctx, f)
	case kindCancel:
		if cancel := s.cancels[f.tag]; cancel != nil {
			cancel()
		}
	case kindChunk, kindStreamEnd:
		if d := s.downloads[f.tag]; d != nil {
			select {
			case d.frames <- f:
			default:
				return fmt.Errorf("stream %d overran its window", f.tag)
			}
		}
	default:
		return fmt.Errorf("a message of kind %d is not known", f.kind)
	}
	return nil
}

// start needs s.mu. It picks the child before the next frame is read, so that a probe finds the one that an earlier call started.
func (s *server) start(ctx context.Context, f frame) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	v, err := decodeEnvelope(f.payload)
	if err != nil {
		return err
	}
	var child *child
	if len(v.become) > 0 {
		if child, err = s.children.acquire(ctx, v); err != nil {
			return err
		}
	}
	if len(v.request) == 0 {
		s.children.release(child)
		return nil
	}
	if !v.probe {
		s.children.noteCall()
	}
	leaving := s.children.makeWay(v, child)
	ctx, cancel := context.WithCancel(ctx)
	s.cancels[f.tag] = cancel
	s.running.Go(func() {
		defer cancel()
		for _, c := range leaving {
			c.leave()
		}
		result, err := s.answer(&link{server: s, ctx: ctx, tag: f.tag, wantsOutput: v.wantsOutput}, v, child)
		s.children.release(child)
		s.mu.Lock()
		delete(s.cancels, f.tag)
		s.mu.Unlock()
		if !v.probe && s.login.changed() {
			s.out.post(frame{kind: kindStale})
		}
		if err != nil {
			s.out.post(frame{kindError, f.tag, []byte(err.Error())})
		} else {
			s.out.post(frame{kindResult, f.tag, result})
		}
	})
	return nil
}

func (s *server) answer(l *link, v envelope, child *child) ([]byte, error) {
	if child != nil {
		return child.call(l, v)
	}
	if len(v.become) > 0 {
		return nil, nil // a probe, for a user who has no agent yet
	}
	r, err := decodeRequest(v.request)
	if err != nil {
		return nil, err
	}
	if r.Dir != "" && !canEnter(r.Dir) {
		r.Dir = ""
	}
	switch {
	case r.Async > 0 && r.Probe:
		return nil, nil
	case r.Async > 0:
		return encodeResult(startJob(s.Executable, r, l))
	case r.Probe:
		s.probes <- struct{}{}
		defer func() { <-s.probes }()
		if l.ctx.Err() != nil {
			return nil, nil
		}
	}
	return encodeResult(s.Run.guarded(l.ctx, r, l))
}

// guarded keeps one module's panic from ending the calls of other hosts.
func (run Runner) guarded(ctx context.Context, r *module.Request, l module.Link) (result *value.Dict) {
	defer func() {
		if cause := recover(); cause != nil {
			result = failure(fmt.Sprintf("playc has a bug in %s: %v\n%s", r.Module, cause, debug.Stack()))
		}
	}()
	return run(ctx, r, l)
}

func failure(msg string) *value.Dict {
	return value.NewDict(2).Set("failed", value.True).Set("msg", value.String(msg))
}
