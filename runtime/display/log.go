package display

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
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
	if holdsOtherText(path) {
		return fmt.Errorf("%s holds something other than a log", path)
	}
	file, err := outfile.Append(path, outfile.Options{Inputs: inputs})
	if err != nil {
		return err
	}
	d.log = &logFile{file, fmt.Sprintf("p=%d u=%s n=ansible", os.Getpid(), user), verbosity, nil}
	return nil
}

// holdsOtherText reports whether a file that may be the project's has content, but neither a log's name nor a log's line
// near its start. The log is opened before most inputs are known, so this is what keeps it out of the project's files.
func holdsOtherText(path string) bool {
	cwd, _ := os.Getwd()
	below, _ := filepath.Rel(cwd, path)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	switch filepath.Ext(path) {
	case ".log":
		return false
	case ".yml", ".yaml", ".j2", ".py", ".cfg", ".ini": // a project's, wherever it lies
	default:
		if !filepath.IsLocal(below) {
			return false
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 1<<20))
	return !regexp.MustCompile(`\d\d:\d\d:\d\d,\d{3} p=\d+ u=`).Match(start)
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
