package system

import (
	"cmp"
	"strconv"
	"time"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules/module"
)

// callFactModules gives each module's result. In parallel, all but setup run as jobs on the host, as in the reference.
func callFactModules(t action.Task, names []string) (results []*value.Dict, err error) {
	results = make([]*value.Dict, len(names))
	limit, folder := jobLimit(t, len(names)), textOf(t.HostEnv().Var("ansible_async_dir"))
	if folder == "" {
		setting, _, _ := t.Env().Controller().Setting("sh.async_dir")
		folder = textOf(setting)
	}
	isJob := func(name string) bool { return limit > 0 && !isSetup(name) }
	for i := 0; i < len(names) && err == nil; i++ {
		if isJob(names[i]) {
			results[i], err = t.Module(action.ModuleCall{Name: names[i], Args: factArguments(t, names[i]), Async: limit, AsyncDir: folder})
		}
	}
	for i := 0; i < len(names) && err == nil; i++ {
		switch name := names[i]; {
		case isSetup(name):
			results[i], err = callSetup(t, factArguments(t, name))
		case !isJob(name):
			results[i], err = t.Module(action.ModuleCall{Name: name, Args: factArguments(t, name)})
		}
	}
	for i := 0; i < len(names) && err == nil; i++ {
		if id, started := results[i].Get("ansible_job_id"); started && isJob(names[i]) {
			results[i], err = awaitJob(t, module.Fields("jid", id, "_async_dir", folder))
		}
	}
	return results, err
}

// jobLimit is how many seconds each module may take as a job, or 0 if they are to run in turn.
func jobLimit(t action.Task, count int) int {
	const unbounded = 24 * 60 * 60
	choice := t.Env().Var("ansible_facts_parallel")
	if _, undefined := choice.(*value.Undefined); undefined {
		choice = t.Args().At("parallel")
	}
	parallel, chosen := value.ParseBool(choice)
	seconds, _ := strconv.Atoi(value.Text(t.Args().At("gather_timeout")))
	if chosen && !parallel || count == 1 && (!parallel || seconds <= 0) {
		return 0
	}
	return cmp.Or(max(seconds, 0), unbounded)
}

func awaitJob(t action.Task, job *value.Dict) (*value.Dict, error) {
	ask := func(mode string) (*value.Dict, error) {
		return t.Module(action.ModuleCall{Name: "ansible.builtin.async_status", Args: module.Add(job.Copy(), "mode", mode)})
	}
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, time.Second/4) {
		status, err := ask("status")
		if err != nil {
			return nil, err
		} else if value.Truth(status.At("finished")) || value.Truth(status.At("failed")) {
			_, _ = ask("cleanup") // a results file that stays behind does no harm
			return status, nil
		}
		select {
		case <-time.After(pause):
		case <-t.Context().Done():
			return nil, t.Context().Err()
		}
	}
}

// factArguments gives the options that only setup knows to no other module.
func factArguments(t action.Task, name string) *value.Dict {
	args := value.NewDict(t.Args().Len() + 1)
	for option, given := range t.Args().All() {
		setupOnly := option == "gather_subset" || option == "gather_timeout" || option == "filter"
		if given != value.None && option != "parallel" && (isSetup(name) || !setupOnly) {
			args.Set(option, given)
		}
	}
	return args
}
