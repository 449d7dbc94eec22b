package languages

import (
	"slices"
	"testing"
)

func TestRejoin(t *testing.T) {
	got := rejoin([]string{"django>1.11", "<2", "a[b", "c], six"})
	if want := []string{"django>1.11,<2", "a[b,c]", "six"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestIsInstalled(t *testing.T) {
	const listing = "My_Package==1.10.0\nearly==2.0rc1\n"
	for text, want := range map[string]bool{
		"my-package": true, "my.package[extra] >= 1.9, < 2": true, "my-package==1.10": true, "my-package==1.*": true, "my-package!=1.10.*": false,
		"my-package~=1.9": true, "my-package~=1.9.0": false, "my-package>1.10": false, "early>=2.0": false, "early>2.0b3": true,
		"other": false, "git+https://example.org/my-package": false,
	} {
		if got := isInstalled(text, listing); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func FuzzRequirements(f *testing.F) {
	f.Add("a>=1,<2", "1.0.post1")
	f.Add("a>1,", "")
	f.Add("a>1,2", "1")
	f.Fuzz(func(t *testing.T, text, version string) {
		if isInstalled(text, "a=="+version) && parseRequirement(text).name == "" {
			t.Errorf("%q has no name, and yet is installed", text)
		}
	})
}
