package repository

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playc/ir/value"
	"playc/parse/playbook"
)

// CountTasks counts the project's own tasks and handlers. seen has the counts of the files that a check has come to.
func (r *Repository) CountTasks(seen map[string]int) (reached, all int) {
	var unseen atomic.Int64
	var parsing sync.WaitGroup
	for _, f := range r.Files {
		switch n := seen[f.Path]; {
		case n > 0:
			reached += n
		case f.isYAML() && f.isList() && r.isOwn(f.Path):
			parsing.Go(func() {
				if r.isUnder(f.Path, "tasks", "handlers") || f.isPlaybook() {
					data, _ := f.load() // one that does not load has none
					unseen.Add(int64(countTasks(data)))
				}
			})
		}
	}
	parsing.Wait()
	return reached, reached + int(unseen.Load())
}

// countTasks leaves out plays, blocks and imports, which only hold tasks.
func countTasks(list value.Value) (n int) {
	for _, d := range mappings(list) {
		holds := d.Has("hosts")
		for key, v := range d.All() {
			if slices.Contains([]string{"pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always"}, key) {
				n, holds = n+countTasks(v), true
			}
			holds = holds || strings.HasPrefix(playbook.ShortName(key), "import_")
		}
		if !holds {
			n++
		}
	}
	return n
}
