package engine

import (
	"slices"
	"strings"

	"playc/ir/value"
)

// shortestID is the least that counts as the start of an id. The reference takes any start, so that
// a task for the container db replaces whichever other one happens to have an id such as db3f.
const shortestID = 6

func abbreviates(name string, thing value.Value) bool {
	return len(name) >= shortestID && strings.HasPrefix(Text(thing, "Id"), name)
}

// pick returns the id of the thing with a name, or else of one whose id starts so.
func pick(things []value.Value, name string, named func(value.Value) bool) string {
	i := slices.IndexFunc(things, named)
	if i < 0 {
		i = slices.IndexFunc(things, func(thing value.Value) bool { return abbreviates(name, thing) })
	}
	if i < 0 {
		return ""
	}
	return Text(things[i], "Id")
}

// Container describes the container with a name or id, or gives nil.
func (e *Engine) Container(name string) *value.Dict {
	id := strings.TrimPrefix(name, "/")
	const fullID = 64
	// The engine would also take such a name for the start of an id.
	if strings.Trim(id, "0123456789abcdef") == "" && len(id) != fullID || strings.ContainsAny(id, "/") || strings.Trim(id, ".") == "" {
		all, err := e.Get("/containers/json", "all", 1)
		e.Checked(err, "Error retrieving container list: ")
		wanted := "/" + id
		if id = pick(Items(all), name, func(c value.Value) bool { return slices.Contains(Texts(c, "Names"), wanted) }); id == "" {
			return nil
		}
	}
	container, err := e.Inspect("/containers/" + id + "/json")
	e.Checked(err, "Error inspecting container: ")
	return container
}

// Networks lists them all, in brief.
func (e *Engine) Networks() []value.Value {
	all, err := e.Get("/networks")
	e.Checked(err, "Error retrieving network list: ")
	return Items(all)
}

// Network describes the network with a name or id, or gives nil.
func (e *Engine) Network(name string) *value.Dict {
	id := pick(e.Networks(), name, func(network value.Value) bool { return Text(network, "Name") == name })
	if id == "" {
		return nil
	}
	network, err := e.Inspect("/networks/" + id)
	e.Checked(err, "Error inspecting network: ")
	return network
}

// Volume describes the volume with a name, or gives nil.
func (e *Engine) Volume(name string) *value.Dict {
	if strings.Trim(name, "./") == "" {
		return nil
	}
	volume, err := e.Inspect("/volumes/" + name)
	e.Checked(err, "Error inspecting volume: ")
	return volume
}
