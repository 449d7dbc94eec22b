package abstract

import (
	"strings"
	"sync"

	"playc/ir"
)

// factPrefix starts the name of each record of facts.
const factPrefix = "the fact "

func fieldsOf(t ir.Type, names string) (fields []ir.Field) {
	for name := range strings.FieldsSeq(names) {
		fields = append(fields, ir.Field{Name: name, Type: t})
	}
	return fields
}

func factRecord(name, texts, numbers, others string) ir.Type {
	fields := append(append(fieldsOf(ir.Str, texts), fieldsOf(ir.Int, numbers)...), fieldsOf(ir.Any, others)...)
	return ir.Type{Kinds: ir.KindDict, Record: &ir.Record{Name: factPrefix + name, Fields: fields}}
}

// factsType is that of ansible_facts. It gives a type only to what has the same one on every system.
var factsType = sync.OnceValue(func() ir.Type {
	all := factRecord("ansible_facts",
		"architecture distribution distribution_major_version distribution_release distribution_version fqdn hostname kernel nodename os_family "+
			"pkg_mgr service_mgr system user_id user_dir virtualization_role virtualization_type",
		"memfree_mb memtotal_mb swapfree_mb swaptotal_mb",
		"apparmor architecture2 devices distribution_minor_version domain interfaces kernel_version machine packages "+
			"processor processor_cores processor_count processor_nproc processor_vcpus python_version services systemd user_gid user_sid user_uid")
	const route = "alias broadcast device flags gateway interface macaddress media media_options media_select media_type metric mtu netmask network options prefix scope status type " +
		"ifname index lladdr"
	mount := factRecord("mounts", "device fstype mount options", "",
		"block_available block_size block_total block_used dump inode_available inode_total inode_used note passno size_available size_total time uuid")
	all.Record.Open, all.Record.Fields = true, append(all.Record.Fields,
		ir.Field{Name: "default_ipv4", Type: factRecord("default_ipv4", "address", "", route)},
		ir.Field{Name: "default_ipv6", Type: factRecord("default_ipv6", "address", "", route)},
		ir.Field{Name: "all_ipv4_addresses", Type: ir.Strs}, ir.Field{Name: "all_ipv6_addresses", Type: ir.Strs},
		ir.Field{Name: "mounts", Type: ir.Type{Kinds: ir.KindList, Elem: &mount}},
		ir.Field{Name: "python", Type: factRecord("python", "executable", "", "has_sslcontext type version version_info")},
		ir.Field{Name: "lsb", Type: factRecord("lsb", "codename description id major_release release", "", "")},
		ir.Field{Name: "memory_mb", Type: factRecord("memory_mb", "", "", "nocache real swap")},
		ir.Field{Name: "selinux", Type: factRecord("selinux", "status", "", "config_mode mode policyvers type").With(ir.KindBool)}, // it once was false
		ir.Field{Name: "date_time", Type: factRecord("date_time",
			"date day hour iso8601 iso8601_basic iso8601_basic_short iso8601_micro minute month second time weekday weekday_number weeknumber year", "",
			"epoch epoch_int epoch_local tz tz_dst tz_offset")},
	)
	return all
})

// itemsType is the type of what a lookup or filter gives that reshapes its terms.
func itemsType(name string) ir.Type {
	switch name {
	case "nested", "together", "cartesian", "subelements", "indexed_items":
		return ir.Type{Kinds: ir.KindList, Elem: &ir.List}
	case "dict", "dict2items":
		return ir.Type{Kinds: ir.KindList, Elem: &ir.Type{Kinds: ir.KindDict, Record: entryRecord}}
	}
	return ir.Any
}

var entryRecord = &ir.Record{Name: "an item of a dict", Fields: []ir.Field{{Name: "key"}, {Name: "value"}}}

// factType is the type of a variable that only a run knows.
func factType(name string) ir.Type {
	if name == "ansible_facts" {
		return factsType()
	}
	if short, ok := strings.CutPrefix(name, "ansible_"); ok {
		if fact := factsType().Record.Field(short); fact != nil {
			return fact.Type.With(ir.KindUndefined)
		}
	}
	return ir.Any
}
