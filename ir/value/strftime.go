package value

import (
	"strconv"
	"strings"
	"time"
)

// Strftime formats t as Python does on Linux, in the C locale. A t that is not Aware has no zone to show.
func Strftime(t DateTime, format string) string {
	var out strings.Builder
	for {
		literal, rest, found := strings.Cut(format, "%")
		out.WriteString(literal)
		if !found {
			return out.String()
		}
		afterFlags := strings.TrimLeft(rest, "-_0^#")
		flags := rest[:len(rest)-len(afterFlags)]
		width, directive, err := cutWidth(afterFlags)
		if strings.HasPrefix(directive, ":z") {
			if format = directive[2:]; t.Aware {
				out.WriteString(t.Format("-07:00"))
			}
			continue
		}
		if len(directive) > 1 && (directive[0] == 'E' || directive[0] == 'O') {
			directive = directive[1:]
		}
		if err != nil || directive == "" {
			return out.String() + "%" + rest
		}
		format = directive[1:]
		if n, digits, fill, ok := t.numericField(directive[0]); ok {
			out.WriteString(padField(strconv.FormatInt(n, 10), flags, max(width, digits), fill))
		} else if text, ok := t.textField(directive[0]); ok {
			if strings.ContainsAny(flags, "^#") {
				text = strings.ToUpper(text)
			}
			out.WriteString(padField(text, flags, width, " "))
		} else {
			out.WriteString("%" + rest[:len(rest)-len(format)])
		}
	}
}

func padField(text, flags string, width int, fill string) string {
	switch {
	case strings.Contains(flags, "-"):
		return text
	case strings.Contains(flags, "_"):
		fill = " "
	case strings.Contains(flags, "0"):
		fill = "0"
	}
	return strings.Repeat(fill, max(width-len(text), 0)) + text
}

// Instant is the moment that t stands for, reading one that is not Aware as local time.
func (t DateTime) Instant() time.Time {
	if t.Aware {
		return t.Time
	}
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.Local)
}

// Naive returns what the clock shows at t, without a zone.
func Naive(t time.Time) DateTime {
	return DateTime{Time: time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond()/1000*1000, time.UTC)}
}

func (t DateTime) numericField(directive byte) (n int64, digits int, fill string, ok bool) {
	if directive == 's' {
		return t.Instant().Unix(), 1, " ", true
	}
	isoYear, isoWeek := t.ISOWeek()
	weekday, hour12 := int(t.Weekday()), (t.Hour()+11)%12+1
	for _, field := range [...]struct {
		directive byte
		n, digits int
		fill      string
	}{
		{'Y', t.Year(), 4, "0"}, {'y', t.Year() % 100, 2, "0"}, {'C', t.Year() / 100, 2, "0"},
		{'m', int(t.Month()), 2, "0"}, {'d', t.Day(), 2, "0"}, {'e', t.Day(), 2, " "}, {'j', t.YearDay(), 3, "0"},
		{'H', t.Hour(), 2, "0"}, {'k', t.Hour(), 2, " "}, {'I', hour12, 2, "0"}, {'l', hour12, 2, " "},
		{'M', t.Minute(), 2, "0"}, {'S', t.Second(), 2, "0"}, {'f', t.Nanosecond() / 1000, 6, "0"},
		{'w', weekday, 1, "0"}, {'u', (weekday+6)%7 + 1, 1, "0"},
		{'U', (t.YearDay() + 6 - weekday) / 7, 2, "0"}, {'W', (t.YearDay() + 6 - (weekday+6)%7) / 7, 2, "0"},
		{'G', isoYear, 4, "0"}, {'g', isoYear % 100, 2, "0"}, {'V', isoWeek, 2, "0"},
	} {
		if field.directive == directive {
			return int64(field.n), field.digits, field.fill, true
		}
	}
	return 0, 0, "", false
}

func (t DateTime) textField(directive byte) (string, bool) {
	const directives = "aAbhBcDxFpPrRTX"
	layouts := [len(directives)]string{
		"Mon", "Monday", "Jan", "Jan", "January", time.ANSIC, "01/02/06", "01/02/06", time.DateOnly,
		"PM", "pm", "03:04:05 PM", "15:04", time.TimeOnly, time.TimeOnly,
	}
	if i := strings.IndexByte(directives, directive); i >= 0 {
		return t.Format(layouts[i]), true
	} else if i := strings.IndexByte("nt%", directive); i >= 0 {
		return "\n\t%"[i : i+1], true
	}
	switch name, offset := t.Zone(); {
	case directive != 'z' && directive != 'Z':
		return "", false
	case !t.Aware:
		return "", true
	case directive == 'z':
		return t.Format("-0700"), true
	case name == "":
		return TimeZone{offset}.String(), true
	default:
		return name, true
	}
}
