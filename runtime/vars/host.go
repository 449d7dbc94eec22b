package vars

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"playc/ir/diag"
	"playc/ir/value"
)

// Host is what one host has of its own: its facts and what its tasks have set.
type Host struct {
	Name  string
	store *Store

	inventory atomic.Pointer[inventoryLayers]
	facts     atomic.Pointer[hostFacts]
	hostVars  value.Value // a Draft's, in place of the real one

	mu       sync.RWMutex
	included *value.Dict // by include_vars
	set      *value.Dict // by set_fact and register
}

const dirSeparator = "\x00"

type inventoryLayers struct {
	dir     string
	version uint64
	layers  []Layer
}

// hostFacts never changes: new facts make a new one.
type hostFacts struct {
	raw       *value.Dict
	variables *value.Dict // ansible_facts and, if they are injected, each fact
	unread    error       // why the cache did not give them, which stops the run: without them a default would pass for a fact
}

func (h *Host) inventoryLayers(dir string) ([]Layer, error) {
	version := h.store.Inventory.Version()
	if known := h.inventory.Load(); known != nil && known.dir == dir && known.version == version {
		return known.layers, nil
	}
	layers, err := h.store.Inventory.Layers(h.Name, strings.Split(dir, dirSeparator)...)
	if layers == nil && err == nil { // a delegate that the inventory lacks is still in `all`
		layers, err = h.store.Inventory.OwnLayers("all", false, strings.Split(dir, dirSeparator)...)
	}
	if err == nil {
		h.inventory.Store(&inventoryLayers{dir, version, layers})
	}
	return layers, err
}

// Set stores variables as set_fact and register do.
func (h *Host) Set(vars *value.Dict) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.set == nil {
		h.set = value.NewDict(4)
	}
	h.set.Update(vars)
	h.store.edits.Add(1)
}

// Include stores variables as include_vars does.
func (h *Host) Include(vars *value.Dict) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.included = h.store.Files.Combine(h.included.Extensible(), vars)
	h.store.edits.Add(1)
}

var noFacts = sync.OnceValue(func() *hostFacts {
	return &hostFacts{variables: value.NewDict(1).Set("ansible_facts", &value.Dict{})}
})

func (h *Host) currentFacts() *hostFacts {
	if facts := h.facts.Load(); facts != nil {
		return facts
	}
	cached, err := h.store.Cache.Get(h.Name)
	facts := h.store.newFacts(cached)
	if err != nil {
		facts = &hostFacts{variables: facts.variables, unread: fmt.Errorf("the cached facts of %s cannot be used: %w", h.Name, err)}
	}
	h.facts.CompareAndSwap(nil, facts)
	return h.facts.Load()
}

// Gathered reports whether facts have been gathered, in this run or in one that cached them.
func (h *Host) Gathered() bool {
	return value.Truth(h.currentFacts().raw.At("_ansible_facts_gathered"))
}

// AddFacts stores facts as a module returned them.
func (h *Host) AddFacts(facts *value.Dict) {
	h.RecallFacts(facts)
	if err := h.store.Cache.Set(h.Name, h.currentFacts().raw); err != nil {
		h.store.Warn(diag.Warnf(diag.Pos{}, "the facts of %s cannot be cached: %v", h.Name, err))
	}
}

// RecallFacts is AddFacts for those of an earlier run, which must not pass for fresh in the cache. With nil, it forgets all.
func (h *Host) RecallFacts(facts *value.Dict) {
	if facts != nil {
		facts = h.currentFacts().raw.Copy().Update(facts)
	}
	h.facts.Store(h.store.newFacts(facts))
	h.store.edits.Add(1)
}

// ClearFacts forgets the host's facts, in the cache too.
func (h *Host) ClearFacts() error {
	h.RecallFacts(nil)
	return h.store.Cache.Delete(h.Name)
}

func (s *Store) newFacts(raw *value.Dict) *hostFacts {
	if raw.Len() == 0 && s.InjectFacts {
		return noFacts()
	}
	return &hostFacts{raw: raw, variables: s.FactVariables(nil, raw)}
}

// FactVariables returns the variables that facts give, with earlier as the start of ansible_facts.
func (s *Store) FactVariables(earlier, facts *value.Dict) *value.Dict {
	variables, namespace := value.NewDict(facts.Len()+1), earlier.Copy()
	if !s.InjectFacts {
		variables.Set("ansible_local", &value.Dict{})
	}
	for name, v := range facts.All() {
		if name == "ansible_local" {
			namespace.Set(name, v)
			variables.Set(name, v)
			continue
		}
		namespace.Set(strings.TrimPrefix(name, "ansible_"), v)
		switch {
		case !s.InjectFacts || strings.HasPrefix(name, "_ansible_"):
		case restricted(name):
			s.Warn(diag.Warnf(diag.Pos{}, "Removed restricted key from module data: %s", name))
		default:
			variables.Set(name, v)
		}
	}
	return variables.Set("ansible_facts", namespace)
}

var (
	restrictedNames = []string{
		"connection", "host", "user", "port", "password", "pipelining", "timeout", "private_key_file", "private_key",
		"shell_type", "shell_executable", "module_compression", "network_os", "connection_user", "become",
		"rsync_path", "playbook_python", "facts", "remote_tmp", "async_dir", "host_key_checking",
	}
	// Each prefix opens the options of a connection or a become method.
	restrictedPrefixes = []string{
		"ssh_", "scp_", "sftp_", "local_", "paramiko_", "winrm_", "psrp_", "docker_", "podman_", "kubectl_", "chroot_",
		"become_", "sudo_", "su_", "doas_", "pbrun_", "dzdo_", "control_path", "sshpass_",
	}
)

// restricted reports whether a fact would let a host steer how hosts are reached.
func restricted(name string) bool {
	short, ok := strings.CutPrefix(name, "ansible_")
	switch {
	case !ok:
		return name == "add_host" || name == "add_group"
	case strings.HasPrefix(short, "ssh_host_key_") && strings.Contains(short, "_public"),
		!strings.HasPrefix(short, "become_") && (strings.HasSuffix(short, "_bridge") || strings.HasSuffix(short, "_gwbridge")):
		return false
	}
	return slices.Contains(restrictedNames, short) || strings.HasSuffix(short, "_interpreter") ||
		slices.ContainsFunc(restrictedPrefixes, func(prefix string) bool { return strings.HasPrefix(short, prefix) })
}
