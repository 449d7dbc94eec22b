package image

import (
	"cmp"
	"errors"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// PullSpec is docker_image_pull.
var PullSpec = module.Spec{
	Name: "community.docker.docker_image_pull", Doc: "Pulls an image.",
	Check: true, Diff: true, TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_image_pull", Fields: []ir.Field{{Name: "image"}, {Name: "actions"}}},
	Main:   module.Func[pullArgs](runPull),
}

type pullArgs struct {
	named
	Platform argspec.Opt[string] `doc:"The platform, such as linux/arm64."`
	Pull     string              `default:"always" choices:"always|not_present" doc:"When to ask the registry."`
}

func runPull(h *module.Handle, a *pullArgs) *value.Dict {
	e, ref := a.connect(h, "!")
	defer e.Close()
	if e.Needs("1.32", "platform", a.Platform.Given); ref.IsID() {
		e.Failf("Cannot pull an image by ID")
	}
	image := e.Image(ref)
	before, after, changed, actions := identity(image), identity(image), false, []string{}
	if image == nil || a.Pull == "always" || a.Platform.Given && !engine.SamePlatform(e.Platform(a.Platform.V), engine.PlatformOf(image)) {
		if actions = append(actions, "Pulled image "+ref.Name+":"+ref.Tag); h.Check {
			image, changed, after = cmp.Or(image, module.Fields()), true, module.Fields("id", "unknown")
		} else {
			image, changed = e.Pull(ref, image, engine.Given(a.Platform))
			after = identity(image)
		}
	}
	return module.Fields("changed", changed, "actions", actions, "image", image, "diff", module.Fields("before", before, "after", after))
}

// identity is an image as a diff shows it.
func identity(image *value.Dict) *value.Dict {
	if image == nil {
		return module.Fields("exists", false)
	}
	return module.Fields("id", image.At("Id"))
}

// PushSpec is docker_image_push.
var PushSpec = module.Spec{
	Name: "community.docker.docker_image_push", Doc: "Sends an image to its registry.",
	TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_image_push", Fields: []ir.Field{{Name: "image"}, {Name: "actions"}}},
	Main:   module.Func[named](runPush),
}

func runPush(h *module.Handle, a *named) *value.Dict {
	e, ref := a.connect(h, "!")
	defer e.Close()
	switch {
	case ref.IsID():
		e.Failf("Cannot push an image by ID")
	case engine.Ref{Name: ref.Tag}.IsID():
		e.Failf("Cannot push an image by digest")
	case !engine.ValidTag(ref.Tag):
		e.Failf(`"%s" is not a valid docker tag!`, ref.Tag)
	}
	image := require(e, ref)
	changed, _ := push(e, ref, ref.String())
	return module.Fields("changed", changed, "actions", []string{"Pushed image " + ref.String()}, "image", image)
}

func inRegistry(ref engine.Ref) string {
	host, rest := ref.Registry()
	return host + "/" + rest + ":" + ref.Tag
}

// push reports whether a layer was sent, and gives the status in the engine's last message.
func push(e *engine.Engine, ref engine.Ref, shown string) (changed bool, status value.Value) {
	header, err := e.RegistryHeader(ref)
	var refusal string
	if status = value.None; err == nil {
		err = e.Follow(engine.Request{Path: "/images/" + ref.Name + "/push", Query: []any{"tag", ref.Tag}, Header: header}, func(p *engine.Progress) {
			refusal, status = cmp.Or(refusal, p.Reason()), engine.NonEmpty(p.Status)
			changed = changed || p.Status == "Pushing" || p.Status == "Pushed"
		})
	}
	// The engine passes on the registry's code only in words.
	switch host, _ := ref.Registry(); {
	case strings.Contains(refusal, "unauthorized") && strings.Contains(refusal, "authentication required"):
		e.Failf("Error pushing image %s - %s. Try logging into %s first.", inRegistry(ref), refusal, host)
	case strings.Contains(refusal, "unauthorized"):
		e.Failf("Error pushing image %s - %s. Does the repository exist?", inRegistry(ref), refusal)
	case refusal != "":
		err = errors.New(refusal)
	}
	e.Checked(err, "Error pushing image %s: ", shown)
	return changed, status
}
