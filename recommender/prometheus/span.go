package prometheus

import (
	"strconv"
	"time"

	"github.com/prometheus/common/model"
)

// Times and lengths of time are both in Prometheus's milliseconds.
const (
	second model.Time = 1000
	minute            = 60 * second
	hour              = 60 * minute
	day               = 24 * hour
)

func millis(d time.Duration) model.Time { return model.Time(d.Milliseconds()) }

func duration(length model.Time) time.Duration { return time.Duration(length) * time.Millisecond }

func seconds(length model.Time) float64 { return float64(length) / float64(second) }

func utc(t model.Time) time.Time { return time.UnixMilli(int64(t)).UTC() }

// unixTime reads the value of a series that holds a time.
func unixTime(value model.SampleValue) model.Time {
	return model.Time(float64(value)*float64(second) + 0.5)
}

func floorTo(t, unit model.Time) model.Time { return t - t%unit }

func ceilTo(t, unit model.Time) model.Time { return floorTo(t+unit-1, unit) }

// span is the time after from, up to and including to. A point on a boundary
// therefore belongs to one span only.
type span struct{ from, to model.Time }

func (s span) length() model.Time { return s.to - s.from }

func (s span) holds(t model.Time) bool { return s.from < t && t <= s.to }

func (s span) widened(margin model.Time) span { return span{s.from - margin, s.to + margin} }

// halves cuts a span of two units or more at a multiple of unit.
func (s span) halves(unit model.Time) (early, late span) {
	middle := s.from + floorTo(s.length()/2, unit)
	return span{s.from, middle}, span{middle, s.to}
}

// cut divides the span at the multiples of unit.
func (s span) cut(unit model.Time) []span {
	var spans []span
	for from := s.from; from < s.to; {
		to := min(floorTo(from, unit)+unit, s.to)
		spans = append(spans, span{from, to})
		from = to
	}
	return spans
}

// over returns a range selector.
func over(selector string, length model.Time) string {
	return selector + "[" + strconv.FormatInt(int64(length), 10) + "ms]"
}
