// Package pytime reads dates as Python's datetime.strptime does, in the C locale.
//
// A format becomes a regular expression with one group for each directive, since
// fields of one or two digits may touch and only backtracking tells them apart.
package pytime

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"playc/ir/value"
	"playc/ir/value/pyre"
	"playc/ir/value/pystr"
)

const (
	months   = "january|february|march|april|may|june|july|august|september|october|november|december"
	weekdays = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
	// A name's position follows from its first three letters.
	shortMonths   = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
	shortWeekdays = "mon|tue|wed|thu|fri|sat|sun"
)

func directivePattern(directive byte) string {
	switch directive {
	case 'Y', 'G':
		return `\d{4}`
	case 'y':
		return `\d\d`
	case 'm':
		return `1[0-2]|0?[1-9]`
	case 'I', 'l':
		return `1[0-2]|[0 ]?[1-9]`
	case 'd', 'e':
		return `3[01]|[12]\d|[0 ]?[1-9]`
	case 'H', 'k':
		return `2[0-3]|[01 ]?\d`
	case 'M':
		return `[0-5]?\d`
	case 'S':
		return `6[01]|[0-5]?\d`
	case 'f':
		return `\d{1,6}`
	case 'j':
		return `36[0-6]|3[0-5]\d|[12]\d\d|0?[1-9]\d|0{0,2}[1-9]`
	case 'U', 'W', 'V':
		return `5[0-3]|[0-4]?\d`
	case 'w':
		return `[0-6]`
	case 'u':
		return `[1-7]`
	case 'B':
		return months
	case 'b', 'h':
		return shortMonths
	case 'A':
		return weekdays
	case 'a':
		return shortWeekdays
	case 'p', 'P':
		return "am|pm"
	case 'z':
		return `[+-]\d\d:?[0-5]\d(?::?[0-5]\d)?|(?-i:Z)`
	case 'Z':
		year := time.Now().Year()
		winter, _ := time.Date(year, time.January, 1, 0, 0, 0, 0, time.Local).Zone()
		summer, _ := time.Date(year, time.July, 1, 0, 0, 0, 0, time.Local).Zone()
		return "utc|gmt|" + pyre.Escape(winter) + "|" + pyre.Escape(summer)
	}
	return ""
}

// translate returns the pattern for a format, and the directive of each group.
func translate(format string) (pattern string, directives []byte, err error) {
	format = strings.NewReplacer("%%", "%%", "%c", "%a %b %d %H:%M:%S %Y", "%x", "%m/%d/%y", "%X", "%H:%M:%S",
		"%T", "%H:%M:%S", "%R", "%H:%M", "%r", "%I:%M:%S %p").Replace(format)
	for i := 0; i < len(format); i++ {
		if c := format[i]; c < 0x80 && pystr.IsSpace(rune(c)) {
			pattern = strings.TrimSuffix(pattern, `\s+`) + `\s+`
			continue
		} else if c != '%' {
			pattern += pyre.Escape(format[i : i+1])
			continue
		}
		if i = len(format) - len(strings.TrimLeft(format[i+1:], "-_^#0123456789OE")); i == len(format) {
			return "", nil, fmt.Errorf("stray %% in format '%s'", format)
		}
		switch group := directivePattern(format[i]); {
		case format[i] == '%':
			pattern += "%"
		case group == "":
			return "", nil, fmt.Errorf("'%c' is a bad directive in format '%s'", format[i], format)
		default:
			pattern, directives = pattern+"("+group+")", append(directives, format[i])
		}
	}
	return pattern, directives, nil
}

// Strptime is datetime.strptime.
func Strptime(text, format string) (value.DateTime, error) {
	pattern, directives, err := translate(format)
	if err != nil {
		return value.DateTime{}, err
	}
	re, err := pyre.Compile(pattern, pyre.IgnoreCase)
	if err != nil {
		return value.DateTime{}, err
	}
	m, err := re.Match(text)
	if m == nil || m.End() < len(text) {
		return value.DateTime{}, cmp.Or(err, fmt.Errorf("time data '%s' does not match format '%s'", text, format))
	}
	f := fields{year: 1900, month: 1, day: 1, weekday: -1}
	for i, directive := range directives {
		f.set(directive, strings.ToLower(strings.TrimSpace(m.Group(i+1))))
	}
	return f.dateTime()
}

type fields struct {
	year, month, day, yearDay    int
	hour, minute, second, micros int
	twelveHour, afternoon        bool
	week, weekday                int  // Monday is 0
	weekKind                     byte // the directive that gave week
	zone                         *time.Location
}

func (f *fields) set(directive byte, text string) {
	n, _ := strconv.Atoi(text)
	switch directive {
	case 'Y', 'G':
		f.year = n
	case 'y':
		f.year = 1969 + (n+31)%100
	case 'm':
		f.month = n
	case 'B', 'b', 'h':
		f.month = strings.Index(shortMonths, text[:3])/4 + 1
	case 'd', 'e':
		f.day = n
	case 'H', 'k', 'I', 'l':
		f.hour, f.twelveHour = n, directive == 'I' || directive == 'l'
	case 'p', 'P':
		f.afternoon = text == "pm"
	case 'M':
		f.minute = n
	case 'S':
		f.second = n
	case 'f':
		f.micros, _ = strconv.Atoi((text + "00000")[:6])
	case 'j':
		f.yearDay = n
	case 'U', 'W', 'V':
		f.week, f.weekKind = n, directive
	case 'w', 'u':
		f.weekday = (n + 6) % 7
	case 'A', 'a':
		f.weekday = strings.Index(shortWeekdays, text[:3]) / 4
	case 'z':
		n, _ = strconv.Atoi((strings.ReplaceAll(text, ":", "") + "000000")[:7])
		f.zone = time.FixedZone("", n/10000*3600+n/100%100*60+n%100)
	}
}

func (f *fields) dateTime() (value.DateTime, error) {
	if f.twelveHour {
		if f.hour %= 12; f.afternoon {
			f.hour += 12
		}
	}
	on := func(month, day int) value.DateTime {
		zone := cmp.Or(f.zone, time.UTC)
		return value.DateTime{Time: time.Date(f.year, time.Month(month), day, f.hour, f.minute, f.second, f.micros*1000, zone), Aware: f.zone != nil}
	}
	switch t := on(f.month, f.day); {
	case f.year == 0 || f.second > 59:
		return t, fmt.Errorf("the year or the second is out of range")
	case f.yearDay > 0:
		return on(1, f.yearDay), nil
	case f.weekKind != 0 && f.weekday >= 0:
		return on(1, f.dayFromWeek(int(on(1, 1).Weekday()+6)%7)), nil
	case t.Day() != f.day:
		return t, fmt.Errorf("day %d is out of range for month %d of %d", f.day, f.month, f.year)
	default:
		return t, nil
	}
}

// dayFromWeek counts from the first of January, whose weekday is newYear.
func (f *fields) dayFromWeek(newYear int) int {
	weekday := f.weekday
	if f.weekKind == 'U' {
		weekday, newYear = (weekday+1)%7, (newYear+1)%7
	}
	weeks := f.week
	// The week that holds the first of January is week 1 if it starts the year, or for ISO if it holds a Thursday.
	if f.weekKind == 'V' && newYear <= 3 || newYear == 0 && weeks > 0 {
		weeks--
	}
	return 1 + 7*weeks + weekday - newYear
}
