//go:build unix

package login

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"playc/modules/module"
)

func TestViewNoticesWhatALoginReads(t *testing.T) {
	const before = `mkdir -p etc/pam.d etc/sudoers.d etc/deep/er home opt/env.d run; touch etc/hosts etc/deep/er/file opt/env opt/more run/zone
		ln -s ../run/zone etc/localtime; echo "session required pam_env.so envfile=$PWD/opt/env" >etc/pam.d/sudo
		echo "@include $PWD/opt/rules" >etc/sudoers; echo "Defaults env_file=$PWD/opt/more" >opt/rules
		echo 'for f in ~/../opt/env.d/*; do . "$f"; done 2>/dev/null' >home/.bashrc`
	const all = Shell | Session | Sudo
	for _, c := range []struct {
		change  string
		reads   Reads
		changed bool
	}{
		{"touch home/data opt/data", all, false},
		{"echo x >>etc/hosts", 0, true},
		{"rm etc/hosts", 0, true},
		{"echo x >>run/zone", 0, true},
		{"echo x >>etc/deep/er/file", Shell, false},
		{"echo x >>etc/deep/er/file", Session, true},
		{"chmod 600 etc/deep/er/file", Session, true},
		{"echo x >>opt/env", Session, true},
		{"echo x >>opt/more", Session | Sudo, true},
		{"touch home/.pam_environment", Session, true},
		{"echo export A=b >opt/env.d/a", Shell, true},
		{"echo umask 077 >opt/env.d/a", Shell, true},
		{"echo : >opt/env.d/a", Shell, false},
	} {
		// A view that has been asked before relies on its watcher.
		for _, askedBefore := range []bool{false, true} {
			root := t.TempDir()
			run := func(script string) {
				if out, err := exec.Command("sh", "-ec", "cd "+root+"; "+script).CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
			}
			run(before + `; printf '#!/bin/sh\n[ -n "$(ls ~/../opt/env.d)" ] && . ~/.bashrc\nexec sh "$@"' >shell; chmod +x shell`)
			t.Setenv("HOME", filepath.Join(root, "home"))
			t.Setenv("SHELL", filepath.Join(root, "shell"))
			t.Setenv("SSH_CLIENT", "127.0.0.1 1 22")
			time.Sleep(2 * clockTick)
			v := note(filepath.Join(root, "etc"), c.reads, 0)
			if v.Settle(); askedBefore && v.Changed() {
				t.Fatalf("%s: a change was seen before there was one", c.change)
			}
			if run(c.change); v.Changed() != c.changed {
				t.Errorf("%s, reading %03b, asked before: %t: changed is %t", c.change, c.reads, askedBefore, !c.changed)
			}
		}
	}
}

func TestOnlyFoldersThatAreNamedCount(t *testing.T) {
	const before = `cd etc; mkdir nginx built built.d ruled included linked second pam.d; ln -s ../linked/file built/link; ln -s $PWD/second linked/on
		printf '\0%s/built\0%s/%%s\0' $PWD $PWD >../code; echo "session required pam_env.so envfile=$PWD/ruled/env" >pam.d/sudo
		echo "@includedir included" >sudoers`
	for folder, changed := range map[string]bool{
		"nginx": false, "built": true, "built.d": true, "ruled": true, "included": true, "linked": true, "second": true, "pam.d": true,
	} {
		for _, askedBefore := range []bool{false, true} {
			root := t.TempDir()
			if out, err := exec.Command("sh", "-ec", "cd "+root+"; mkdir etc; "+before).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			t.Setenv("HOME", root)
			t.Setenv("SSH_CLIENT", "")
			time.Sleep(2 * clockTick)
			v := note(root+"/etc", Session|Sudo, 0)
			if v.code = func() []string { return []string{root + "/code"} }; askedBefore && v.Changed() {
				t.Fatalf("%s: a change was seen before there was one", folder)
			}
			if err := os.WriteFile(root+"/etc/"+folder+"/file", nil, 0o600); err != nil || v.Changed() != changed {
				t.Errorf("%s, asked before: %t: changed is %t (%v)", folder, askedBefore, !changed, err)
			}
		}
	}
}

func TestChildInheritsOnlyFromTheShell(t *testing.T) {
	for file, changed := range map[string]bool{"etc/hosts": runtime.GOOS != "linux", "etc/bash.bashrc": true, "etc/nologin": true, ".bashrc": true} {
		root := t.TempDir()
		t.Setenv("HOME", root)
		t.Setenv("SHELL", "/bin/bash")
		t.Setenv("SSH_CLIENT", "127.0.0.1 1 22")
		if err := os.Mkdir(root+"/etc", 0o700); err != nil {
			t.Fatal(err)
		}
		v := note(root+"/etc", Shell, 0)
		if err := os.WriteFile(root+"/"+file, []byte("umask 077"), 0o600); err != nil || v.ChangedForChild() != changed || !v.Changed() {
			t.Errorf("%s: changed for a child is not %t, or it is not for the agent (%v)", file, changed, err)
		}
	}
}

func TestRulesThatLeaveALoginInDoubt(t *testing.T) {
	for _, c := range []struct {
		file, content string
		opaque        bool
	}{
		{"nsswitch.conf", "passwd: files [SUCCESS=merge] systemd # ldap\nhosts: dns", false},
		{"nsswitch.conf", "group: files sss", true},
		{"sudoers", "# Defaults command_timeout=6", false},
		{"sudoers", "Defaults command_timeout=6", true},
		{"pam.d", "session optional pam_exec.so /bin/true", true},
	} {
		etc := t.TempDir()
		if err := os.WriteFile(filepath.Join(etc, c.file), []byte(c.content), 0o600); err != nil {
			t.Fatal(err)
		}
		if readRules(etc, true).opaque != c.opaque {
			t.Errorf("%s with %q: opaque is %t", c.file, c.content, !c.opaque)
		}
	}
}

func TestLocaleLeavesAChoiceAlone(t *testing.T) {
	for _, env := range []module.Environment{{"LC_ALL=C"}, {"PYTHONCOERCECLOCALE=0"}} {
		if added := Locale(env); !slices.Equal(added, nil) {
			t.Errorf("%v gets %v", env, added)
		}
	}
}
