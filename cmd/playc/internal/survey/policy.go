package survey

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"playc/cmd/playc/internal/bounds"
	"playc/ir/diag"
	"playc/optimize/policy"
	"playc/runtime/config"
)

// FindPolicy reads the policy that the settings name. Otherwise it looks in the folder of
// the playbook and in those above it, up to the top of its repository. It returns the
// policy's path, which is "" if there is none, and the policy is then empty.
func FindPolicy(cfg *config.Config, within *bounds.Bounds, playbook string) (p *policy.Policy, path string, err error) {
	if path = cfg.String("playc.policy"); path == "" {
		if path = nearest(cfg.Path(playbook)); path == "" {
			return &policy.Policy{}, "", nil
		}
		within.Grant(path) // one above the project is the user's
	}
	if !within.Holds(path) {
		return nil, "", within.Refusal(path)
	}
	data, err := os.ReadFile(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, "", diag.Errorf(diag.Pos{}, "the policy %s cannot be read: %w", path, cause.Err)
	}
	p, err = policy.Parse(path, data)
	return p, path, err
}

func nearest(dir string) string {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	for ; !has(policy.FileName); dir = filepath.Dir(dir) {
		if has(".git") || dir == filepath.Dir(dir) {
			return ""
		}
	}
	return filepath.Join(dir, policy.FileName)
}
