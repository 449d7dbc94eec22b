// Package jobs has async_status, which reads the file through which an async job reports.
package jobs

import (
	"errors"
	"io/fs"
	"path/filepath"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&asyncStatus}

type asyncStatusArgs struct {
	Jid      string `is:"required" doc:"The job's 'ansible_job_id'."`
	Mode     string `default:"status" choices:"cleanup|status" doc:"'cleanup' removes the results file."`
	AsyncDir string `name:"_async_dir" doc:"The folder of results files, which playc fills in from 'ansible_async_dir'."`
}

var asyncStatus = module.Spec{
	Name:  "ansible.builtin.async_status",
	Doc:   "Reports on a task that was started with `async`, or removes its results file.",
	Check: true,
	Main:  module.Func[asyncStatusArgs](status),
}

func status(h *module.Handle, args *asyncStatusArgs) *value.Dict {
	h.NoProbe() // a job changes its file at any moment
	id := args.Jid
	file := filepath.Join(module.JobFolder(args.AsyncDir), id)
	result := module.Fields("started", false, "finished", false, "stdout", "", "stderr", "",
		"stdout_lines", value.NewList(), "stderr_lines", value.NewList(), "ansible_job_id", id)
	cleanup := args.Mode == "cleanup"
	if cleanup {
		module.Add(result, "erased", file)
	} else {
		module.Add(result, "results_file", file, "started", true)
	}

	text, err := h.ReadText(file)
	if errors.Is(err, fs.ErrNotExist) {
		h.FailWith(module.Add(result, "started", true, "finished", true), "could not find job")
	}
	h.Must(err)
	if cleanup {
		if !h.Check {
			h.Must(h.Remove(file))
		}
		return result
	}
	decoded, _ := pyjson.Decode(text)
	report, written := decoded.(*value.Dict)
	if !written {
		return result
	}
	for _, stream := range []string{"stdout", "stderr"} {
		if report.Has(stream) {
			result.Delete(stream + "_lines") // the controller splits the job's own
		}
	}
	finished := !report.Has("started") || value.Truth(report.At("finished"))
	return module.Add(result.Update(report), "started", true, "finished", finished)
}
