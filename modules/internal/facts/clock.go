package facts

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"playc/ir/value"
)

func (g *gatherer) dateTime(facts *value.Dict) {
	facts.Set("date_time", describeTime(time.Now().In(g.zone())))
}

// zone is read afresh: Go keeps the one that it first saw, and a task may have changed it since.
func (g *gatherer) zone() *time.Location {
	if name, set := g.h.Env.Lookup("TZ"); set {
		if zone, err := time.LoadLocation(strings.TrimPrefix(name, ":")); err == nil {
			return zone
		}
	}
	rules, _ := g.tree.Raw("/etc/localtime")
	if zone, err := time.LoadLocationFromTZData("Local", []byte(rules)); err == nil {
		return zone
	}
	return time.UTC
}

func describeTime(now time.Time) *value.Dict {
	zone, _ := now.Zone()
	summer := zone
	for _, month := range [...]time.Month{time.January, time.July} {
		if day := time.Date(now.Year(), month, 1, 0, 0, 0, 0, now.Location()); day.IsDST() {
			summer, _ = day.Zone()
		}
	}
	sinceMonday := (int(now.Weekday()) + 6) % 7
	epoch, compact := strconv.FormatInt(now.Unix(), 10), now.Format("20060102T150405")
	return textDict("year", now.Format("2006"), "month", now.Format("01"), "weekday", now.Weekday().String(),
		"weekday_number", strconv.Itoa(int(now.Weekday())), "weeknumber", fmt.Sprintf("%02d", (now.YearDay()+6-sinceMonday)/7),
		"day", now.Format("02"), "hour", now.Format("15"), "minute", now.Format("04"), "second", now.Format("05"),
		"epoch", epoch, "epoch_int", epoch, "date", now.Format(time.DateOnly), "time", now.Format(time.TimeOnly),
		"iso8601_micro", now.UTC().Format("2006-01-02T15:04:05.000000Z"), "iso8601", now.UTC().Format("2006-01-02T15:04:05Z"),
		"iso8601_basic", fmt.Sprintf("%s%06d", compact, now.Nanosecond()/1000), "iso8601_basic_short", compact,
		"tz", zone, "tz_dst", summer, "tz_offset", now.Format("-0700"))
}
