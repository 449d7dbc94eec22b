package method

import (
	"math"
	"slices"
	"strings"
	"time"

	"playc/ir/value"
	"playc/ir/value/pytime"
)

// unixOrdinal is the ordinal of 1970-01-01, where 0001-01-01 is 1.
const unixOrdinal = 719163

func dateOf(t time.Time) value.Date {
	return value.Date{Time: time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)}
}

func (c *call) onDateTime(t value.DateTime) value.Value {
	switch c.name {
	case "astimezone":
		c.signature("tz=")
		if zone := c.zone(0); zone != nil {
			return value.DateTime{Time: t.Instant().In(zone), Aware: true}
		}
		return value.DateTime{Time: t.Instant().In(time.FixedZone(t.Instant().Local().Zone())), Aware: true}
	case "isoformat":
		c.signature("sep= timespec=")
		return c.iso(t, c.text(0, "T"), c.text(1, "auto"))
	case "strptime":
		c.signature("text format")
		parsed, err := pytime.Strptime(c.text(0, ""), c.text(1, ""))
		c.check(err)
		return parsed
	case "date", "time", "timestamp", "tzname", "utcoffset":
		c.signature("")
		return dateTimeFact(c.name, t)
	}
	return c.onDate(t, true)
}

func dateTimeFact(method string, t value.DateTime) value.Value {
	switch _, offset := t.Zone(); {
	case method == "date":
		return dateOf(t.Time)
	case method == "time":
		_, clock, _ := strings.Cut(value.DateTime{Time: t.Time}.ISO("T"), "T")
		return value.String(clock)
	case method == "timestamp":
		return value.Float(float64(t.Instant().UnixMicro()) / 1e6)
	case !t.Aware:
		return value.None
	case method == "tzname":
		return value.String(value.Strftime(t, "%Z"))
	default:
		return value.NewTimeDelta(time.Duration(offset) * time.Second)
	}
}

// zone returns nil for None.
func (c *call) zone(i int) *time.Location {
	zone, ok := c.arg(i).(value.TimeZone)
	if ok {
		return time.FixedZone("", zone.Offset)
	}
	if c.arg(i) != value.None {
		c.fail("tzinfo argument must be None or a time zone, not %s", c.arg(i).TypeName())
	}
	return nil
}

func (c *call) iso(t value.DateTime, separator, precision string) value.Value {
	i := slices.Index([]string{"hours", "minutes", "seconds", "milliseconds", "microseconds"}, precision)
	if precision == "auto" {
		return value.String(t.ISO(separator))
	} else if i < 0 {
		return c.fail("unknown timespec value")
	}
	layout := "15:04:05.000000"[:[...]int{2, 5, 8, 12, 15}[i]]
	if t.Aware {
		layout += "-07:00"
	}
	return value.String(t.Format(time.DateOnly) + separator + t.Format(layout))
}

// onDate runs the methods that dates and datetimes share.
func (c *call) onDate(t value.DateTime, withTime bool) value.Value {
	switch c.name {
	case "strftime":
		c.signature("format=")
		return value.String(value.Strftime(t, c.text(0, "")))
	case "replace", "fromisoformat", "fromordinal", "fromtimestamp", "utcfromtimestamp":
		made := c.makeDate(t, withTime)
		if made.Year() < 1 || made.Year() > 9999 {
			c.fail("year %d is out of range", made.Year())
		}
		if withTime {
			return made
		}
		return dateOf(made.Time)
	}
	weekday := (int(t.Weekday()) + 6) % 7
	switch c.signature(""); c.name {
	case "isoformat":
		return value.String(t.Format(time.DateOnly))
	case "ctime":
		return value.String(t.Format(time.ANSIC))
	case "weekday":
		return value.Int(weekday)
	case "isoweekday":
		return value.Int(weekday + 1)
	case "toordinal":
		return value.Int(dateOf(t.Time).Unix()/86400 + unixOrdinal)
	case "isocalendar":
		year, week := t.ISOWeek()
		return value.NewNamedTuple([]string{"year", "week", "weekday"}, ints(year, week, weekday+1)...)
	}
	fields := []string{"tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"}
	return value.NewNamedTuple(fields, ints(t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), weekday, t.YearDay(), -1)...)
}

func ints(numbers ...int) []value.Value {
	values := make([]value.Value, len(numbers))
	for i, n := range numbers {
		values[i] = value.Int(n)
	}
	return values
}

func (c *call) makeDate(t value.DateTime, withTime bool) value.DateTime {
	switch c.name {
	case "replace":
		return c.replaceFields(t, withTime)
	case "fromordinal":
		c.signature("ordinal")
		return value.Naive(time.Unix(int64(c.int(0, 1)-unixOrdinal)*86400, 0).UTC())
	case "fromisoformat":
		c.signature("text")
		return c.parseISO(c.text(0, ""))
	}
	c.signature("timestamp tz=")
	seconds, ok := value.AsFloat(c.arg(0))
	if !ok || !(math.Abs(seconds) < 1e12) {
		c.fail("%s() needs a number of seconds", c.name)
		return t
	}
	moment := time.UnixMicro(int64(math.RoundToEven(seconds * 1e6)))
	if zone := c.zone(1); zone != nil {
		return value.DateTime{Time: moment.In(zone), Aware: true}
	} else if c.name == "utcfromtimestamp" {
		moment = moment.UTC()
	}
	return value.Naive(moment)
}

func (c *call) parseISO(text string) value.DateTime {
	for _, clock := range []string{"", "T15:04:05", "T15:04", "T15"} {
		for _, zone := range []string{"", "Z07:00", "Z0700"} {
			if t, err := time.Parse(time.DateOnly+clock+zone, strings.Replace(text, " ", "T", 1)); err == nil {
				_, offset := t.Zone()
				return value.DateTime{Time: t.In(time.FixedZone("", offset)).Truncate(time.Microsecond), Aware: zone != ""}
			}
		}
	}
	c.fail("invalid isoformat string: '%s'", text)
	return value.DateTime{}
}

func (c *call) replaceFields(t value.DateTime, withTime bool) value.DateTime {
	if withTime {
		c.signature("year= month= day= hour= minute= second= microsecond= tzinfo=")
	} else {
		c.signature("year= month= day=")
	}
	fields := func(t time.Time) []int {
		return []int{t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond() / 1000}
	}
	f, zone := fields(t.Time), t.Location()
	for i := range f {
		f[i] = c.int(i, f[i])
	}
	if c.has(7) {
		if zone = c.zone(7); zone == nil {
			zone, t.Aware = time.UTC, false
		} else {
			t.Aware = true
		}
	}
	if t.Time = time.Date(f[0], time.Month(f[1]), f[2], f[3], f[4], f[5], f[6]*1000, zone); !slices.Equal(f, fields(t.Time)) {
		c.fail("replace(): a field is out of range")
	}
	return t
}
