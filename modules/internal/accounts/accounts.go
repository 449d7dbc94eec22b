// Package accounts has the modules user and group.
//
// They read the account databases from their files, and change them only with the system's
// own tools: shadow-utils, libuser's under `local`, and BusyBox's on Alpine.
package accounts

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// Specs is the family's row in the table of modules.
var Specs = []*module.Spec{&userSpec, &groupSpec}

// editor runs the tools for one account, and keeps what they said for the result.
type editor struct {
	*module.Handle
	name           string
	local          bool // libuser's tools are used
	changed        bool
	stdout, stderr string
	reportsCode    bool // a failure has the tool's exit code
}

// limit is a parameter, such as uid_min, that overrides login.defs.
type limit struct {
	param    string
	argument argspec.Optional
}

// newEditor refuses what no tool can do. libuser takes no limits.
func newEditor(h *module.Handle, name string, local bool, limits ...limit) *editor {
	if runtime.GOOS != "linux" {
		h.Refuse("accounts on " + runtime.GOOS)
	}
	platform.Operands(h, name)
	for _, l := range limits {
		if local && l.argument.Any() != nil {
			h.Failf("'%s' can not be used with 'local'", l.param)
		}
	}
	return &editor{Handle: h, name: name, local: local}
}

// run makes a change, or in check mode notes that it would.
func (e *editor) run(stdin, program string, args ...string) {
	if e.changed = true; e.Check {
		return
	}
	out := e.Run(module.Command{Args: append([]string{e.Require(program)}, e.Expanded(args...)...), Stdin: stdin})
	if out.Code != 0 && e.reportsCode {
		e.Fail(out.Stderr, "name", e.name, "rc", out.Code)
	} else if out.Code != 0 {
		e.Fail(out.Stderr, "name", e.name)
	}
	e.stdout, e.stderr = e.stdout+out.Stdout, e.stderr+out.Stderr
}

// edit runs a tool such as usermod, or its twin from libuser, on the account.
func (e *editor) edit(tool string, options ...string) {
	if e.local {
		tool = "l" + tool
	}
	e.run("", tool, append(options, e.name)...)
}

// exitIfChecking ends check mode at an account that would come or go, of which there is no more to say.
func (e *editor) exitIfChecking() {
	if e.Check {
		e.Exit(module.Fields("changed", true))
	}
}

func (e *editor) finish(result *value.Dict) *value.Dict {
	if module.Add(result, "changed", e.changed); e.stdout != "" {
		module.Add(result, "stdout", e.stdout)
	}
	if e.stderr != "" {
		module.Add(result, "stderr", e.stderr)
	}
	return result
}

func overrides(limits ...limit) (options []string) {
	for _, l := range limits {
		if given := l.argument.Any(); given != nil {
			options = append(options, "-K", fmt.Sprint(strings.ToUpper(l.param), "=", given))
		}
	}
	return options
}

// localEntry returns the account's fields in /etc/DATABASE, or nil.
func (e *editor) localEntry(database string) []string {
	for _, line := range platform.Root.Lines("/etc/" + database) {
		if strings.HasPrefix(line, e.name+":") {
			return strings.Split(line, ":")
		}
	}
	return nil
}

// findGroup takes a number or a name, and gives nil if there is no such group.
func (e *editor) findGroup(name string) *module.Group {
	if gid, err := strconv.Atoi(name); err == nil {
		if group := e.LookupGID(gid); group != nil {
			return group
		}
	}
	return e.LookupGroup(name)
}

func usesBusyBox() bool {
	id := platform.Root.Settings("/etc/os-release")["ID"]
	return id == "alpine" || id == "buildroot"
}

// hasDirectory reports whether a database is served by more than this machine.
func hasDirectory(database string) bool {
	for _, line := range platform.Root.Lines("/etc/nsswitch.conf") {
		if sources, ok := strings.CutPrefix(line, database+":"); ok {
			return slices.ContainsFunc(strings.Fields(sources), func(source string) bool {
				return source != "files" && source != "systemd" && source[0] != '['
			})
		}
	}
	return false
}
