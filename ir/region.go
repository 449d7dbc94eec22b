package ir

import "playc/ir/diag"

// Block is a block as the reference has it: one that is written, or a run of a file's tasks that stand in none.
type Block struct {
	Pos            diag.Pos
	Rescue, Always bool // it has such a section, with a task that may run
}

// Section is a part of a block.
type Section uint8

// The sections.
const (
	Body Section = iota
	Rescue
	Always
)

// Region is the section of a block that lists a task.
type Region struct {
	Block   *Block
	Section Section
	Parent  *Region // nil for a block that is outermost in its Func
}

// Outermost returns the region of the outermost block around r.
func (r *Region) Outermost() *Region {
	for r.Parent != nil {
		r = r.Parent
	}
	return r
}

// Within reports whether r is in a block, at any depth.
func (r *Region) Within(block *Block) bool {
	return r != nil && (r.Block == block || r.Parent.Within(block))
}

// InBody reports whether r is in no rescue or always section, at any depth.
func (r *Region) InBody() bool { return r == nil || r.Section == Body && r.Parent.InBody() }

// SectionsLeft is how many sections of its own block a failure in r can still lead to.
func (r *Region) SectionsLeft() (count int) {
	if r.Section == Body && r.Block.Rescue {
		count++
	}
	if r.Section != Always && r.Block.Always {
		count++
	}
	return count
}
