// Package image has the modules that get, name, send and remove images.
package image

import (
	"cmp"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// Spec is docker_image.
var Spec = module.Spec{
	Name: "community.docker.docker_image", Aliases: []string{"community.general.docker_image"},
	Doc:   "Pulls, builds or loads an image, and then tags, pushes or saves it; or removes it.",
	Check: true, TestedAgainst: engine.TestedAgainst,
	Rules: argspec.Rules{RequiredTogether: engine.Together, RequiredIf: []argspec.Requirement{
		{Param: "state", Value: "present", Needs: []string{"source"}},
		{Param: "source", Value: "build", Needs: []string{"build"}},
		{Param: "source", Value: "load", Needs: []string{"load_path"}},
	}},
	Result: &ir.Record{Name: "docker_image", Fields: []ir.Field{{Name: "image"}, {Name: "actions"}, {Name: "stdout", Type: ir.Str}}},
	Main:   module.Func[arguments](run),
}

// named are the parameters of a module about one image.
type named struct {
	engine.Options
	Name string `is:"required" doc:"The image's name, perhaps with a tag or digest, or its id."`
	Tag  string `default:"latest" doc:"Its tag, if name has none."`
}

// connect also returns the image's name. The modules end the message about a bad tag with different marks.
func (n *named) connect(h *module.Handle, mark string) (*engine.Engine, engine.Ref) {
	if n.Tag != "" && !engine.ValidTag(n.Tag) {
		h.Failf(`"%s" is not a valid docker tag%s`, n.Tag, mark)
	}
	return engine.Connect(h, &n.Options), engine.ParseRef(n.Name, n.Tag)
}

type arguments struct {
	named
	State  string  `default:"present" choices:"absent|present" doc:"Whether the engine is to have it."`
	Source string  `choices:"build|load|pull|local" doc:"Where a missing image comes from."`
	Build  *recipe `doc:"How to build it."`
	Pull   struct {
		Platform argspec.Opt[string] `doc:"The platform, such as linux/arm64."`
	} `doc:"How to pull it."`
	LoadPath    string `type:"path" doc:"The archive to load."`
	ForceSource bool   `default:"false" doc:"Go to the source even if the engine has the image."`
	ForceAbsent bool   `default:"false" doc:"Remove it even if it has other names or a stopped container."`
	Repository  string `doc:"Another name to give it."`
	ForceTag    bool   `default:"false" doc:"Give it that name even if another image has it."`
	Push        bool   `default:"false" doc:"Send it to its registry."`
	ArchivePath string `type:"path" doc:"An archive to save it in."`
}

// task is one call of docker_image. As in the reference, each step has the last word on whether anything has changed.
type task struct {
	*arguments
	e       *engine.Engine
	ref     engine.Ref
	image   *value.Dict
	changed bool
	actions []string
	result  *value.Dict
}

// act notes a change, and reports whether it is to be made.
func (t *task) act(words ...string) bool {
	t.actions, t.changed = append(t.actions, strings.Join(words, " ")), true
	return !t.e.Check
}

func sameImage(a, b *value.Dict) bool {
	return a != nil && engine.Text(a, "Id") == engine.Text(b, "Id")
}

func run(h *module.Handle, a *arguments) *value.Dict {
	e, ref := a.connect(h, "!")
	defer e.Close()
	t := &task{arguments: a, e: e, ref: ref, image: module.Fields(), result: module.Fields()}
	t.check()
	switch have := e.Image(ref); {
	case a.State == "present":
		t.obtain(have)
		t.distribute()
	case have != nil:
		if t.act("Removed image", ref.String()) {
			remove(e, ref, "force", a.ForceAbsent)
		}
		t.image = module.Fields("state", "Deleted")
	}
	return module.Add(t.result, "changed", t.changed, "actions", t.actions, "image", t.image)
}

func (t *task) check() {
	if b := t.Build; b != nil {
		t.e.Needs("1.27", "build.etc_hosts", b.EtcHosts.Len() > 0)
		t.e.Needs("1.32", "build.platform", b.Platform.Given)
	}
	t.e.Needs("1.32", "pull.platform", t.Pull.Platform.Given)
	switch {
	case t.Source == "build" && (t.Build == nil || t.Build.Path == ""):
		t.e.Failf(`If "source" is set to "build", the "build.path" option must be specified.`)
	case engine.Ref{Name: t.Repository}.IsID():
		t.e.Failf("`repository` must not be an image ID; got: %s", t.Repository)
	case t.Repository == "" && t.Push && t.ref.IsID():
		t.e.Failf("Cannot push an image by ID; specify `repository` to tag and push the image with ID %s instead", t.ref)
	}
}

func (t *task) obtain(have *value.Dict) {
	switch name := t.ref.String(); {
	case have != nil && (!t.ForceSource || t.Source == "local"):
		t.image = have
	case t.Source == "local":
		t.e.Failf("Cannot find the image %s locally.", name)
	case t.Source == "load":
		if !t.e.IsFile(t.LoadPath) {
			t.e.Failf("Error loading image %s. Specified path %s does not exist.", t.ref.Name, t.LoadPath)
		} else if t.act("Loaded image", name, "from", t.LoadPath) {
			t.load()
			t.image = t.e.Image(t.ref)
		}
	case t.ref.IsID():
		t.e.Failf("Image name must not be an image ID for source=%s; got: %s", t.Source, name)
	case t.Source == "build":
		if !t.e.IsDir(t.Build.Path) {
			t.e.Failf("Requested build path %s could not be found or you do not have access.", t.Build.Path)
		} else if t.act("Built image", name, "from", t.Build.Path) {
			module.Add(t.result, "stdout", strings.Join(t.build(), "\n"))
			t.image = t.e.Image(t.ref)
		}
	case t.act("Pulled image", t.ref.Name+":"+t.ref.Tag):
		t.image, _ = t.e.Pull(t.ref, have, engine.Given(t.Pull.Platform))
	}
	t.changed = t.changed && !sameImage(have, t.image)
}

func (t *task) distribute() {
	if t.ArchivePath != "" {
		t.save()
	}
	target := t.ref
	if t.Repository != "" {
		target = engine.ParseRef(t.Repository, cmp.Or(t.ref.Tag, t.Tag, "latest"))
		if old := t.e.Image(target); (old == nil || t.ForceTag) && t.act("Tagged image", t.ref.String(), "to", target.String()) {
			t.e.Checked(tag(t.e, t.ref, target), "Error: failed to tag image - ")
			t.image = t.e.Image(target)
			t.changed = !sameImage(old, t.image)
		}
	}
	if t.Push && t.act("Pushed image", t.ref.Name, "to", inRegistry(target)) {
		var status value.Value
		t.changed, status = push(t.e, target, target.Name)
		t.image = cmp.Or(t.e.Image(target), module.Fields()).Set("push_status", status)
	}
}
