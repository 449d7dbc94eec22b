package golden

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"playc/parse/vault"
)

var rekeyKills = flag.Uint64("kills", 2, "at how many seeded points rekey --all is killed")

var rotate = []string{"vault", "rekey", "--all", "--vault-id", "prod@old", "--new-vault-id", "prod@new"}

func sealed(t *testing.T, text, password, id, lineEnd string) string {
	ciphertext, err := vault.Encrypt([]byte(text), []byte(password), id, nil)
	must(t, err)
	return strings.ReplaceAll(strings.TrimSpace(string(ciphertext)), "\n", lineEnd)
}

// vaulted makes a project with vaults in each spelling. Each value is its own name.
func vaulted(t *testing.T) (*project, map[string]string) {
	p := newProject(t, "-- old --\nbefore\n-- new --\nafter\n-- dev --\nother\n")
	prod := func(text, lineEnd string) string { return sealed(t, text, "before", "prod", lineEnd) }
	files := map[string]string{
		"v/whole.yml":  prod("whole: whole\nnested: !vault |\n  "+prod("nested", "\n  ")+"\n", "\n") + "\n",
		"v/inline.yml": "---\n# kept\nfirst:   !vault |  # why\n      " + prod("first", "\n      ") + "\n\na: 1\nplain: &p !vault |-\n " + sealed(t, "plain", "before", "", "\n "),
		"v/dos.yml":    "\ufeffdos: !vault |\r\n  " + prod("dos", "\r\n  ") + "\r\n80: x\r\nquoted: !vault \"" + prod("quoted", `\n`) + "\"\r\n",
		"v/data.json":  `{"json": {"__ansible_vault": "` + prod("json", `\n`) + `\n"}}`,
		"v/mixed.yml":  "theirs: !vault |\n  " + sealed(t, "theirs", "other", "dev", "\n  ") + "\nours: !vault |\n  " + prod("ours", "\n  ") + "\n",
		"README.md":    "    " + sealed(t, "example", "unknown", "", "\n    ") + "\n",
		"hook":         "grep '$ANSIBLE_VAULT;1.1;AES256' \"$1\"\n",
	}
	for name, text := range files {
		p.write(name, text)
	}
	return p, files
}

var vaultedNames = strings.Fields("whole nested first plain dos quoted json theirs ours")

// opensAll has an engine read every value with some passwords.
func opensAll(p *project, ansible string, passwords ...string) {
	p.t.Helper()
	args := []string{"localhost", "-m", "debug", "-a", "msg={{" + strings.Join(vaultedNames, "}}+{{") + "}}", "--vault-id", "dev@dev"}
	for _, name := range []string{"whole.yml", "inline.yml", "dos.yml", "data.json", "mixed.yml"} {
		args = append(args, "-e", "@v/"+name)
	}
	for _, password := range passwords {
		args = append(args, "--vault-id", "prod@"+password)
	}
	out, _ := p.run(0, ansible, args...)
	contains(p.t, out, strings.Join(vaultedNames, "+"))
}

func onlyDigitsDiffer(p *project, files map[string]string) {
	p.t.Helper()
	digits := regexp.MustCompile(`[0-9a]{4,}`)
	blank := func(run string) string { return strings.Repeat("0", len(run)) }
	for name, text := range files {
		if now := p.read(name); digits.ReplaceAllStringFunc(now, blank) != digits.ReplaceAllStringFunc(text, blank) {
			p.t.Errorf("%s was\n%s\nand is\n%s", name, text, now)
		}
	}
}

func TestVaultList(t *testing.T) {
	p, _ := vaulted(t)
	out, _ := p.run(0, "playc", "vault", "list", "--vault-id", "prod@old")
	contains(t, regexp.MustCompile(" +").ReplaceAllString(out, " "), "v/whole.yml file prod prod\nv/whole.yml (line 3 within) value prod prod\n", "v/inline.yml:4 value first prod prod\n",
		"value plain - prod\n", "v/data.json:1 value json prod prod\n", "v/mixed.yml:2 value theirs dev none of the passwords given\n", "README.md:1 comment")
	if out, _ = p.run(0, "playc", "vault", "list", "v/dos.yml"); strings.Count(out, "no password given") != 2 {
		t.Errorf("without a password:\n%s", out)
	}
}

