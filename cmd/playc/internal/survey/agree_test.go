package survey_test

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"playc/cmd/playc/internal/cli"
	"playc/cmd/playc/internal/startup"
	"playc/cmd/playc/internal/survey"
	"playc/golden/generate"
	"playc/ir"
	"playc/ir/diag"
	"playc/ir/dump"
	"playc/ir/value"
	"playc/optimize/explain"
	"playc/runtime/event"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first generated playbook")
	seeds     = flag.Uint64("seeds", 200, "how many playbooks to generate")
)

// turn is how a task ended on a host in a run.
type turn struct {
	host  string
	task  *event.Task
	saw   *value.Dict // by a task that shows variables
	ended event.Status
	item  bool
}

type turns []turn

func (all *turns) Flush() error { return nil }

func (all *turns) Consume(e *event.Event) {
	if e.Kind == event.Result || e.Kind == event.ItemResult {
		saw, _ := e.Outcome.Data.At("msg").(*value.Dict)
		*all = append(*all, turn{e.Host, e.Task, saw, e.Outcome.Status, e.Kind == event.ItemResult})
	}
}

// tally counts the claims that were put to a run, so that a checker that claims nothing does not pass.
type tally struct{ known, explained, errors int }

func TestWhatIsCalledCertainHoldsInARun(t *testing.T) {
	var claims tally
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			dir := t.TempDir()
			if err := generate.Write(dir, generate.Playbook(seed)); err != nil {
				t.Fatal(err)
			}
			t.Chdir(dir)
			a := agreement{T: t, claims: &claims, run: run(t)}
			for _, host := range []string{"a", "b", "c"} {
				surveyed(t, func(s *survey.Survey, p *ir.Program) { a.knownValues(s, p, host) })
			}
			for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(len(a.run))[:min(4, len(a.run))] {
				a.explained(i)
			}
			if surveyed(t, a.errors); t.Failed() {
				_ = os.CopyFS(t.ArtifactDir(), os.DirFS(dir))
			}
		})
	}
	t.Logf("%d known values, %d explanations and %d errors were put to runs", claims.known, claims.explained, claims.errors)
	if n := int(*seeds); n >= 200 && (claims.known < 5*n || claims.explained < n || claims.errors < n/50) {
		t.Errorf("too little was called certain: %+v", claims)
	}
}

type agreement struct {
	*testing.T
	claims *tally
	run    turns
}

// knownValues are those that `compile --host` folds.
func (a agreement) knownValues(s *survey.Survey, p *ir.Program, host string) {
	options := s.Options()
	options.Host = host
	result := s.Check(options, p)
	funcs := map[diag.Pos][]*ir.Task{}
	note := func(fn *ir.Func) {
		for _, task := range fn.Tasks {
			funcs[task.Pos] = append(funcs[task.Pos], task)
		}
	}
	for _, play := range p.Plays {
		note(play.Body)
		for _, h := range play.Handlers {
			note(h.Body)
		}
	}
	for _, all := range result.Includes {
		for _, included := range all {
			note(included.Body)
		}
	}
	for _, name := range generate.Watched {
		for _, t := range a.run {
			if t.host != host || t.saw == nil {
				continue
			}
			// A file that is brought in several times has several tasks in one place, and the run met one of them.
			var claimed []string
			for _, task := range funcs[t.task.Pos] {
				if v, ok := result.Known(task, name); ok {
					claimed = append(claimed, value.Repr(v))
				}
			}
			if len(claimed) == 0 || len(claimed) < len(funcs[t.task.Pos]) {
				continue
			}
			if a.claims.known++; !slices.Contains(claimed, value.Repr(t.saw.At(name))) {
				a.Errorf("%s on %s: --host has %s = %s, and the run %s", t.task.Name, host, name, claimed, value.Repr(t.saw.At(name)))
			}
		}
	}
}

