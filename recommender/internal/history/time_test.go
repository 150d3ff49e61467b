package history

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

func TestTheDecayDateCrossesAGapByADayEachPeriod(t *testing.T) {
	var c DecayDate
	start := timeline.DayStart(100)
	assert.Equal(t, start, c.date(start+timeline.Minute))
	later := start + 3*timeline.Day
	assert.EqualValues(t, 101, c.date(later).Day())
	assert.EqualValues(t, 101, c.date(later+timeline.Minute).Day())
	assert.EqualValues(t, 102, c.date(later+timeline.Period).Day())
	assert.Equal(t, later+timeline.Hour, c.date(later+timeline.Hour))
	assert.Equal(t, start-timeline.Day, c.date(start-timeline.Day), "backfill keeps its own date")
}
