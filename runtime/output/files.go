package output

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"playc/builtins/outfile"
	"playc/ir/diag"
	"playc/runtime/display"
	"playc/runtime/event"
)

// save writes a file that a format leaves behind. A failure is a warning: the run itself is sound.
func save(d *display.Display, path string, content []byte, options outfile.Options) bool {
	options.Folders, options.Unsynced = 0o777, true
	options.Inputs = cmp.Or(options.Inputs, d.Style().Config.Inputs())
	err := outfile.Write(path, content, options)
	if err != nil {
		d.Report(diag.Warnf(diag.Pos{}, "Could not %v", err))
	}
	return err == nil
}

// tree keeps each host's last result in a file named after it.
type tree struct {
	out    *display.Display
	format *resultFormat
	dir    string
}

func newTree(s *setup) event.Consumer {
	return &tree{s.display, newResultFormat(s.Config), s.Config.String("tree.directory")}
}

func (t *tree) Flush() error { return t.out.Flush() }

func (t *tree) Consume(e *event.Event) {
	switch {
	case e.Kind != event.Result || e.Outcome.Status == event.Skipped:
	case !filepath.IsLocal(e.Host): // add_host can take a name from another host's data
		t.out.Report(diag.Warnf(diag.Pos{}, "The result of %q is not saved, because its name leads out of %s.", e.Host, t.dir))
	default:
		save(t.out, filepath.Join(t.dir, e.Host), []byte(t.format.dump(reported(e), isVerbose(e.Outcome))), outfile.Options{})
	}
}

// retryFile lists the hosts that failed or were left half done, for --limit @file.
type retryFile struct {
	out           *display.Display
	dir, playbook string
}

func (r *retryFile) Flush() error { return r.out.Flush() }

func (r *retryFile) Consume(e *event.Event) {
	switch {
	case e.Kind == event.PlaybookStart:
		r.playbook = e.Path
	case e.Kind == event.Recap:
		r.write(e.Stats.Lost, r.out.Print)
	case e.Kind == event.Ended && e.Account.Broken: // the reference would leave the last run's file standing
		var hosts []string
		for _, ending := range e.Account.Endings {
			if ending.Fate >= event.Stopped {
				hosts = append(hosts, ending.Host)
			}
		}
		slices.Sort(hosts)
		r.write(hosts, r.out.Remark)
	}
}

func (r *retryFile) write(hosts []string, tell func(string, display.Tone)) {
	dir := r.dir
	if dir == "" {
		dir = filepath.Dir(r.playbook)
	}
	path := filepath.Join(dir, stem(r.playbook)+".retry")
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	// The run may have read its hosts from the last retry file, which this one replaces.
	spared := &outfile.Inputs{}
	spared.Add(r.playbook)
	if len(hosts) > 0 && save(r.out, path, []byte(strings.Join(hosts, "\n")+"\n"), outfile.Options{Mode: 0o666, Inputs: spared}) {
		tell("\tto retry, use: --limit @"+path+"\n", display.Plain)
	}
}

// stem is a file's name without its folder and extension.
func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
