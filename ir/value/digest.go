package value

import (
	"hash/maphash"
	"math"
)

// Digest hashes lists, dicts and the scalars of JSON, so that values which are Equal get the same sum.
// It reports false for a value with anything else in it.
func Digest(seed maphash.Seed, v Value) (sum uint64, ok bool) {
	switch v := v.(type) {
	case NoneType:
		return 0, true
	case Str:
		return maphash.String(seed, v.Text), true
	case Bool, Int, Float:
		f, _ := AsFloat(v)
		return maphash.Comparable(seed, f), !math.IsNaN(f)
	case *List:
		for _, item := range v.Items() {
			part, ok := Digest(seed, item)
			if !ok {
				return 0, false
			}
			sum = maphash.Comparable(seed, [2]uint64{sum, part})
		}
		return sum, true
	case *Dict:
		for _, e := range v.Entries() {
			part, ok := Digest(seed, e.Value)
			if !ok {
				return 0, false
			}
			sum += maphash.Comparable(seed, [2]uint64{maphash.String(seed, hashKey(e.Key)), part}) // in any order
		}
		return sum, true
	}
	return 0, false
}
