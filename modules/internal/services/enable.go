package services

import (
	"cmp"
	"slices"
	"strings"

	"playc/modules/internal/platform"
	"playc/modules/module"
)

// setEnabled has a script start at boot, or not, and reports whether that is a change.
func (s script) setEnabled(enable bool) (changed bool) {
	program := s.tool(s.enabler)
	if program == "" {
		s.Failf("cannot detect command to enable service %s, typo or init system potentially unknown", s.name)
	}
	verb := func(on, off string) string { return map[bool]string{true: on, false: off}[enable] }
	switch s.enabler {
	case "update-rc.d":
		return s.setLinks(program, enable, verb("enable", "disable"))
	case "insserv":
		return s.setWithInsserv(program, platform.Flag("-r", !enable), verb("enable service", "remove service"), verb("install", "remove"))
	case "systemctl":
		out := s.Query(program, "is-enabled", s.name)
		asScript := !strings.HasPrefix(out.Stdout, "disabled") && s.May(module.Execute, initScript(s.name)) && hasLink(s.Handle, "S", "?", s.name)
		return (out.Code == 0 || asScript) != enable && s.order(verb("enable", "disable"), program, verb("enable", "disable"), s.name)
	case "rc-update":
		enabled := s.IsLink("/etc/runlevels/" + s.args.Runlevel + "/" + s.name)
		return enabled != enable && s.order(verb("add", "delete"), program, verb("add", "delete"), s.name, s.args.Runlevel)
	}
	return !s.chkconfigHas(program, verb("on", "off")) && s.order(verb("on", "off"), program, s.name, verb("on", "off"))
}

// order runs a command that changes how the service is enabled, except in check mode.
func (s script) order(verb string, command ...string) (changed bool) {
	if s.Check {
		return true
	}
	if out := s.Change(command...); out.Code != 0 && out.Stderr != "" {
		s.Failf("Error when trying to %s %s: rc=%d %s", verb, s.name, out.Code, out.Stderr)
	} else if out.Code != 0 {
		s.Failf("Failure for %s %s: rc=%d %s", verb, s.name, out.Code, out.Stdout)
	}
	return true
}

func (s script) setLinks(program string, enable bool, verb string) (changed bool) {
	if changed = hasLink(s.Handle, "S", "?", s.name) != enable; !changed || s.Check {
		return changed
	}
	for _, step := range append(platform.Flag("defaults", enable && !hasLink(s.Handle, "K", "?", s.name)), verb) {
		if out := s.Change(program, s.name, step); out.Code != 0 {
			s.Fail(cmp.Or(out.Stderr, out.Stdout))
		}
	}
	return true
}

// setWithInsserv goes by a dry run, which prints sign if there is something to do.
func (s script) setWithInsserv(program string, flags []string, sign, verb string) (changed bool) {
	changed = strings.Contains(s.Query(slices.Concat([]string{program, "-n"}, flags, []string{"-v", s.name})...).Stderr, sign)
	if changed && !s.Check {
		if out := s.Change(slices.Concat([]string{program}, flags, []string{s.name})...); out.Code != 0 || out.Stderr != "" {
			s.Failf("Failed to %s service. rc: %d, out: %s, err: %s", verb, out.Code, out.Stdout, out.Stderr)
		}
	}
	return changed
}

// chkconfigHas reports whether the service is on, or off, in both multi-user runlevels. It adds one that chkconfig does not know yet.
func (s script) chkconfigHas(program, state string) bool {
	out := s.Query(program, "--list", s.name)
	if strings.Contains(out.Stderr, "chkconfig --add "+s.name) {
		if s.Check {
			return false
		}
		s.Change(program, "--add", s.name)
		out = s.Query(program, "--list", s.name)
	}
	if !strings.Contains(out.Stdout, s.name) {
		s.Failf("service %s does not support chkconfig", s.name)
	}
	return strings.Contains(out.Stdout, "3:"+state) && strings.Contains(out.Stdout, "5:"+state)
}
