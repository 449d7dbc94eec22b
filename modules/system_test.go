//go:build linux

package modules_test

import (
	"os"
	"strings"
	"testing"

	"playc/ir/value"
	"playc/modules"
	"playc/modules/internal/fixture"
	"playc/modules/module"
)

// A converged task has its answer with no process started, and any other has none.
func TestProbesOfSystemModules(t *testing.T) {
	if _, err := os.Stat("/var/lib/dpkg/status"); err != nil {
		t.Skip("needs Debian")
	}
	const witness = "#!/bin/sh\necho >\"${0%/*}/started\""
	root := fixture.Tree(t, map[string]string{"apt-get": witness, "dpkg": witness, "usermod": witness, "groupmod": witness,
		"fstab": "/dev/a /a ext4 defaults 0 0\n", "a.repo": "[a]\nname=A\nbaseurl=file:///a\n"})
	for _, test := range []struct {
		module            string
		settled, changing *value.Dict
	}{
		{"package", module.Fields("name", "not-a-package", "state", "absent"), module.Fields("name", "dpkg", "state", "absent")},
		{"dpkg_selections", module.Fields("name", "dpkg", "selection", "install"), module.Fields("name", "dpkg", "selection", "hold")},
		{"user", module.Fields("name", "root", "uid", 0), module.Fields("name", "root", "comment", "changed")},
		{"group", module.Fields("name", "root", "gid", 0), module.Fields("name", "root", "gid", 4242)},
		{"mount", module.Fields("fstab", root+"/fstab", "path", "/b", "state", "absent"), module.Fields("fstab", root+"/fstab", "path", "/a", "state", "absent")},
		{"yum_repository", module.Fields("reposdir", root, "name", "a", "description", "A", "baseurl", "file:///a"),
			module.Fields("reposdir", root, "name", "a", "state", "absent")},
	} {
		probe := func(args *value.Dict) *value.Dict {
			return modules.Run(t.Context(), &module.Request{Module: test.module, Args: args, Probe: true, Env: []string{"PATH=" + root}}, nil)
		}
		if probe(test.settled) == nil {
			t.Errorf("%s has no answer for %s", test.module, value.Repr(test.settled))
		}
		if result := probe(test.changing); result != nil {
			t.Errorf("%s answered %s", test.module, value.Repr(result))
		}
		if os.Remove(root+"/started") == nil {
			t.Errorf("%s started a program in a probe", test.module)
		}
	}
}

func TestAPasswordIsInNoArgument(t *testing.T) {
	const recorder = "#!/bin/sh\necho \"${0##*/} $*\" >>arguments; read -r line; echo \"$line\" >>input"
	root := fixture.Tree(t, map[string]string{"usermod": recorder, "chpasswd": recorder, "arguments": ""})
	run := func(password string) *value.Dict {
		return modules.Run(t.Context(), &module.Request{Module: "user", Dir: root, Env: []string{"PATH=" + root},
			Args: module.Fields("name", "nobody", "create_home", false, "comment", "-x 'y'", "password", password)}, nil)
	}
	result := run("$y$secret")
	arguments, _ := os.ReadFile(root + "/arguments")
	input, _ := os.ReadFile(root + "/input")
	if string(arguments) != "usermod -c -x 'y' nobody\nchpasswd -e\n" || !strings.Contains(string(input), "nobody:$y$secret\n") ||
		strings.Contains(value.Repr(result), "secret") {
		t.Errorf("arguments %q, input %q, result %s", arguments, input, value.Repr(result))
	}
	if result := run("x\nroot:$y$other"); !value.Truth(result.At("failed")) {
		t.Errorf("a second line for chpasswd was accepted: %s", value.Repr(result))
	}
}
