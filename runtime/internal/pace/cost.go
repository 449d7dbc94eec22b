package pace

import (
	"strings"
	"time"
)

// Lag is time on the reference's clock: what it would have spent on a host's tasks, beyond their own work.
type Lag time.Duration

// What the reference spends on one task or loop item: what tools/task-costs measures on loopback, and half as much again.
const (
	ControllerCost = Lag(20 * time.Millisecond) // also a task that is skipped
	moduleCost     = Lag(400 * time.Millisecond)
	transferCost   = Lag(550 * time.Millisecond)
	factsCost      = Lag(600 * time.Millisecond)
)

// Kind is what an action can do to a service.
type Kind uint8

// The kinds.
const (
	Harmless Kind = iota // it reads and writes files
	Asks                 // it asks a service, asks about one, or looks for what one leaves
	Controls             // it starts and stops services, and says whether it did
	Installs             // its packages may do so
	Opaque               // it is a command, which may do anything and report anything
)

// Disrupts reports whether such an action can take a service down.
func (k Kind) Disrupts() bool { return k >= Controls }

// Judges reports whether the answer of such an action may be another while a unit is starting.
func (k Kind) Judges() bool { return k == Asks || k == Controls }

// Of returns the kind and the cost of a native action that runs on a host, by its full name.
func Of(action string) (Kind, Lag) {
	name := action[strings.LastIndexByte(action, '.')+1:]
	if strings.HasPrefix(name, "mysql_") || strings.HasPrefix(name, "postgresql_") && name != "postgresql_pg_hba" {
		return Asks, moduleCost
	}
	switch name {
	case "copy", "template", "assemble", "unarchive", "patch":
		return Harmless, transferCost
	case "fetch":
		return Asks, transferCost
	case "setup", "gather_facts":
		return Harmless, factsCost
	case "service_facts", "uri", "get_url", "firewalld", "stat", "slurp", "find":
		return Asks, moduleCost
	case "service", "systemd_service", "sysvinit", "supervisorctl", "docker_container", "docker_compose_v2":
		return Controls, moduleCost
	case "package", "apt", "dnf", "dnf5", "apk", "pacman", "zypper":
		return Installs, moduleCost
	case "command", "shell", "raw", "script", "expect", "make", "reboot":
		return Opaque, moduleCost
	}
	return Harmless, moduleCost
}

// OfPlugin is Of for a module or action that is not native.
func OfPlugin() (Kind, Lag) { return Opaque, moduleCost }
