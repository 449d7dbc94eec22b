package sshconf

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const sample = `
# a comment
Host *.prod !db*.prod
  User = "de ploy"  # another
  ProxyJump bastion:2200
  IdentityFile ~/.ssh/prod
Host short
  HostName %h.Example.org
  Include FOLDER/extra*
Match host *.example.org !user root exec "test %n = short"
  Port 2022
Match originalhost db?.prod,other localuser *
  ProxyCommand nc "%h" %p # kept
  ProxyJump ignored
Match final host *.example.org
  HostKeyAlias late
Host *
  IdentityFile ~/.ssh/all
  ChallengeResponseAuthentication no
  User everyone
`

func local(t testing.TB, text string) (*Local, string) {
	folder := t.TempDir()
	for name, content := range map[string]string{"config": strings.ReplaceAll(text, "FOLDER", folder), "extra": "ConnectTimeout 7\nHost nobody\nPort 1\n"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return NewLocal(os.Environ(), folder), filepath.Join(folder, "config")
}

// The expectations come from OpenSSH itself. `ssh -G` only prints, and connects to nothing.
func TestAgreesWithOpenSSH(t *testing.T) {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("this test needs ssh")
	}
	l, file := local(t, sample)
	for _, line := range []string{
		"web.prod", "db1.prod", "short", "-l root short", "-p 5 -oPort=6 short", "me@other", "-o User=first -l second -4Aa other",
		"-o ProxyJump=none web.prod", "-J a,b db1.prod",
	} {
		args := append([]string{"-F", file}, strings.Fields(line)...)
		out, err := exec.Command("ssh", append([]string{"-G"}, args...)...).Output()
		if err != nil {
			t.Fatal(line, err)
		}
		want := map[string]string{}
		for row := range strings.Lines(string(out)) {
			name, text, _ := strings.Cut(strings.TrimSpace(row), " ")
			want[name] = strings.TrimSpace(want[name] + " " + text)
		}
		c, err := l.Resolve(t.Context(), args[:len(args)-1], args[len(args)-1])
		if err != nil || c.Unsupported != "" {
			t.Fatal(line, err, c)
		}
		got := map[string]string{"hostname": c.Host(), "user": c.User(), "port": c.Port()}
		for _, name := range []string{"proxyjump", "proxycommand", "identityfile", "hostkeyalias", "kbdinteractiveauthentication"} {
			got[name] = strings.TrimPrefix(strings.Join(c.All(name), " "), "none")
		}
		for name, text := range got {
			if text != want[name] {
				t.Errorf("%s: %s is %q, but ssh has %q", line, name, text, want[name])
			}
		}
	}
}

func TestNothingIsDropped(t *testing.T) {
	for text, unsupported := range map[string]bool{
		"LocalForward 1 h:2": true, "RevokedHostKeys file": true, "CanonicalizeHostname yes": true, "NewOption 1": true, "KnownHostsCommand false": true,
		"Match tagged x\nPort 1": true, `User "open`: true,
		"CanonicalizeHostname no": false, "Host other\nLocalForward 1 h:2": false, "Compression yes": false,
	} {
		l, file := local(t, text)
		if c, err := l.Resolve(t.Context(), []string{"-F", file}, "web"); err != nil || (c.Unsupported != "") != unsupported {
			t.Errorf("%q: %+v, %v", text, c, err)
		}
	}
}

func TestAlgorithms(t *testing.T) {
	for list, want := range map[string]string{"+c1,a1": "a1 a2 b1 c1", "-a*": "b1", "^b1": "b1 a1 a2", "c1,unknown,a?": "c1 a1 a2"} {
		c := &Config{values: map[string][]string{"ciphers": {list}}}
		if got := c.Algorithms("ciphers", []string{"a1", "a2", "b1"}, []string{"a1", "a2", "b1", "c1"}); !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s gives %v", list, got)
		}
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`-o|User="a b"|-4Ap22|-oProxyCommand=x 'y|-`)
	l := NewLocal(nil, "")
	f.Fuzz(func(t *testing.T, args string) {
		c := &Config{Alias: "web", local: l, values: map[string][]string{}}
		c.readArguments(strings.Split(args, "|"))
		for name, words := range c.values {
			if len(words) == 0 {
				t.Errorf("%s is set to nothing", name)
			}
		}
	})
}
