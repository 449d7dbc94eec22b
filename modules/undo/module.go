package undo

import (
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

const specName = "ansible.builtin._playc_undo"

type undoArgs struct {
	Store  string `is:"required" doc:"The run and the host."`
	Force  bool   `default:"false" doc:"Also put back what has changed since."`
	Settle bool   `default:"false" doc:"Only stop the services that handlers have started again, and note that the undo is over."`
}

// Spec is the module that `playc undo` runs on each host.
var Spec = module.Spec{
	Name: specName, Doc: "Puts back what an undoable run has replaced.", Check: true, Diff: true,
	Result: &ir.Record{Name: "undo", Open: true},
	Main:   module.Func[undoArgs](run),
}

// The keys of the result.
const (
	Done    = "done"     // what it has done or, in check mode, would do
	Left    = "left"     // what it could put back, and has not
	Lost    = "lost"     // what it cannot put back
	Steps   = "steps"    // the numbers of those that the store has
	Undone  = "undone"   // the numbers of those whose handlers are due
	OwnStep = "own_step" // the number of this request, for an undo of the undo
)

// undoing is one request.
type undoing struct {
	h                *module.Handle
	args             *undoArgs
	dir              string
	all              *changes
	done, left, lost []string
	undone           []int
	unrestored       map[string]string // the paths whose old content cannot be put back, by its sum
	diffs            []value.Value
}

func run(h *module.Handle, args *undoArgs) *value.Dict {
	h.NoProbe()
	u := &undoing{h: h, args: args, dir: findStore(h, args.Store), all: &changes{}, unrestored: map[string]string{}}
	if u.dir != "" {
		var err error
		u.all, err = readChanges(u.dir)
		h.Must(err)
	}
	if args.Settle {
		u.switchServices(false, true)
		if u.dir != "" && !h.Check {
			h.Must(os.WriteFile(path.Join(u.dir, doneName), nil, 0o600))
		}
	} else {
		u.switchServices(false, false) // while their unit files are still there
		u.restore(u.choose())
		u.switchServices(true, false)
	}
	result := module.Fields("changed", len(u.done) > 0, Done, u.done, Left, u.left, Lost, u.lost, Steps, numbers(u.all.steps), Undone, numbers(u.undone))
	if k, ok := h.Keeper().(*keeper); ok {
		result.Set(OwnStep, value.Int(k.keep.Step))
	}
	if h.Diff {
		result.Set("diff", value.NewList(u.diffs...))
	}
	return result
}

func numbers(all []int) *value.List {
	list := value.NewList()
	for _, n := range slices.Compact(slices.Sorted(slices.Values(all))) {
		list.Append(value.Int(n))
	}
	return list
}

// job is a path to put back.
type job struct {
	*change
	now state
}

// choose returns the jobs, with folders before what they hold.
func (u *undoing) choose() (jobs []job) {
	h, force := u.h, u.args.Force
	_, err := os.Stat(path.Join(u.dir, doneName))
	repeated := err == nil
	for _, name := range slices.Sorted(maps.Keys(u.all.paths)) {
		c := u.all.paths[name]
		if !c.unfinished && c.first.same(c.last) {
			continue
		}
		now, err := look(h, name, c.first.sum != "" || c.last.sum != "")
		needsCopy := c.first.kind == module.KindRegular && (now.kind != module.KindRegular || !now.sameContent(c.first))
		switch {
		case err != nil:
			u.left = append(u.left, name+": "+module.ErrorText(err))
		case now.same(c.first) && !repeated: // by an undo that did not get to its handlers
			u.undone = append(u.undone, c.steps...)
		case now.same(c.first):
		case needsCopy && c.first.sum == "":
			u.lost = append(u.lost, name+": something else has removed it, and only its attributes were kept")
		case needsCopy && c.first.copy == "":
			u.unrestored[c.first.sum] = name
			u.lost = append(u.lost, name+": its content was too large to keep, or could not be read")
		case c.first.kind != now.kind && !slices.Contains([]uint32{0, module.KindRegular, module.KindDir, module.KindLink}, c.first.kind):
			u.lost = append(u.lost, name+": it was a device, a pipe or a socket")
		case c.meddled && !force:
			u.left = append(u.left, name+": something else changed it during the run")
		case c.unfinished && !force:
			u.left = append(u.left, name+": the task that changed it was cut off, so it may have changed since")
		case !now.same(c.last) && !force:
			u.left = append(u.left, name+": it has changed since")
		case (c.meddled || !now.same(c.last)) && !u.saves(name, now):
			u.left = append(u.left, name+": it has changed since, and is too large to be kept in its turn (undo_size)")
		default:
			if jobs = append(jobs, job{c, now}); needsCopy && c.first.shared {
				u.lost = append(u.lost, name+": it was a hard link, and comes back as a file of its own")
			}
		}
	}
	return jobs
}

// saves has the undo's own keeper copy a file that the run did not leave so, and reports whether nothing of it can be lost.
func (u *undoing) saves(name string, now state) bool {
	k, keeps := u.h.Keeper().(*keeper)
	if !keeps || now.kind != module.KindRegular || now.sameContent(u.all.paths[name].first) {
		return true
	}
	k.BeforeWrite(u.h, name, module.Content)
	return k.before[name].copy != ""
}

// switchServices starts, or else stops, those that the run has taken from that state. After handlers, it stops all that it had found stopped.
func (u *undoing) switchServices(start, settling bool) {
	h, verb := u.h, map[bool]string{true: "start", false: "stop"}[start]
	for _, s := range u.all.services {
		if s.first != start || s.first == s.last && !settling || runs(h, s.name) == start {
			continue
		}
		if k, ok := h.Keeper().(*keeper); ok {
			k.keepService(h, s.name)
		}
		if !h.Check {
			if start {
				h.StartsService()
			}
			out, err := h.TryRun(module.Command{Args: control(h, s.name, verb), Dir: "/"})
			if err != nil || runs(h, s.name) != start {
				u.left = append(u.left, "the service "+s.name+": it does not "+verb+". "+strings.TrimSpace(out.Stderr))
				continue
			}
		}
		u.done = append(u.done, verb+" the service "+s.name)
	}
}

// reloadUnits has systemd read the files that have been put back.
func (u *undoing) reloadUnits(jobs []job) {
	if !u.h.Check && platform.Root.SystemdRuns() && slices.ContainsFunc(jobs, func(j job) bool { return strings.Contains(j.name, "/systemd/") || strings.HasPrefix(j.name, "/etc/rc") }) {
		if out, err := u.h.TryRun(module.Command{Args: []string{"systemctl", "daemon-reload"}}); err != nil || out.Code != 0 {
			u.h.Warn("systemd has not read its units again: " + out.Stderr)
		}
	}
}
