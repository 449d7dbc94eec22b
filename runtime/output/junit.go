package output

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"playc/builtins/outfile"
	"playc/ir/diag"
	"playc/runtime/display"
	"playc/runtime/event"
)

// junit writes a report at the end of each playbook.
type junit struct {
	out                                                    *display.Display
	format                                                 *resultFormat
	dir, relativeTo, outOfTree, prefix                     string
	byFile, failOnChange, failOnIgnore, withSetup, hideArg bool

	playbook, play string
	started        map[*event.Task]time.Time
	cases          []junitCase
}

type junitCounts struct {
	Disabled int `xml:"disabled,attr"`
	Errors   int `xml:"errors,attr"`
	Failures int `xml:"failures,attr"`
}

type junitTotals struct {
	Tests int     `xml:"tests,attr"`
	Time  seconds `xml:"time,attr"`
}

// junitReport has its attributes in the reference's order, which is the alphabet's.
type junitReport struct {
	XMLName struct{} `xml:"testsuites"`
	junitCounts
	junitTotals
	Suite struct {
		junitCounts
		Name    string `xml:"name,attr"`
		Skipped int    `xml:"skipped,attr"`
		junitTotals
		Cases []junitCase `xml:"testcase"`
	} `xml:"testsuite"`
}

type junitCase struct {
	Class   string      `xml:"classname,attr"`
	Name    string      `xml:"name,attr"`
	Time    seconds     `xml:"time,attr"`
	Skipped string      `xml:"skipped,omitempty"`
	Error   *junitFault `xml:"error"`
	Failure *junitFault `xml:"failure"`
	Output  *junitText  `xml:"system-out"`
}

type junitFault struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	*junitText
}

type junitText struct {
	Escaped string `xml:",innerxml"`
}

// newJUnitText leaves lines and quotes as they are, where encoding/xml would make a result hard to read and search.
func newJUnitText(text string) *junitText {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder does not fail
	return &junitText{strings.NewReplacer("&#xA;", "\n", "&#34;", `"`, "&#39;", "'").Replace(escaped.String())}
}

// seconds is written without an exponent, which JUnit's schema does not allow.
type seconds time.Duration

func (s seconds) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%.6f", time.Duration(s).Seconds()), nil
}

func newJUnit(s *setup) event.Consumer {
	return &junit{
		out:          s.display,
		format:       newResultFormat(s.Config),
		dir:          s.Config.Path(s.Config.String("junit.output_dir")),
		relativeTo:   s.Config.String("junit.task_relative_path"),
		outOfTree:    s.Config.String("junit.replace_out_of_tree_path"),
		prefix:       s.Config.String("junit.test_case_prefix"),
		byFile:       s.Config.Bool("junit.task_class"),
		failOnChange: s.Config.Bool("junit.fail_on_change"),
		failOnIgnore: s.Config.Bool("junit.fail_on_ignore"),
		withSetup:    s.Config.Bool("junit.include_setup_tasks_in_report"),
		hideArg:      s.Config.Bool("junit.hide_task_arguments"),
		started:      map[*event.Task]time.Time{},
	}
}

func (j *junit) Flush() error { return j.out.Flush() }

func (j *junit) Consume(e *event.Event) {
	switch e.Kind {
	case event.PlaybookStart:
		j.playbook = stem(e.Path)
	case event.PlayStart:
		j.play = e.Play.Name
	case event.TaskStart:
		j.started[e.Task] = e.Time
	case event.Included:
		if strings.HasPrefix(e.Task.Name, j.prefix) {
			included := j.newCase(e, "include")
			included.Output = newJUnitText(e.Path + " for " + strings.Join(e.Hosts, ", "))
			j.cases = append(j.cases, included)
		}
	case event.Result:
		if e.Outcome.Status != event.Unreachable && (j.withSetup || !isBuiltin(e, "setup", "gather_facts")) {
			j.result(e)
		}
	case event.Recap:
		j.write(e.Time)
	}
}

func (j *junit) newCase(e *event.Event, host string) junitCase {
	name := strings.TrimSpace(e.Task.Name)
	if !e.Task.NoLog && !j.hideArg && e.Task.Args.Len() > 0 {
		name += " " + argumentList(e.Task)
	}
	class := taskPath(e.Task)
	if base, err := filepath.Abs(j.relativeTo); err == nil && j.relativeTo != "" {
		if relative, err := filepath.Rel(base, class); err == nil {
			class = relative
		}
	}
	if j.outOfTree != "" && strings.HasPrefix(class, "../") {
		class = j.outOfTree + filepath.Base(class)
	}
	if j.byFile {
		class = strings.TrimSuffix(class, fmt.Sprintf(".yml:%d", e.Task.Pos.Line))
	}
	elapsed := e.Time.Sub(cmp.Or(j.started[e.Task], e.Time))
	return junitCase{Class: class, Name: "[" + host + "] " + j.play + ": " + name, Time: seconds(elapsed)}
}

func (j *junit) result(e *event.Event) {
	outcome, name := e.Outcome, e.Task.Name
	failed := outcome.Status == event.Failed && (!outcome.Ignored || j.failOnIgnore) || outcome.Status == event.Changed && j.failOnChange
	if failed && strings.Contains(name, "EXPECTED FAILURE") {
		failed = false
	} else if strings.Contains(name, "TOGGLE RESULT") && outcome.Status != event.Skipped {
		failed = !failed
	}
	if !failed && !strings.HasPrefix(strings.TrimSpace(name), j.prefix) {
		return
	}
	c, dump := j.newCase(e, e.Host), newJUnitText(j.format.dumpFlat(reported(e), isVerbose(outcome)))
	message := cmp.Or(textAt(outcome.Data, "msg"), "rc="+cmp.Or(textAt(outcome.Data, "rc"), "0"))
	switch {
	case outcome.Status == event.Skipped:
		c.Skipped = cmp.Or(textAt(outcome.Data, "skip_reason"), "skipped")
	case !failed:
		c.Output = dump
	case outcome.Status == event.Failed && !outcome.Loop:
		c.Error = &junitFault{message, "error", dump}
	default:
		c.Failure = &junitFault{message, "failure", dump}
	}
	j.cases = append(j.cases, c)
}

func (j *junit) write(now time.Time) {
	var report junitReport
	for _, c := range j.cases {
		report.Tests++
		report.Time += c.Time
		switch {
		case c.Error != nil:
			report.Errors++
		case c.Failure != nil:
			report.Failures++
		case c.Skipped != "":
			report.Suite.Skipped++
		}
	}
	report.Suite.Name, report.Suite.Cases = j.playbook, j.cases
	report.Suite.junitCounts, report.Suite.junitTotals = report.junitCounts, report.junitTotals
	text, err := xml.MarshalIndent(report, "", "\t")
	if err != nil {
		j.out.Report(diag.Warnf(diag.Pos{}, "Could not write the JUnit report: %v", err))
		return
	}
	name := fmt.Sprintf("%s-%d.%06d.xml", j.playbook, now.Unix(), now.Nanosecond()/1000)
	save(j.out, filepath.Join(j.dir, name), fmt.Appendf(nil, "<?xml version=\"1.0\" ?>\n%s\n", text), outfile.Options{})
}
