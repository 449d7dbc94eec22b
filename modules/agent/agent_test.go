package agent

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/agent/launch"
	"playc/modules/module"
)

func connect(t *testing.T, run Runner) *Client {
	requests, in := io.Pipe()
	out, replies := io.Pipe()
	go func() { replies.CloseWithError(Serve(context.Background(), requests, replies, Options{Run: run})) }()
	t.Cleanup(func() { _ = in.Close() })
	return NewClient(out, in, launch.Agent{}, Login{})
}

// A field that is added to Request must be added to its encoding too.
func TestEveryFieldOfARequestTravels(t *testing.T) {
	want := &module.Request{
		Module: "m", Called: "called", Args: module.Fields("a", 1), Env: []string{"A=b"}, Dir: "/", Check: true, Diff: true, Probe: true, NoLog: true,
		Keep:     module.Keeping{Store: "s", Step: 5, Bytes: 6, Days: 7},
		Terminal: true, Audit: module.Audit{On: true, Facility: "f", Prefix: "p"}, Verbosity: 3, Async: 4, AsyncDir: "~", Sources: []module.Source{{Size: 1, SHA1: "x"}, {Inline: []byte{}}},
	}
	want.Dialect, _ = ir.ParseDialect("2.16")
	for field, v := range reflect.ValueOf(*want).Fields() {
		if v.IsZero() && field.Name != "Keeper" { // which the agent makes
			t.Errorf("this test does not set %s", field.Name)
		}
	}
	data, _ := encodeRequest(want)
	if got, err := decodeRequest(data); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestStreamsBothWays(t *testing.T) {
	client := connect(t, func(_ context.Context, r *module.Request, link module.Link) *value.Dict {
		source, _ := link.Open(int(r.Args.At("index").(value.Int)))
		defer source.Close()
		return module.Fields("failed", link.Send(source) != nil)
	})
	content := strings.Repeat("x", 2*streamWindow*chunkSize+1)
	for index, want := range []string{content, ""} { // there is no second source
		var sink strings.Builder
		result, err := client.Call(t.Context(), Call{Request: &module.Request{Args: module.Fields("index", index), Sources: make([]module.Source, 1)},
			Streams: Streams{Sink: &sink, Open: func(int) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content)), nil }}})
		if err != nil || sink.String() != want || value.Truth(result.At("failed")) != (want == "") {
			t.Errorf("source %d: %d bytes, %v, %v", index, sink.Len(), result, err)
		}
	}
}

func TestPanicFailsOneCall(t *testing.T) {
	client := connect(t, func(context.Context, *module.Request, module.Link) *value.Dict { panic("oops") })
	result, err := client.Call(t.Context(), Call{Request: &module.Request{}})
	if err != nil || !strings.Contains(value.Text(result.At("msg")), "oops") || !client.Usable() {
		t.Errorf("got %v, %v", result, err)
	}
}

func TestJobThatOverrunsIsEnded(t *testing.T) {
	file := filepath.Join(t.TempDir(), "job")
	synctest.Test(t, func(t *testing.T) {
		request, _ := encodeRequest(&module.Request{Async: 7, AsyncDir: file})
		start := time.Now()
		err := runJob(t.Context(), func(ctx context.Context, _ *module.Request, _ module.Link) *value.Dict {
			<-ctx.Done()
			return module.Fields("rc", -9)
		}, bytes.NewReader(request), io.Discard)
		if report, _ := os.ReadFile(file); err != nil || !bytes.Contains(report, []byte("Timeout exceeded")) || time.Since(start) != 15*time.Second {
			t.Errorf("after %v: %s, %v", time.Since(start), report, err)
		}
	})
}

// FuzzReplies plays a host that answers one call with any bytes.
func FuzzReplies(f *testing.F) {
	f.Add([]byte("\x00\x00\x00\x02\x10\x00\x00\x00\x01\x0d\x00"))
	f.Add([]byte("\x00\x00\x00\x08\x12\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x13\x00\x00\x00\x01\x00\x00\x00\x00\x14\x00\x00\x00\x01"))
	f.Add([]byte("\x00\x00\x00\x02\x16\x00\x00\x00\x01\x01x\x00\x00\x00\x01\x15\x00\x00\x00\x01x"))
	f.Fuzz(func(t *testing.T, data []byte) {
		replies, host := io.Pipe()
		requests, in := io.Pipe()
		defer requests.Close()
		defer replies.Close()
		go func() {
			_, _ = readFrame(requests)
			_, _ = readFrame(requests)
			_, _ = Packets(host, "").Write(data)
			_, _ = host.Write(data)
			_ = host.Close()
		}()
		result, err := NewClient(replies, in, launch.Agent{}, Login{}).Call(t.Context(), Call{Request: &module.Request{Sources: make([]module.Source, 1)}, Streams: Streams{
			Sink: io.Discard, Output: func(int, []byte) {},
			Open: func(index int) (io.ReadCloser, error) {
				if index != 0 {
					panic("a source that was not offered was opened")
				}
				return nil, errors.New("closed")
			},
		}})
		if (result == nil) == (err == nil) || result != nil && value.IsLazy(result) {
			t.Errorf("got %v, %v", result, err)
		}
	})
}

// noisy writes noise between the packets that it is given.
type noisy struct{ bytes.Buffer }

func (n *noisy) Write(packet []byte) (int, error) {
	n.WriteString("\r\nBroadcast message \xff")
	return n.Buffer.Write(packet)
}

func TestStrayTextIsPassedOver(t *testing.T) {
	var link noisy
	marker, want := launch.NewMarker(), strings.Repeat("message \xff", 5000)
	_, _ = io.WriteString(Packets(&link, marker), want)
	if got, err := io.ReadAll(newPacketReader(bytes.NewReader(link.Bytes()), marker)); string(got) != want || err != nil {
		t.Errorf("%d of %d bytes arrived: %v", len(got), len(want), err)
	}
	torn := slices.Insert(link.Bytes(), 100, []byte("wall")...)
	if got, err := io.ReadAll(newPacketReader(bytes.NewReader(torn), marker)); len(got) > 0 || !errors.Is(err, ErrLost) {
		t.Errorf("a torn packet gives %d bytes and %v", len(got), err)
	}
}

func TestHungProbesHoldNothingUp(t *testing.T) {
	hung, begun := make(chan struct{}), make(chan struct{}, 3*maxProbes)
	defer close(hung)
	requests, in := io.Pipe()
	out, replies := io.Pipe()
	exited := make(chan error)
	go func() {
		exited <- Serve(context.Background(), requests, replies, Options{Run: func(_ context.Context, r *module.Request, _ module.Link) *value.Dict {
			if r.Module == "hangs" {
				begun <- struct{}{}
				<-hung
			}
			return module.Fields("changed", false)
		}})
	}()
	client := NewClient(out, in, launch.Agent{}, Login{})
	for range cap(begun) {
		go func() { _, _ = client.Call(t.Context(), Call{Request: &module.Request{Module: "hangs", Probe: true}}) }()
		<-begun
	}
	for _, probe := range []bool{true, false} {
		if result, err := client.Call(t.Context(), Call{Request: &module.Request{Probe: probe}}); result == nil {
			t.Errorf("probe %t: %v", probe, err)
		}
	}
	client.Close()
	if err := <-exited; err != nil {
		t.Error(err)
	}
}
