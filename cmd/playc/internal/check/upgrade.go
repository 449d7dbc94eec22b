package check

import (
	"slices"
	"strings"

	"playc/cmd/playc/internal/check/report"
	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	"playc/optimize/abstract"
	checker "playc/optimize/check"
	"playc/optimize/finding"
	"playc/optimize/upgrade"
)

// target reads --upgrade-to.
func (o *options) target(from ir.Dialect) (ir.Dialect, error) {
	to, err := ir.ParseDialect(o.upgradeTo)
	if err != nil {
		return to, cli.Usagef("--upgrade-to: %v", err)
	}
	if !from.IsBefore(to) {
		return to, cli.Usagef("--upgrade-to %s needs the older release that the project is written for, as in --ansible-core 2.16", o.upgradeTo)
	}
	return to, nil
}

// findChanges adds what a later release makes otherwise of the programs. found is what their own release has against them.
func (c *checking) findChanges(s *survey.Survey, programs []*ir.Program, options checker.Options, found []*finding.Finding, again func(*checking) error) error {
	cfg := c.app.Config
	to, err := c.target(cfg.Dialect())
	if err != nil {
		return err
	}
	defer func() { c.app.Config = cfg }()
	c.app.Config = cfg.WithDialect(to)
	changes := upgrade.Find(programs, func() abstract.World { return s.World(false) }, upgrade.Options{
		Options: options.Options, To: c.app.Config.Dialect(), TextFilters: cfg.List("STRING_TYPE_FILTERS"),
	})
	changes = append(changes, changedSettings(s, cfg.Dropped(to), to)...)

	later, flags := *c, *c.options
	flags.upgradeTo, later.options, later.report = "", &flags, &report.Report{Tasks: map[diag.Pos]*checker.Task{}}
	if err := again(&later); err != nil {
		later.report.Findings = append(later.report.Findings, checker.FromError(err, diag.Pos{File: cfg.File()}))
	}
	for _, f := range later.report.Findings {
		onItsLine := func(other *finding.Finding) bool { return other.Pos.File == f.Pos.File && other.Pos.Line == f.Pos.Line }
		if slices.ContainsFunc(found, func(old *finding.Finding) bool { return old.Name == f.Name && onItsLine(old) }) {
			continue
		}
		if i := slices.IndexFunc(changes, onItsLine); i >= 0 {
			changes[i].Severity = min(changes[i].Severity, f.Severity)
			continue
		}
		f.Name, f.Text, f.Exit = finding.UpgradeFails, "under "+upgrade.Release(to)+", "+f.Text, 0
		changes = append(changes, f)
	}
	c.report.Findings = append(c.report.Findings, changes...)
	return nil
}

// changedSettings reports the settings that the later release no longer reads, and the inventory's files that it begins to.
func changedSettings(s *survey.Survey, dropped diag.List, to ir.Dialect) (found []*finding.Finding) {
	for _, d := range dropped {
		d.Name = finding.UpgradeDiffers
		found = append(found, &finding.Finding{Diagnostic: *d, Subject: d.Text})
	}
	if to.Has(ir.IgnoredINIFiles) {
		return found
	}
	for _, path := range s.Inventory.PassedOver() {
		d := diag.Warnf(diag.Pos{File: path}, "the inventory passes over this file, and under %s reads it", upgrade.Release(to)).WithHint("move it out of the inventory's folder")
		d.Name = finding.UpgradeDiffers
		found = append(found, &finding.Finding{Diagnostic: *d, Subject: strings.TrimPrefix(path, s.Compiler.Config.Dir())})
	}
	return found
}
