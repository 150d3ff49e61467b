package estimate

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

func TestLessCPUInAnySampleNeverRaisesTheNeed(t *testing.T) {
	const interval = 10 * timeline.Minute
	p := &new(DefaultProfiles())[CPU]
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		spread, lowered := rapid.Float64Range(0, 2).Draw(t, "spread"), rapid.Float64Range(0, 1).Draw(t, "share lowered")
		stay := rapid.IntRange(1, 200).Draw(t, "samples at a level")
		tracks, loads, values := [...]Track{p.NewTrack(), p.NewTrack()}, [2]Load{}, [2]float64{}
		// Three spikes take a week to form a schedule, which steady usage above them would not be.
		for n := range 6 * int(timeline.Day/interval) {
			if n%stay == 0 {
				values[0] = math.Exp(spread * random.NormFloat64())
				values[1] = values[0]
				if random.Float64() < lowered {
					values[1] *= random.Float64()
				}
			}
			at := 1000*timeline.Day + timeline.Instant(n)*interval
			for i, value := range values {
				high := loads[i].Add(value, interval.Seconds())
				tracks[i].Add(p, &Sample{At: at, Value: value, High: high, Seconds: interval.Seconds(), Weight: Weight{Value: value, At: at}})
			}
			if usual, lower := tracks[0].Hysteresis.Latest, tracks[1].Hysteresis.Latest; lower > usual*(1+1e-9) {
				t.Fatalf("after %d samples the need is %v, and %v with less usage", n, usual, lower)
			}
		}
	})
}

func TestALoadLastsWithinAnHourAtAnyInterval(t *testing.T) {
	for _, seconds := range []int{15, 60, 299, 300, 600, 900} {
		highest := func(burstSeconds int) (most float64) {
			var load Load
			for at := 0; at < 4*3600; at += seconds {
				value := 1.0
				if at >= 3700 && at < 3700+burstSeconds {
					value = 10
				}
				most = max(most, load.Add(value, float64(seconds)))
			}
			return most
		}
		assert.InDelta(t, 10, highest(3600), 0.01, "every %d s", seconds)
		assert.InDelta(t, 1, highest(15*60), 0.01, "every %d s", seconds)
	}
	assert.Equal(t, 5.0, new(Load).Add(5, 3600), "an hourly sample stands by itself")
}

func TestAScheduleNeedsThreeLikeSpikesAtEvenGaps(t *testing.T) {
	for name, tc := range map[string]struct {
		spikes Spikes
		want   float64
	}{
		"even":               {Spikes{{0, 9, 0}, {14, 10, 0}, {28, 9, 0}}, 10},
		"with a small one":   {Spikes{{0, 10, 0}, {14, 10, 0}, {17, 2, 0}, {28, 10, 0}}, 10},
		"months":             {Spikes{{-30, 10, 0}, {1, 10, 0}, {29, 10, 0}}, 10},
		"two":                {Spikes{{14, 10, 0}, {28, 10, 0}}, 0},
		"uneven":             {Spikes{{0, 10, 0}, {20, 10, 0}, {28, 10, 0}}, 0},
		"the last is larger": {Spikes{{0, 2, 0}, {14, 2, 0}, {28, 10, 0}}, 0},
		"overdue":            {Spikes{{0, 10, 0}, {9, 10, 0}, {18, 10, 0}}, 0},
	} {
		assert.Equal(t, tc.want, tc.spikes.scheduled(35), name)
	}
}

func TestWeeklySpikesDoNotCrowdOutALargerMonthlyOne(t *testing.T) {
	var days Days
	var spikes Spikes
	for day := range int32(200) {
		high := 1.0
		if day%7 == 3 {
			high = 3
		}
		if day%30 == 1 {
			high = 9
		}
		days.raise(day, high)
		spikes.update(&days, day)
		require.LessOrEqual(t, len(spikes), MaxSpikes)
		if day > 61 {
			require.Equal(t, 9.0, spikes.scheduled(day), "on day %d", day)
		}
	}
}

func TestTheBusyLoadMovesOnlyWhenItIsClearlyWrong(t *testing.T) {
	var b Busy
	after := func(periods int, mean float32) float32 {
		for range periods {
			b.add(mean)
		}
		return b.Value
	}
	assert.Equal(t, float32(1), after(2, 1))
	assert.Equal(t, float32(1), after(1000, 1.1), "within an HPA's tolerance")
	assert.Equal(t, float32(1), after(1000, 0.8), "a replica too many")
	assert.Equal(t, float32(1), after(1, 5), "while the HPA catches up")
	assert.Equal(t, float32(2), after(2, 2))
	assert.Equal(t, float32(2), after(7*48, 0.1), "a quiet week")
	assert.Equal(t, float32(0.1), after(2*48, 0.1))
}
