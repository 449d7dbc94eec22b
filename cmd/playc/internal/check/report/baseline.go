package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"playc/optimize/finding"
)

const baselineVersion = 1

// baseline lists the findings that a project has accepted. It has no line numbers and no path
// of the machine, so it stays valid after edits elsewhere, and in another checkout.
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

func (r *Report) identify(f *finding.Finding, subject string) identity {
	return identity{File: r.portable(relative(r.Root, f.Pos.File)), Name: f.Name, Subject: r.portable(subject)}
}

// Baseline returns the content of a baseline that accepts the present findings.
func (r *Report) Baseline() []byte {
	counts := map[identity]int{}
	for _, f := range r.Findings {
		if f.Name != finding.Syntax {
			counts[r.identify(f, f.Subject)]++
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
	r.migrate(&b)
	gone, listed := map[identity]bool{}, map[identity]bool{}
	for _, a := range b.Findings {
		gone[a.identity], listed[a.identity] = true, true
	}
	var missing *finding.Finding
	for _, f := range r.Findings {
		id := r.identify(f, f.Subject)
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
	r.migrate(&b)
	spare := map[identity]int{}
	for _, a := range b.Findings {
		spare[a.identity] += a.Count
	}
	listed := make(map[*finding.Finding]identity, len(r.Findings))
	for _, f := range r.Findings {
		id := r.identify(f, f.Subject)
		if plain := r.identify(f, f.Plain); f.Plain != "" && spare[plain] > 0 {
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
