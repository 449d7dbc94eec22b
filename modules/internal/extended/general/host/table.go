package host

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"playc/ir/value"
	"playc/modules/module"
)

// measure is a size or a place as parted writes it: a number with a unit, or a cylinder, head and sector.
type measure struct {
	number float64
	unit   string
	shown  value.Value
}

func parseMeasure(text string) (measure, error) {
	var cylinder, head, sector int
	if _, err := fmt.Sscanf(text+"\n", "%d,%d,%d\n", &cylinder, &head, &sector); err == nil {
		return measure{unit: "chs", shown: module.Fields("cylinder", cylinder, "head", head, "sector", sector)}, nil
	}
	unit := strings.TrimLeft(text, "-.0123456789")
	number, err := strconv.ParseFloat(strings.TrimSuffix(text, unit), 64)
	if err != nil {
		return measure{}, fmt.Errorf("Error interpreting parted size output: '%s'", text)
	}
	return measure{number, strings.TrimLeft(unit, " "), value.Float(number)}, nil
}

// bytes counts any other unit, such as sectors, as it is.
func (m measure) bytes() int64 {
	factors := map[string]float64{
		"KB": 1e3, "MB": 1e6, "GB": 1e9, "TB": 1e12, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40, "compact": 1e6, "cyl": 1e6,
	}
	return int64(m.number * max(1, factors[m.unit]))
}

type partition struct {
	number int
	end    float64
	name   string
	flags  []string
}

// table is a disk's partition table, with the result's description of it.
type table struct {
	label      string
	size       float64
	partitions []partition
	disk       *value.Dict
	described  []*value.Dict
}

func (t *table) find(number int) *partition {
	if at := slices.IndexFunc(t.partitions, func(p partition) bool { return p.number == number }); at >= 0 {
		return &t.partitions[at]
	}
	return nil
}

// row reads the cells of a line of parted's output for machines, and keeps the first fault.
type row struct {
	cells []string
	err   *error
}

func (r *row) note(err error) {
	if *r.err == nil {
		*r.err = err
	}
}

func (r *row) text() (cell string) {
	if len(r.cells) == 0 {
		r.note(errors.New("parted printed a line that is too short"))
		return ""
	}
	cell, r.cells = r.cells[0], r.cells[1:]
	return cell
}

func (r *row) count() int {
	n, err := strconv.Atoi(r.text())
	r.note(err)
	return n
}

func (r *row) measure() measure {
	m, err := parseMeasure(r.text())
	r.note(err)
	return m
}

// splitCells parts a line at its colons. One in a name or path has a backslash before it.
func splitCells(line string) []string {
	cells := strings.Split(strings.NewReplacer(`\\`, `\`, `\:`, "\x00").Replace(strings.TrimSuffix(line, ";")), ":")
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(cell, "\x00", ":")
	}
	return cells
}

func parseTable(output string) (t *table, err error) {
	lines := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.TrimSpace(line) == "" })
	next := func() *row {
		r := &row{err: &err}
		if len(lines) > 0 {
			r.cells, lines = splitCells(lines[0]), lines[1:]
		}
		return r
	}
	next() // names the kind of unit
	r := next()
	device, size, _, logical, physical, label, model := r.text(), r.measure(), r.text(), r.count(), r.count(), r.text(), r.text()
	unit := strings.ToLower(size.unit)
	t = &table{label: label, size: size.number, disk: module.Fields("dev", device, "size", size.shown, "unit", unit, "table", label, "model", model,
		"logical_block", logical, "physical_block", physical)}
	if unit == "cyl" || unit == "chs" {
		r = next()
		cylinders, heads, sectors, each := r.count(), r.count(), r.count(), r.measure()
		t.disk.Set("chs_info", module.Fields("cylinders", cylinders, "heads", heads, "sectors", sectors, "cyl_size", each.shown, "cyl_size_unit", strings.ToLower(each.unit)))
	}
	for len(lines) > 0 {
		r = next()
		number, begin, end, length := r.count(), r.measure(), r.measure(), measure{shown: value.String("")}
		if unit != "chs" {
			length = r.measure()
		}
		system, name, flags := r.text(), r.text(), strings.Fields(strings.ReplaceAll(r.text(), ",", ""))
		t.partitions = append(t.partitions, partition{number, end.number, name, flags})
		t.described = append(t.described, module.Fields("num", number, "begin", begin.shown, "end", end.shown, "size", length.shown,
			"fstype", system, "name", name, "flags", flags, "unit", unit))
	}
	return t, err
}
