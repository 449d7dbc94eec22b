package image

import (
	"cmp"
	"fmt"
	"slices"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// InfoSpec is docker_image_info.
var InfoSpec = module.Spec{
	Name: "community.docker.docker_image_info", Aliases: []string{"community.general.docker_image_info"},
	Doc:   "Describes images.",
	Check: true, TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_image_info", Fields: []ir.Field{{Name: "images"}}},
	Main:   module.Func[infoArgs](runInfo),
}

type infoArgs struct {
	engine.Options
	Name []string `doc:"Their names or ids. With none, all that the engine has."`
}

func runInfo(h *module.Handle, a *infoArgs) *value.Dict {
	e := engine.Connect(h, &a.Options)
	defer e.Close()
	if len(a.Name) == 0 {
		all, err := e.Get("/images/json")
		e.Must(err)
		for _, image := range engine.Items(all) {
			a.Name = append(a.Name, engine.Text(image, "Id"))
		}
	}
	var images []*value.Dict
	for _, name := range a.Name {
		if image := e.Image(engine.ParseRef(name, "latest")); image != nil {
			images = append(images, image)
		}
	}
	return module.Fields("changed", false, "images", images)
}

func require(e *engine.Engine, ref engine.Ref) *value.Dict {
	image := e.Image(ref)
	if image == nil {
		e.Failf("Cannot find image %s", ref)
	}
	return image
}

// TagSpec is docker_image_tag.
var TagSpec = module.Spec{
	Name: "community.docker.docker_image_tag", Doc: "Gives an image further names.",
	Check: true, Diff: true, TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_image_tag", Fields: []ir.Field{{Name: "image"}, {Name: "actions"}, {Name: "tagged_images"}}},
	Main:   module.Func[tagArgs](runTag),
}

type tagArgs struct {
	named
	Repository     []string `is:"required" doc:"The names, each perhaps with a tag."`
	ExistingImages string   `default:"overwrite" choices:"keep|overwrite" doc:"What to do where another image has such a name."`
}

func runTag(h *module.Handle, a *tagArgs) *value.Dict {
	e, ref := a.connect(h, "")
	defer e.Close()
	for i, name := range a.Repository {
		if target := engine.ParseRef(name, "latest"); target.IsID() {
			e.Failf("repository[%d] must not be an image ID; got: %s", i+1, name)
		} else if !engine.ValidTag(target.Tag) {
			e.Failf("repository[%d] must not have a digest; got: %s", i+1, name)
		}
	}
	image := require(e, ref)
	id := engine.Ref{Name: engine.Text(image, "Id")}
	var actions, tagged []string
	var before, after []*value.Dict
	for _, name := range a.Repository {
		target := engine.ParseRef(name, a.Tag)
		old := e.Image(target)
		now, verb, why := image, "Tagged", "did not exist"
		switch oldID := engine.Text(old, "Id"); {
		case sameImage(old, image):
			verb, why = "Not tagged", "already exists ("+oldID+") and is as expected"
		case old != nil && a.ExistingImages == "keep":
			now, verb, why = old, "Not tagged", "already exists ("+oldID+") and is not as expected, but kept"
		case old != nil:
			why = "existed (" + oldID + ") and was not as expected"
		}
		if !sameImage(old, now) {
			if tagged = append(tagged, target.String()); !h.Check {
				e.Checked(tag(e, id, target), "Error: failed to tag image as %s - ", target)
			}
		}
		actions = append(actions, fmt.Sprintf("%s image %s as %s: target image %s", verb, id, target, why))
		before = append(before, module.Add(identity(old), "name", target.Name, "tag", target.Tag))
		after = append(after, module.Add(identity(now), "name", target.Name, "tag", target.Tag))
	}
	return module.Fields("changed", tagged != nil, "actions", actions, "image", image, "tagged_images", tagged,
		"diff", module.Fields("before", module.Fields("images", before), "after", module.Fields("images", after)))
}

func tag(e *engine.Engine, image, as engine.Ref) error {
	_, err := e.Post("/images/"+image.Spelt()+"/tag", nil, "tag", as.Tag, "repo", as.Name, "force", true)
	return err
}

// RemoveSpec is docker_image_remove.
var RemoveSpec = module.Spec{
	Name: "community.docker.docker_image_remove", Doc: "Takes a name from an image, and removes the image with its last name.",
	Check: true, Diff: true, TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_image_remove", Fields: []ir.Field{{Name: "image"}, {Name: "actions"}, {Name: "deleted"}, {Name: "untagged"}}},
	Main:   module.Func[removeArgs](runRemove),
}

type removeArgs struct {
	named
	Force bool `default:"false" doc:"Remove it even if it has other names or a stopped container."`
	Prune bool `default:"true" doc:"Also remove its parents that have no name."`
}

func runRemove(h *module.Handle, a *removeArgs) *value.Dict {
	e, ref := a.connect(h, "")
	defer e.Close()
	image := e.Image(ref)
	var actions, deleted, untagged []string
	var left *value.Dict
	if image != nil {
		actions = []string{"Removed image " + ref.String()}
	}
	switch id, names := engine.Text(image, "Id"), append(engine.Texts(image, "RepoTags"), engine.Texts(image, "RepoDigests")...); {
	case image == nil:
	case !h.Check:
		for _, step := range remove(e, ref, "force", a.Force, "noprune", !a.Prune) {
			deleted, untagged = append(deleted, engine.Text(step, "Deleted")), append(untagged, engine.Text(step, "Untagged"))
		}
		left = e.Image(engine.Ref{Name: id})
	case ref.IsID():
		if deleted, untagged = []string{id}, names; names != nil && !a.Force {
			e.Failf("Cannot delete image by ID that is still in use - use force=true")
		}
	default:
		if left, untagged = image, []string{ref.String()}; len(names) < 2 {
			deleted = []string{id}
		}
	}
	result := module.Fields("changed", image != nil, "actions", actions, "image", cmp.Or(image, module.Fields()),
		"deleted", sortedWithout(deleted, ""), "untagged", sortedWithout(untagged, ""))
	if h.Diff {
		result.Set("diff", module.Fields("before", namesOf(image, ""), "after", namesOf(left, ref.String())))
	}
	return result
}

func sortedWithout(texts []string, unwanted string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(texts)), func(text string) bool { return text == unwanted })
}

func namesOf(image *value.Dict, but string) *value.Dict {
	if image == nil {
		return identity(nil)
	}
	return module.Add(identity(image), "exists", true, "tags", sortedWithout(engine.Texts(image, "RepoTags"), but),
		"digests", sortedWithout(engine.Texts(image, "RepoDigests"), but))
}

// remove returns the engine's account of what went.
func remove(e *engine.Engine, ref engine.Ref, query ...any) []value.Value {
	steps, err := e.Delete("/images/"+ref.Spelt(), query...)
	if !engine.Missing(err) {
		e.Checked(err, "Error removing image %s - ", ref)
	}
	return engine.Items(steps)
}
