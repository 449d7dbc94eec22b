package record

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
	"playc/ir/diag"
	"playc/runtime/history"
)

// Pick returns the run that an operand names by a part of its ID, or else the last that was started in this folder.
// For a command that acts on it, that is the last outside check mode, and no record after it may be unreadable.
func Pick(app *cli.App, operands []string, toAct bool) (*history.Run, error) {
	folder := history.Locate(app.Config)
	if len(operands) > 0 && operands[0] != "last" {
		id, err := folder.Find(operands[0])
		if err != nil {
			return nil, err
		}
		return folder.Load(id, true)
	}
	ids, err := folder.IDs()
	if err != nil {
		return nil, err
	}
	const giveID = "`playc runs` lists the runs of every folder. Give the ID of one."
	for _, id := range ids {
		switch run, err := folder.Load(id, false); {
		case err != nil && toAct:
			return nil, diag.Errorf(diag.Pos{}, "It is unclear which run was the last: %w", err).WithHint(giveID)
		case err == nil && run.Dir == app.Config.Dir() && (!toAct || !run.Invocation.Check):
			return folder.Load(id, true)
		}
	}
	return nil, diag.Errorf(diag.Pos{}, "No such run that was started in %s is recorded.", app.Config.Dir()).WithHint(giveID)
}

// Succeeded reports whether a run has come to its end with no failure.
func Succeeded(run *history.Run) bool {
	return run.End != nil && (run.End.Code == 0 || run.End.Code == startup.ExitChanged)
}

// inMind is how long before the last run another may have ended, and still be the one that a person means.
const inMind = 24 * time.Hour

// Rivals lists, newest first, the runs before the last that a command without an ID may mean as well.
// They are the recent ones of its folder that are open to the command, and that no like run has overtaken since.
func Rivals(folder history.Folder, last *history.Run, open, overtakes func(*history.Run) bool) (rivals []*history.Run) {
	later := []*history.Run{last}
	ids, _ := folder.IDs() // Pick has read them
	for _, id := range ids {
		run, err := folder.Load(id, false)
		if err != nil || id >= last.ID || run.Dir != last.Dir || run.Invocation.Check {
			continue
		}
		ended := run.Started
		if run.End != nil {
			ended = run.End.Ended
		}
		if last.Started.Sub(ended) > inMind && !run.Running() {
			continue
		}
		if !slices.ContainsFunc(later, func(r *history.Run) bool { return r.Like(run) && overtakes(r) }) && open(run) {
			rivals = append(rivals, run)
		}
		later = append(later, run)
	}
	return rivals
}

// Doubt refuses to guess, if the last run has rivals or is another person's.
func Doubt(app *cli.App, command string, last *history.Run, rivals []*history.Run) error {
	why := "It is unclear which run is meant"
	if len(rivals) == 0 && last.User == person(app) {
		return nil
	} else if len(rivals) == 0 {
		why = "The last run here was started by " + last.User
	}
	return diag.Errorf(diag.Pos{}, "%s, so nothing was done. Give the ID:%s", why, Choices(command, append([]*history.Run{last}, rivals...)))
}

// Choices gives the command for each of the first few runs, on a line of its own.
func Choices(command string, runs []*history.Run) (text string) {
	for _, run := range runs[:min(len(runs), few)] {
		about := []string{strings.Join(run.Invocation.Playbooks, " "), run.Started.Local().Format("2006-01-02 15:04"), run.User}
		if run.Invocation.Limit != "" {
			about[0] += " --limit " + run.Invocation.Limit
		}
		if run.End != nil {
			about = append(about, strings.Join(strings.Fields(run.End.Headline), " "))
		}
		text += fmt.Sprintf("\n  playc %s %s  # %s", command, run.ID, strings.Join(about, ", "))
	}
	return text
}

const few = 8

// Few lists names, and counts those beyond the first few.
func Few(names []string) string {
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
