//go:build unix

package hostlock

import (
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sharedFile is a file in a folder like /var/tmp.
func sharedFile(t *testing.T, text string, mode os.FileMode) string {
	path := filepath.Join(t.TempDir(), ownName)
	must(t, os.Chmod(filepath.Dir(path), 0o777|os.ModeSticky))
	must(t, os.WriteFile(path, []byte(text), mode))
	must(t, os.Chmod(path, mode))
	return path
}

func ask(t *testing.T, l *Lock, run, path string) (Verdict, Holder, error) {
	t.Cleanup(l.Release)
	return ReadAnswer(l.Answer(Claim{Holder: Holder{Run: run, Who: "ann", Began: 1}, File: path}.Request().Args, func() {}))
}

func wantVerdict(t *testing.T, l *Lock, run, path string, want Verdict) Holder {
	t.Helper()
	verdict, holder, err := ask(t, l, run, path)
	if err != nil || verdict != want {
		t.Fatalf("%s got the verdict %d (%v), want %d", run, verdict, err, want)
	}
	return holder
}

func TestAnotherFileIsNeitherWrittenNorShown(t *testing.T) {
	t.Parallel()
	private, worded, linked := sharedFile(t, "", 0o644), sharedFile(t, "pin is 1234 5 secret\n", 0o600), sharedFile(t, "", everyone)
	must(t, os.Chmod(filepath.Dir(worded), 0o700))
	must(t, os.Link(linked, linked+".other"))
	for _, path := range []string{private, worded, linked} {
		before, _ := os.ReadFile(path)
		_, holder, err := ask(t, new(Lock), "A", path)
		if after, _ := os.ReadFile(path); err == nil || holder.Who != "" || string(after) != string(before) {
			t.Errorf("a file with %q gave %v and %v, and now has %q", before, holder, err, after)
		}
	}
}

func TestScribblesAndLinksSpoilNoLock(t *testing.T) {
	path, first := sharedFile(t, "junk\n", everyone), new(Lock)
	wantVerdict(t, first, "A", path, Held)
	must(t, os.Link(path, path+".other"))
	for _, text := range []string{"", "junk", "working B 1 1 bob\n"} {
		must(t, os.WriteFile(path, []byte(text), 0))
		wantVerdict(t, first, "A", path, Held)
		wantVerdict(t, new(Lock), "B", path, Busy)
	}
	first.Release()
	wantVerdict(t, new(Lock), "B", path, Held)
}

func TestAHoldersTextIsPrintable(t *testing.T) {
	path := sharedFile(t, "", everyone)
	wantVerdict(t, new(Lock), "A", path, Held)
	must(t, os.WriteFile(path, []byte("working A 1 1 \x1b[2J\u009b\u202ezo\u00eb\a\n"), 0))
	if who := wantVerdict(t, new(Lock), "B", path, Busy).Who; who != "?[2J??zo\u00eb?" {
		t.Errorf("the holder is %q", who)
	}
}
