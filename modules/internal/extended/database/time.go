package database

import (
	"math"
	"time"

	"playc/ir/value"
)

// Milliseconds is the time since start, as the results of queries give it.
func Milliseconds(start time.Time) value.Float {
	return value.Float(math.Round(float64(time.Since(start))/100) / 1e4)
}

// ISOTime respells a timestamp of SQL as Python does. Anything else stays as it is.
func ISOTime(text string) string {
	if t, err := time.Parse(time.DateTime, text); err == nil {
		return value.Naive(t).ISO("T")
	}
	for _, zone := range [...]string{"-07", "-07:00", "-07:00:00"} {
		if t, err := time.Parse(time.DateTime+zone, text); err == nil {
			return value.DateTime{Time: t, Aware: true}.ISO("T")
		}
	}
	return text
}

// Span spells a number of days and a time as Python's timedelta does. The days may be more than a Duration holds.
func Span(days int64, clock time.Duration) string {
	const day = 24 * time.Hour
	days, clock = days+int64(clock/day), clock%day
	if clock < 0 {
		days, clock = days-1, clock+day
	}
	text := value.Text(value.NewTimeDelta(clock))
	switch days {
	case 0:
		return text
	case 1, -1:
		return value.Text(value.Int(days)) + " day, " + text
	}
	return value.Text(value.Int(days)) + " days, " + text
}

// Clock reads [-]HH:MM:SS[.ffffff], whose hours may be over 24.
func Clock(text string) (time.Duration, bool) {
	spelt, units := []byte(text+"s"), "hm"
	for i, c := range spelt {
		if c == ':' && units != "" {
			spelt[i], units = units[0], units[1:]
		}
	}
	clock, err := time.ParseDuration(string(spelt))
	return clock, err == nil && units == ""
}
