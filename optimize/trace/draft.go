package trace

import "playc/vm/play"

// DraftInventory implements play.Drafter. Here every edit counts as a change.
func (*site) DraftInventory() func(play.InventoryEdit) (bool, error) {
	return func(play.InventoryEdit) (bool, error) { return true, nil }
}
