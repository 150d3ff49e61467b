package pool_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/recommender/pool"
)

var start = time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)

func newScaler(t require.TestingT, config pool.Config) func(after time.Duration, demand pool.Demand) pool.Decision {
	scaler, err := pool.New(config)
	require.NoError(t, err)
	return func(after time.Duration, demand pool.Demand) pool.Decision {
		decision, err := scaler.Decide(start.Add(after), demand)
		require.NoError(t, err)
		return decision
	}
}

func TestFirstDecision(t *testing.T) {
	for name, c := range map[string]struct {
		config  pool.Config
		demand  pool.Demand
		workers int
		reason  pool.Reason
	}{
		"a long queue takes the pool to its maximum at once": {pool.Config{Min: 2, Max: 14, Cooldown: time.Hour}, pool.Demand{Workers: 2, Queued: 50}, 14, pool.ReasonMax},
		"work that awaits approval is no demand":             {pool.Config{}, pool.Demand{Workers: 15, Running: 2, Queued: 3, Blocked: 10}, 5, pool.ReasonDemand},
		"an empty pool starts for one job":                   {pool.Config{Cooldown: time.Hour}, pool.Demand{Queued: 1}, 1, pool.ReasonDemand},
		"an idle pool empties":                               {pool.Config{}, pool.Demand{Workers: 4, Blocked: 10}, 0, pool.ReasonDemand},
		"an idle pool keeps its minimum":                     {pool.Config{Min: 2}, pool.Demand{Workers: 4}, 2, pool.ReasonMin},
		"busy workers outlast a lowered maximum":             {pool.Config{Max: 3}, pool.Demand{Workers: 8, Running: 6}, 6, pool.ReasonBusy},
		"half-full workers are busy too":                     {pool.Config{JobsPerWorker: 4}, pool.Demand{Workers: 5, BusyWorkers: 3, Running: 3}, 3, pool.ReasonBusy},
		"jobs per worker round up":                           {pool.Config{JobsPerWorker: 4}, pool.Demand{Queued: 9}, 3, pool.ReasonDemand},
		"a restart shrinks nothing early":                    {pool.Config{Cooldown: time.Minute}, pool.Demand{Workers: 9}, 9, pool.ReasonCooldown},
		"huge counts do not overflow":                        {pool.Config{Max: 7}, pool.Demand{Running: math.MaxInt, Queued: math.MaxInt}, 7, pool.ReasonMax},
	} {
		t.Run(name, func(t *testing.T) {
			decision := newScaler(t, c.config)(0, c.demand)
			assert.Equal(t, c.workers, decision.Workers)
			assert.Equal(t, c.reason, decision.Reason)
		})
	}
}

func TestCooldownHoldsTheRecentPeakButNeverDelaysGrowth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config := pool.Config{Min: 2, Max: 14, Cooldown: time.Duration(rapid.IntRange(0, 10).Draw(t, "cooldown")) * time.Minute}
		decide := newScaler(t, config)
		wanted := map[time.Duration]int{}
		var now time.Duration
		workers := 0
		for _, queued := range rapid.SliceOfN(rapid.IntRange(0, 20), 1, 40).Draw(t, "queued") {
			now += time.Duration(rapid.IntRange(1, 4).Draw(t, "step")) * time.Minute
			wanted[now] = min(max(queued, config.Min), config.Max)
			want := wanted[now]
			for at, earlier := range wanted {
				if now-at < config.Cooldown {
					want = max(want, earlier)
				}
			}
			workers = decide(now, pool.Demand{Workers: workers, Queued: queued}).Workers
			require.Equal(t, want, workers)
		}
	})
}

func TestCooldownDoesNotRegrowAPoolThatWasShrunk(t *testing.T) {
	decide := newScaler(t, pool.Config{Cooldown: time.Hour})
	decide(0, pool.Demand{Queued: 10})
	assert.Equal(t, 4, decide(time.Minute, pool.Demand{Workers: 4}).Workers)
}

func TestClockThatStepsBackDoesNotCutACooldownShort(t *testing.T) {
	decide := newScaler(t, pool.Config{Cooldown: 5 * time.Minute})
	decide(time.Hour, pool.Demand{Queued: 10})
	decide(0, pool.Demand{Workers: 10, Queued: 10})
	assert.Equal(t, 10, decide(time.Hour+time.Minute, pool.Demand{Workers: 10}).Workers)
}

func TestBadValuesAreRefusedAndChangeNothing(t *testing.T) {
	for _, config := range []pool.Config{{Min: -1}, {Max: -1}, {JobsPerWorker: -1}, {Cooldown: -1}, {Min: 3, Max: 2}} {
		_, err := pool.New(config)
		require.ErrorIs(t, err, pool.ErrInvalidValue, "%+v", config)
	}
	scaler, err := pool.New(pool.Config{Cooldown: time.Hour})
	require.NoError(t, err)
	_, err = scaler.Decide(start, pool.Demand{})
	require.NoError(t, err)
	_, err = scaler.Decide(start, pool.Demand{Queued: 9, Running: -1})
	require.ErrorIs(t, err, pool.ErrInvalidValue)
	_, err = scaler.Decide(time.Time{}, pool.Demand{Queued: 9})
	require.ErrorIs(t, err, pool.ErrInvalidValue)
	decision, err := scaler.Decide(start, pool.Demand{Workers: 9})
	require.NoError(t, err)
	assert.Zero(t, decision.Workers)
}
