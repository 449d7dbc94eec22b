package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/agent/hostlock"
	"playc/modules/agent/launch"
	"playc/modules/module"
)

// startJob runs a request in a process of its own, which outlives this agent and reports through a file.
func startJob(executable string, r *module.Request, l module.Link) *value.Dict {
	if executable == "" {
		return failure(errNoExecutable.Error())
	}
	folder := module.JobFolder(r.AsyncDir)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return failure(fmt.Sprintf("could not create directory: %s - %s", folder, module.ErrorText(err)))
	}
	id := fmt.Sprintf("j%d.%d", rand.Int64N(1e12), os.Getpid())
	file := filepath.Join(folder, id)
	r.AsyncDir = file // the job needs nothing else to know its place
	err := inlineSources(r, l)
	if err == nil {
		err = writeJobFile(file, module.Fields("started", true, "finished", false, "ansible_job_id", id))
	}
	if err == nil {
		err = spawnJob(executable, r)
	}
	if err != nil {
		_ = os.Remove(file)
		return failure("could not start the async job: " + err.Error())
	}
	return module.Fields("changed", true, "failed", false, "started", true, "finished", false, "ansible_job_id", id, "results_file", file)
}

// inlineSources fetches the sources now, since the job has no way back to the controller.
func inlineSources(r *module.Request, l module.Link) error {
	for i := range r.Sources {
		if r.Sources[i].Inline != nil {
			continue
		}
		content, err := l.Open(i)
		if err != nil {
			return err
		}
		r.Sources[i].Inline, err = io.ReadAll(io.LimitReader(content, MaxMessage))
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func spawnJob(executable string, r *module.Request) error {
	request, err := encodeRequest(r)
	if err != nil {
		return err
	}
	cmd := exec.Command(executable, launch.Flag, "job")
	cmd.Args[0] = "playc-agent"
	launch.Detach(cmd)
	job, err := launch.Start(cmd)
	if err != nil {
		return err
	}
	defer job.Stop()
	_, err = job.Stdin.Write(request)
	if err := errors.Join(err, job.Stdin.Close()); err != nil {
		return err
	}
	if _, err := job.Stdout.Read(make([]byte, 1)); err != nil {
		said, _ := io.ReadAll(job.Stderr)
		return errors.New(strings.TrimSpace(string(said)))
	}
	return nil
}

// jobDeadline is when the reference ends a job. It looks every five seconds, and misses its first look.
func jobDeadline(limit int) time.Duration { return time.Duration(5+(limit+4)/5*5) * time.Second }

// runJob is the job's process. It writes a byte to started once it no longer needs the agent.
func runJob(ctx context.Context, run Runner, in io.Reader, started io.Writer) error {
	data, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	r, err := decodeRequest(data)
	if err != nil {
		return err
	}
	defer hostlock.JoinJob(r)()
	_, _ = started.Write([]byte{'\n'}) // the job goes on even if the agent has gone

	ctx, cancel := context.WithTimeout(ctx, jobDeadline(r.Async))
	defer cancel()
	done := make(chan *value.Dict, 1)
	go func() { done <- run.guarded(ctx, r, noLink{}) }()
	var result *value.Dict
	select {
	case result = <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(module.KillGrace + time.Second):
		}
	}
	if ctx.Err() != nil {
		result = module.Fields("msg", "Timeout exceeded", "failed", true, "child_pid", os.Getpid())
	}
	return writeJobFile(r.AsyncDir, result)
}

// writeJobFile replaces the file whole, since it is polled.
func writeJobFile(file string, result *value.Dict) error {
	text, err := pyjson.Encode(result, pyjson.Options{})
	if err != nil {
		return err
	}
	if err := os.WriteFile(file+".tmp", []byte(text), 0o600); err != nil {
		return err
	}
	return os.Rename(file+".tmp", file)
}

// noLink is the link of a job.
type noLink struct{}

var errDetached = errors.New("an async job cannot exchange files with the controller")

func (noLink) Open(int) (io.ReadCloser, error) { return nil, errDetached }
func (noLink) Send(io.Reader) error            { return errDetached }
func (noLink) Output(int, []byte)              {}
