package container

import (
	"cmp"

	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// task is one call of docker_container.
type task struct {
	*arguments
	e *engine.Engine

	// What the arguments ask for.
	asked      []value.Value // for each of options
	strictness map[string]strictness
	joined     []value.Value     // for each of Networks, its description
	targets    map[string]string // the parameter that mounts something on a path
	binds      []string
	bindings   []binding

	container *value.Dict // as last seen; nil if there is none
	model     *value.Dict // the image whose variables, labels, ports and volumes the container is expected to have

	result  *value.Dict
	diff    *value.Dict
	actions []value.Value
	changes engine.Differences
	reasons []value.Value // the diff's differences
}

func run(h *module.Handle, args *arguments) *value.Dict {
	e := engine.Connect(h, &args.Options)
	defer e.Close()
	args.checkVersion(e)
	t := &task{arguments: args, e: e, targets: map[string]string{}, result: module.Fields("changed", false), diff: module.Fields()}
	t.strictness = t.readComparisons()
	t.fillDefaults()
	t.checkDefaultAddress()
	if t.State == "absent" {
		t.discard()
	} else {
		t.converge()
	}
	if h.Check || t.Debug {
		module.Add(t.result, "actions", t.actions)
	}
	if h.Diff || t.Debug {
		if t.reasons != nil || t.diff.Has("differences") {
			module.Add(t.diff, "differences", t.reasons)
		}
		module.Add(t.result, "diff", t.changes.Into(t.diff))
	}
	if t.container != nil && t.State != "absent" {
		module.Add(t.result, "container", t.container)
	}
	return t.result
}

// act notes a change, and reports whether it is to be made.
func (t *task) act(pairs ...any) bool {
	t.actions = append(t.actions, module.Fields(pairs...))
	t.result.Set("changed", value.True)
	return !t.e.Check
}

func (t *task) id() string           { return engine.Text(t.container, "Id") }
func (t *task) is(state string) bool { return value.Truth(engine.At(t.container, "State", state)) }
func (t *task) refresh()             { t.container = t.e.Container(t.id()) }

func (t *task) discard() {
	if t.container = t.e.Container(t.Name); t.container == nil {
		return
	}
	if t.is("Running") {
		t.changes.Add("running", false, true)
		t.stop()
	}
	t.changes.Add("exists", false, true)
	t.remove(false)
}

func (t *task) converge() {
	t.findNetworks()
	t.asked = make([]value.Value, len(options))
	for i := range options {
		if t.asked[i] = value.None; options[i].ask != nil {
			t.asked[i] = module.Value(options[i].ask(t))
		}
	}
	t.container = t.e.Container(t.Name)
	wasRunning, wasPaused := t.is("Running"), t.is("Paused")
	image := t.obtainImage()
	isNew := true
	switch {
	case t.container == nil || engine.Text(t.container, "State", "Status") == "removing":
		if t.Image.V == "" {
			t.e.Failf("Cannot create container when image is not specified!")
		}
		t.changes.Add("exists", true, false)
		t.checkDriverOptions()
		t.awaitRemoval()
		t.create(t.Image.V)
	case t.outdated(image):
		if t.checkDriverOptions(); t.is("Running") {
			t.stop()
		}
		t.remove(false)
		t.awaitRemoval()
		t.create(cmp.Or(t.Image.V, engine.Text(t.container, "Image")))
	default:
		isNew = false
	}
	if t.container == nil { // in check mode
		return
	}
	t.update()
	t.connect(isNew)
	t.reachState(wasRunning, wasPaused)
}

// obtainImage returns the image that the task names, and pulls it if that is called for. It may be nil.
func (t *task) obtainImage() *value.Dict {
	if t.Image.V == "" {
		return nil
	}
	ref := engine.ParseRef(t.Image.V, "latest")
	image, policy := t.e.Image(ref), value.Text(t.Pull)
	switch always := policy == "always" || policy == "True"; {
	case image == nil && ref.IsID():
		t.e.Failf("Cannot find image with ID %s", ref)
	case image == nil && policy == "never":
		t.e.Failf("Cannot find image with name %s, and pull=never", ref)
	case ref.IsID(), image != nil && !always:
	case !t.e.Check:
		var changed bool
		image, changed = t.e.Pull(ref, image, engine.Given(t.Platform))
		t.act("pulled_image", ref.String(), "changed", changed)
		t.result.Set("changed", value.Bool(changed))
	case image == nil:
		t.act("pulled_image", ref.String(), "changed", true)
	case t.PullCheckModeBehavior == "always":
		t.act("pulled_image", ref.String())
	}
	return image
}

func (t *task) currentImage() *value.Dict {
	return t.e.Image(engine.ParseRef(engine.Text(t.container, "Image"), "latest"))
}

// outdated reports whether the container must be made anew, and notes why.
func (t *task) outdated(image *value.Dict) bool {
	if t.model = image; t.Image.V == "" || t.ImageComparison == "current-image" {
		t.model = t.currentImage()
	}
	differences := t.differences(false)
	if differences != nil {
		differences = append(differences, t.differences(true)...)
	}
	var ofImage engine.Differences
	if t.strictness["image"] == strict {
		if ofImage.Compare("image", engine.At(image, "Id"), engine.At(t.container, "Image")); ofImage != nil {
			t.diff.Set("image_different", value.True)
		}
		if t.ImageNameMismatch == "recreate" {
			ofImage.Compare("image_name", engine.Given(t.Image), engine.At(t.container, "Config", "Image"))
		}
	}
	if differences == nil && ofImage == nil && !t.Recreate {
		return false
	}
	t.changes = append(ofImage, differences...)
	t.diff.Set("differences", value.None)
	for _, d := range differences {
		t.reasons = append(t.reasons, module.Fields(d.Name, module.Fields("parameter", d.Want, "container", d.Have)))
	}
	return true
}

// update changes what can be changed in place. In check mode the reference counts no change, and so hides it.
func (t *task) update() {
	differences := t.differences(true)
	if t.changes = append(t.changes, differences...); differences == nil {
		return
	} else if t.e.Check {
		t.result.Set("changed", value.True)
		return
	}
	body := t.describe(true)
	t.act("updated", t.id(), "update_parameters", body)
	answer, err := t.e.Post("/containers/"+t.id()+"/update", body)
	t.e.Checked(err, "Error updating container %s: ", t.id())
	t.e.PassWarnings(answer)
	t.refresh()
}

func (t *task) reachState(wasRunning, wasPaused bool) {
	toRun := t.State == "started" || t.State == "healthy"
	switch {
	case toRun && !t.is("Running"):
		t.changes.Add("running", true, wasRunning)
		t.start()
	case toRun && t.Restart:
		t.changes.Add("running", true, wasRunning)
		t.changes.Add("restarted", true, false)
		t.restart()
	case t.State == "stopped" && t.is("Running"):
		t.changes.Add("running", false, wasRunning)
		t.stop()
		t.refresh()
	}
	if toRun && t.Paused.Given && t.Paused.V != t.is("Paused") {
		t.changes.Add("paused", t.Paused.V, wasPaused)
		t.setPaused()
	}
	if t.State == "healthy" && !t.e.Check {
		t.awaitHealth()
	}
}
