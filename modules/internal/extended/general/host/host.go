// Package host has the modules for a host's partitions and sockets, and for its kind of RHEL.
package host

import (
	"playc/ir"
	"playc/ir/value"
	"playc/modules/module"
)

// Specs are the package's modules.
var Specs = []*module.Spec{&partedSpec, &socketsSpec, &rhelSpec}

var rhelSpec = module.Spec{
	Name:   "ansible.posix.rhel_facts",
	Doc:    "Sets the fact `pkg_mgr` on a host that has booted from OSTree.",
	Check:  true,
	Facts:  []string{"pkg_mgr"},
	Result: &ir.Record{Name: "rhel_facts", Fields: []ir.Field{{Name: "ansible_facts", Type: ir.Dict}}},
	Main:   module.Func[struct{}](noticeOSTree),
}

func noticeOSTree(h *module.Handle, _ *struct{}) *value.Dict {
	facts := module.Fields()
	if h.Exists("/run/ostree-booted") {
		module.Add(facts, "pkg_mgr", "ansible.posix.rhel_rpm_ostree")
	}
	return module.Fields("changed", false, "ansible_facts", facts)
}
