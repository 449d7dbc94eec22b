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
	"playc/runtime/display"
	"playc/runtime/project"
)

// list serves --syntax-check and the --list flags.
func (opts *options) list(ctx context.Context, app *cli.App, names []string) error {
	opts.Playbooks = names
	opened, err := opts.Open(ctx, app)
	if err != nil {
		return err
	}
	listed := opts.ProjectOptions(app, opened)
	listed.Listing = true
	if opts.listTags && len(listed.Tags)+len(listed.SkipTags) == 0 {
		listed.Tags = []string{"never", "all"}
	}
	compiler := project.Open(listed)
	defer compiler.Close()
	programs, err := compile(ctx, app, opened, compiler.Catalog, compiler.Compile, names)
	if err != nil {
		return err
	}
	var listing []string // printed only if all of it can be
	for _, program := range programs {
		listing = append(listing, "\nplaybook: "+cmp.Or(compiler.Catalog.Playbook(program.Path), program.Path))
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
		app.Display.Print(text, display.Plain)
	}
	return nil
}

func texts(v value.Value) (all []string) {
	for _, item := range value.Listed(v) {
		all = append(all, value.Text(item))
	}
	return all
}

func sortedTags(tags []string, separator string) string {
	return "[" + strings.Join(slices.Compact(slices.Sorted(slices.Values(tags))), separator) + "]"
}

func (opts *options) playListing(ctx context.Context, compiler *project.Project, number int, play *ir.Play) (string, error) {
	plan, hosts, err := compiler.Hosts(ctx, play)
	if err != nil {
		return "", err
	}
	tags := texts(play.Scope.Keywords.At("tags"))
	text := fmt.Sprintf("\n  play #%d (%s): %s\tTAGS: %s\n", number, strings.Join(plan.Patterns, ","), plan.Name, sortedTags(tags, ","))
	if opts.ListHosts {
		heading := fmt.Sprintf("    pattern: %s\n    hosts (%d):", value.Repr(value.Strings(plan.Patterns)), len(hosts))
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
	for _, task := range fn.Tasks {
		checksRole := task.Scope.Role != nil && task.Kind != ir.MetaTask
		if task.Region.InBody() && !task.Excluded && (!task.Implicit || checksRole) {
			tasks = append(tasks, task)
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
