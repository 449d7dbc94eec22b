package agents

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestAgentBesideTheProgram(t *testing.T) {
	folder, content := t.TempDir(), bytes.Repeat([]byte("\x7fELF\xff"), 30000)
	if err := os.WriteFile(filepath.Join(folder, "playc-agent-freebsd-arm64"), content, 0o600); err != nil {
		t.Fatal(err)
	}
	core, _ := NewSets(folder, "")
	image, err := core.For("FreeBSD arm64")
	if err != nil {
		t.Fatal(err)
	}
	cksum := exec.Command("cksum")
	cksum.Stdin = bytes.NewReader(content)
	if want, err := cksum.Output(); string(want) != fmt.Sprintln(image.CRC, image.Size) {
		t.Errorf("cksum prints %q (%v), not %d %d", want, err, image.CRC, image.Size)
	}
	packed, _, _, _ := image.Open(true, false)
	plain, err := gzip.NewReader(packed)
	if err != nil {
		t.Fatal(err)
	}
	if got, _ := io.ReadAll(plain); !bytes.Equal(got, content) {
		t.Error("the upload differs from the file")
	}
}
