package recommender_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/recommender"
)

func TestALoadOnALongScheduleIsFoundInWhateverOrderItsTimesCome(t *testing.T) {
	const gap = 20 * day
	scheduled := pods{web: func(since time.Duration) (float64, float64) {
		if since%gap > 2*day && since%gap < 2*day+2*time.Hour {
			return 3, 3000 * mi
		}
		return 0.2, 300 * mi
	}}
	for _, order := range [][]time.Duration{{2 * gap, gap, 0}, {2 * gap, 0, gap}, {0, 2 * gap, gap}} {
		r := newRecommender(t, recommender.Config{})
		for _, from := range order {
			feed(t, r, from, from+gap, scheduled)
		}
		assertSized(t, 3, r.Recommend(web).CPU)
		assertSized(t, 3000*mi, r.Recommend(web).Memory)
		assert.Positive(t, r.Backfilled())
	}
}
