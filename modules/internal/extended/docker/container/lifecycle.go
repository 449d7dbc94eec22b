package container

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"time"

	"playc/ir/value"
	"playc/modules/internal/extended/docker/engine"
	"playc/modules/module"
)

// usualGrace is how many seconds the engine gives a container between TERM and KILL.
const usualGrace = 10

func (t *task) create(image string) {
	body := module.Add(t.describe(false), "Image", image)
	shown, sent := module.Fields(), module.Fields()
	for _, n := range t.firstNetworks() {
		shown.Set(n.Name, n.shown())
		sent.Set(n.Name, n.sent())
	}
	if !t.act("created", "Created container", "create_parameters", body, "networks", shown) {
		return
	}
	body.Delete("platform")
	answer, err := t.e.Post("/containers/create", body.Copy().Set("NetworkingConfig", module.Fields("EndpointsConfig", sent)),
		"name", t.Name, "platform", str(t.Platform))
	t.e.Checked(err, "Error creating container: ")
	t.e.PassWarnings(answer)
	t.container = t.e.Container(engine.Text(answer, "Id"))
}

// order posts a verb, such as start, and allows the engine some seconds more for it.
func (t *task) order(verb string, seconds int, query ...any) error {
	_, err := t.e.Do(engine.Request{Method: http.MethodPost, Path: "/containers/" + t.id() + "/" + verb, Query: query,
		Longer: time.Duration(seconds) * time.Second, Unlimited: seconds < 0})
	return err
}

func (t *task) start() {
	if !t.act("started", t.id()) {
		return
	}
	t.e.Checked(t.order("start", 0), "Error starting container %s: ", t.id())
	if t.Detach.Or(true) {
		t.refresh()
		return
	}
	ending, err := t.e.Do(engine.Request{Method: http.MethodPost, Path: "/containers/" + t.id() + "/wait", Unlimited: true})
	t.e.Must(err)
	status := engine.At(ending, "StatusCode")
	t.e.OnFailure.Set("status", status)
	t.result.Set("status", status)
	output := t.output()
	if t.Cleanup {
		t.remove(true)
	}
	t.refresh()
	t.container = module.Add(cmp.Or(t.container, module.Fields()), "Output", output)
	if value.Truth(status) {
		module.Add(t.result, "failed", true, "msg", output)
	}
}

// output is what a container that has ended wrote.
func (t *task) output() (output string) {
	if t.AutoRemove.V {
		if t.OutputLogs {
			t.e.Warn("Cannot output_logs if auto_remove is enabled!")
		}
		return "Cannot retrieve result as auto_remove is enabled"
	}
	if driver := engine.Text(t.container, "HostConfig", "LogConfig", "Type"); !slices.Contains([]string{"json-file", "journald", "local"}, driver) {
		return "Result logged using `" + driver + "` driver"
	}
	request := engine.Request{Method: http.MethodGet, Path: "/containers/" + t.id() + "/logs", Query: []any{"stderr", 1, "stdout", 1}}
	t.e.Must(t.e.Read(request, func(body io.Reader) error {
		stream, err := module.ReadAll(body)
		if output = string(stream); !value.Truth(engine.At(t.container, "Config", "Tty")) {
			output = unframe(stream, func(byte) bool { return true })
		}
		return err
	}))
	if t.OutputLogs {
		t.e.Log(output)
	}
	return output
}

func (t *task) restart() {
	if grace := cmp.Or(t.StopTimeout.V, usualGrace); t.act("restarted", t.id(), "timeout", num(t.StopTimeout)) {
		t.e.Checked(t.order("restart", grace, "t", grace), "Error restarting container %s: ", t.id())
		t.refresh()
	}
}

func (t *task) stop() {
	if t.ForceKill {
		if t.act("killed", t.id(), "signal", str(t.KillSignal)) {
			t.e.Checked(t.order("kill", 0, "signal", str(t.KillSignal)), "Error killing container %s: ", t.id())
		}
	} else if t.act("stopped", t.id(), "timeout", num(t.StopTimeout)) {
		err := t.order("stop", cmp.Or(t.StopTimeout.V, usualGrace), "t", engine.NonEmpty(t.StopTimeout.V))
		t.e.Checked(err, "Error stopping container %s: ", t.id())
	}
}

func (t *task) setPaused() {
	verb := "unpaus"
	if t.Paused.V {
		verb = "paus"
	}
	if t.act("set_paused", t.Paused.V) {
		t.e.Checked(t.order(verb+"e", 0), "Error %sing container %s: ", verb, t.id())
		t.refresh()
	}
}

func (t *task) remove(force bool) {
	if !t.act("removed", t.id(), "volume_state", !t.KeepVolumes, "link", false, "force", force) {
		return
	}
	_, err := t.e.Delete("/containers/"+t.id(), "v", !t.KeepVolumes, "link", false, "force", force)
	if engine.Status(err) == http.StatusConflict { // which is no fault if the engine is removing it already
		if now := t.e.Container(t.id()); now == nil || slices.Contains([]string{"removing", "dead"}, engine.Text(now, "State", "Status")) {
			return
		}
	}
	if !engine.Missing(err) {
		t.e.Checked(err, "Error removing container %s: ", t.id())
	}
}

// await looks at the container until done says so, for at most some seconds if there is a limit.
func (t *task) await(limited bool, seconds float64, done func(container *value.Dict) bool) {
	began := time.Now()
	for pause := 10 * time.Millisecond; ; pause = min(pause*3/2, time.Second) {
		container := t.e.Container(t.id())
		if done(container) {
			return
		}
		if limited && time.Since(began).Seconds() > seconds {
			module.Add(t.e.OnFailure, "container", container)
			t.e.Failf(`Timeout of %s seconds exceeded while waiting for container "%s"`, value.FormatFloat(seconds), t.id())
		}
		select {
		case <-t.e.Context().Done(): // the next look fails
		case <-time.After(pause):
		}
	}
}

func (t *task) awaitRemoval() {
	if t.container == nil || t.e.Check {
		return
	}
	// A container is dead for a moment at the end of its removal, and for good if that has failed.
	patience := time.Now().Add(usualGrace * time.Second)
	t.await(t.RemovalWaitTimeout.Given, t.RemovalWaitTimeout.V, func(container *value.Dict) bool {
		state := engine.Text(container, "State", "Status")
		if state == "removing" {
			patience = time.Now().Add(usualGrace * time.Second)
		} else if container != nil && (state != "dead" || time.Now().After(patience)) {
			module.Add(t.e.OnFailure, "container", container)
			t.e.Failf(`Encontered unexpected state "%s" while waiting for container "%s"`, state, t.id())
		}
		return container == nil
	})
}

func (t *task) awaitHealth() {
	t.await(t.HealthyWaitTimeout > 0, t.HealthyWaitTimeout, func(container *value.Dict) bool {
		if container == nil {
			t.e.Failf(`Encontered vanished container while waiting for container "%s"`, t.id())
		}
		t.container = container
		health := engine.Text(container, "State", "Health", "Status")
		return health != "starting" && health != "unhealthy"
	})
}
