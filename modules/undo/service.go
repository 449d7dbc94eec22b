package undo

import (
	"errors"
	"os/exec"
	"path"
	"slices"
	"strings"

	"playc/modules/argspec"
	"playc/modules/internal/platform"
	"playc/modules/module"
)

// serviceTask is what the three service modules say of their service.
type serviceTask struct {
	Name            string
	Scope           string `default:"system"`
	Enabled, Masked argspec.Opt[bool]
}

// beforeManager comes before a service module's command. Whether a service is enabled or masked lies in links, which are kept as any others.
func (k *keeper) beforeManager(h *module.Handle) {
	task := argspec.Loose[serviceTask](h.Values())
	switch {
	case task.Name == "" || len(k.services) > 0:
		return
	case task.Scope != "system":
		k.notKept("a user's unit")
		return
	case task.Enabled.Given || task.Masked.Given:
		k.links = slices.Concat([]string{"/etc/systemd/system", "/etc/runlevels"}, h.Glob("/etc/rc?.d"), h.Glob("/etc/init.d/rc?.d"))
	}
	k.keepService(h, task.Name)
	k.must(h, k.eachLink(h, func(name string) error { return k.keepPath(h, name, 0) }))
}

func (k *keeper) keepService(h *module.Handle, name string) {
	k.services = append(k.services, name)
	k.must(h, k.write(h, note{kind: serviceBefore, name: name, flag: runs(h, name)}))
}

func (k *keeper) eachLink(h *module.Handle, visit func(name string) error) (err error) {
	var walk func(dir string)
	walk = func(dir string) {
		entries, _ := h.ReadDir(dir) // a host has only some of these folders
		for _, entry := range entries {
			name := path.Join(dir, entry.Name())
			if !entry.Type().IsRegular() {
				err = errors.Join(err, visit(name))
			}
			if entry.IsDir() {
				walk(name)
			}
		}
	}
	for _, dir := range k.links {
		walk(h.RealPath(dir))
	}
	return err
}

func (k *keeper) noteNewLinks(h *module.Handle) error {
	return k.eachLink(h, func(name string) error {
		if _, known := k.before[name]; known {
			return nil
		}
		k.before[name] = state{}
		return k.write(h, note{kind: pathBefore, name: name})
	})
}

// control returns the command line that asks or tells the host's service manager.
func control(h *module.Handle, name, verb string) []string {
	switch {
	case platform.Root.SystemdRuns() && verb == "status":
		return []string{"systemctl", "is-active", "--", name}
	case platform.Root.SystemdRuns():
		return []string{"systemctl", verb, "--", name}
	case h.Which("rc-service") != "":
		return []string{h.Which("rc-service"), name, verb}
	case h.Which("service") != "" && !strings.HasPrefix(name, "/"):
		return []string{h.Which("service"), name, verb}
	}
	return []string{path.Join("/etc/init.d", strings.TrimPrefix(name, "/etc/init.d")), verb}
}

// runs never ends the module, since it is also asked once that has returned.
func runs(h *module.Handle, name string) bool {
	cmd, err := h.Prepare(module.Command{Args: control(h, name, "status"), Effect: module.Consults, Dir: "/"})
	if err != nil {
		return false
	}
	var said strings.Builder
	cmd.Stdout, cmd.WaitDelay = &said, module.KillGrace
	if err = module.Start(cmd); err == nil {
		err = cmd.Wait()
	}
	return err == nil || errors.Is(err, exec.ErrWaitDelay) || strings.TrimSpace(said.String()) == "activating"
}
