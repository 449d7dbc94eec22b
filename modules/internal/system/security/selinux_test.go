package security

import (
	"testing"

	"playc/ir/value"
	"playc/modules/internal/fixture"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

func TestBooleans(t *testing.T) {
	for _, test := range []struct {
		name              string
		persistent, check bool
		changed           bool
		call              string
	}{
		{name: "off_now", changed: true, call: "off_now 1"},
		{name: "off_now", check: true, changed: true},
		{name: "old_name", changed: true, call: "off_now 1"},
		{name: "on_now"},
		{name: "on_now", persistent: true, changed: true, call: "-P on_now 1"},
		{name: "stored", persistent: true},
		{name: "on_by_policy", persistent: true},
	} {
		root := fixture.Tree(t, map[string]string{
			"etc/selinux/config":                             "SELINUXTYPE=targeted",
			"etc/selinux/targeted/booleans.subs_dist":        "old_name off_now",
			"sys/fs/selinux/enforce":                         "1",
			"sys/fs/selinux/booleans/off_now":                "0 0",
			"sys/fs/selinux/booleans/on_now":                 "1 1",
			"sys/fs/selinux/booleans/stored":                 "1 1",
			"sys/fs/selinux/booleans/on_by_policy":           "1 1",
			"var/lib/selinux/targeted/active/booleans.local": "# generated\nstored=1",
			"bin/setsebool":                                  "#!/bin/sh\necho \"$*\" >call",
			"bin/semanage":                                   "#!/bin/sh\necho 'on_now (on   ,  off) Allow'; echo 'on_by_policy (on   ,   on) Allow'",
		})
		spec := booleanSpec
		spec.Main = module.Func[sebooleanArgs](func(h *module.Handle, args *sebooleanArgs) *value.Dict {
			return switchBoolean(h, args, platform.Tree(root))
		})
		result := module.Run(t.Context(), &spec, &module.Request{Dir: root, Env: []string{"PATH=" + root + "/bin"}, Check: test.check,
			Args: module.Fields("name", test.name, "state", true, "persistent", test.persistent)}, nil)
		if call := platform.Tree(root).Text("/call"); result.At("changed") != value.Bool(test.changed) || call != test.call {
			t.Errorf("%+v: called %q and gave %s", test, call, value.Repr(result))
		}
	}
}
