package module

import "playc/ir/value"

// Keeping asks that what a request replaces be kept on the host, for an undo. The zero Keeping asks nothing.
type Keeping struct {
	Store string // names the run and the host
	Step  int    // the controller's number for the request
	Bytes int64  // how much content the store may hold
	Days  int    // how long other stores stay
}

// Kept is a key of the result of a request with a Keeping: a dict with its step, the count of what was kept, and the list of what was not.
const Kept = "_ansible_kept"

// Extent says how much of a path a write may change.
type Extent uint8

// The extents. With none, it is only the owner, mode, times and extended attributes.
const (
	Content  Extent = 1 << iota
	Tree            // and all that lies below
	Followed        // and what a link leads to
)

// Keeper hears of each change before it is made. It may fail the module, and the change is then not made.
type Keeper interface {
	BeforeWrite(h *Handle, name string, extent Extent)
	BeforeCommand(h *Handle, c Command)
	// BeforeOther is for a change that is neither.
	BeforeOther(h *Handle)
	Finish(h *Handle, result *value.Dict)
}

// Module is the full name of the module that does the work.
func (h *Handle) Module() string { return h.spec.Name }

// Keeper returns the request's, or nil.
func (h *Handle) Keeper() Keeper { return h.request.Keeper }

func (h *Handle) keep(name string, extent Extent) {
	if h.request.Keeper != nil && !h.validating && name != h.staged {
		h.request.Keeper.BeforeWrite(h, name, extent)
	}
}

// Xattrs returns the extended attributes of a file or of a link itself, among which are its ACLs, its label and its capabilities.
func (h *Handle) Xattrs(name string) (map[string]string, error) { return xattrs(h.locate(name)) }

// SetXattrs gives a file just these extended attributes.
func (h *Handle) SetXattrs(name string, wanted map[string]string) error {
	return setXattrs(h.writable(name, 0), wanted)
}