func TestTheReferenceOpensARotatedRepository(t *testing.T) {
	p, files := vaulted(t)
	must(t, os.Chmod(filepath.Join(p.dir, "v/dos.yml"), 0o640))
	must(t, os.Link(filepath.Join(p.dir, "v/whole.yml"), filepath.Join(p.dir, "twin")))
	must(t, os.Symlink("v/inline.yml", filepath.Join(p.dir, "link.yml")))
	_, said := p.run(0, "playc", rotate...)
	contains(t, said, "10 vaults of the id prod, in 6 files; 1 of other ids left alone", "had hard links")
	onlyDigitsDiffer(p, files)
	theirs, _, _ := strings.Cut(files["v/mixed.yml"], "ours")
	contains(t, p.read("v/mixed.yml")+p.read("README.md"), theirs, files["README.md"])
	if info, err := os.Stat(filepath.Join(p.dir, "v/dos.yml")); err != nil || info.Mode() != 0o640 {
		t.Errorf("the mode is lost: %v, %v", info, err)
	}
	_, said = p.run(0, "playc", rotate...)
	contains(t, said, "0 vaults of the id prod, in 0 files; 10 had the new password already")
	opensAll(p, reference(t)+"/ansible", "new")
}

func TestRotationChangesNothingUnlessAllOpens(t *testing.T) {
	for text, want := range map[string]string{
		sealed(t, "x", "lost", "prod", "\n"):                       "z: none of the passwords opens it",
		"x: !vault |\n  " + sealed(t, "x", "lost", "", "\n  "):     "z:2: none of the passwords opens it",
		sealed(t, "x", "before", "prod", "\n")[:100]:               "z: vault format error",
		"x: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n<<<<<<< HEAD\n": "z:2: vault format error",
		sealed(t, "x", "before", "test", "\n"):                     "z: it is labelled test, but the password of prod opens it",
	} {
		p, files := vaulted(t)
		p.write("z", text)
		_, said := p.run(1, "playc", rotate...)
		contains(t, said, "Nothing was changed", want)
		for name, text := range files {
			if p.read(name) != text {
				t.Errorf("%s: %s has changed", want, name)
			}
		}
	}
}

// Each kill comes a seeded moment after a seeded file has been replaced, so most land among the writes.
func TestAKilledRotationLosesNothing(t *testing.T) {
	halfWay := 0
	for seed := range *rekeyKills {
		p, files := vaulted(t)
		dice := rand.New(rand.NewPCG(seed, 0))
		watched := []string{"v/data.json", "v/data.json", "v/dos.yml", "v/inline.yml", "v/mixed.yml", "hook"}[dice.IntN(6)]
		cmd := p.command("playc", rotate...)
		must(t, cmd.Start())
		for deadline := time.Now().Add(time.Minute); watched != "hook" && p.read(watched) == files[watched] && time.Now().Before(deadline); {
			time.Sleep(20 * time.Microsecond)
		}
		time.Sleep(time.Duration(dice.IntN(1000)) * time.Microsecond)
		_, _ = cmd.Process.Kill(), cmd.Wait() // it may have ended
		if p.read("v/data.json") != files["v/data.json"] && p.read("v/whole.yml") == files["v/whole.yml"] {
			halfWay++
		}
		opensAll(p, "ansible", "old", "new")
		p.run(0, "playc", rotate...)
		opensAll(p, "ansible", "new")
		if onlyDigitsDiffer(p, files); p.made("v/.playc-*") != "" || t.Failed() {
			t.Fatalf("seed %d, with the drafts %q", seed, p.made("v/.playc-*"))
		}
	}
	t.Logf("%d of %d kills fell between the first write and the last", halfWay, *rekeyKills)
}

func TestVaultEditOffersToReopen(t *testing.T) {
	p := newProject(t, "-- pw --\nx\n-- editor --\n#!/bin/sh\nif grep -q hush \"$1\"; then echo 'a: mended' >\"$1\"; else echo 'b: [hush' >>\"$1\"; fi\n")
	p.env = append(p.env, "EDITOR=./editor", "ANSIBLE_VAULT_PASSWORD_FILE=pw")
	for _, c := range []struct {
		keys, want string
		code       int
	}{{"\n", "a: mended\n", 0}, {"what\ns\n", "a: 1\nb: [hush\n", 0}, {"q\n", "a: 1\n", 1}} {
		p.write("v.yml", sealed(t, "a: 1\n", "x", "", "\n"))
		term := p.atTerminal("ansible-vault", "edit", "v.yml")
		term.expect("v.yml no longer parses as YAML, at line ")
		term.expect("(q)uit: ")
		term.press(c.keys)
		shown := term.finish(c.code)
		if got, _ := p.run(0, "ansible-vault", "view", "v.yml"); got != c.want || strings.Contains(shown, "hush") || strings.Contains(shown, "It is kept") != (c.code != 0) {
			t.Error(fmt.Sprintf("after %q the vault holds %q:\n", c.keys, got), shown)
		}
	}
}
