package platform

import (
	"path"
	"runtime"
	"strings"
)

// packagePrograms gives away the package manager outside the Debian and Red Hat families. The first found wins.
var packagePrograms = []struct{ path, manager string }{
	{"/usr/sbin/sorcery", "sorcery"},
	{"/usr/bin/swupd", "swupd"},
	{"/usr/local/sbin/pkg", "pkgng"},
	{"/usr/bin/xbps-install", "xbps"},
	{"/usr/bin/emerge", "portage"},
	{"/usr/sbin/pkg", "pkgng"},
	{"/sbin/apk", "apk"},
	{"/opt/homebrew/bin/brew", "homebrew"},
	{"/usr/local/bin/brew", "homebrew"},
	{"/opt/local/bin/port", "macports"},
	{"/opt/tools/bin/pkgin", "pkgin"},
	{"/opt/local/bin/pkgin", "pkgin"},
	{"/usr/pkg/bin/pkgin", "pkgin"},
	{"/bin/opkg", "opkg"},
	{"/usr/bin/pacman", "pacman"},
	{"/usr/sbin/urpmi", "urpmi"},
	{"/usr/bin/zypper", "zypper"},
	{"/usr/bin/apt-get", "apt"},
	{"/usr/bin/dnf5", "dnf5"},
	{"/usr/bin/dnf-3", "dnf"},
	{"/usr/bin/yum", "dnf"},
	{"/usr/bin/rpm-ostree", "atomic_container"},
}

// PackageManager is the pkg_mgr fact of a system of the given family.
func (t Tree) PackageManager(family string) string {
	switch family {
	case "Debian":
		return "apt"
	case "RedHat":
		return t.redHatPackageManager()
	}
	for _, program := range packagePrograms {
		if !t.Exists(program.path) {
			continue
		}
		if program.manager == "apt" && (family == "Altlinux" || t.Exists("/usr/bin/rpm") && !t.Exists("/var/lib/dpkg/status")) {
			return "apt_rpm"
		}
		return program.manager
	}
	return "unknown"
}

func (t Tree) redHatPackageManager() string {
	if t.Exists("/run/ostree-booted") {
		return "atomic_container"
	}
	for _, program := range []string{"/usr/bin/dnf", "/usr/bin/microdnf"} {
		if !t.Exists(program) {
			continue
		}
		if path.Base(t.Real(program)) == "dnf5" {
			return "dnf5"
		}
		return "dnf"
	}
	return "unknown"
}

// Program returns the path of a program in the system's own folders, or "".
func (t Tree) Program(name string) string {
	for _, dir := range []string{"/usr/bin/", "/usr/sbin/", "/bin/", "/sbin/", "/usr/local/bin/", "/usr/local/sbin/"} {
		if t.IsFile(dir + name) {
			return dir + name
		}
	}
	return ""
}

// SystemdRuns reports whether systemd has booted the system.
func (t Tree) SystemdRuns() bool { return t.Exists("/run/systemd/system") }

// ServiceManager is the service_mgr fact: the name of process 1, unless that says nothing.
func (t Tree) ServiceManager() string {
	switch runtime.GOOS {
	case "darwin":
		return "launchd"
	case "freebsd":
		return "bsdinit"
	}
	first := t.Text("/proc/1/comm")
	if first == "" {
		first = t.LinkName("/sbin/init")
	}
	switch first {
	case "procd":
		return "openwrt_init"
	case "runit-init":
		return "runit"
	case "svscan":
		return "svc"
	case "openrc-init":
		return "openrc"
	}
	switch {
	case first != "" && first != "init" && !strings.HasSuffix(first, "sh"):
		return path.Base(first)
	case t.Exists("/etc/openwrt_release"):
		return "openwrt_init"
	case t.Exists("/etc/sourcemage-release"):
		return "simpleinit_msb"
	case t.SystemdRuns():
		return "systemd"
	case t.Exists("/etc/init") && t.Program("initctl") != "":
		return "upstart"
	case t.Exists("/sbin/openrc"):
		return "openrc"
	case t.LinkName("/sbin/init") == "systemd" && t.Program("systemctl") != "":
		return "systemd"
	case t.Exists("/etc/init.d"):
		return "sysvinit"
	case t.Exists("/etc/dinit.d"):
		return "dinit"
	}
	return "service"
}

// SELinuxMode is "enforcing", "permissive" or "disabled", as the running kernel has it.
func (t Tree) SELinuxMode() string {
	switch enforce := t.Text("/sys/fs/selinux/enforce"); {
	case enforce == "" || !t.Exists("/etc/selinux/config"):
		return "disabled"
	case enforce == "1":
		return "enforcing"
	}
	return "permissive"
}
