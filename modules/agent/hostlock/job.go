package hostlock

import (
	"playc/ir/value"
	"playc/modules/module"
)

// jobKey is the argument in which a claim travels to an async job, through any become. No module sees it.
const jobKey = "_playc_lock"

// ForJob returns a request whose job shares the run's lock, and so keeps it if it outlives the run.
func (c Claim) ForJob(r *module.Request) *module.Request {
	job := *r
	job.Args = r.Args.Copy().Set(jobKey, module.Fields("run", c.Run, "file", c.File))
	return &job
}

// JoinJob takes the claim out of a job's request, and shares the lock if that run has it and the job's user can open it.
func JoinJob(r *module.Request) (release func()) {
	claim, ok := r.Args.At(jobKey).(*value.Dict)
	if !ok {
		return func() {}
	}
	r.Args.Delete(jobKey)
	file, err := openExisting(expandHome(value.Text(claim.At("file"))))
	if err != nil {
		return func() {}
	}
	if holder, _ := read(file); holder.Run == value.Text(claim.At("run")) {
		_, _ = tryLock(file, false) // the agent that waits for the job to start has it too
	}
	return func() { _ = file.Close() }
}
