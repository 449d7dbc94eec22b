package diag

import "testing"

func TestNearest(t *testing.T) {
	candidates := []string{"port", "sport", "document_root", "document_roots", "Hostname", "ab"}
	for name, want := range map[string]string{
		"prot": "port", "ort": "port", "port": "sport", "hostname": "Hostname", "documnet_rot": "document_root",
		"dcumnet_rot": "document_root", "dcmnet_rot": "", "ba": "ab", "xy": "", "": "",
	} {
		if got := Nearest(name, candidates); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
