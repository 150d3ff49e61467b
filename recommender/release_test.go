package recommender_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
)

func feedRevision(t *testing.T, r *recommender.Recommender, revision string, from, to time.Duration, use usage) {
	for since := from; since < to; since += step {
		cores, bytes := use(since)
		s := sample(since, cores, bytes)
		s.Revision = revision
		require.NoError(t, r.Observe(named(web, revision), s))
	}
}

// weekdays is scale cores and GiB, but a third of that at weekends.
func weekdays(scale float64) usage {
	return func(since time.Duration) (float64, float64) {
		if since%week >= 5*day {
			return scale / 3, scale * gi / 3
		}
		return scale, scale * gi
	}
}

func TestAClearFallAfterAReleaseIsFollowedWithinThreeDays(t *testing.T) {
	for _, released := range []time.Duration{21 * day, 22*day + 15*time.Hour, 25*day + 20*time.Hour} {
		r := newRecommender(t, recommender.Config{})
		history := func() {
			feedRevision(t, r, "v1", 0, released, weekdays(3))
			feedRevision(t, r, "v2", released, released+3*day, weekdays(0.6))
		}
		history()
		history()
		for since := released + 3*day; since < released+20*day; since += day {
			assertSized(t, 0.6*gi, r.Recommend(web).Memory)
			assertSized(t, 0.6, r.Recommend(web).CPU)
			feedRevision(t, r, "v2", since, since+day, weekdays(0.6))
		}
	}
}

func TestAFallIsMeasuredAgainstTheRevisionBeforeIt(t *testing.T) {
	for _, tenure := range []time.Duration{4 * day, week} {
		r := newRecommender(t, recommender.Config{})
		feedRevision(t, r, "v1", 0, week, steady(1, 1000*mi))
		feedRevision(t, r, "v2", week, week+tenure, steady(1, 1800*mi))
		feedRevision(t, r, "v3", week+tenure, week+tenure+3*day, steady(1, 500*mi))
		assertSized(t, 500*mi, r.Recommend(web).Memory)
	}
}

func TestDailyReleasesDoNotHideAFall(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feedRevision(t, r, "v0", 0, 2*week, steady(1, 3*gi))
	for since := 2 * week; since < 2*week+3*day; since += 8 * time.Hour {
		feedRevision(t, r, fmt.Sprint(since), since, since+8*time.Hour, steady(1, gi))
	}
	assertSized(t, gi, r.Recommend(web).Memory)
}

func TestAReleaseThatChangesNothingKeepsEverything(t *testing.T) {
	const released = 2*week + 4*day + 22*time.Hour // on a Friday night
	with, without := newRecommender(t, recommender.Config{}), newRecommender(t, recommender.Config{})
	for r, second := range map[*recommender.Recommender]string{with: "v2", without: "v1"} {
		feedRevision(t, r, "v1", 0, released, weekdays(3))
		feedRevision(t, r, second, released, 3*week+time.Minute, weekdays(3))
	}
	assert.InEpsilon(t, without.Recommend(web).Memory.Target, with.Recommend(web).Memory.Target, 0.01)
	assert.InEpsilon(t, without.Recommend(web).CPU.Target, with.Recommend(web).CPU.Target, 0.01)
}

func TestARollbackFindsItsOldSize(t *testing.T) {
	t.Run("a larger one, before it has run", func(t *testing.T) {
		r := newRecommender(t, recommender.Config{})
		feedRevision(t, r, "v1", 0, week, steady(2, 3*gi))
		feedRevision(t, r, "v2", week, 5*week, steady(0.5, 600*mi))
		assertSized(t, 600*mi, r.Recommend(web).Memory)
		got, err := r.Ask(recommender.Query{Container: web, Revision: "v1"})
		require.NoError(t, err)
		assertSized(t, 3*gi, got.Memory)
		assert.Equal(t, recommender.DriverRelease, got.Memory.Driver)

		feedRevision(t, r, "v1", 5*week, 5*week+step, steady(0.1, 100*mi))
		assertSized(t, 2, r.Recommend(web).CPU)
	})
	t.Run("a smaller one, within days", func(t *testing.T) {
		r := newRecommender(t, recommender.Config{})
		feedRevision(t, r, "v1", 0, 2*week, steady(0.5, 600*mi))
		feedRevision(t, r, "v2", 2*week, 2*week+day, steady(2, 3*gi))
		assertSized(t, 3*gi, r.Recommend(web).Memory)
		feedRevision(t, r, "v1", 2*week+day, 2*week+4*day, steady(0.5, 600*mi))
		assertSized(t, 600*mi, r.Recommend(web).Memory)
		assertSized(t, 0.5, r.Recommend(web).CPU)
	})
}
