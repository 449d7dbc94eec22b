package files

import (
	"time"

	"playc/ir/value"
	"playc/ir/value/pytime"
	"playc/modules/argspec"
	"playc/modules/module"
)

// stamp is a time to give a file. The zero stamp keeps the one that it has.
type stamp struct {
	at  time.Time
	now bool
}

type stamps struct{ accessed, modified stamp }

func stampOf(h *module.Handle, wanted argspec.Opt[string], format, state string) stamp {
	text := wanted.V
	switch {
	case text == "now", !wanted.Given && state == "touch":
		return stamp{now: true}
	case text == "preserve", !wanted.Given:
		return stamp{}
	}
	at, err := pytime.Strptime(text, format)
	if err != nil {
		h.Failf("Error while obtaining timestamp for time %s using format %s: %v", text, format, err)
	}
	if at.Aware {
		return stamp{at: at.Time}
	}
	return stamp{at: time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), 0, time.Local)}
}

func (s stamp) over(current time.Time) time.Time {
	switch {
	case s.now:
		return time.Now()
	case s.at.IsZero():
		return current
	}
	return s.at
}

// apply sets a file's times, and reports whether they differed.
func (s stamps) apply(h *module.Handle, path string, diff *value.Dict) bool {
	if s == (stamps{}) {
		return false
	}
	info, err := h.Stat(path)
	accessed, modified := s.accessed.over(info.Accessed), s.modified.over(info.Modified)
	if err == nil && accessed.Equal(info.Accessed) && modified.Equal(info.Modified) {
		return false
	}
	if !modified.Equal(info.Modified) {
		module.NoteDifference(diff, "mtime", seconds(info.Modified), seconds(modified))
	}
	if !accessed.Equal(info.Accessed) {
		module.NoteDifference(diff, "atime", seconds(info.Accessed), seconds(accessed))
	}
	if s.accessed.now && s.modified.now {
		accessed, modified = time.Time{}, time.Time{}
	}
	if err == nil && !h.Check {
		err = h.Chtimes(path, accessed, modified)
	}
	if err != nil {
		h.Fail("Error while updating modification or access time: "+module.ErrorText(err), "path", path)
	}
	return true
}

// seconds is a time as Python's stat gives it.
func seconds(t time.Time) float64 { return float64(t.Unix()) + float64(t.Nanosecond())*1e-9 }
