// Package history keeps the records of runs in the user's state folder.
//
// A record is the file ID.run, of three lines of JSON: the Start, written as the run begins, and the End and the
// Findings, written together when it is over. Each run has a file of its own that it only adds to, so runs never
// wait for each other, and one that is killed leaves a record without an end. Beside it may lie the Parts that resume and undo need.
package history

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"playc/runtime/output/watch"
)

// Format is the version of the records that this release writes. It reads all up to that.
const Format = 1

// Run is a record.
type Run struct {
	Start
	End      *End            // nil while it runs, or if it was killed
	Findings *watch.Findings // nil if no play started, or if it was not asked for

	abandoned bool // no process holds the lock of its record, whichever has its PID by now
}

// Start is what is known of a run beforehand.
type Start struct {
	Format     int        `json:"format"`
	ID         string     `json:"id"`
	Started    time.Time  `json:"started"`
	User       string     `json:"user"`
	Machine    string     `json:"machine"`
	PID        int        `json:"pid"`
	Version    string     `json:"playc"`
	Dir        string     `json:"dir"`
	Commit     string     `json:"commit,omitempty"`
	Resumes    string     `json:"resumes,omitempty"`
	Undoes     string     `json:"undoes,omitempty"`
	Undoable   bool       `json:"undoable,omitempty"`
	Invocation Invocation `json:"invocation"` // without any text of -e, whose secrets are not all known yet
}

// End is how a run ended.
type End struct {
	Ended      time.Time  `json:"ended"`
	Code       int        `json:"exit_code"`
	Command    string     `json:"command"`
	Headline   string     `json:"headline"`
	Changed    bool       `json:"changed,omitempty"` // a task reported a change
	Invocation Invocation `json:"invocation"`
}

// Invocation is what it takes to open a run's project again. Paths are as they were given.
type Invocation struct {
	Playbooks     []string          `json:"playbooks"`
	Check         bool              `json:"check,omitempty"`
	Inventory     []string          `json:"inventory,omitempty"`
	Limit         string            `json:"limit,omitempty"`
	Tags          []string          `json:"tags,omitempty"`
	SkipTags      []string          `json:"skip_tags,omitempty"`
	StartAtTask   string            `json:"start_at_task,omitempty"`
	ModulePaths   []string          `json:"module_paths,omitempty"`
	ExtraVars     []string          `json:"extra_vars,omitempty"`
	VaultIDs      []string          `json:"vault_ids,omitempty"`
	PasswordFiles []string          `json:"vault_password_files,omitempty"`
	AskVault      bool              `json:"ask_vault,omitempty"`
	Settings      map[string]string `json:"settings,omitempty"`    // from flags
	Environment   []string          `json:"environment,omitempty"` // the variables that give settings
	// What was left out, since it may hold a secret:
	LackingVars     []string `json:"lacking_vars,omitempty"`
	LackingSettings []string `json:"lacking_settings,omitempty"`
}

// Invoked is the fullest Invocation that the record has.
func (r *Run) Invoked() Invocation {
	if r.End != nil {
		return r.End.Invocation
	}
	return r.Invocation
}

// Like reports whether two runs were of the same playbooks, hosts, tags and mode.
func (r *Run) Like(other *Run) bool {
	a, b := &r.Invocation, &other.Invocation
	return r.Dir == other.Dir && a.Check == b.Check && a.Limit == b.Limit && slices.Equal(a.Playbooks, b.Playbooks) && slices.Equal(a.Inventory, b.Inventory) &&
		slices.Equal(a.Tags, b.Tags) && slices.Equal(a.SkipTags, b.SkipTags)
}

const idTime = "20060102-150405"

// NewID returns the ID of a run that starts now. IDs sort by time.
func NewID(now time.Time) string {
	return fmt.Sprintf("%s-%04x%02x", now.UTC().Format(idTime), int64(now.Nanosecond())<<16/1e9, rand.IntN(256))
}
