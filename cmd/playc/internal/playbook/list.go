package playbook

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"playc/cmd/playc/internal/cli"
	"playc/ir"
	"playc/ir/value"
	"playc/parse/playbook"
	"playc/runtime/engine"
	"playc/runtime/output"
)

// list serves --syntax-check and the --list flags.
func (opts *options) list(ctx context.Context, app *cli.App, names []string) error {
	opts.Playbooks = names
	project, err := opts.Open(ctx, app)
	if err != nil {
		return err
	}
	engineOptions := opts.EngineOptions(app, project)
	engineOptions.Listing = true
	if opts.listTags && len(engineOptions.Tags)+len(engineOptions.SkipTags) == 0 {
		engineOptions.Tags = []string{"never", "all"}
	}
	compiler := engine.New(engineOptions)
	defer compiler.Close()
	programs, err := compile(ctx, app, project, compiler, names)
	if err != nil {
		return err
	}
	var listing []string // printed only if all of it can be
	for _, program := range programs {
		listing = append(listing, "\nplaybook: "+cmp.Or(compiler.Catalog().Playbook(program.Path), program.Path))
		for i, play := range program.Plays {
			text, err := opts.playListing(ctx, compiler, i+1, play)
			if err != nil {
				return err
			} else if !opts.syntaxCheck {
				listing = append(listing, text)
			}
		}
	}
	for _, text := range listing {
		app.Display.Print(text, output.Plain)
	}
	return nil
}

func texts(v value.Value) (all []string) {
	for _, item := range playbook.Listed(v) {
		all = append(all, value.Text(item))
	}
	return all
}

func sortedTags(tags []string, separator string) string {
	return "[" + strings.Join(slices.Compact(slices.Sorted(slices.Values(tags))), separator) + "]"
}

func (opts *options) playListing(ctx context.Context, compiler *engine.Engine, number int, play *ir.Play) (string, error) {
	name, patterns, hosts, err := compiler.Hosts(ctx, play)
	if err != nil {
		return "", err
	}
	tags := texts(play.Scope.Keywords.At("tags"))
	text := fmt.Sprintf("\n  play #%d (%s): %s\tTAGS: %s\n", number, strings.Join(patterns, ","), name, sortedTags(tags, ","))
	if opts.ListHosts {
		heading := fmt.Sprintf("    pattern: %s\n    hosts (%d):", value.Repr(value.Strings(patterns)), len(hosts))
		text += strings.Join(append([]string{heading}, hosts...), "\n      ") + "\n"
	}
	if opts.listTasks {
		text += "    tasks:\n"
	}
	for _, task := range listedTasks(play.Body) {
		tags = append(tags, task.Tags...)
		if opts.listTasks {
			text += fmt.Sprintf("      %s\tTAGS: %s\n", taskName(task), sortedTags(task.Tags, ", "))
		}
	}
	if opts.listTags {
		text += "      TASK TAGS: " + sortedTags(tags, ", ") + "\n"
	}
	return text, nil
}

// listedTasks returns the tasks of a run in which nothing fails, less the always sections, which the reference omits too.
func listedTasks(fn *ir.Func) (tasks []*ir.Task) {
	inAlways := 0
	for at := 0; at < len(fn.Code); at++ {
		switch in := fn.Code[at]; in.Op {
		case ir.OpRescue: // the block's body ends with a jump over it
			at = int(fn.Code[at-1].A) - 1
		case ir.OpHold:
			inAlways++
		case ir.OpRelease:
			inAlways--
		case ir.OpTask:
			task := fn.Tasks[in.A]
			checksRole := task.Scope.Role != nil && task.Action != "meta"
			if inAlways == 0 && !task.Excluded && (!task.Implicit || checksRole) {
				tasks = append(tasks, task)
			}
		}
	}
	return tasks
}

func taskName(task *ir.Task) string {
	switch {
	case !value.Truth(task.Name):
		return task.Action
	case task.Scope.Role != nil && task.Resolved != "ansible.builtin.include_role": // which the reference names bare
		return task.Scope.Role.FullName() + " : " + value.Text(task.Name)
	}
	return value.Text(task.Name)
}
