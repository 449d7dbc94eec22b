package image

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// transcript adds the text of a message to lines.
func transcript(lines []string, p *engine.Progress) []string {
	return append(lines, value.SplitLines(cmp.Or(p.Stream, p.Status), false)...)
}

func (t *task) load() {
	archive, err := t.e.Open(t.LoadPath)
	t.e.Checked(err, "Error opening image %s - ", t.LoadPath)
	defer archive.Close()
	var lines, loaded []string
	err = t.e.Follow(engine.Request{Path: "/images/load", Body: archive}, func(p *engine.Progress) { lines = transcript(lines, p) })
	module.Add(t.e.OnFailure, "stdout", strings.Join(lines, "\n"))
	t.e.Checked(err, "Error loading image %s - ", t.ref.Name)
	for _, line := range lines { // the engine says only in words what it has loaded
		if name, ok := strings.CutPrefix(line, "Loaded image: "); ok {
			loaded = append(loaded, "'"+name+"'")
		} else if id, ok := strings.CutPrefix(line, "Loaded image ID: "); ok {
			loaded = append(loaded, id)
		}
	}
	expected := "'" + t.ref.String() + "'"
	if t.ref.IsID() {
		expected = strings.ToLower(t.ref.Name)
	}
	switch others := strings.Join(sortedWithout(loaded, expected), ", "); {
	case loaded == nil:
		t.e.Failf("Detected no loaded images. Archive potentially corrupt?")
	case !slices.Contains(loaded, expected):
		t.e.Failf("The archive did not contain image '%s'. Instead, found %s.", t.ref, others)
	case others != "":
		t.e.Warn("The archive contained more images than specified: " + others)
	}
	t.e.OnFailure.Delete("stdout")
}

// manifest says what an archive holds.
type manifest struct {
	Config   string
	RepoTags []string
}

func (m manifest) id() string { return strings.TrimSuffix(path.Base(m.Config), ".json") }

// readManifest returns that of an archive of one image.
func readManifest(archive io.ReadSeeker) (m manifest, ok bool) {
	var plain io.Reader = archive // which lets the reader seek past the layers
	if unpacked, err := gzip.NewReader(archive); err == nil {
		plain = unpacked
	} else if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return m, false
	}
	for members := tar.NewReader(plain); ; {
		header, err := members.Next()
		if err != nil {
			return m, false
		} else if header.Name == "manifest.json" {
			var all []manifest
			if json.NewDecoder(io.LimitReader(members, 16<<20)).Decode(&all) != nil || len(all) != 1 {
				return m, false
			}
			return all[0], all[0].Config != ""
		}
	}
}

// staleness says why the archive must be written, or is "" if it has the image under just that name.
func (t *task) staleness(ref engine.Ref, id string) string {
	if !t.e.IsFile(t.ArchivePath) {
		return "since none present"
	}
	archive, err := t.e.Open(t.ArchivePath)
	t.e.Checked(err, "Error reading image archive %s - ", t.ArchivePath)
	defer archive.Close()
	switch m, ok := readManifest(archive); {
	case !ok:
		return "overwriting an unreadable archive file"
	case "sha256:"+m.id() == id && (slices.Equal(m.RepoTags, []string{ref.String()}) || ref.IsID() && m.RepoTags == nil):
		return ""
	default:
		return "overwriting archive with image " + m.id() + " named " + strings.Join(m.RepoTags, ", ")
	}
}

func (t *task) save() {
	ref := engine.ParseRef(t.ref.Spelt(), "latest")
	image := t.e.Image(ref)
	if image == nil {
		return
	}
	t.image, t.changed = image, false
	if why := t.staleness(ref, engine.Text(image, "Id")); why != "" && t.act("Archived image", ref.String(), "to", t.ArchivePath+",", why) {
		err := t.e.Read(engine.Request{Method: http.MethodGet, Path: "/images/" + ref.Spelt() + "/get", Unlimited: true}, func(body io.Reader) error {
			return t.e.Replace(t.e.RealPath(t.ArchivePath), body, module.Replacement{})
		})
		t.e.Checked(err, "Error writing image archive %s - ", t.ArchivePath)
	}
}
