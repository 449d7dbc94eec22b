package apt

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"playc/modules/internal/fixture"
	"playc/modules/internal/platform"
)

const (
	sampleQuestions = "Name: mail/a\nTemplate: mail/text\nValue:  two\\nlines: here\nOwners: mail, other\nFlags: seen\nVariables:\n x = 1\n\n" +
		"Name: mail/b\nTemplate: mail/text\nOwners: mail\n\n" +
		"Name: mail/c\nTemplate: mail/text\nValue: \nOwners: mail\nFlags: other, seen\n\n" +
		"Name: mail/d\nTemplate: mail/local\nValue: 0\nOwners: mail\n\n" +
		"Name: mail/e\nTemplate: mail/local\nOwners: mailer\n\n"
	samplePasswords = "Name: mail/p\nTemplate: mail/secret\nValue: hush\nOwners: mail\n\n"
	sampleTemplates = "Name: mail/local\nDefault: a\nDefault-de.utf-8: b\nType: string\nOwners: mail/d\n\n" +
		"Name: mail/secret\nType: password\nOwners: mail/p\n\n" +
		"Name: mail/text\nDefault: plain\nDescription: Text\nType: string\nOwners: mail/a\n\n"
)

func debconfFiles(t testing.TB, questions string) string {
	return fixture.Tree(t, map[string]string{"config.dat": questions, "passwords.dat": samplePasswords, "templates.dat": sampleTemplates}) + "/"
}

func TestAnswersAreThoseOfDebconfShow(t *testing.T) {
	if _, err := exec.LookPath("debconf-show"); err != nil {
		t.Skip("needs debconf")
	}
	stock := platform.Root.Text("/usr/share/debconf/debconf.conf")
	if got := stanzas(stock); got != stockDatabases {
		t.Fatalf("debconf ships %s", got)
	}
	folder := debconfFiles(t, sampleQuestions)
	if err := os.WriteFile(folder+"rc", []byte(strings.ReplaceAll(stock, debconfFolder, folder)), 0o644); err != nil {
		t.Fatal(err)
	}
	for owner, lines := range map[string]int{"mail": 6, "other": 2, "mai": 0} {
		show := exec.Command("debconf-show", owner)
		show.Env = append(os.Environ(), "DEBCONF_SYSTEMRC="+folder+"rc")
		want, err := show.Output()
		got, ok := readAnswers(folder, owner)
		// The program's order is that of a hash.
		if diff := cmp.Diff(slices.Sorted(strings.Lines(string(want))), slices.Sorted(strings.Lines(got))); err != nil || !ok || diff != "" || strings.Count(got, "\n") != lines {
			t.Errorf("%s: %v, %v, %q\n%s", owner, err, ok, got, diff)
		}
	}
}

func TestOddDatabasesAreLeftToDebconfShow(t *testing.T) {
	for why, questions := range map[string]string{
		"a default by language": "Name: q\nTemplate: mail/local\nOwners: mail\n",
		"no template":           "Name: q\nTemplate: gone\nOwners: mail\n",
		"a type of its own":     "Name: q\nTemplate: mail/text\nType: password\nOwners: mail\n",
		"in both files":         samplePasswords,
		"twice":                 sampleQuestions + sampleQuestions,
		"the name not first":    "Template: mail/text\nName: q\nOwners: mail\n",
		"no space":              "Name: q\nTemplate: mail/text\nValue:x\nOwners: mail\n",
		"two spaces":            "Name: q\nTemplate: mail/text\nOwners: other,  mail\n",
		"DOS line ends":         "Name: q\r\nTemplate: mail/text\r\nOwners: mail\r\n",
	} {
		if shown, ok := readAnswers(debconfFiles(t, questions), "mail"); ok {
			t.Errorf("%s: got %q", why, shown)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	f.Add(sampleQuestions)
	folder := debconfFiles(f, "")
	f.Fuzz(func(t *testing.T, questions string) {
		if err := os.WriteFile(folder+"config.dat", []byte(questions), 0o644); err != nil {
			t.Fatal(err)
		}
		if shown, ok := readAnswers(folder, "mail"); ok && !strings.Contains(shown, "mail/p: (password omitted)\n") {
			t.Errorf("got %q", shown)
		}
	})
}
