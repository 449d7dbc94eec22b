//go:build unix

package transport

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"playc/ir/value"
	"playc/modules/module"
)

func TestPrecedence(t *testing.T) {
	// Each step takes the strongest source away.
	v := vars{"ansible_ssh_user": "long", "ansible_user": "short"}
	keywords, flags, environ := module.Fields("remote_user", "keyword"), Flags{User: "flag"}, []string{"ANSIBLE_REMOTE_USER=env"}
	for _, step := range []struct {
		want string
		then func()
	}{
		{"long", func() { v["ansible_ssh_user"] = value.None }},
		{"short", func() { v = nil }},
		{"keyword", func() { keywords = nil }},
		{"flag", func() { flags = Flags{} }},
		{"env", func() { environ = nil }},
		{"file", func() {}},
	} {
		defaults := defaultsFrom(t, "[defaults]\nremote_user = 'file'\n", flags, environ...)
		target, err := Resolve(Inputs{Host: "web1", Var: v.get, Keywords: keywords, Defaults: defaults})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, target.Connection().User, step.want)
		step.then()
	}
}

func TestBecomeCommands(t *testing.T) {
	for _, test := range []struct {
		vars vars
		want string
	}{
		{vars{}, `sudo -H -S -n -u root /bin/sh -c 'id -u'`},
		{vars{"ansible_become_pass": "p", "ansible_sudo_flags": "-in"}, `sudo -i -p '[playc become] password:' -u root /bin/sh -c 'id -u'`},
		{vars{"ansible_become_user": "a;b", "ansible_sudo_chdir": "/a b"}, `cd '/a b' && sudo -H -S -n -u 'a;b' /bin/sh -c 'id -u'`},
		{vars{"ansible_become_method": "su"}, `su root -c '/bin/sh -c '"'"'id -u'"'"''`},
		{vars{"ansible_become_method": "community.general.doas"}, `doas -n -u root /bin/sh -c 'id -u'`},
		{vars{"ansible_become_method": "pbrun"}, `pbrun -u root 'id -u'`},
		{vars{"ansible_become_method": "pbrun", "ansible_pbrun_wrap_execution": true}, `pbrun -u root /bin/sh -c 'id -u'`},
		{vars{"ansible_become_method": "ksu"}, `ksu root -e /bin/sh -c 'id -u'`},
		{vars{"ansible_become_method": "machinectl"}, `machinectl -q shell root@ /bin/sh -c 'id -u'`},
		{vars{"ansible_become_method": "run0"}, `run0 --user=root /bin/sh -c 'id -u'`},
	} {
		command := resolve(t, test.vars.with(vars{"ansible_become": "yes"})).plan().Command("id -u")
		equal(t, strings.Join(strings.Fields(command), " "), test.want)
	}
	if resolve(t, vars{"ansible_become": true, "ansible_user": "root"}).plan() != nil {
		t.Error("root was made to become root")
	}
}

func TestBadSettings(t *testing.T) {
	for want, v := range map[string]vars{
		`connection "winrm"`:           {"ansible_connection": "winrm"},
		`become method "runas"`:        {"ansible_become": true, "ansible_become_method": "runas"},
		"ansible_port must be":         {"ansible_port": "ssh"},
		"ansible_become must be":       {"ansible_become": "perhaps"},
		"Windows":                      {"ansible_shell_type": "powershell"},
		`"-s" would be taken`:          {"ansible_become": true, "ansible_become_user": "-s"},
		`"--privileged" would be take`: {"ansible_connection": "docker", "ansible_host": "--privileged"},
		"no such name":                 {"ansible_host": &value.Undefined{Err: errors.New("no such name")}},
	} {
		_, err := Resolve(Inputs{Host: "web1", Var: v.get})
		wantError(t, err, false, want)
	}
}

func TestTargetsCompareAndHideSecrets(t *testing.T) {
	v := vars{"ansible_password": "canary", "ansible_become": true, "ansible_become_password": "canary"}
	target := resolve(t, v)
	equal(t, target == resolve(t, v), true)
	equal(t, target == resolve(t, v.with(vars{"ansible_become_password": "other"})), false)
	printed := fmt.Sprintf("%v %+[1]v %#[1]v %#v %+[2]v %#v %+v", target, target.login.Value(), target.become.Value(), NewDefaults(nil, Flags{Password: "canary"}))
	equal(t, strings.Contains(printed, "canary"), false)
	equal(t, target.Connection().Password(), "canary")
}

func BenchmarkResolve(b *testing.B) {
	in := Inputs{Host: "web1", Var: vars{"ansible_become": true}.get, Defaults: NewDefaults(nil, Flags{})}
	for b.Loop() {
		_, _ = Resolve(in)
	}
}
