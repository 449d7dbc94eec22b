package ledger

import (
	"bytes"
	"testing"
)

// A run may be killed in the middle of any line.
func TestALedgerThatIsCutShortHasTheStepsThatHadBegun(t *testing.T) {
	var file bytes.Buffer
	w, err := NewWriter(&file, &Ledger{Key: "run"}, Limits{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	begun := []int{file.Len()}
	for range 3 {
		s := &Step{Host: "a", Task: "two\nlines"}
		if err := w.Begin(s); err != nil {
			t.Fatal(err)
		}
		begun, s.Kept = append(begun, file.Len()), 1
		w.End(s)
	}
	for size, want := begun[0], 0; size <= file.Len(); size++ {
		if want+1 < len(begun) && size == begun[want+1] {
			want++
		}
		if l, err := Read(file.Bytes()[:size]); err != nil || len(l.Steps) != want || size == file.Len() && l.Steps[2].Kept != 1 {
			t.Fatalf("%d bytes give %+v, %v; want %d steps", size, l, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`{"format":1,"key":"k"}` + "\n" + `{"step":0}` + "\n" + `{"step":0,"ended":true}` + "\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := Read(data)
		for i := 0; err == nil && i < len(l.Steps); i++ {
			if l.Steps[i].Number != i {
				t.Errorf("step %d has the number %d", i, l.Steps[i].Number)
			}
		}
	})
}
