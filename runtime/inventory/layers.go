package inventory

import (
	"cmp"
	"slices"
	"strings"

	"playc/ir"
	"playc/ir/value"
	"playc/runtime/inventory/internal/address"
)

// Layer is a set of variables that comes from one place.
type Layer struct {
	Level ir.Level
	Label string // such as "group_vars/web beside the playbook"
	Vars  *value.Dict
}

// varsFiles is what is known of the group_vars and host_vars folders.
type varsFiles struct {
	sourceDirs []string
	// atStart says whether those folders are read into the inventory's own variables, and onDemand whether as layers of their own.
	atStart, onDemand bool
	pythonVars        string // a vars plugin that is enabled, if any
	dirs              map[string]*varsDir
}

// varsDir is a folder that holds an inventory source or a playbook.
type varsDir struct {
	python  bool
	entries map[string]map[string]bool // of group_vars and host_vars; nil for one that is absent
	loaded  map[staged]*value.Dict     // from the files
	plugged map[staged]*value.Dict     // the same with what plugins give
}

// The stages at which vars plugins run: once as the inventory is read, and for the tasks.
const (
	inventoryStage = "inventory"
	taskStage      = "task"
)

type staged struct {
	entity
	stage string
}

type entity struct {
	folder, name string
	late         bool // may have got its file after the folder was listed
}

func (h *host) entity() entity   { return entity{"host_vars", h.name, h.late} }
func (gr *group) entity() entity { return entity{"group_vars", gr.name, gr.late} }

// stack gathers layers, and keeps the first error.
type stack struct {
	graph  *graph
	layers []Layer
	stage  string // taskStage if empty
	err    error
}

func (s *stack) push(label string, vars *value.Dict) {
	if vars.Len() > 0 {
		s.layers = append(s.layers, Layer{ir.InInventory, label, vars})
	}
}

func (s *stack) fromDir(dir, place string, entities ...entity) {
	for _, e := range entities {
		if s.err != nil {
			return
		}
		var vars *value.Dict
		if vars, s.err = s.graph.varsOf(dir, staged{e, cmp.Or(s.stage, taskStage)}); vars.Len() > 0 {
			s.push(e.folder+"/"+e.name+" beside the "+place, vars)
		}
	}
}

func (s *stack) fromSources(entities ...entity) {
	for _, dir := range s.graph.sourceDirs {
		s.fromDir(dir, "inventory", entities...)
	}
}

func (s *stack) besidePlaybook(dirs []string, entities ...entity) {
	for i, dir := range dirs {
		// In the default order, the last source's folder has just given the same layers.
		repeats := i == 0 && len(s.graph.sourceDirs) > 0 && dir == s.graph.sourceDirs[len(s.graph.sourceDirs)-1] && !s.graph.options.Config.IsSet("VARIABLE_PRECEDENCE")
		if dir != "" && !repeats {
			s.fromDir(dir, "playbook", entities...)
		}
	}
}

func (s *stack) hostLayers(h *host, playbookDirs []string) {
	s.push("inventory vars of the host", h.vars)
	s.push("magic variable", s.graph.magicVars(h))
	s.fromSources(h.entity())
	s.besidePlaybook(playbookDirs, h.entity())
}

func (g *graph) magicVars(h *host) *value.Dict {
	short, _, dotted := strings.Cut(h.name, ".")
	if dotted && address.IsIP(h.name) {
		short = h.name
	}
	return value.NewDict(3).Set("inventory_hostname", value.String(h.name)).
		Set("inventory_hostname_short", value.String(short)).Set("group_names", g.membershipOf(h).names)
}

func (g *graph) groupLayers(m *membership, playbookDirs []string) ([]Layer, error) {
	s := stack{graph: g}
	groups := slices.DeleteFunc(slices.Clone(m.groups), func(gr *group) bool { return gr == g.all })
	entities := make([]entity, len(groups))
	for i, gr := range groups {
		entities[i] = gr.entity()
	}
	for _, level := range g.options.Config.List("VARIABLE_PRECEDENCE") {
		switch level {
		case "all_inventory":
			s.push("inventory vars of group all", g.all.vars)
		case "groups_inventory":
			for _, gr := range groups {
				s.push("inventory vars of group "+gr.name, gr.vars)
			}
		case "all_plugins_inventory":
			s.fromSources(g.all.entity())
		case "all_plugins_play":
			s.besidePlaybook(playbookDirs, g.all.entity())
		case "groups_plugins_inventory":
			s.fromSources(entities...)
		case "groups_plugins_play":
			s.besidePlaybook(playbookDirs, entities...)
		default:
			g.warnf("Ignoring unknown variable precedence entry: %s", level)
		}
	}
	return s.layers, s.err
}
