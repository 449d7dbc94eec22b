package golden

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"
)

// Each folder testdata/stored/format-N is a state folder as a release left it, after a failed `playc run -i a, site.yml
// --undoable --diff` of testdata/stored/project in /srv/case. Every later release must read it: add samples, and change none.
func TestWhatEarlierReleasesStoredIsShownResumedAndUndone(t *testing.T) {
	sandbox := needSandbox(t)
	samples, _ := filepath.Glob("testdata/stored/format-*")
	if len(samples) == 0 {
		t.Fatal("there is no sample")
	}
	for _, sample := range samples {
		archive := txtar.Parse([]byte(`-- cmd --
playc=$(readlink -f /srv/bin/ansible)
rm -rf /root/.local/state/playc; mkdir -p /root/.local/state; mv state /root/.local/state/playc; chmod -R go= /root/.local/state/playc
echo new >conf; chmod 600 conf; mkdir -m 750 made; touch mended
export PLAYC_RECORD_DAYS=100000 PLAYC_UNDO_DAYS=100000
$playc runs show | grep '^a changed\|^a failed\|^changed on\|^    +new'
$playc resume >&2 && $playc undo --yes >&2
cat log; ls -d made 2>/dev/null; stat -c %a conf
`))
		for from, to := range map[string]string{"testdata/stored/project": "", sample: "state/"} {
			must(t, fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				data, err := os.ReadFile(filepath.Join(from, name))
				archive.Files = append(archive.Files, txtar.File{Name: to + name, Data: data})
				return err
			}))
		}
		const want = "a failed\nchanged on a: Configure\n    +new\nchanged on a: Make\nchanged on a: group_by\n" +
			"first 2\nkept 1 [rescued] 1\nrestart kept new\nrestart kept old\n644\n[exit 0]\n"
		if got, stderr := runCase(t, sandbox, *archive, false); got != want {
			t.Errorf("%s: got %q\n%s", sample, got, stderr)
		}
	}
}
