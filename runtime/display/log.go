package display

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"playc/builtins/outfile"
)

// logFile is the copy of the transcript that log_path asks for.
type logFile struct {
	file      io.WriteCloser
	origin    string
	verbosity int
	err       error // the first that writing met
}

// OpenLog appends all that is printed from now on to a file. Verbose
// messages up to verbosity are logged even if the screen does not show them.
func (d *Display) OpenLog(path, user string, verbosity int, inputs *outfile.Inputs) error {
	file, err := outfile.Append(path, outfile.Options{Inputs: inputs})
	if err != nil {
		return err
	}
	d.log = &logFile{file, fmt.Sprintf("p=%d u=%s n=ansible", os.Getpid(), user), verbosity, nil}
	return nil
}

func (l *logFile) write(text string, tone Tone, isProblem bool) {
	level := "INFO"
	switch {
	case tone == Error && isProblem:
		level = "ERROR"
	case tone == Warn:
		level = "WARNING"
	}
	// A full disk must not stop a run half way through the fleet.
	_, err := fmt.Fprintf(l.file, "%s %s %s| %s\n", time.Now().Format("2006-01-02 15:04:05,000"), l.origin, level, strings.TrimLeft(text, "\n"))
	l.err = cmp.Or(l.err, err)
}
