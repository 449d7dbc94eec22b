package docker

import (
	"playc/ir"
	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

var volumeSpec = module.Spec{
	Name: "community.docker.docker_volume", Aliases: []string{"community.general.docker_volume"},
	Doc:   "Makes or removes a volume.",
	Check: true, Diff: true, TestedAgainst: engine.TestedAgainst, Rules: engine.Rules,
	Result: &ir.Record{Name: "docker_volume", Fields: []ir.Field{{Name: "volume"}, {Name: "actions"}}},
	Main:   module.Func[volumeArgs](runVolume),
}

type volumeArgs struct {
	engine.Options
	VolumeName    string      `aliases:"name" is:"required" doc:"The volume."`
	State         string      `default:"present" choices:"present|absent" doc:"Whether it is to exist."`
	Driver        string      `default:"local" doc:"Its driver."`
	DriverOptions *value.Dict `default:"{}" doc:"The driver's settings."`
	Labels        *value.Dict `doc:"Its labels."`
	Recreate      string      `default:"never" choices:"always|never|options-changed" doc:"When to make it anew, which loses its data."`
}

func runVolume(h *module.Handle, a *volumeArgs) *value.Dict {
	e := engine.Connect(h, &a.Options)
	defer e.Close()
	o, labels, present := outcome{e: e}, e.Labels(a.Labels), a.State == "present"
	volume := e.Volume(a.VolumeName)
	o.changes.Add("exists", present, volume != nil)
	if volume != nil && present {
		o.differences.Compare("driver", engine.NonEmpty(a.Driver), volume.At("Driver"))
		o.compareSettings("driver_options", a.DriverOptions, volume.At("Options"))
		o.differences.CompareMembers("labels", labels, engine.Dict(volume, "Labels"))
	}
	anew := a.Recreate == "always" || a.Recreate == "options-changed" && o.differences != nil
	if volume != nil && anew && present {
		a.checkOptions(e)
	}
	if volume != nil && (anew || !present) && o.act("Removed volume "+a.VolumeName) {
		_, err := e.Delete("/volumes/" + a.VolumeName)
		e.Checked(err, "")
	}
	if present && (volume == nil || anew) && o.act("Created volume "+a.VolumeName+" with driver "+a.Driver) {
		_, err := e.Post("/volumes/create", module.Fields("Name", a.VolumeName, "Driver", a.Driver, "DriverOpts", a.DriverOptions, "Labels", labels))
		e.Checked(err, "")
		volume = e.Volume(a.VolumeName)
	}
	return o.result(a.Debug, present, "volume", volume)
}

// checkOptions comes before a volume is removed for one that the engine would then refuse to make.
func (a *volumeArgs) checkOptions(e *engine.Engine) {
	for name, v := range a.DriverOptions.All() {
		if _, isText := v.(value.Str); !isText && v != value.None {
			e.Failf("The value of %s in driver_options must be a string, and is of type %s: put it in quotes. The volume is left as it is.", name, v.TypeName())
		}
	}
}
