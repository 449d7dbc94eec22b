package journal

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func FuzzDecode(f *testing.F) {
	samples, _ := filepath.Glob("../../../golden/testdata/stored/format-*/runs/*.journal")
	if len(samples) == 0 {
		f.Fatal("there is no sample")
	}
	for _, sample := range samples {
		packed, _ := os.ReadFile(sample)
		unpacker, err := gzip.NewReader(bytes.NewReader(packed))
		if err != nil {
			f.Fatal(err)
		}
		data, _ := io.ReadAll(unpacker)
		if _, err := Decode(data); err != nil {
			f.Fatal(err)
		} else if _, err := Decode(data[:len(data)-1]); err == nil {
			f.Fatal("a journal that is cut short was read")
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		j, err := Decode(data)
		if err != nil {
			return
		}
		_ = j.Open(nil) // no play is there
		j.Outlook()
		again, err := j.Encode(nil, false, nil)
		if _, unread := Decode(again); err == nil && unread != nil {
			t.Errorf("what was read and written again cannot be read: %v", unread)
		}
	})
}
