package vars

import (
	"errors"

	"playc/ir/diag"
	"playc/ir/value"
	"playc/parse/source"
)

type loadedFiles struct {
	facts     *hostFacts
	inventory uint64
	layers    []Layer
}

// varsFiles returns the layers of the play's vars_files. Names that are templates
// are worked out for each host, and again whenever its facts change.
func (v *View) varsFiles() ([]Layer, error) {
	entries := v.Play.Keywords.At("vars_files")
	var key *Host
	state := loadedFiles{}
	if value.IsLazy(entries) && v.Host != nil {
		key, state = v.Host, loadedFiles{facts: v.Host.currentFacts(), inventory: v.store.Inventory.Version()}
	}
	if known, ok := v.Play.files.Load(key); ok {
		if known := known.(*loadedFiles); known.facts == state.facts && known.inventory == state.inventory {
			return known.layers, nil
		}
	}
	naming := *v
	naming.inFiles = true
	for _, entry := range value.Listed(entries) {
		err := naming.loadFirst(value.Listed(entry))
		pos := value.PosOf(entry, v.Play.Pos)
		switch {
		case err == nil:
		case !errors.Is(err, value.ErrUndefined):
			return nil, err
		case v.Host != nil && value.Truth(v.Host.currentFacts().raw.At("module_setup")):
			return nil, diag.Errorf(pos, "an undefined variable was found when attempting to template the vars_files item %s: %w", value.Repr(entry), err)
		case v.Host != nil:
			v.store.Warn(diag.Warnf(pos, "skipping vars_files item due to an undefined variable"))
		}
	}
	state.layers = naming.files
	v.Play.files.Store(key, &state)
	return state.layers, nil
}

// loadFirst adds the first of the candidates that exists.
func (v *View) loadFirst(candidates []value.Value) error {
	for _, candidate := range candidates {
		pos := value.PosOf(candidate, v.Play.Pos)
		rendered, err := v.Env().Resolve(candidate)
		if err != nil {
			return err
		}
		name, ok := rendered.(value.Str)
		if !ok {
			return diag.Parsef(pos, "Invalid `vars_files` value of type '%s'.", rendered.TypeName()).WithHint("give a file's name, or a list of names to try")
		}
		if path, _ := v.store.Files.Find(source.Folders([]string{v.Dir}, "vars", false), name.Text); path != "" {
			return v.load(path)
		}
	}
	// ansible-core 2.20 goes on without the file, and says nothing.
	if v.Host != nil || !value.IsLazy(value.NewList(candidates...)) {
		v.store.Warn(diag.Warnf(value.PosOf(value.NewList(candidates...), v.Play.Pos), "no file was found for this vars_files item"))
	}
	return nil
}

func (v *View) load(path string) error {
	data, err := v.store.Files.Load(path)
	if err != nil {
		return err
	}
	for _, part := range value.Listed(data) {
		d, ok := part.(*value.Dict)
		if !ok {
			return diag.Parsef(diag.Pos{File: path}, "Invalid variable file contents.").
				WithHint("a file of variables holds a dictionary, or a list of dictionaries")
		}
		v.files = append(v.files, Layer{Label: "play vars_files", Vars: d})
	}
	return nil
}
