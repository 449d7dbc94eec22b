package watch

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"playc/builtins/outfile"
	"playc/runtime/event"
)

// The page is fixed. The run goes into it as JSON, which its script only ever shows as text.
var (
	//go:embed page/report.html
	pageFrame string
	//go:embed page/report.css
	pageStyle string
	//go:embed page/report.js
	pageScript string
)

type pageData struct {
	Playbooks []string     `json:"playbooks"`
	Check     bool         `json:"check"`
	Started   string       `json:"started"`
	Micros    int64        `json:"micros"`
	Summary   summary      `json:"summary"`
	Hosts     []string     `json:"hosts"`
	Endings   []pageEnding `json:"endings"` // by host
	Tasks     []pageTask   `json:"tasks"`
	Texts     []string     `json:"texts"`
}

type pageEnding struct {
	Fate string `json:"fate"`
	At   string `json:"at"` // the task, or else the play
}

type pageTask struct {
	Play    string `json:"play"`
	Name    string `json:"name"`
	Place   string `json:"place"`
	Handler bool   `json:"handler"`
	Start   int64  `json:"start"`
	End     int64  `json:"end"`
	// Cells has, for each host, nothing or its status, its microseconds, and its result and diff as indexes into Texts.
	Cells []*[4]int64 `json:"cells"`
}

// toleratedStatus follows event.Status's values in the page's list of statuses.
const toleratedStatus = int64(len(kindNames))

func (r *record) pageData() pageData {
	data := pageData{
		Playbooks: append([]string{}, r.playbooks...), Check: r.check, Started: r.start.Format("2006-01-02 15:04:05 MST"),
		Micros: r.end.Sub(r.start).Microseconds(), Summary: r.summary(), Hosts: append([]string{}, r.hosts...), Tasks: []pageTask{},
	}
	for _, ending := range r.endings {
		data.Endings = append(data.Endings, pageEnding{fateNames[ending.Fate], cmp.Or(ending.Task, ending.Play)})
	}
	indexes := map[string]int64{}
	index := func(text string) int64 {
		if _, ok := indexes[text]; !ok {
			indexes[text], data.Texts = int64(len(data.Texts)), append(data.Texts, text)
		}
		return indexes[text]
	}
	since := func(t time.Time) int64 { return t.Sub(r.start).Microseconds() }
	for _, row := range r.rows {
		task := pageTask{row.play, row.name, row.place, row.handler, since(row.start), since(row.end), make([]*[4]int64, len(r.hosts))}
		for host := range r.hosts {
			if c := row.cells[host]; c != nil {
				task.Cells[host] = &[4]int64{int64(c.status), c.elapsed.Microseconds(), index(c.result), index(c.diff)}
				if c.tolerated && c.message != "" {
					task.Cells[host][0] = toleratedStatus
				}
			}
		}
		data.Tasks = append(data.Tasks, task)
	}
	return data
}

// CheckReport says whether the page can go to path. What is there must look like a page, since
// `--report one.yml two.yml` is a slip that would cost a playbook.
func CheckReport(path string, inputs *outfile.Inputs) error {
	if err := outfile.Check(path, pageFile(inputs)); err != nil {
		return fmt.Errorf("The report cannot be written: %w", err)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || strings.HasPrefix(path, "/dev/") {
		return nil //nolint:nilerr // there is nothing to lose
	}
	target, _ := filepath.EvalSymlinks(path)
	isNamed := func(path string, endings ...string) bool {
		return slices.Contains(endings, strings.ToLower(filepath.Ext(path)))
	}
	if isNamed(path, ".html", ".htm") && !isNamed(target, ".yml", ".yaml") {
		return nil
	}
	if old, _ := os.ReadFile(path); !bytes.HasPrefix(old, []byte("<!DOCTYPE html>")) {
		return fmt.Errorf("The report is not written over %s, which is no HTML page. Give --report a name that ends in .html.", path)
	}
	return nil
}

// pageFile is private: results tell much about the hosts, so sharing them is left to their owner.
func pageFile(inputs *outfile.Inputs) outfile.Options {
	return outfile.Options{Inputs: inputs, Folders: 0o777}
}

// isPage reports whether the file at path is an earlier run's page.
func isPage(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") {
		return false
	}
	old, _ := os.ReadFile(path)
	return bytes.HasPrefix(old, []byte("<!DOCTYPE html>")) && bytes.Contains(old, []byte("<title>playc report</title>"))
}

// RetractReport is for a run that did not start. An earlier page at path would pass for its own, so it is replaced by one that says so.
func RetractReport(path string) error {
	if !isPage(path) {
		return nil
	}
	r, now := newRecord(nil, false), time.Now()
	r.start, r.end = now, now
	r.close(&event.Account{}, errors.New("The run did not start"))
	return r.writePage(path, nil)
}

func (r *record) writePage(path string, inputs *outfile.Inputs) error {
	data, err := json.Marshal(r.pageData()) // which escapes every "<"
	if err != nil {
		return err
	}
	hash := func(source string) string {
		sum := sha256.Sum256([]byte(source))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	page := strings.NewReplacer(
		"{{policy}}", "default-src 'none'; style-src "+hash(pageStyle)+"; script-src "+hash(pageScript),
		"{{style}}", pageStyle, "{{script}}", pageScript, "{{data}}", string(data),
	).Replace(pageFrame)
	if isPage(path) { // which a task may have copied elsewhere
		inputs = nil
	}
	if err := outfile.Write(path, []byte(page), pageFile(inputs)); err != nil {
		return fmt.Errorf("The report could not be written: %w", err)
	}
	return nil
}
