package watch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"playc/builtins/outfile"
)

// Summary is the summary as programs read it.
type Summary struct {
	Version int  `json:"version"`
	Check   bool `json:"check"`
	Changed bool `json:"changed"`
	Failed  bool `json:"failed"`
	// Complete says that the run was not cut short, and can vouch for the fleet.
	Complete bool `json:"complete"`
	summary
	Endings []HostsEnding `json:"endings"`
}

// Summary groups the findings.
func (f *Findings) Summary() Summary {
	return Summary{1, f.Check, f.Changed(), f.Failed(), !f.Broken && f.Blind == "", f.record(everyHost).summary(), f.Endings}
}

func isSummary(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") {
		return false
	}
	old, _ := os.ReadFile(path)
	return bytes.HasPrefix(old, []byte(`{"version":1,"check":`))
}

// CheckSummary says whether the summary can go to path, which may be "". As for the page, a slip must not cost a playbook.
func CheckSummary(path string, inputs *outfile.Inputs) error {
	if path == "" || path == "-" {
		return nil
	}
	if err := outfile.Check(path, pageFile(inputs)); err != nil {
		return fmt.Errorf("The summary cannot be written: %w", err)
	}
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() && info.Size() > 0 && !strings.HasPrefix(path, "/dev/") && filepath.Ext(path) != ".json" && !isSummary(path) {
		return fmt.Errorf("The summary is not written over %s, which is no earlier one. Give --summary-json a name that ends in .json.", path)
	}
	return nil
}

// RetractSummary is RetractReport for the summary as JSON.
func RetractSummary(path string) error {
	if !isSummary(path) {
		return nil
	}
	return writeSummary(path, &Findings{Blind: "The run did not start", Endings: []HostsEnding{}}, nil)
}

func writeSummary(path string, f *Findings, inputs *outfile.Inputs) error {
	data, err := json.Marshal(f.Summary())
	if err == nil {
		err = outfile.Write(path, append(data, '\n'), pageFile(inputs))
	}
	if err != nil {
		return fmt.Errorf("The summary could not be written: %w", err)
	}
	return nil
}
