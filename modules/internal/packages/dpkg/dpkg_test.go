package dpkg

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
)

func TestCompareAgreesWithDpkg(t *testing.T) {
	if _, err := exec.LookPath("dpkg"); err != nil {
		t.Skip("needs dpkg")
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	version := func() string {
		return pick("", "", "0:", "1:") + pick("1", "01", "10") + pick("", ".0", "~rc1", "a", "+b", "~~", "-x-1") + pick("", "", "-0", "-1", "-1~b")
	}
	for range 150 {
		a, b := version(), version()
		if relation := [...]string{"lt", "eq", "gt"}[Compare(a, b)+1]; exec.Command("dpkg", "--compare-versions", a, relation, b).Run() != nil {
			t.Errorf("dpkg denies %s %s %s", a, relation, b)
		}
	}
}

const sample = `Package: dpkg
Status: install ok installed
Architecture: amd64
Version: 1.21
Description: a manager
 Version: not a field

Package: libc6
Status: hold ok installed
Architecture: i386
Version: 2.36
Provides: libc (= 2.36), some-libc

Package: gone
Status: deinstall ok config-files
Architecture: all
`

func TestStatus(t *testing.T) {
	s := ParseStatus(sample)
	if s.Find("dpkg:amd64").Version != "1.21" || s.Find("libc6") != nil || s.Find("libc6:i386").Selection != "hold" ||
		s.Find("gone").Installed() || !s.Find("gone").HasFiles() {
		t.Errorf("%+v", s.Packages)
	}
	for relation, want := range map[string]bool{"dpkg (>= 1.9)": true, "dpkg (<< 1.9)": false, "dpkg:any": true, "libc (>>2)": true,
		"some-libc": true, "some-libc (>= 1)": false, "gone": false} {
		if got := s.Satisfies(ParseRelations(relation)[0][0]); got != want {
			t.Errorf("%s: got %v", relation, got)
		}
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(sample, "a (>= 1:2~) | b,")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, alternatives := range ParseRelations(b) {
			ParseStatus(a).Satisfies(alternatives[0])
		}
		if Compare(a, b) != -Compare(b, a) {
			t.Errorf("%q and %q have no order", a, b)
		}
	})
}

func BenchmarkParseStatus(b *testing.B) {
	text, err := os.ReadFile(StatusFile)
	if err != nil {
		b.Skip("needs dpkg")
	}
	for b.Loop() {
		ParseStatus(string(text))
	}
}
