package unpack

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestEachCompressionOfTarIsRead(t *testing.T) {
	for _, program := range []string{"gzip", "bzip2", "xz"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s: see .ci/packages", program)
		}
		dir := t.TempDir()
		archive := filepath.Join(dir, "archive")
		if out, err := exec.Command("tar", "--"+program, "-cf", archive, "unpack.go").CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		err := Tar(archive, filepath.Join(dir, "out"))
		got, _ := os.ReadFile(filepath.Join(dir, "out", "unpack.go"))
		if want, _ := os.ReadFile("unpack.go"); err != nil || string(got) != string(want) {
			t.Errorf("%s: %d bytes came out, %v", program, len(got), err)
		}
	}
}
