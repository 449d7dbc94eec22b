package watch

import (
	"strings"

	"playc/runtime/display"
	"playc/runtime/event"
)

// live holds each stream's unfinished line, so that hosts never share a line and a secret is masked whole.
type live map[liveStream]string

type liveStream struct {
	host   string
	stream int
}

const (
	stdoutStream, stderrStream = 1, 2
	longestLine                = 64 << 10
)

func (w *Watcher) consumeLive(e *event.Event) {
	switch e.Kind {
	case event.LiveOutput:
		if e.Task != nil && e.Task.NoLog {
			return
		}
		if w.live == nil {
			w.live = live{}
		}
		from := liveStream{e.Host, max(e.Stream, stdoutStream)}
		text := w.live[from] + e.Text
		end := strings.LastIndexByte(text, '\n') + 1
		if len(text)-end > longestLine { // its end waits, since a secret may have begun there
			text = w.Secrets.Text(text)
			end = max(0, len(text)-longestLine/8)
		}
		w.printLive(from, text[:end])
		w.live[from] = text[end:]
		_ = w.Flush() // the buffer keeps its error for the run's own Flush
	case event.HostDone, event.ItemResult, event.Retry, event.Result:
		for _, from := range [...]liveStream{{e.Host, stdoutStream}, {e.Host, stderrStream}} {
			w.printLive(from, w.live[from])
			delete(w.live, from)
		}
	}
}

func (w *Watcher) printLive(from liveStream, text string) {
	mark, tone := "| ", display.Plain
	if from.stream == stderrStream {
		mark, tone = "! ", display.Warn
	}
	for line := range strings.Lines(w.Secrets.Text(text)) {
		line = strings.TrimRight(line, "\r\n")
		line = line[strings.LastIndexByte(line, '\r')+1:] // of a progress bar, the last state
		w.print("["+from.host+"] "+mark+line, tone)
	}
}
