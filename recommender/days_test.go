package recommender

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestADayKeepsItsNumberHoweverManyPeriodsItGets(t *testing.T) {
	for _, number := range []int32{0, lastInstant.day()} {
		var d days
		for range 3 * maxDayPeriods {
			d.addPeriod(number, 2)
		}
		assert.Equal(t, []daySummary{{stamp: stampOf(number, maxDayPeriods), mean: 2}}, d.latest(keptDays))
		assert.Equal(t, number, d.entries[0].day())
	}
}
