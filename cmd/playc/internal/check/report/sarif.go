package report

import (
	"net/url"
	"path"
	"slices"

	"playc/ir/diag"
	"playc/optimize/finding"
)

// The parts of SARIF 2.1.0 that a report fills.
type (
	sarifLog struct {
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifRule struct {
		ID      string    `json:"id"`
		Summary sarifText `json:"shortDescription"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		Rule      string          `json:"ruleId"`
		Level     string          `json:"level"`
		Message   sarifText       `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
		Related   []sarifLocation `json:"relatedLocations,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				Line   int32 `json:"startLine"`
				Column int32 `json:"startColumn"`
			} `json:"region"`
		} `json:"physicalLocation"`
		Message sarifText `json:"message,omitzero"`
	}
)

func (r *Report) sarif() []byte {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name = "playc"
	for _, kind := range finding.All {
		driver.Rules = append(driver.Rules, sarifRule{kind.Name, sarifText{kind.Summary}})
	}
	for _, f := range r.Findings {
		if !slices.ContainsFunc(driver.Rules, func(rule sarifRule) bool { return rule.ID == f.Name }) {
			driver.Rules = append(driver.Rules, sarifRule{f.Name, sarifText{f.Text}})
		}
		result := sarifResult{Rule: f.Name, Level: severity(f), Message: sarifText{f.Text}, Locations: r.located(f.Pos, "")}
		if f.Hint != "" {
			result.Message.Text += "\n" + f.Hint
		}
		for _, note := range f.Notes {
			result.Related = append(result.Related, r.located(note.Pos, note.Text)...)
		}
		run.Results = append(run.Results, result)
	}
	return indented(sarifLog{Version: "2.1.0", Runs: []sarifRun{run}})
}

func (r *Report) located(pos diag.Pos, text string) []sarifLocation {
	if pos.File == "" {
		return nil
	}
	uri := url.URL{Path: r.shown(pos).File}
	if path.IsAbs(uri.Path) {
		uri.Scheme = "file"
	}
	l := sarifLocation{Message: sarifText{text}}
	l.Physical.Artifact.URI = uri.String()
	l.Physical.Region.Line, l.Physical.Region.Column = max(pos.Line, 1), max(pos.Col, 1)
	return []sarifLocation{l}
}
