// Package patch writes unified diffs that equal those of Python's difflib.
//
// difflib does not look for the shortest edit. It takes the longest run of
// lines that both sides share and repeats that to its left and right, so any
// other algorithm would print other hunks than the reference does.
package patch

// run is size lines that are equal, from a in the old text and from b in the new.
type run struct{ a, b, size int }

type matcher struct {
	a, b   []string
	places map[string][]int // where each line is in b, less the very common ones
	// ends[j] is the run that ends at b[j], valid only for the round in which it was noted.
	ends  []struct{ round, size int }
	round int
	runs  []run
}

// sharedRuns returns the runs that a and b share, in order, and then an empty one at their ends.
func sharedRuns(a, b []string) []run {
	m := &matcher{a: a, b: b, places: map[string][]int{}, ends: make([]struct{ round, size int }, len(b))}
	for j, line := range b {
		m.places[line] = append(m.places[line], j)
	}
	if len(b) >= 200 { // a line that makes up more than 1% of a long text starts no run
		for line, places := range m.places {
			if len(places) > len(b)/100+1 {
				delete(m.places, line)
			}
		}
	}
	m.split(0, len(a), 0, len(b))
	return append(m.runs, run{len(a), len(b), 0})
}

func (m *matcher) split(aFrom, aTo, bFrom, bTo int) {
	for aFrom < aTo && bFrom < bTo {
		best := m.longest(aFrom, aTo, bFrom, bTo)
		if best.size == 0 {
			return
		}
		m.split(aFrom, best.a, bFrom, best.b)
		if n := len(m.runs) - 1; n >= 0 && m.runs[n].a+m.runs[n].size == best.a && m.runs[n].b+m.runs[n].size == best.b {
			m.runs[n].size += best.size
		} else {
			m.runs = append(m.runs, best)
		}
		aFrom, bFrom = best.a+best.size, best.b+best.size
	}
}

// longest returns the longest shared run in the ranges; of equals, the first in a and then in b.
func (m *matcher) longest(aFrom, aTo, bFrom, bTo int) run {
	best := run{aFrom, bFrom, 0}
	m.round++
	for i := aFrom; i < aTo; i++ {
		m.round++
		places := m.places[m.a[i]]
		for n := len(places) - 1; n >= 0 && places[n] >= bFrom; n-- { // backwards, so that ends[j-1] is still last round's
			j := places[n]
			if j >= bTo {
				continue
			}
			size := 1
			if j > 0 && m.ends[j-1].round == m.round-1 {
				size += m.ends[j-1].size
			}
			m.ends[j].round, m.ends[j].size = m.round, size
			if size > best.size || size == best.size && i-size+1 == best.a {
				best = run{i - size + 1, j - size + 1, size}
			}
		}
	}
	// The common lines may still lengthen it.
	for best.a > aFrom && best.b > bFrom && m.a[best.a-1] == m.b[best.b-1] {
		best = run{best.a - 1, best.b - 1, best.size + 1}
	}
	for best.a+best.size < aTo && best.b+best.size < bTo && m.a[best.a+best.size] == m.b[best.b+best.size] {
		best.size++
	}
	return best
}
