package trace

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	errNotTime     = errors.New("is not Unix seconds or milliseconds, RFC 3339 or like 2026-01-05 09:00:00")
	errDayOrder    = errors.New("does not say whether day or month comes first; write dates like 2026-01-05 09:00:00")
	errTimeRange   = errors.New("is outside the years 1970 to 2200; a number must be Unix seconds or milliseconds")
	errCompactDate = errors.New("looks like a date without dashes, which would be read as Unix time; write it like 2026-01-05 09:00:00")

	yearFirst = regexp.MustCompile(`^(\d{4})[-/.](\d\d?)[-/.](\d\d?)[Tt ]?`)
	yearLast  = regexp.MustCompile(`^\d\d?[-/.]\d\d?[-/.]\d\d`)
	// roundedNumber is how a spreadsheet saves a number too wide for its cell.
	roundedNumber = regexp.MustCompile(`^\d[.,]\d{1,5}E\+\d\d$`)
)

const (
	// lastSecond is the start of the year 2200.
	lastSecond = 7_258_118_400
	// firstMillisecond is in 1973 as milliseconds, and in 5138 as seconds.
	firstMillisecond = 1e11
	// Spreadsheets count days, and these are their 1982 and 2064.
	firstSerialDay, lastSerialDay = 30_000, 60_000
)

type timeParser struct {
	// Rows of one time tend to come together, so the last result is kept.
	text                 string
	at                   time.Time
	isRounded, isCompact bool

	serial, rounded, compact suspects
}

func (p *timeParser) parse(text string, line int) (time.Time, error) {
	if text != p.text || text == "" {
		at, err := parseTime(text)
		if err != nil {
			return at, err
		}
		p.text, p.at = text, at
		p.isRounded = strings.Contains(text, "E+") && roundedNumber.MatchString(text)
		p.isCompact = isCompactDate(text)
	}
	if p.isCompact {
		p.compact.add(colTime, text, line)
	}
	if seconds := p.at.Unix(); seconds >= firstSerialDay && seconds <= lastSerialDay {
		p.serial.add(colTime, text, line)
	}
	if p.isRounded {
		p.rounded.add(colTime, text, line)
	}
	return p.at, nil
}

// finish refuses times that are each possible, but all together show that the
// column is not in Unix time.
func (p *timeParser) finish(rows int) error {
	switch rows {
	case p.serial.count:
		return p.serial.blame("looks like a spreadsheet's day number; format the column like 2026-01-05 09:00:00")
	case p.rounded.count:
		return p.rounded.blame("has lost digits in a spreadsheet; format the column as whole numbers")
	case p.compact.count:
		return p.compact.blame(errCompactDate.Error())
	}
	return nil
}

// isCompactDate reports whether text is like 20260105, with or without a time of day.
func isCompactDate(text string) bool {
	const layout = "20060102150405"
	if !strings.HasPrefix(text, "20") || len(text) < len("20060102") || len(text) > len(layout) {
		return false
	}
	_, err := time.Parse(layout[:len(text)], text)
	return err == nil
}

func parseTime(text string) (time.Time, error) {
	if text == "" || len(text) > maxValueSize {
		return time.Time{}, errNotTime
	}
	at, err := parseDate(text)
	if err == nil && (at.Unix() < 0 || at.Unix() >= lastSecond) {
		err = errTimeRange
	}
	return at, err
}

func parseDate(text string) (time.Time, error) {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return fromUnix(float64(whole))
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, nil
	}
	if at, err := time.Parse(time.DateTime, text); err == nil {
		return at, nil
	}
	if digits, unit := splitUnit(text); unit == "" {
		if number, _, err := parseDigits(digits, '.'); err == nil {
			return fromUnix(number)
		}
	}
	if yearLast.MatchString(text) {
		return time.Time{}, errDayOrder
	}
	return parseLooseDate(text)
}

func fromUnix(number float64) (time.Time, error) {
	switch {
	case number >= lastSecond*1000 || number < 0:
		return time.Time{}, errTimeRange
	case number >= firstMillisecond:
		return time.UnixMicro(int64(math.Round(number * 1e3))), nil
	}
	return time.UnixMicro(int64(math.Round(number * 1e6))), nil
}

// parseLooseDate takes the other spellings that have one meaning only.
func parseLooseDate(text string) (time.Time, error) {
	text = strings.TrimSuffix(strings.ToUpper(text), " UTC")
	text = strings.TrimSpace(yearFirst.ReplaceAllString(text, "$1-$2-$3 "))
	for _, date := range [...]string{"2006-1-2", "2 Jan 2006", "Jan 2, 2006"} {
		for _, clock := range [...]string{" 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", ""} {
			for _, zone := range [...]string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
				if at, err := time.Parse(date+clock+zone, text); err == nil {
					return at, nil
				}
			}
		}
	}
	return time.Time{}, errNotTime
}
