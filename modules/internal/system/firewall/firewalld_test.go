package firewall

import (
	"testing"

	"playc/ir/value"
	"playc/modules/internal/fixture"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// standIn is a running firewalld that has only ssh, and that only in its stored configuration.
const standIn = `#!/bin/sh
case $* in
  --state) echo running ;;
  --get-default-zone | *--get-zones) echo public ;;
  --permanent*--query-service=ssh) echo yes ;;
  *=bogus) echo 'Error: INVALID_SERVICE: bogus' >&2; exit 101 ;;
  *--query-*) echo no; exit 1 ;;
  *) printf '%s;' "$*" >>calls ;;
esac
`

func TestFirewalld(t *testing.T) {
	forward := []*value.Dict{module.Fields("port", 80, "proto", "tcp", "toport", 8080)}
	for _, test := range []struct {
		args       *value.Dict
		check      bool
		calls, msg string
	}{
		{args: module.Fields("service", "ssh", "permanent", true), msg: "Permanent operation"},
		{args: module.Fields("service", "ssh", "permanent", true, "immediate", true, "timeout", 9), calls: "--zone=public --add-service=ssh --timeout=9;",
			msg: "Permanent and Non-Permanent(immediate) operation, Changed service ssh to enabled"},
		{args: module.Fields("service", "ssh"), check: true, msg: "None"},
		{args: module.Fields("port_forward", forward), calls: "--zone=public --add-forward-port=port=80:proto=tcp:toport=8080;",
			msg: "Non-permanent operation, Changed port_forward port=80:proto=tcp:toport=8080 to enabled"},
		{args: module.Fields("masquerade", false), msg: "Non-permanent operation"},
		{args: module.Fields("zone", "dmz", "state", "present", "permanent", true), calls: "--permanent --new-zone=dmz;",
			msg: "Permanent operation, Added zone dmz, Changed zone dmz to present"},
		{args: module.Fields("service", "bogus"), msg: "ERROR: Exception caught: Error: INVALID_SERVICE: bogus"},
		{args: module.Fields("port", "80"), msg: "improper port format (missing protocol?)"},
	} {
		root := fixture.Tree(t, map[string]string{"firewall-cmd": standIn})
		result := module.Run(t.Context(), &firewalldSpec, &module.Request{Dir: root, Env: []string{"PATH=" + root}, Check: test.check,
			Args: module.Fields("state", "enabled").Update(test.args)}, nil)
		calls := platform.Tree(root).Text("/calls")
		if calls != test.calls || value.Text(result.At("msg")) != test.msg || value.Truth(result.At("changed")) != (calls != "" || test.check) {
			t.Errorf("%s: called %q and gave %s", value.Repr(test.args), calls, value.Repr(result))
		}
	}
}
