package journal

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"

	"playc/ir"
	"playc/ir/value"
)

// mark is how a task or a play is known again once its file has been edited.
type mark struct {
	identity
	title          string
	ordinal, twins int // among those with its key
	rank, same     int // among those that have its digest too
}

type identity struct {
	key    string // of its file and name
	digest uint32 // of what it says; too short to tell a secret in that
}

func keyOf(parts ...any) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

func taskKey(t *ir.Task) string {
	if t.Handler { // it has a Func to itself, so only the compiler can count its twins
		return keyOf(t.ID.File, t.ID.Roles, t.ID.Name, "handler", t.ID.Ordinal)
	}
	return keyOf(t.ID.File, t.ID.Roles, t.ID.Name, t.Implicit, int(t.Kind))
}

func titleOf(t *ir.Task) string { return t.Title(value.TextOrEmpty(t.Name)) }

func taskMarks(tasks []*ir.Task) []mark {
	marks := make([]mark, len(tasks))
	for i, t := range tasks {
		text := t.Action + value.Repr(t.Args.Copy()) + value.Repr(t.Scope.Keywords.Copy()) + value.Repr(t.Scope.Vars.Copy())
		if t.Loop != nil {
			text += value.Repr(t.Loop)
		}
		marks[i] = mark{identity: identity{taskKey(t), crc32.ChecksumIEEE([]byte(text))}, title: titleOf(t)}
	}
	return counted(marks)
}

func playMarks(plays []*ir.Play) []mark {
	marks := make([]mark, len(plays))
	for i, p := range plays {
		title, digest := value.TextOrEmpty(p.Name), crc32.NewIEEE()
		if title == "" {
			title = value.Text(p.Keywords.At("hosts"))
		}
		for _, t := range p.Body.Tasks {
			fmt.Fprintln(digest, t.ID.Roles, t.ID.Name)
		}
		marks[i] = mark{identity: identity{keyOf(filepath.Base(p.Pos.File), title), digest.Sum32()}, title: title}
	}
	return counted(marks)
}

func counted(marks []mark) []mark {
	twins, same := map[string]int{}, map[identity]int{}
	for i := range marks {
		m := &marks[i]
		m.ordinal, m.rank = twins[m.key], same[m.identity]
		twins[m.key]++
		same[m.identity]++
	}
	for i := range marks {
		marks[i].twins, marks[i].same = twins[marks[i].key], same[marks[i].identity]
	}
	return marks
}

// match returns, for each old mark, the index of the one among the current that it is, or -1.
// Twins are told apart by what they say. One that was edited is known by its ordinal, if no twin has come, gone or moved.
func match(old, current []mark) []int {
	byKey := map[string][]int{}
	for i, m := range current {
		byKey[m.key] = append(byKey[m.key], i)
	}
	found, taken, moved := slices.Repeat([]int{-1}, len(old)), map[int]bool{}, map[string]bool{}
	for i, m := range old {
		for _, at := range byKey[m.key] {
			if c := current[at]; c.digest == m.digest && c.rank == m.rank && c.same == m.same && !taken[at] {
				found[i], taken[at], moved[m.key] = at, true, moved[m.key] || c.ordinal != m.ordinal
			}
		}
	}
	for i, m := range old {
		if twins := byKey[m.key]; found[i] < 0 && len(twins) == m.twins && m.ordinal < m.twins && !moved[m.key] && !taken[twins[m.ordinal]] {
			found[i], taken[twins[m.ordinal]] = twins[m.ordinal], true
		}
	}
	return found
}
