package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"playc/builtins/outfile"
	"playc/cmd/playc/internal/check/report"
	"playc/cmd/playc/internal/cli"
	"playc/ir/diag"
	"playc/optimize/finding"
	"playc/optimize/policy"
)

// baselinePath returns the baseline that the flag or the policy names, or "".
func (o *options) baselinePath(app *cli.App, r *report.Report, rules *policy.Policy) string {
	if o.baseline != "" {
		o.Bounds().Grant(app.Config.Path(o.baseline))
		return app.Config.Path(o.baseline)
	} else if rules.Baseline == "" {
		return ""
	}
	path := filepath.Join(r.Root, rules.Baseline)
	if !o.Bounds().InProject(r.Root) { // the policy is the user's own
		o.Bounds().Grant(path)
	}
	return path
}

func (o *options) applyBaseline(app *cli.App, r *report.Report, rules *policy.Policy) error {
	path := o.baselinePath(app, r, rules)
	switch {
	case path == "" && o.writeBaseline:
		return cli.Usagef("--write-baseline needs a file: give --baseline, or set baseline in %s", policy.FileName)
	case path == "":
		return nil
	case !o.Bounds().Holds(path):
		return o.Bounds().Refusal(path)
	}
	var data []byte
	info, err := os.Stat(path)
	if own, _ := os.Stdout.Stat(); err == nil && !o.writeBaseline && os.SameFile(info, own) { // reading it would wait for ever
		return fmt.Errorf("the baseline %s is the command's own output: add --write-baseline, or name a file", path)
	} else if err == nil && (info.Mode().IsRegular() || !o.writeBaseline) {
		data, err = os.ReadFile(path)
	}
	if o.writeBaseline {
		if unseen := o.unseen(r, data); unseen != "" {
			app.Display.Report(diag.Errorf(diag.Pos{}, "The baseline is left as it is, because %s.", unseen))
			if r.Failed = true; len(data) == 0 {
				return nil
			}
		} else if len(bytes.TrimSpace(data)) > 0 && !bytes.Contains(data, []byte(`"findings"`)) {
			return fmt.Errorf("%s is not a baseline, and is left as it is", path)
		} else {
			data = r.Baseline()
			if err = outfile.Write(path, data, outfile.Options{Mode: 0o666, Inputs: app.Config.Inputs()}); err != nil {
				return fmt.Errorf("the baseline cannot be written: %w", err)
			}
		}
	}
	if errors.Is(err, os.ErrNotExist) {
		return diag.Errorf(diag.Pos{}, "the baseline %s does not exist", path).WithHint("make it with --write-baseline")
	}
	if err = cmp.Or(err, r.Accept(data)); err != nil {
		return fmt.Errorf("the baseline %s cannot be used: %w", path, err)
	}
	return nil
}

// unseen says why the findings are not all that the project has, so that a new baseline would lose some, or returns "".
func (o *options) unseen(r *report.Report, old []byte) string {
	switch missing := r.Obscured(old); {
	case slices.ContainsFunc(r.Findings, func(f *finding.Finding) bool { return f.Name == finding.Syntax }):
		return "a file does not load"
	case slices.ContainsFunc(r.Findings, func(f *finding.Finding) bool {
		return f.Name == finding.UndecryptableVault && f.Pos.Line == 0 && f.Severity == diag.Error
	}):
		return "a vault does not open"
	case len(o.unparsed) > 0:
		return "the inventory " + o.unparsed[0] + " does not load"
	case missing != nil:
		return "it would lose findings while " + missing.Subject + " cannot be found"
	}
	return ""
}
