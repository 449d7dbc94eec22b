package storage

import (
	"slices"
	"strings"
)

// fstabEntry is a line of fstab, not yet escaped.
type fstabEntry struct{ source, point, kind, options, dump, pass string }

func (e fstabEntry) fields() []string {
	escape := strings.NewReplacer(`\`, `\134`, " ", `\040`, "&", `\046`, "\t", `\011`, "\n", `\012`)
	fields := []string{e.source, e.point, e.kind, e.options, e.dump, e.pass}
	for i := range fields {
		fields[i] = escape.Replace(fields[i])
	}
	return fields
}

// edit sets or removes the lines for the entry's mount point. Swap areas share theirs, and go by their source.
func (e fstabEntry) edit(content string, present bool) (edited string, changed bool) {
	wanted, found := e.fields(), false
	var out strings.Builder
	for line := range strings.Lines(content) {
		if present { // a line may be added after it
			line = strings.TrimSuffix(line, "\n") + "\n"
		}
		fields := strings.Fields(line)
		// As in the reference, a line that ends in a comment is changed but never removed.
		if comment := slices.IndexFunc(fields, func(field string) bool { return field[0] == '#' }); comment >= 0 && !present {
			fields = nil
		} else if comment >= 0 {
			fields = fields[:comment]
		}
		if len(fields) < 4 || len(fields) > 6 || fields[1] != wanted[1] ||
			fields[1] == "none" && fields[2] == "swap" && e.source != "" && fields[0] != wanted[0] {
			out.WriteString(line)
			continue
		}
		found = true
		switch {
		case !present:
			changed = true
		case slices.Equal(fields, wanted): // one that leaves out dump or pass is written in full
			out.WriteString(line)
		default:
			changed = true
			out.WriteString(strings.Join(wanted, " ") + "\n")
		}
	}
	if present && !found {
		return out.String() + strings.Join(wanted, " ") + "\n", true
	}
	return out.String(), changed
}

func lineCount(content string) int { return len(slices.Collect(strings.Lines(content))) }
