package certs

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"playc/modules/internal/extended/pki/der"
)

const timeLayout = "20060102150405Z"

// FormatTime writes a time as tasks and results have it.
func FormatTime(t time.Time) string { return t.UTC().Format(timeLayout) }

// ParseTime reads the argument of a parameter: a time such as 20300101120000Z, or one relative to now such as +1w2d.
func ParseTime(text, parameter string, now time.Time) (time.Time, error) {
	if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
		seconds, ok := parseSpan(strings.ToLower(strings.TrimSuffix(text[1:], "\n")))
		if text[0] == '-' {
			seconds = -seconds
		}
		// A time.Duration ends at 292 years.
		if t := time.Unix(now.Unix()+seconds, int64(now.Nanosecond())).UTC(); ok && t.Year() > 0 && t.Year() < 10000 {
			return t, nil
		}
		return now, fmt.Errorf(`The timespec "%s" for %s is invalid`, text, parameter)
	}
	for _, layout := range [...]string{timeLayout, "200601021504Z", "20060102150405-0700", "200601021504-0700"} {
		if t, err := time.Parse(layout, strings.ToUpper(text)); err == nil && len(text) == len(layout) && t.UTC().Year() < 10000 {
			return t.UTC(), nil
		}
	}
	return now, fmt.Errorf(`The time spec "%s" for %s is invalid`, text, parameter)
}

// parseSpan reads numbers with units, from the largest unit down. A bare number at the end is seconds.
func parseSpan(text string) (seconds int64, ok bool) {
	if ok = text != ""; strings.TrimRight(text, "0123456789") != text {
		text += "s"
	}
	for i, unit := range [...]string{"w", "d", "h", "m", "s"} {
		if digits, rest, found := strings.Cut(text, unit); found {
			count, err := strconv.ParseUint(digits, 10, 40)
			seconds += int64(count) * [...]int64{7 * 86400, 86400, 3600, 60, 1}[i]
			text, ok = rest, ok && err == nil
		}
	}
	return seconds, ok && text == ""
}

func readTime(n der.Node) time.Time {
	text := string(n.Body)
	switch {
	case n.Tag() != der.UTCTime:
		n.Expect(n.Tag() == der.GeneralizedTime)
	case text < "50":
		text = "20" + text
	default:
		text = "19" + text
	}
	t, err := time.Parse(timeLayout, text)
	n.Expect(err == nil && len(text) == len(timeLayout))
	return t
}

func encodeTime(t time.Time) []byte {
	text := []byte(FormatTime(t))
	if t.UTC().Year() >= 2050 {
		return der.Encode(der.GeneralizedTime, text)
	}
	return der.Encode(der.UTCTime, text[2:])
}
