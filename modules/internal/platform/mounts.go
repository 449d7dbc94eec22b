package platform

import (
	"slices"
	"strconv"
	"strings"
)

// Mount is a line of fstab or of /proc/mounts.
type Mount struct {
	Device, Point, Type, Options string
	Numbers                      []int // dump and passno, as far as they are given
}

// ParseMount reads one line of a mount table. It reports false for a comment or a line that is too short.
func ParseMount(line string) (Mount, bool) {
	fields := strings.Fields(line)
	if len(fields) < 4 || strings.HasPrefix(fields[0], "#") {
		return Mount{}, false
	}
	mount := Mount{Device: unescape(fields[0]), Point: unescape(fields[1]), Type: fields[2], Options: unescape(fields[3])}
	for _, field := range fields[4:min(6, len(fields))] {
		n, err := strconv.Atoi(field)
		if err != nil {
			break
		}
		mount.Numbers = append(mount.Numbers, n)
	}
	return mount, true
}

// LiveMount is what the kernel knows of a mounted file system.
type LiveMount struct {
	Device, Point string
	Root          string // the folder of the file system that is mounted: "/" unless it is bound
}

// LiveMounts lists what is mounted, with the mount that hides others last.
func (t Tree) LiveMounts() []LiveMount {
	var mounts []LiveMount
	for _, line := range t.Lines("/proc/self/mountinfo") {
		before, after, _ := strings.Cut(line, " - ")
		place, source := strings.Fields(before), strings.Fields(after)
		if len(place) > 4 && len(source) > 1 {
			mounts = append(mounts, LiveMount{Device: unescape(source[1]), Point: unescape(place[4]), Root: unescape(place[3])})
		}
	}
	return mounts
}

// unescape decodes the \040 of mount tables.
func unescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	var text []byte
	for i := 0; i < len(field); i++ {
		if field[i] == '\\' && i+3 < len(field) {
			if code, err := strconv.ParseUint(field[i+1:i+4], 8, 8); err == nil {
				text = append(text, byte(code))
				i += 3
				continue
			}
		}
		text = append(text, field[i])
	}
	return string(text)
}

// IsMounted reports whether something is mounted at a path, which must hold no link.
func (t Tree) IsMounted(point string) bool {
	return slices.ContainsFunc(t.LiveMounts(), func(m LiveMount) bool { return m.Point == point })
}
