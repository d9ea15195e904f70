package table

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/planlab/planlab/internal/abort"
	"github.com/planlab/planlab/logical/value"
)

// legacyCalendar records which values of a Parquet file count days in the Julian calendar before 1582-10-15, as Spark 2 and
// the LEGACY rebase mode of later releases write them. Such a value is rebased to the date that its writer showed.
type legacyCalendar struct {
	// hasDates applies to DATE and TIMESTAMP columns, and hasInt96 to INT96 columns.
	hasDates, hasInt96 bool
	// zone is the writer's time zone.
	zone string
}

// detectLegacyCalendar applies Spark's rules to a file's metadata. defaultZone is used if the file names no zone.
func detectLegacyCalendar(keyValues metadata.KeyValueMetadata, defaultZone *time.Location) legacyCalendar {
	findValue := func(key string) *string { return keyValues.FindValue("org.apache.spark." + key) }
	version := findValue("version")
	if version == nil {
		return legacyCalendar{}
	}
	calendar := legacyCalendar{
		hasDates: strings.HasPrefix(*version, "2.") || findValue("legacyDateTime") != nil,
		hasInt96: strings.HasPrefix(*version, "2.") || strings.HasPrefix(*version, "3.0.") || findValue("legacyINT96") != nil,
		zone:     defaultZone.String(),
	}
	if zone := findValue("timeZone"); zone != nil {
		calendar.zone = *zone
	}
	return calendar
}

// rebaseDays converts days after 1970-01-01 to the Gregorian date with the same year, month and day as their Julian date.
func rebaseDays(days int64) int64 {
	const (
		gregorianStartDays = -141_427 // 1582-10-15
		julianMarch1Year0  = -719_470
		daysPerFourYears   = 4*365 + 1
	)
	if days >= gregorianStartDays {
		return days
	}
	// Years start in March here, so that a leap day is the last of its year.
	days -= julianMarch1Year0
	year := value.FloorDiv(4*days+3, daysPerFourYears)
	dayOfYear := days - value.FloorDiv(year*daysPerFourYears, 4)
	return value.DateOf(time.Date(int(year), time.March, 1+int(dayOfYear), 0, 0, 0, 0, time.UTC)).Int()
}

// rebaseMicros is rebaseDays for an instant. Before 1900 the writer's zone had other offsets than it has in
// the time zone database, so it throws an error for such an instant unless the zone is UTC.
func (c legacyCalendar) rebaseMicros(micros int64) int64 {
	const year1900Days = -25_567
	days := value.FloorDiv(micros, value.MicrosPerDay)
	if days >= year1900Days {
		return micros
	}
	if !slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"}, c.zone) {
		abort.Throw(fmt.Errorf("a timestamp before 1900 in Spark's legacy calendar is supported only in UTC, and the writer's time zone is %s", c.zone))
	}
	return micros + (rebaseDays(days)-days)*value.MicrosPerDay
}
