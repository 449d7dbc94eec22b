package image

import (
	"archive/tar"
	"bytes"
	"testing"
)

func FuzzIgnoreRules(f *testing.F) {
	f.Add("*\n!a/**\n# c\n/../[!x]\n!\n")
	f.Fuzz(func(t *testing.T, text string) {
		rules, err := ignoreRules(text, "Dockerfile")
		if err != nil {
			return
		}
		if ignored, err := rules.MatchesOrParentMatches("dockerfile"); ignored && err == nil {
			t.Errorf("%q leaves out the Dockerfile", text)
		}
	})
}

func FuzzReadManifest(f *testing.F) {
	f.Add([]byte(`[{"Config":"blobs/sha256/ab","RepoTags":["a:1"]}]`))
	f.Fuzz(func(t *testing.T, content []byte) {
		var archive bytes.Buffer
		members := tar.NewWriter(&archive)
		_ = members.WriteHeader(&tar.Header{Name: "manifest.json", Size: int64(len(content))})
		_, _ = members.Write(content)
		for _, data := range [][]byte{archive.Bytes(), content} {
			if m, ok := readManifest(bytes.NewReader(data)); ok && m.Config == "" {
				t.Errorf("%q gives an image with no id", data)
			}
		}
	})
}
