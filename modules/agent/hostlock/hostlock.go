// Package hostlock keeps two runs from changing one host at the same time.
//
// The lock is flock on one file that every user can open, so the kernel releases it when the last agent of a run has
// gone. The agents of one run share it. The file names its holder, and another is only written there under an exclusive flock: whoever
// has the shared one and reads its own run there holds the lock. The file also lists the last holders, by which a run
// that has been cut off can tell that another came in between.
package hostlock

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"playc/ir/value"
	"playc/modules/module"
)

// Module is the name in a request that the agent answers with a Lock.
const Module = "playc.lock"

// Renewal is how often a run repeats its claims. The agent hears of a link that dies in silence by their absence.
const Renewal = 15 * time.Second

const (
	silence     = 4 * Renewal
	remembered  = 32
	longestFile = 4 << 10
)

// Holder describes a run.
type Holder struct {
	Run     string // random, and the same on all hosts
	Who     string
	Began   int64 // the run, in Unix nanoseconds
	Since   int64 // it has had this lock, in Unix seconds
	Waiting bool  // for a lock elsewhere
}

// Claim asks for the lock.
type Claim struct {
	Holder
	File  string
	Again bool // the run has had it before
}

// Verdict says what became of a Claim.
type Verdict int

// The verdicts.
const (
	Held      Verdict = iota
	Busy              // another run has it
	Overtaken         // another run has had it since this one did
)

// Request is the claim as it travels.
func (c Claim) Request() *module.Request {
	return &module.Request{Module: Module, Args: module.Fields("holder", c.line(), "file", c.File, "again", c.Again)}
}

// ReadAnswer returns the verdict in a request's result, and the run that stands in the way.
func ReadAnswer(result *value.Dict) (Verdict, Holder, error) {
	verdict, ok := value.AsInt(result.At("verdict"))
	if !ok {
		return Busy, Holder{}, errors.New(value.Text(result.At("msg")))
	}
	return Verdict(verdict), parseHolder(value.Text(result.At("holder"))), nil
}

// line keeps its length when Waiting changes.
func (h Holder) line() string {
	state := "working"
	if h.Waiting {
		state = "waiting"
	}
	return fmt.Sprintf("%s %s %d %d %s", state, h.Run, h.Began, h.Since, strings.Join(strings.Fields(h.Who), " "))
}

// parseHolder takes a line that any user of the host may have written. One in another form names nobody.
func parseHolder(line string) Holder {
	fields := append(strings.SplitN(strings.Map(printable, line), " ", 5), "", "", "", "")
	began, _ := strconv.ParseInt(fields[2], 10, 64)
	since, _ := strconv.ParseInt(fields[3], 10, 64)
	if began == 0 || fields[0] != "waiting" && fields[0] != "working" {
		return Holder{}
	}
	return Holder{Waiting: fields[0] == "waiting", Run: fields[1], Began: began, Since: since, Who: fmt.Sprintf("%.200s", fields[4])}
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return '?'
}

// Lock is one agent's share in its run's lock. The zero Lock holds nothing.
type Lock struct {
	mu       sync.Mutex
	file     *os.File
	holder   Holder // as the file is to name it
	watchdog *time.Timer
}

// Answer carries out a request, without waiting. silent is called if the claim is not renewed in time.
func (l *Lock) Answer(args *value.Dict, silent func()) *value.Dict {
	l.mu.Lock()
	defer l.mu.Unlock()
	claim := Claim{parseHolder(value.Text(args.At("holder"))), value.Text(args.At("file")), value.Truth(args.At("again"))}
	verdict, other, err := l.take(claim)
	if l.watchdog != nil {
		l.watchdog.Reset(silence)
	} else if l.file != nil {
		l.watchdog = time.AfterFunc(silence, silent)
	}
	if err != nil {
		return module.Fields("failed", true, "msg", err.Error())
	}
	return module.Fields("verdict", int(verdict), "holder", other.line())
}

// Release gives up the agent's share.
func (l *Lock) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		l.watchdog.Stop()
		_ = l.file.Close()
		l.file = nil
	}
}

// take starts from the file's name each time, since a task may have removed the file that is held.
func (l *Lock) take(c Claim) (verdict Verdict, other Holder, err error) {
	path := expandHome(c.File)
	if l.holds(path) && l.holder.Run == c.Run {
		return Held, l.holder, l.restate(c.Waiting)
	}
	file, err := open(path)
	if err != nil {
		return Busy, other, err
	}
	if verdict, other, err = claim(file, c); err != nil || verdict != Held {
		return verdict, other, errors.Join(err, file.Close())
	}
	if l.file != nil {
		_ = l.file.Close()
	}
	l.file, l.holder = file, other
	return Held, other, nil
}

func expandHome(path string) string {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		return os.Getenv("HOME") + "/" + rest
	}
	return path
}

// holds reports whether path is still the file that is locked. No other run can then have had it, whatever it says.
func (l *Lock) holds(path string) bool {
	if l.file == nil {
		return false
	}
	held, err := l.file.Stat()
	named, missing := os.Lstat(path)
	return err == nil && missing == nil && os.SameFile(held, named)
}

// restate has the file name its holder, also after a user has written over that.
func (l *Lock) restate(waiting bool) (err error) {
	l.holder.Waiting = waiting
	if named, _ := read(l.file); named != l.holder {
		_, err = l.file.WriteAt([]byte(l.holder.line()+"\n"), 0)
	}
	return err
}

func claim(file *os.File, c Claim) (Verdict, Holder, error) {
	if free, err := tryLock(file, true); err != nil {
		return Busy, Holder{}, err
	} else if free {
		if last, earlier := read(file); overtaken(c, last, earlier) {
			return Overtaken, last, nil
		} else if last.Run != c.Run {
			c.Since, earlier = time.Now().Unix(), append([]string{last.Run}, earlier[:min(len(earlier), remembered)]...)
			text := c.line() + "\n" + strings.Join(earlier, " ") + "\n"
			_, err := file.WriteAt([]byte(text), 0)
			if err = errors.Join(err, file.Truncate(int64(len(text))), file.Sync()); err != nil {
				return Busy, last, err
			}
		}
	}
	shared, err := tryLock(file, false)
	holder, earlier := read(file)
	switch {
	case err != nil || !shared:
		return Busy, Holder{}, err
	case overtaken(c, holder, earlier):
		return Overtaken, holder, nil
	case holder.Run != c.Run:
		return Busy, holder, nil
	case holder.Waiting != c.Waiting:
		holder.Waiting = c.Waiting
		_, err = file.WriteAt([]byte(holder.line()), 0)
	}
	return Held, holder, err
}

func overtaken(c Claim, last Holder, earlier []string) bool {
	return last.Run != c.Run && last.Run != "" && (c.Again || slices.Contains(earlier, c.Run))
}

func read(file *os.File) (last Holder, earlier []string) {
	text, _ := io.ReadAll(io.NewSectionReader(file, 0, longestFile)) // what cannot be read names nobody
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	return parseHolder(string(first)), strings.Fields(string(rest))
}
