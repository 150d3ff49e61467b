package recommender_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
)

var report = recommender.Container{Workload: recommender.Workload{Namespace: "shop", Kind: "CronJob", Name: "report"}, Name: "main"}

// observeRun samples one run of report at every interval. Its memory climbs to 4Gi at its end.
func observeRun(t *testing.T, r *recommender.Recommender, start, length, interval time.Duration) {
	for uptime := interval; uptime <= length; uptime += interval {
		s := sample(start+uptime, 1, 4*gi*float64(uptime)/float64(length))
		s.Uptime, s.Window = uptime, interval
		require.NoError(t, r.Observe(named(report, fmt.Sprint(start)), s))
	}
}

func TestAJobIsNotReadyBeforeARunHasEnded(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	observeRun(t, r, 0, 6*time.Hour, step)
	assert.Equal(t, recommender.StatusInsufficient, r.Recommend(report).Memory.Status)
	require.NoError(t, r.Observe(named(report, "second"), sample(day, 1, mi)))
	assertSized(t, 4*gi, r.Recommend(report).Memory)
}

func TestAJobIsReadyAfterAFewRunsThatWereSeenWell(t *testing.T) {
	for name, tc := range map[string]struct {
		every, length, interval time.Duration
		minHistory              int32
	}{
		"ten minutes a day, under a minimum of a day": {day, 10 * time.Minute, time.Minute, 86400},
		"forty seconds, sampled twice":                {10 * time.Minute, 30 * time.Second, 15 * time.Second, 0},
		"forty seconds, one after another":            {80 * time.Second, 30 * time.Second, 15 * time.Second, 30},
		"monthly":                                     {30 * day, time.Hour, step, 86400},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRecommender(t, recommender.Config{Policy: policy{MinHistorySeconds: tc.minHistory}})
			for run := range 4 {
				assert.NotEqual(t, recommender.StatusReady, r.Recommend(report).Memory.Status)
				observeRun(t, r, time.Duration(run)*tc.every, tc.length, tc.interval)
			}
			got := r.Recommend(report).Memory
			assertSized(t, 4*gi, got)
			assert.False(t, got.RaiseOnly)
		})
	}
}

func TestAGapOrALongerStepEndsNoRun(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	for _, uptime := range []time.Duration{30 * time.Second, time.Minute, 90 * time.Second, 16 * time.Minute, 17 * time.Minute, 3 * time.Hour} {
		s := sample(uptime, 1, gi)
		s.Uptime = uptime
		require.NoError(t, r.Observe(report, s))
	}
	assert.Equal(t, recommender.StatusInsufficient, r.Recommend(report).Memory.Status)
}

func TestWholeRunsCountAsSeenWell(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{MinHistorySeconds: 86400}})
	for run := range 5 {
		s := recommender.Sample{Time: monday.Add(time.Duration(run) * 6 * time.Hour), Memory: recommender.Measured(gi), WholeRun: true}
		assert.NotEqual(t, recommender.StatusReady, r.Recommend(report).Memory.Status)
		require.NoError(t, r.Observe(named(report, fmt.Sprint(run)), s))
	}
	assertSized(t, gi, r.Recommend(report).Memory)
}

func TestAMonthlyJobFindsItsIncreaseAfterAKill(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	observeRun(t, r, 0, time.Hour, step)
	kill(t, r, named(report, "0s"), time.Hour, 4*gi)
	observeRun(t, r, 31*day, 2*step, step)
	assert.Equal(t, 8.0*gi, r.Recommend(report).Memory.OOMLimit)
}
