package recommender_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/memory"
)

var followingTheClock = recommender.Policy{CPU: recommender.ResourcePolicy{FollowClock: new(true)}}

func officeHours(since time.Duration) (cores, bytes float64) {
	if inOfficeHours(since) {
		return 2, gi
	}
	return 0.2, gi / 2
}

func askAt(t *testing.T, r *recommender.Recommender, since time.Duration) recommender.Recommendation {
	got, err := r.Ask(recommender.Query{Container: web, Time: monday.Add(since)})
	require.NoError(t, err)
	requireOrdered(t, got)
	return got
}

// followed returns the CPU that was asked for before each hour, and checks that it covered the hour.
func followed(t *testing.T, r *recommender.Recommender, from, to time.Duration, use usage) (requests []float64) {
	for since := from; since < to; since += time.Hour {
		got := askAt(t, r, since)
		cores, _ := use(since)
		require.GreaterOrEqual(t, got.CPU.Target, cores, "at %v", since)
		require.Equal(t, r.Recommend(web).Memory, got.Memory)
		requests = append(requests, got.CPU.Target)
		feed(t, r, since, since+time.Hour, pods{web: use})
	}
	return requests
}

func TestTheClockLowersCPUAtNightAndRaisesItAheadOfTheMorning(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: followingTheClock})
	feed(t, r, 0, week, pods{web: officeHours})
	requests := followed(t, r, week, 3*week, officeHours)
	for today := range slices.Chunk(requests, 24) {
		assert.Less(t, today[2], 0.6)
		assert.Greater(t, today[8], 2.0)
		assert.Less(t, today[22], 0.6)
	}
	steps := slices.CompactFunc(requests, func(a, b float64) bool { return 0.92*max(a, b) <= min(a, b) }) // which is no resize
	assert.LessOrEqual(t, len(steps), 1+2*14, "%v", steps)
	assert.Equal(t, recommender.DriverClock, askAt(t, r, 3*week+2*time.Hour).CPU.Driver)
}

func TestAnyHourOfTheComingWeekCanBeAskedAboutAndNothingChanges(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: followingTheClock})
	feed(t, r, 0, week+12*time.Hour, pods{web: officeHours})
	before := askAt(t, r, week+12*time.Hour)
	assert.Less(t, askAt(t, r, week+2*day+time.Hour).CPU.Target, 0.6)
	assert.Greater(t, askAt(t, r, week+2*day+10*time.Hour).CPU.Target, 2.0)
	assert.Equal(t, before, askAt(t, r, week+12*time.Hour))
	for _, outside := range []time.Duration{time.Hour, 3*week + time.Hour} {
		assert.Equal(t, r.Recommend(web), askAt(t, r, outside))
	}
}

func TestTheClockCoversALoadThatComesOnFewDays(t *testing.T) {
	for _, period := range []time.Duration{week, 10 * day} {
		use := bursting(period, 2*time.Hour, steady(0.2, gi), steady(4, gi))
		r := newRecommender(t, recommender.Config{Policy: followingTheClock})
		feed(t, r, day, 3*period+day, pods{web: use})
		assert.Less(t, slices.Min(followed(t, r, 3*period+day, 5*period+day, use)), 1.2)
	}
}

func TestAnUnexpectedLoadIsFollowedWithinTheHour(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: followingTheClock})
	const night = week + time.Hour
	feed(t, r, 0, night, pods{web: officeHours})
	feed(t, r, night, night+time.Hour-step, pods{web: steady(1.5, gi)})
	assertSized(t, 1.5, askAt(t, r, night+time.Hour-step).CPU)
}

func TestTheAnswerStaysFlatWhereTheClockHasNothingToFollow(t *testing.T) {
	for name, tc := range map[string]struct {
		policy recommender.Policy
		seen   time.Duration
		use    usage
	}{
		"steady":              {followingTheClock, week, steady(1, gi)},
		"without that policy": {recommender.Policy{}, week, officeHours},
	} {
		r := newRecommender(t, recommender.Config{Policy: tc.policy})
		feed(t, r, 0, tc.seen, pods{web: tc.use})
		for ahead := time.Duration(0); ahead < day; ahead += time.Hour {
			require.Equal(t, r.Recommend(web), askAt(t, r, tc.seen+ahead), name)
		}
	}
}

func TestTheHoursSurviveARestartAndAGap(t *testing.T) {
	config := recommender.Config{Policy: followingTheClock, Store: memory.New()}
	r, restarted := newRecommender(t, config), newRecommender(t, config)
	require.NoError(t, r.Load(t.Context()))
	const stop = week + 15*time.Minute
	feed(t, r, 0, stop, pods{web: officeHours})
	require.NoError(t, r.Save(t.Context()))
	require.NoError(t, restarted.Load(t.Context()))
	for _, each := range []*recommender.Recommender{r, restarted} {
		feed(t, each, 3*week, 3*week+time.Hour, pods{web: officeHours})
	}
	requests := followed(t, restarted, 3*week+time.Hour, 3*week+day, officeHours)
	assert.Equal(t, followed(t, r, 3*week+time.Hour, 3*week+day, officeHours), requests)
	assert.Less(t, slices.Min(requests), 0.6)
}

func TestAnAnswerSaysWhenNoUsageWasObservedUnderTheClock(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{web: steady(1, gi)})
	assert.False(t, r.Recommend(web).CPU.NoClockHistory)
	require.NoError(t, r.SetPolicy(web.Workload, &policy{CPU: resourcePolicy{FollowClock: new(true)}}))
	assert.True(t, r.Recommend(web).CPU.NoClockHistory)
	feed(t, r, day, day+step, pods{web: steady(1, gi)})
	assert.False(t, r.Recommend(web).CPU.NoClockHistory)
}
