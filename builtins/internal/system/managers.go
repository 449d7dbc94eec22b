package system

import (
	"cmp"
	"slices"
	"strings"

	"playc/builtins/action"
	"playc/ir/value"
	"playc/modules"
	"playc/modules/module"
)

// takeUse removes the argument that names a backend, and returns it unless it is "auto".
func takeUse(t action.Task, param string) string {
	use, _ := t.Args().Delete(param)
	if name := textOf(use); name != "auto" {
		return name
	}
	return ""
}

// hasDefaults reports whether module_defaults holds arguments for a module that may be the backend.
// The controller must then know which it is.
func hasDefaults(t action.Task, backends ...string) bool {
	defaults, _ := t.Info().Keywords.At("module_defaults").(*value.Dict)
	for name := range defaults.All() {
		if slices.Contains(backends, name[strings.LastIndexByte(name, '.')+1:]) {
			return true
		}
	}
	return false
}

// askFact gathers one fact, without keeping it.
func askFact(t action.Task, name string) (string, error) {
	args := module.Fields("gather_subset", []string{"!all", "!min", name}, "filter", name)
	result, err := t.Module(action.ModuleCall{Name: setupName, Args: args})
	facts, _ := result.At("ansible_facts").(*value.Dict)
	return textOf(facts.At("ansible_" + name)), err
}

// callBackend runs a manager's module by its full name if it is native, and leaves any other to be looked for.
func callBackend(t action.Task, name string) (*value.Dict, error) {
	if spec := modules.Find(name); spec != nil {
		name = spec.Name
	}
	return t.Module(action.ModuleCall{Name: name, Args: t.Args()})
}

func runPackage(t action.Task) (result *value.Dict, err error) {
	manager := cmp.Or(takeUse(t, "use"), textOf(t.Env().Var("ansible_package_use")), fact(t, "pkg_mgr"))
	if manager == "" && hasDefaults(t, "apt", "dnf", "dnf5", "apk", "pacman", "zypper") {
		if manager, err = askFact(t, "pkg_mgr"); err != nil {
			return nil, err
		}
	}
	return callBackend(t, cmp.Or(manager, packageName))
}

func runService(t action.Task) (result *value.Dict, err error) {
	manager, direct := cmp.Or(takeUse(t, "use"), fact(t, "service_mgr")), hasDefaults(t, "systemd_service", "sysvinit")
	if manager == "" && direct {
		if manager, err = askFact(t, "service_mgr"); err != nil {
			return nil, err
		}
	}
	switch spec := modules.Find(manager); {
	case spec == nil && (strings.Contains(manager, ".") || slices.Contains([]string{"openwrt_init", "runit", "svc"}, manager)):
		return callBackend(t, manager)
	case spec != nil && direct && spec.Name != serviceName:
		for _, param := range modules.Find(serviceName).OwnParams() {
			for _, name := range append([]string{param.Name}, param.Aliases...) {
				if spec.Param(name) == nil {
					t.Args().Delete(name)
				}
			}
		}
		return callBackend(t, manager)
	}
	t.Args().Set("use", value.String(cmp.Or(manager, "auto")))
	return callBackend(t, serviceName)
}

func runDNF(t action.Task) (*value.Dict, error) {
	args, manager := t.Args(), fact(t, "pkg_mgr")
	if args.Has("use") && args.Has("use_backend") {
		return nil, action.Failf("parameters are mutually exclusive: ('use', 'use_backend')")
	} else if args.Has("use") || args.Has("use_backend") {
		return callBackend(t, dnfName)
	}
	gathered := manager == "dnf" || manager == "dnf5"
	if !gathered && !t.Info().Keywords.Has("async") {
		var err error
		if manager, err = askFact(t, "pkg_mgr"); err != nil {
			return nil, err
		}
	}
	if manager == "dnf" || manager == "dnf5" {
		args.Set("use_backend", value.String(manager))
	}
	result, err := callBackend(t, dnfName)
	if own := t.Host() == textOf(t.Env().Var("inventory_hostname")); err == nil && !gathered && own && manager != "" {
		result.Set("ansible_facts", module.Fields("pkg_mgr", manager))
	}
	return result, err
}

func runPip(t action.Task) (*value.Dict, error) {
	return t.Module(action.ModuleCall{Name: pipName, Args: withPython(t, t.Args())})
}
