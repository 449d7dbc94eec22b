package apt

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"playc/modules/internal/fixture"
	"playc/modules/internal/packages/dpkg"
)

// privateApt gives apt a root of its own, and has it fetch the lists of two sources. They are packed as in Debian's container images.
func privateApt(t *testing.T, status, pins string, sources [2]string) (root string, ask func(program string, args ...string) string) {
	if _, err := exec.LookPath("apt-cache"); err != nil {
		t.Skip("needs apt")
	}
	root = fixture.Tree(t, map[string]string{"status": status, "etc/apt/preferences": pins, "a/Packages": sources[0], "b/Packages": sources[1],
		"var/lib/apt/lists/partial/.keep": "", "var/cache/apt/.keep": ""})
	for name, content := range map[string]string{
		"/etc/apt/sources.list": fmt.Sprintf("deb [trusted=yes] copy:%s/a ./\ndeb [trusted=yes] copy:%[1]s/b ./\n", root),
		"/apt.conf":             fmt.Sprintf(`Dir "%s"; Dir::State::status "%[1]s/status"; Acquire::GzipIndexes "true"; APT::Sandbox::User "root";`, root),
	} {
		if err := os.WriteFile(root+name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	ask = func(program string, args ...string) string {
		cmd := exec.Command(program, args...)
		cmd.Env = append(os.Environ(), "APT_CONFIG="+root+"/apt.conf", "LC_ALL=C")
		out, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s", program, err, out)
		}
		return string(out)
	}
	ask("apt-get", "update")
	return root, ask
}

func TestWhatNoListOutdoesIsAptsCandidate(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	entry := func(name string) string {
		versions := []string{"1.0", "0:1.0", "1.0-1", "1.0~rc1", "1.10", "1.9", "1:0.1"}
		return fmt.Sprintf("Package: %s\nVersion: %s\nArchitecture: all\nDescription: %s\n", name, versions[random.IntN(len(versions))], strings.Repeat(fmt.Sprint(random.Int()), 30))
	}
	var status, pins string
	var sources [2]string
	var names []string
	for i := range 300 {
		name := fmt.Sprint("p", i)
		names, status = append(names, name), status+entry(name)+"Status: install ok installed\n\n"
		for range random.IntN(3) {
			sources[random.IntN(2)] += entry(name) + "\n"
		}
		if i%3 == 0 {
			pins += fmt.Sprintf("Package: %s\nPin: version 1.%d*\nPin-Priority: %d\n\n", name, random.IntN(2), []int{-1, 1, 990, 999}[random.IntN(4)])
		}
	}
	root, ask := privateApt(t, status, pins, sources)
	lists, _ := filepath.Glob(root + listsFolder + "/*Packages.lz4")
	if len(lists) != 2 || mayDowngrade(strings.ToLower(pins)) {
		t.Fatalf("the short cut does not apply to %v", lists)
	}
	offers, database, newest := parsePolicy(ask("apt-cache", append([]string{"policy"}, names...)...)), dpkg.ParseStatus(status), 0
	for _, name := range names {
		installed := map[string][]*dpkg.Package{name: {database.Find(name)}}
		if mayHaveNewer(lists[0], installed) || mayHaveNewer(lists[1], installed) {
			continue
		}
		if newest++; offers[name].candidate != database.Find(name).Version && offers[name].candidate != "" {
			t.Errorf("%s has %s, and apt would install %s", name, database.Find(name).Version, offers[name].candidate)
		}
	}
	if newest < 100 || newest > 250 {
		t.Errorf("%d of 300 are taken for the latest", newest)
	}

	packed, _ := os.ReadFile(lists[0])
	if got, err := unpack(packed); err != nil || got != sources[0] || len(got) <= lz4Block {
		t.Errorf("%d bytes of %d were unpacked: %v", len(got), len(sources[0]), err)
	}
	for _, damaged := range [][]byte{packed[:len(packed)-4], packed[:len(packed)/2], append(packed, packed...), packed[1:]} {
		if _, err := unpack(damaged); err == nil {
			t.Errorf("%d bytes of %d pass for a whole list", len(damaged), len(packed))
		}
	}
}

func unpack(packed []byte) (string, error) {
	list, err := newPackedList(bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(list)
	return string(text), err
}

func FuzzPackedList(f *testing.F) {
	f.Add([]byte("\x02\x00\x00\x80ab\x02\x00\x00\x00\x10c\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, blocks []byte) {
		if _, err := unpack(append([]byte(aptFrame), blocks...)); err == nil && !bytes.HasSuffix(blocks, make([]byte, 4)) {
			t.Error("a frame without an end was taken")
		}
	})
}

func TestDoubtIsLeftToAptCache(t *testing.T) {
	for pins, want := range map[string]bool{"pin-priority: 999\n": false, "pin-priority: 1000\n": true, "pin-priority: never": true, "pin-priority:\n 1001": true} {
		if mayDowngrade(pins) != want {
			t.Errorf("%q: want %v", pins, want)
		}
	}
	for config, want := range map[string]bool{
		`dir::cache::pkgcache "";`: false, "// a directory\n": false, `dir::state::lists "/x";`: true, "dir {\n etc \"/x\";\n};": true,
		`rootdir "/x";`: true, `#include "/x";`: true, `apt::default-release "x";`: true, "/*\n// */ dir \"/x\";": true,
	} {
		if maySteer(config) != want {
			t.Errorf("%q: want %v", config, want)
		}
	}
	installed := map[string][]*dpkg.Package{"p": {{Version: "2"}}}
	for entry, want := range map[string]bool{
		"Package: p\nVersion: 1": false, "\nPackage: p \nversion: 3": true, "Version: 1\nPackage: p": true, "Package: p": true, "rubbish": true,
		"Package: q\r\n\r\nPackage: p\r\nVersion: 3": true,
	} {
		if mayHaveNewer(fixture.Tree(t, map[string]string{"a_Packages": entry})+"/a_Packages", installed) != want {
			t.Errorf("%q: want %v", entry, want)
		}
	}
}
