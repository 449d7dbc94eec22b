package define

import (
	"os"
	"strings"

	"playc/ir"
	"playc/vm"
)

// InDialect reports whether the release that is followed has a switch on.
func InDialect(env vm.Env, s ir.Switch) bool { return env != nil && env.Dialect().Has(s) }

// Environ is the controller's environment, as the task's plugins have left it.
func Environ(env vm.Env) []string {
	if changed := changedEnviron(env); changed != nil {
		return changed
	}
	return os.Environ()
}

// Getenv is os.LookupEnv for Environ.
func Getenv(env vm.Env) func(name string) (string, bool) {
	changed := changedEnviron(env)
	if changed == nil {
		return os.LookupEnv
	}
	return func(name string) (string, bool) {
		for _, entry := range changed {
			if text, found := strings.CutPrefix(entry, name+"="); found {
				return text, true
			}
		}
		return "", false
	}
}

func changedEnviron(env vm.Env) []string {
	if env == nil {
		return nil
	} else if c, ok := env.Controller().(vm.EnvironChanger); ok {
		return c.ChangedEnviron()
	}
	return nil
}
