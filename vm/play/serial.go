package play

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"playc/ir/diag"
	"playc/ir/value"
)

// Order arranges hosts as the order keyword says. It does not change them in place.
func (p *Plan) Order(hosts []string) ([]string, error) {
	order, pos := p.order, p.Play.Pos
	if order == "" || order == "inventory" {
		return hosts, nil
	}
	hosts = slices.Clone(hosts)
	switch order {
	case "sorted":
		slices.Sort(hosts)
	case "reverse_sorted":
		slices.Sort(hosts)
		slices.Reverse(hosts)
	case "reverse_inventory":
		slices.Reverse(hosts)
	case "shuffle":
		rand.Shuffle(len(hosts), func(i, j int) { hosts[i], hosts[j] = hosts[j], hosts[i] })
	default:
		d := diag.Errorf(pos, "Invalid 'order' specified for inventory hosts: %s", order).
			WithHint("use inventory, reverse_inventory, sorted, reverse_sorted or shuffle")
		d.Exit = diag.ExitOptions
		return nil, d
	}
	return hosts, nil
}

// Draw orders hosts, and divides them into batches.
func (p *Plan) Draw(hosts []string) ([][]string, error) {
	ordered, err := p.Order(hosts)
	if err != nil {
		return nil, err
	}
	return p.split(ordered)
}

// Serial reports whether the play sets the size of its batches.
func (p *Plan) Serial() bool { return len(p.serial) > 0 }

// split divides hosts as the serial keyword says. Its last size holds for all the batches that remain.
func (p *Plan) split(hosts []string) ([][]string, error) {
	sizes, pos := p.serial, p.Play.Pos
	var batches [][]string
	for rest := hosts; len(rest) > 0; {
		size := 0
		if len(sizes) > 0 {
			entry := sizes[min(len(batches), len(sizes)-1)]
			digits, percent := strings.CutSuffix(strings.TrimSpace(value.Text(entry)), "%")
			n, err := strconv.ParseFloat(digits, 64)
			if err != nil || n != n {
				return nil, diag.Errorf(pos, "%s is not a valid value for serial", value.Repr(entry)).WithHint("give a number, a percentage or a list of them")
			}
			if size = int(min(n, float64(len(rest)))); percent {
				size = cmp.Or(int(min(n, 100)/100*float64(len(hosts))), 1)
			}
		}
		if size <= 0 || size > len(rest) {
			size = len(rest)
		}
		batches, rest = append(batches, rest[:size:size]), rest[size:]
	}
	return batches, nil
}
