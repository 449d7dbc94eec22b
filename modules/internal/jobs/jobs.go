// Package jobs has async_status, which reads the file through which an async job reports.
package jobs

import (
	"errors"
	"io/fs"
	"path/filepath"

	"playc/ir/value"
	"playc/ir/value/pyjson"
	"playc/modules/argspec"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&asyncStatus}

var asyncStatus = module.Spec{
	Name:  "ansible.builtin.async_status",
	Doc:   "Reports on a task that was started with `async`, or removes its results file.",
	Check: true,
	Params: []argspec.Param{
		{Name: "jid", Required: true, Doc: "The job's `ansible_job_id`."},
		{Name: "mode", Default: "status", Choices: []string{"cleanup", "status"}, Doc: "`cleanup` removes the results file."},
		{Name: "_async_dir", Doc: "The folder of results files, which playc fills in from `ansible_async_dir`."},
	},
	Run: status,
}

func status(h *module.Handle) *value.Dict {
	h.NoProbe() // a job changes its file at any moment
	id := h.Str("jid")
	file := filepath.Join(module.JobFolder(h.Str("_async_dir")), id)
	result := module.Fields("started", false, "finished", false, "stdout", "", "stderr", "",
		"stdout_lines", value.NewList(), "stderr_lines", value.NewList(), "ansible_job_id", id)
	cleanup := h.Str("mode") == "cleanup"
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
