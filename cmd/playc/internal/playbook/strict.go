package playbook

import (
	"context"
	"path/filepath"
	"slices"

	"playc/cmd/playc/internal/check"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/galaxy"
	"playc/cmd/playc/internal/startup"
	"playc/ir"
	"playc/ir/diag"
)

// beStrict is --strict. It returns all that speaks against a run, before that has connected.
func beStrict(ctx context.Context, app *cli.App, flags *startup.Flags, session *startup.Session, programs []*ir.Program) error {
	selection, err := check.Selected(ctx, app, session, flags.Playbooks, programs)
	if err != nil {
		return err
	}
	project := session.Engine.Project()
	faults := slices.Concat(
		selection.Errors, hostFaults(ctx, flags, session, programs), tagFaults(app, selection, "--tags", project.Tags), tagFaults(app, selection, "--skip-tags", project.SkipTags),
		galaxy.Unmet(app, project.Catalog, filepath.Dir(app.Config.Path(flags.Playbooks[0]))),
	)
	if len(faults) == 0 {
		return nil
	}
	return append(faults, diag.Errorf(diag.Pos{}, "--strict has stopped the run. No host was connected to."))
}

func hostFaults(ctx context.Context, flags *startup.Flags, session *startup.Session, programs []*ir.Program) (faults diag.List) {
	fault := func(pos diag.Pos, format string, args ...any) {
		faults = append(faults, diag.Errorf(pos, format, args...))
	}
	inventory, hostless := session.Inventory, true
	for _, source := range inventory.Unparsed() {
		fault(diag.Pos{}, "The inventory %s could not be read, so hosts may be missing", source)
	}
	if (flags.Limit != "" || flags.EmptyLimit) && !inventory.HasLimit() {
		fault(diag.Pos{}, "--limit is empty, and would let every host through")
	}
	grows := false // later plays may name what add_host or group_by makes
	for _, program := range programs {
		for _, play := range program.Plays {
			plan, hosts, unknown := session.Engine.Project().Hosts(ctx, play)
			if hostless = hostless && unknown == nil && len(hosts) == 0; unknown == nil && !grows {
				_, exclusions := inventory.Unmatched(plan.Patterns...)
				for _, term := range exclusions {
					fault(play.Pos, "'%s' in the play's hosts excludes no host", term)
				}
			}
			grows = grows || slices.ContainsFunc(play.Body.Tasks, (*ir.Task).EditsInventory)
		}
	}
	terms, _ := inventory.Unmatched()
	for _, term := range terms {
		if term[0] == '!' {
			fault(diag.Pos{}, "'%s' in --limit excludes no host", term)
		} else if !grows && !flags.LimitGuessed {
			fault(diag.Pos{}, "'%s' in --limit matches no host", term)
		}
	}
	if hostless {
		fault(diag.Pos{}, "No play has a host")
	}
	return faults
}

func tagFaults(app *cli.App, selection *check.Selection, flag string, tags []string) (faults diag.List) {
	for _, tag := range tags {
		if slices.Contains(selection.Tags, tag) || slices.Contains([]string{"all", "tagged", "untagged", "always", "never"}, tag) {
			continue
		}
		fault := diag.Errorf(diag.Pos{}, "No task has the tag '%s', which %s names", tag, flag)
		if near := diag.Nearest(tag, selection.Tags); near != "" {
			fault.Hint = "Did you mean " + near + "?"
		} else if selection.Partial {
			fault.Severity, fault.Hint = diag.Warning, "It may be in an include that only the run can follow."
			app.Display.Report(fault)
			continue
		}
		faults = append(faults, fault)
	}
	return faults
}
