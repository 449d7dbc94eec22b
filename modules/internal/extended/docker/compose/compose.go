// Package compose has the modules that drive Docker's Compose plugin, and reads what that reports.
package compose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/modules/argspec"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

const testedAgainst = "Compose 2.26, 2.40 and 5.0"

// Spec is docker_compose_v2.
var Spec = module.Spec{
	Name: "community.docker.docker_compose_v2", Doc: "Brings a Compose project up or down, or stops or restarts it.",
	Check: true, TestedAgainst: testedAgainst, Rules: rules,
	Result: &ir.Record{Name: "docker_compose_v2", Fields: []ir.Field{
		{Name: "actions"}, {Name: "containers"}, {Name: "images"}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str},
		{Name: "cmd", Type: ir.Str}, {Name: "rc", Type: ir.Int},
	}},
	Main: module.Func[arguments](run),
}

type arguments struct {
	projectArgs
	State             string           `default:"present" choices:"absent|present|stopped|restarted" doc:"How the project is to be left."`
	Dependencies      bool             `default:"true" doc:"Also act on what the services depend on."`
	Pull              string           `default:"policy" choices:"always|missing|never|policy" doc:"When to pull images."`
	Build             string           `default:"policy" choices:"always|never|policy" doc:"When to build images."`
	IgnoreBuildEvents bool             `default:"true" doc:"A build alone is no change."`
	Recreate          string           `default:"auto" choices:"always|never|auto" doc:"When to make containers anew."`
	RenewAnonVolumes  bool             `default:"false" doc:"Give new containers new anonymous volumes."`
	RemoveImages      string           `choices:"all|local" doc:"Which images go with the project."`
	RemoveVolumes     bool             `default:"false" doc:"Its volumes go with it."`
	RemoveOrphans     bool             `default:"false" doc:"Remove containers of services that it no longer has."`
	Timeout           argspec.Opt[int] `doc:"Seconds that a container has to stop."`
	Scale             *value.Dict      `doc:"How many containers each service has."`
	Wait              bool             `default:"false" doc:"Wait until the services run or are healthy."`
	WaitTimeout       argspec.Opt[int] `doc:"Seconds to wait so."`
	AssumeYes         bool             `default:"false" doc:"Agree to whatever Compose asks, such as making a volume anew."`
}

func run(h *module.Handle, a *arguments) *value.Dict {
	p := open(h, &a.projectArgs)
	up, timeout := a.upCommand(p), engine.Given(a.Timeout)
	unchanged := []string{pulling}
	if a.IgnoreBuildEvents {
		unchanged = append(unchanged, building)
	}
	switch a.State {
	case "present":
		p.act(up, unchanged...)
	case "stopped":
		if p.act(append(up, "--no-start"), unchanged...); p.failure == nil && slices.ContainsFunc(p.containers(), isActive) {
			p.act(flags("stop", true, "--timeout", timeout))
		}
	case "restarted":
		p.act(flags("restart", true, "--no-deps", !a.Dependencies, "--timeout", timeout))
	default:
		p.act(flags("down", true, "--remove-orphans", a.RemoveOrphans, "--rmi", a.RemoveImages, "--volumes", a.RemoveVolumes, "--timeout", timeout))
	}
	return module.Add(p.result(), "containers", p.containers(), "images", p.images())
}

func (a *arguments) upCommand(p *project) []string {
	if a.AssumeYes && p.older("2.32") {
		p.h.Failf("assume_yes=true needs Docker Compose 2.32.0 or newer, not version %s", p.version)
	}
	var scale []string
	for service, v := range a.Scale.All() {
		count, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(value.Text(v)), ".0"))
		if err != nil {
			p.h.Failf("The value %s for `scale['%s']` is not an integer", value.Repr(v), service)
		} else if count < 0 {
			p.h.Failf("The value %d for `scale['%s']` is negative", count, service)
		}
		scale = append(scale, service+"="+strconv.Itoa(count))
	}
	slices.Sort(scale)
	a.WaitTimeout.Given = a.WaitTimeout.Given && a.Wait
	return append([]string{"up", "--detach", "--no-color", "--quiet-pull"}, flags("--pull", strings.TrimPrefix(a.Pull, "policy"),
		"--remove-orphans", a.RemoveOrphans, "--force-recreate", a.Recreate == "always", "--no-recreate", a.Recreate == "never",
		"--renew-anon-volumes", a.RenewAnonVolumes, "--no-deps", !a.Dependencies, "--timeout", engine.Given(a.Timeout),
		"--build", a.Build == "always", "--no-build", a.Build == "never", "--scale", scale, "--wait", a.Wait,
		"--wait-timeout", engine.Given(a.WaitTimeout), "-y", a.AssumeYes)...)
}

func isActive(container *value.Dict) bool {
	return !slices.Contains([]string{"created", "exited", "stopped", "killed"}, engine.Text(container, "State"))
}

// containers lists the project's, with the fields that Compose joins by commas taken apart.
func (p *project) containers() (all []*value.Dict) {
	for _, c := range p.list("ps", "--format", "json", "--all", "--no-trunc") {
		if engine.Dict(c) == nil {
			continue
		}
		labels := module.Fields()
		for _, pair := range strings.FieldsFunc(engine.Text(c, "Labels"), func(r rune) bool { return r == ',' }) {
			name, text, _ := strings.Cut(pair, "=")
			module.Add(labels, name, text)
		}
		all = append(all, module.Add(engine.Dict(c), "Labels", labels, "Names", strings.Split(cmp.Or(engine.Text(c, "Names"), engine.Text(c, "Name")), ","),
			"Networks", strings.Split(engine.Text(c, "Networks"), ","), "Publishers", engine.Items(c, "Publishers")))
	}
	return all
}

// images lists those of the project's containers. Some releases of Compose print them by container.
func (p *project) images() value.Value {
	listed := append(p.list("images", "--format", "json"), value.None)[0]
	if engine.Dict(listed) == nil {
		return listed
	}
	images := value.NewList()
	for _, image := range engine.Dict(listed).All() {
		images.Append(image)
	}
	return images
}

// PullSpec is docker_compose_v2_pull.
var PullSpec = module.Spec{
	Name: "community.docker.docker_compose_v2_pull", Doc: "Pulls the images of a Compose project.",
	Check: true, TestedAgainst: testedAgainst, Rules: rules,
	Result: &ir.Record{Name: "docker_compose_v2_pull", Fields: []ir.Field{
		{Name: "actions"}, {Name: "stdout", Type: ir.Str}, {Name: "stderr", Type: ir.Str}, {Name: "cmd", Type: ir.Str}, {Name: "rc", Type: ir.Int},
	}},
	Main: module.Func[pullArgs](runPull),
}

type pullArgs struct {
	projectArgs
	Policy          string `default:"always" choices:"always|missing" doc:"Which images to pull."`
	IgnoreBuildable bool   `default:"false" doc:"Leave out those that can be built."`
	IncludeDeps     bool   `default:"false" doc:"Take in what the services depend on."`
}

func runPull(h *module.Handle, a *pullArgs) *value.Dict {
	p := open(h, &a.projectArgs)
	var unchanged []string
	if a.Policy == "always" && !h.Check { // only a layer that is fetched shows that there was news
		unchanged = []string{pulling}
	}
	p.act(flags("pull", true, "--policy", strings.TrimPrefix(a.Policy, "always"), "--ignore-buildable", a.IgnoreBuildable, "--include-deps", a.IncludeDeps), unchanged...)
	return p.result()
}
