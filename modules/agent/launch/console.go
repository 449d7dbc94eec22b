package launch

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	maxNoise = 1 << 20 // what a login may print before a marker
	maxSaid  = 4 << 10 // how much of it an error quotes
	// stderrGrace is how long an ended command's last words may take. A daemon may hold the pipe for ever.
	stderrGrace = 500 * time.Millisecond
)

// ErrEnded means that the command ended before it printed the marker.
var ErrEnded = errors.New("the command ended")

// Marker sets one launch's lines apart from whatever else the far end prints.
type Marker string

// NewMarker returns a random marker.
func NewMarker() Marker { return Marker(strings.ToLower(rand.Text()[:16])) }

// Line is what the far end prints to say words.
func (m Marker) Line(words string) string { return "playc-" + string(m) + " " + words + "\n" }

// Echo is the shell command that prints Line. Its text does not hold the line, since sudo quotes a refused command.
func (m Marker) Echo(words string) string { return `echo playc-"` + string(m) + `" ` + words }

// Console attends to a Process: it skips noise, answers a password prompt and keeps the last words for errors.
type Console struct {
	*Process
	// Out is the command's output after the last marker.
	Out *bufio.Reader

	drained chan struct{}

	mu       sync.Mutex
	said     []byte
	dialogue *Dialogue // nil once it is over
	password string
	heard    []byte // since the password was sent
	answered bool
	refusal  error
}

// Attend starts to read p's standard error, and copies it to stderr. The dialogue and stderr may be nil.
func Attend(p *Process, dialogue *Dialogue, stderr io.Writer) *Console {
	c := &Console{Process: p, Out: bufio.NewReaderSize(p.Stdout, 8<<10), dialogue: dialogue, drained: make(chan struct{})}
	if dialogue != nil {
		c.password = dialogue.Password
	}
	go func() {
		defer close(c.drained)
		for buf := make([]byte, 2<<10); p.Stderr != nil; {
			n, err := p.Stderr.Read(buf)
			if stderr != nil {
				_, _ = stderr.Write(buf[:n])
			}
			if c.hear(buf[:n]); err != nil {
				return
			}
		}
	}()
	return c
}

// Await reads up to the next line with the marker, and returns the words after it. That ends the dialogue.
func (c *Console) Await(ctx context.Context, marker Marker) (string, error) {
	defer context.AfterFunc(ctx, c.Stop)()
	prefix := []byte(strings.TrimSuffix(marker.Line(""), "\n"))
	var line []byte
	heard := 0
	for range maxNoise {
		b, err := c.Out.ReadByte()
		if err != nil {
			c.hear(line[heard:])
			return "", c.whyEnded(ctx)
		}
		line = append(line, b)
		if b != '\n' && c.Out.Buffered() > 0 {
			continue
		}
		if _, words, found := bytes.Cut(line, prefix); found && b == '\n' {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.dialogue = nil
			return strings.TrimSpace(string(words)), c.refusal
		}
		c.hear(line[heard:])
		if heard = len(line); b == '\n' || heard > maxSaid {
			line, heard = line[:0], 0
		}
	}
	return "", errors.New("the login printed more than 1 MiB before it ran the command")
}

func (c *Console) whyEnded(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.Drain()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refusal != nil {
		return c.refusal
	}
	return ErrEnded
}

// Drain waits briefly for the end of standard error.
func (c *Console) Drain() {
	select {
	case <-c.drained:
	case <-time.After(stderrGrace):
	}
}

// Said is the end of what the command printed besides markers and Out, without the password.
func (c *Console) Said() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	said := string(c.said)
	if c.password != "" {
		said = strings.ReplaceAll(said, c.password, "********")
	}
	return strings.TrimSpace(strings.ToValidUTF8(said, "?"))
}

func (c *Console) hear(text []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.said = keepEnd(c.said, text)
	if c.dialogue == nil || len(text) == 0 {
		return
	}
	c.heard = keepEnd(c.heard, text)
	answer, refusal := c.dialogue.react(string(c.heard), c.answered)
	if refusal != nil {
		c.refusal, c.dialogue = refusal, nil
		c.Stop()
	} else if answer {
		c.answered, c.heard = true, nil
		_, _ = io.WriteString(c.Stdin, c.password+"\n") // a failure shows as the command's end
	}
}

func keepEnd(kept, text []byte) []byte {
	kept = append(kept, text...)
	if extra := len(kept) - maxSaid; extra > 0 {
		kept = append(kept[:0], kept[extra:]...)
	}
	return kept
}
