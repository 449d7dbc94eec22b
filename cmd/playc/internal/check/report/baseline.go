package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"playc/optimize/finding"
)

const baselineVersion = 1

// baseline lists the findings that a project has accepted. It has no line numbers, so edits elsewhere leave it valid.
type baseline struct {
	Version  int        `json:"version"`
	Findings []accepted `json:"findings"`
}

type identity struct {
	File    string `json:"file"`
	Name    string `json:"name"`
	Subject string `json:"subject"`
}

type accepted struct {
	identity
	Count int `json:"count"`
}

func (r *Report) identify(f *finding.Finding) identity {
	return identity{File: relative(r.Root, f.Pos.File), Name: f.Name, Subject: f.Subject}
}

// Baseline returns the content of a baseline that accepts the present findings.
func (r *Report) Baseline() []byte {
	counts := map[identity]int{}
	for _, f := range r.Findings {
		if f.Name != finding.Syntax {
			counts[r.identify(f)]++
		}
	}
	b := baseline{Version: baselineVersion, Findings: []accepted{}}
	for id, count := range counts {
		b.Findings = append(b.Findings, accepted{id, count})
	}
	slices.SortFunc(b.Findings, func(a, b accepted) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Subject, b.Subject))
	})
	return indented(b)
}

// Obscured returns a role or a file of tasks that has gone missing since a baseline was written, if the baseline
// lists findings that are not there now. They may have gone with it, unmended.
func (r *Report) Obscured(data []byte) *finding.Finding {
	var b baseline
	_ = json.Unmarshal(data, &b) // what is no baseline lists nothing
	gone, listed := map[identity]bool{}, map[identity]bool{}
	for _, a := range b.Findings {
		gone[a.identity], listed[a.identity] = true, true
	}
	var missing *finding.Finding
	for _, f := range r.Findings {
		id := r.identify(f)
		if delete(gone, id); !listed[id] && (f.Name == finding.MissingRole || f.Name == finding.MissingInclude) {
			missing = f
		}
	}
	if len(gone) == 0 {
		return nil
	}
	return missing
}

// Accept drops the findings that a baseline lists. Where there are now more of a kind than
// it counts, all of them stay, since nothing tells which is the new one.
func (r *Report) Accept(data []byte) error {
	var b baseline
	if err := json.Unmarshal(data, &b); err != nil {
		return fmt.Errorf("it is not a baseline: %w", err)
	}
	if b.Version != baselineVersion {
		return fmt.Errorf("it is of version %d, and this playc reads version %d", b.Version, baselineVersion)
	}
	spare := map[identity]int{}
	for _, a := range b.Findings {
		spare[a.identity] += a.Count
	}
	listed := make(map[*finding.Finding]identity, len(r.Findings))
	for _, f := range r.Findings {
		id := r.identify(f)
		if plain := (identity{id.File, id.Name, f.Plain}); f.Plain != "" && spare[plain] > 0 {
			id = plain
		}
		listed[f] = id
	}
	for _, id := range listed {
		spare[id]--
	}
	before := len(r.Findings)
	r.Findings = slices.DeleteFunc(r.Findings, func(f *finding.Finding) bool {
		return f.Name != finding.Syntax && spare[listed[f]] >= 0
	})
	r.Accepted += before - len(r.Findings)
	return nil
}
