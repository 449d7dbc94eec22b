package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/diff/compare"
	"playc/cmd/playc/internal/diff/revision"
	"playc/cmd/playc/internal/survey"
	"playc/ir"
	"playc/ir/diag"
	"playc/optimize/symbolic"
	"playc/parse/source"
)

// pair is the two revisions of the project at root.
type pair struct {
	root          string
	whole         bool // the old folder has its own surroundings too
	before, after *revision.Tree
	repository    *revision.Repository // nil with --from
}

// side is a revision that has been opened.
type side struct {
	compare.Side
	survey   *survey.Survey
	programs []*ir.Program
	keys     *symbolic.Keys
}

// mover gives the paths in a revision that stand for those of the project.
func (p *pair) mover(app *cli.App, tree *revision.Tree) func(string) string {
	return func(path string) string {
		given := app.Config.Path(path)
		if rel, err := filepath.Rel(p.root, given); err == nil && (filepath.IsLocal(rel) || p.whole && !filepath.IsAbs(path) && source.Exists(filepath.Join(tree.Root, rel))) {
			return filepath.Join(tree.Root, rel)
		}
		return given
	}
}

func (p *pair) compare(ctx context.Context, app *cli.App, flags *survey.Flags, facts *survey.Facts) (*compare.Report, error) {
	for _, name := range flags.Playbooks {
		before, after := p.mover(app, p.before)(name), p.mover(app, p.after)(name)
		if before == after && p.before.Root != p.after.Root {
			return nil, diag.Errorf(diag.Pos{}, "%s lies outside %s, which is what is compared", name, p.root).WithHint("run playc diff in the project's folder")
		} else if !source.Exists(before) && !source.Exists(after) {
			return nil, fmt.Errorf("the playbook: %s could not be found", name)
		}
	}
	var copies []string
	for _, tree := range [...]*revision.Tree{p.before, p.after} {
		if tree.Root != p.root {
			copies = append(copies, tree.Root)
		}
	}
	sides := [2]*side{}
	for i, tree := range [...]*revision.Tree{p.after, p.before} {
		s := &side{Side: compare.Side{Name: tree.Name, Root: tree.Root, Submodules: tree.Submodules}, keys: &symbolic.Keys{Revision: tree.Root, Root: p.root, Copies: copies}}
		err := s.open(ctx, app, flags, p.mover(app, tree), tree == p.before)
		if sides[i] = s; s.survey != nil {
			defer s.survey.Compiler.Close()
		}
		if err != nil {
			return nil, s.failure(err, tree.Root == p.root)
		}
	}
	if _, chosen := app.Config.Env("GOGC"); !chosen { // nearly all that a trace makes is kept, so collecting often is wasted
		debug.SetGCPercent(300)
	}
	var files []string
	err := together(
		func() error { return sides[0].trace(facts) },
		func() error { return sides[1].trace(facts) },
		func() (err error) { files, err = revision.Differing(p.before, p.after); return err },
	)
	if err != nil {
		return nil, err
	}
	r := compare.Sides(&sides[1].Side, &sides[0].Side, files, app.Config.Dir())
	if r.Hosts+len(r.CannotTell) == 0 { // "no change" would pass for a verdict
		return nil, diag.Errorf(diag.Pos{}, "no play has a host in either revision").WithHint("name the inventory with -i")
	}
	if !slices.ContainsFunc(files, mayBeRead) && !p.whole && maps.Equal(p.before.Submodules, p.after.Submodules) { // then nothing hides behind what was not followed
		r.CannotTell = slices.DeleteFunc(r.CannotTell, func(c *compare.Change) bool { return c.Kind == compare.Unseen || len(files) == 0 })
	}
	return r, nil
}

// mayBeRead is false for the files that serve a repository's CI, its linters and its readers.
func mayBeRead(file string) bool {
	if path.Base(file) == "README.md" {
		return strings.Contains("/"+file, "/files/") || strings.Contains("/"+file, "/templates/")
	}
	return !slices.ContainsFunc(strings.Fields(".github/ .gitlab-ci.yml .gitignore .ansible-lint .yamllint .pre-commit-config.yaml README LICENSE CHANGELOG CONTRIBUTING"),
		func(start string) bool { return strings.HasPrefix(file, start) })
}

// together runs jobs side by side. A panic in one is raised again here, where the command reports it.
func together(jobs ...func() error) error {
	var wg sync.WaitGroup
	errs, panics := make([]error, len(jobs)), make([]string, len(jobs))
	for i, job := range jobs {
		wg.Go(func() {
			defer func() {
				if cause := recover(); cause != nil {
					panics[i] = fmt.Sprintf("%v\n\n%s", cause, debug.Stack())
				}
			}()
			errs[i] = job()
		})
	}
	if wg.Wait(); cmp.Or(panics...) != "" {
		panic(cmp.Or(panics...))
	}
	return cmp.Or(errs...)
}

func (s *side) open(ctx context.Context, app *cli.App, flags *survey.Flags, move func(string) string, quiet bool) (err error) {
	if s.survey, err = flags.OpenAt(ctx, app, s.Root, move, quiet); err != nil {
		return err
	}
	s.Secrets, s.Config, s.Groups = s.survey.Secrets(), s.survey.Config(), s.survey.Inventory.Groups()
	for _, name := range flags.Playbooks {
		if !source.Exists(move(name)) {
			continue // the other revision has it
		}
		program, err := s.survey.Compile(move(name))
		if err != nil {
			return err
		}
		s.programs = append(s.programs, program)
	}
	return nil
}

func (s *side) trace(facts *survey.Facts) (err error) {
	s.Fleet, err = s.survey.Trace(survey.Tracing{Keys: s.keys, Secrets: s.Secrets, Root: s.Root, Facts: facts}, s.programs...)
	s.Sealed = s.survey.Sealed()
	return err
}

// failure says which revision does not load. The files of one that was laid out are gone by the time that it is shown.
func (s *side) failure(err error, isWorkingTree bool) error {
	if isWorkingTree {
		return err
	}
	failure := diag.Errorf(diag.Pos{}, "%s", diag.Message(err))
	if d, placed := errors.AsType[*diag.Diagnostic](err); placed {
		if failure.Hint = d.Hint; d.Pos.File != "" {
			failure.Text = strings.TrimPrefix(d.Pos.String(), s.Root+string(filepath.Separator)) + ": " + d.Text
		}
	}
	failure.Text, failure.Exit = s.Name+" does not load: "+s.keys.Local(failure.Text), diag.ExitCode(err)
	return failure
}