// explained asks about the variables of the run's i'th turn, if that is its host's first at the task.
// Under run_once, the host may have come to it before, unseen.
func (a agreement) explained(i int) {
	t := a.run[i]
	name := value.Text(t.task.Source.Name)
	if t.saw == nil || t.host == "d" || !strings.HasPrefix(name, "show") || t.task.Source.Setting(ir.RunOnce).IsSet() ||
		slices.ContainsFunc(a.run[:i], func(earlier turn) bool { return earlier.host == t.host && earlier.task.Pos == t.task.Pos }) {
		return
	}
	for _, variable := range generate.Watched {
		surveyed(a.T, func(s *survey.Survey, p *ir.Program) {
			options := s.Options()
			options.Host = t.host
			e, from, err := explain.Variable(p, s.World(false), options.Options, variable, name)
			if err != nil || from.Open || e.Partial || !e.Missing && e.Value == "" {
				return
			}
			if e.Missing {
				e.Value = dump.Value(value.String(generate.Undefined))
			}
			if a.claims.explained++; e.Value != dump.Value(t.saw.At(variable)) {
				a.Errorf("%s on %s: explain has %s = %s, and the run %s", name, t.host, variable, e.Value, dump.Value(t.saw.At(variable)))
			}
		})
	}
}

// errors are each to fail the hosts that they name, or any host if they name none.
func (a agreement) errors(s *survey.Survey, p *ir.Program) {
	for _, f := range s.Check(s.Options(), p).Findings {
		if f.Severity != diag.Error {
			continue
		}
		met := false
		for _, t := range a.run {
			if t.task.Pos != f.Task || t.ended == event.Skipped || f.Hosts != nil && !slices.Contains(f.Hosts, t.host) {
				continue
			}
			if met = true; t.ended != event.Failed {
				a.Errorf("%s passed on %s, though check says: %s", t.task.Name, t.host, f.Text)
			}
		}
		if met {
			a.claims.errors++
		} else if f.Task.File == "" {
			a.Errorf("check has an error at no task: %s: %s", f.Pos, f.Text)
		}
	}
}

// command runs a command of the test's own on the project in the working folder.
func command(t *testing.T, build func(*cli.App, *cobra.Command)) {
	var complaints strings.Builder
	app := &cli.App{Stdout: io.Discard, Stderr: &complaints, Environ: []string{"PLAYC_PYTHON=none", "HOME=/nonexistent"}}
	defer func() { *app = cli.App{} }() // cobra keeps what each flag's completion refers to, for ever
	app.Commands = []cli.Command{{Name: "test", New: func(app *cli.App) *cobra.Command {
		cmd := &cobra.Command{Use: "test", Args: cobra.ExactArgs(1)}
		build(app, cmd)
		return cmd
	}}}
	if app.Run(t.Context(), []string{"playc", "test", "-i", "hosts", "site.yml"}) != 0 {
		t.Fatal(complaints.String())
	}
}

func run(t *testing.T) (all turns) {
	command(t, func(app *cli.App, cmd *cobra.Command) {
		var flags startup.Flags
		flags.AddRun(app, cmd)
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			return runInto(cmd.Context(), app, &flags, args[0], &all)
		}
	})
	return all
}

func runInto(ctx context.Context, app *cli.App, flags *startup.Flags, name string, all *turns) error {
	session, err := flags.Start(ctx, app, false)
	if err != nil {
		return err
	}
	defer session.Close()
	program, err := session.Engine.Compile(ctx, app.Config.Path(name))
	if err == nil {
		session.Also = all
		_ = session.Run(ctx, program) // many of them fail
	}
	return err
}

func surveyed(t *testing.T, look func(*survey.Survey, *ir.Program)) {
	command(t, func(app *cli.App, cmd *cobra.Command) {
		var flags survey.Flags
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			defer func() { flags = survey.Flags{} }()
			s, err := flags.Open(cmd.Context(), app)
			if err != nil {
				return err
			}
			program, err := s.Compile(args[0])
			if err == nil {
				look(s, program)
			}
			return err
		}
		flags.Add(app, cmd, 0)
	})
}
