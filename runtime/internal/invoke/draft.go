package invoke

import "playc/vm/play"

// DraftInventory implements play.Drafter.
func (s *site) DraftInventory() func(play.InventoryEdit) (bool, error) {
	draft := s.turn.Runner.Project.Inventory.Draft()
	return func(edit play.InventoryEdit) (bool, error) { return draft.AddHost(edit.Host, edit.Groups, edit.Vars) }
}
