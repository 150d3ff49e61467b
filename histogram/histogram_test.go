package histogram_test

import (
	"cmp"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/histogram"
)

const day = 24 * time.Hour

var epoch = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)

type sample struct {
	value, weight float64
	at            time.Time
}

func build(t require.TestingT, accuracy float64, samples ...sample) *histogram.Histogram {
	h, err := histogram.New(accuracy, day)
	require.NoError(t, err)
	for _, s := range samples {
		require.NoError(t, h.Add(s.value, s.weight, s.at))
	}
	return h
}

func quantile(t require.TestingT, h *histogram.Histogram, q float64) float64 {
	value, ok := h.Quantile(q)
	require.True(t, ok)
	return value
}

func encode(t require.TestingT, h *histogram.Histogram) []byte {
	data, err := h.MarshalBinary()
	require.NoError(t, err)
	return data
}

// samples draws values from 1m to 4 TiB, in any order of time.
func samples() *rapid.Generator[[]sample] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) sample {
		return sample{
			value:  math.Exp2(rapid.Float64Range(-10, 42).Draw(t, "log2")),
			weight: rapid.Float64Range(0.001, 3600).Draw(t, "weight"),
			at:     epoch.Add(time.Duration(rapid.Int64Range(0, int64(40*day)).Draw(t, "at"))),
		}
	}), 1, 200)
}

func exactQuantile(all []sample, q float64) float64 {
	all = slices.SortedFunc(slices.Values(all), func(a, b sample) int { return cmp.Compare(a.value, b.value) })
	weight := func(s sample) float64 { return s.weight * math.Exp2(s.at.Sub(epoch).Hours()/24) }
	var total, below float64
	for _, s := range all {
		total += weight(s)
	}
	for _, s := range all {
		if below += weight(s); below >= q*total {
			return s.value
		}
	}
	return all[len(all)-1].value
}

// requireAccurate allows a millionth of the weight for rounding where q falls on a step.
func requireAccurate(t *rapid.T, h *histogram.Histogram, accuracy float64, all []sample) {
	for _, q := range []float64{0.01, 0.5, 0.9, 0.99, 1, rapid.Float64Range(0.001, 1).Draw(t, "q")} {
		got := quantile(t, h, q)
		require.GreaterOrEqual(t, got, exactQuantile(all, q-1e-6)*(1-accuracy), "q=%v", q)
		require.LessOrEqual(t, got, exactQuantile(all, q+1e-6)*(1+accuracy), "q=%v", q)
	}
}

func accuracies() *rapid.Generator[float64] {
	return rapid.OneOf(rapid.Float64Range(0.002, 0.5), rapid.SampledFrom([]float64{0.01, 0.02, 0.2, 1.0 / 3}))
}

func TestQuantilesAreWithinTheStatedError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		accuracy, all := accuracies().Draw(t, "accuracy"), samples().Draw(t, "samples")
		requireAccurate(t, build(t, accuracy, all...), accuracy, all)
	})
}

func TestEveryValueFromAMillicoreToFourTebibytesIsWithinTheError(t *testing.T) {
	for _, accuracy := range []float64{0.0001, 0.01, 0.02, 0.05, 0.2, 0.5} {
		worst := 0.0
		for log2 := -10.0; log2 <= 42; log2 += 1.0 / 128 {
			value := math.Exp2(log2)
			worst = max(worst, math.Abs(quantile(t, build(t, accuracy, sample{value, 1, epoch}), 0.5)/value-1))
		}
		assert.LessOrEqual(t, worst, accuracy)
		assert.Greater(t, worst, accuracy/2, "the buckets are finer than they need be")
	}
}

func TestDecodingLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		accuracy, early, late := accuracies().Draw(t, "accuracy"), samples().Draw(t, "early"), samples().Draw(t, "late")
		var decoded histogram.Histogram
		require.NoError(t, decoded.UnmarshalBinary(encode(t, build(t, accuracy, early...))))
		requireAccurate(t, &decoded, accuracy, early)
		for _, s := range late {
			require.NoError(t, decoded.Add(s.value, s.weight, s.at))
		}
		require.Equal(t, encode(t, build(t, accuracy, slices.Concat(early, late)...)), encode(t, &decoded))
	})
}

func TestATinyLowestWeightDoesNotHideTheBulkAfterDecoding(t *testing.T) {
	var h histogram.Histogram
	require.NoError(t, h.UnmarshalBinary(encode(t, build(t, 0.01, sample{1 << 20, 1e-12, epoch}, sample{2 << 30, 1000, epoch}))))
	require.NoError(t, h.Add(1<<20, 1, epoch.Add(day)))
	assert.InEpsilon(t, 2<<30, quantile(t, &h, 0.5), 0.01)
}

func TestAWeightHalvesEachHalfLifeEvenAfterDecades(t *testing.T) {
	h := build(t, 0.01)
	for at := epoch; at.Year() < 2076; at = at.Add(day) {
		// Each day, the morning's 10 has half the weight of the evening's 20.
		require.NoError(t, h.Add(20, 1, at.Add(18*time.Hour)))
		require.NoError(t, h.Add(10, math.Sqrt2/2, at.Add(6*time.Hour)))
	}
	var shares []float64
	for _, share := range h.Descending() {
		shares = append(shares, share)
	}
	assert.InDeltaSlice(t, []float64{2.0 / 3, 1.0 / 3}, shares, 1e-6)
}

func TestSamplesCenturiesApartNeitherOverflowNorEmptyIt(t *testing.T) {
	old, recent := sample{1, 1, time.Time{}}, sample{100, 1, epoch.AddDate(5000, 0, 0)}
	for _, order := range [][]sample{{old, recent}, {recent, old}} {
		h := build(t, 0.01, order...)
		assert.InEpsilon(t, 100, quantile(t, h, 0.001), 0.01)
		assert.NoError(t, new(histogram.Histogram).UnmarshalBinary(encode(t, h)))
	}
}

func TestSizeFollowsTheRangeSeenAndShrinksAsItFades(t *testing.T) {
	h := build(t, 0.02, sample{1 << 30, 1, epoch}, sample{2 << 30, 1, epoch})
	narrow := len(encode(t, h))
	assert.Less(t, narrow, 300)
	require.NoError(t, h.Add(1, 1, epoch))
	assert.Greater(t, len(encode(t, h)), 20*narrow)
	for days := range 100 {
		require.NoError(t, h.Add(1<<30, 1, epoch.AddDate(0, 0, days)))
	}
	assert.Less(t, len(encode(t, h)), narrow)
}

func TestZeroIsAValueAndEmptyIsNot(t *testing.T) {
	_, ok := build(t, 0.01, sample{5, 0, epoch}).Quantile(0.5)
	assert.False(t, ok)
	h := build(t, 0.01, sample{0, 1, epoch}, sample{4, 1, epoch})
	assert.Zero(t, quantile(t, h, 0))
	assert.Zero(t, quantile(t, h, 0.5))
	assert.InEpsilon(t, 4, quantile(t, h, 0.51), 0.01)
}

func TestAddingAllAtOnceEqualsAddingEach(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := samples().Draw(t, "samples")
		var batch []histogram.Sample
		for i, s := range all {
			all[i].at = all[0].at
			batch = append(batch, histogram.Sample{Value: s.value, Weight: s.weight})
		}
		h := build(t, 0.02)
		require.ErrorIs(t, h.AddAll(append(batch, histogram.Sample{Value: -1}), all[0].at), histogram.ErrInvalid)
		require.NoError(t, h.AddAll(batch, all[0].at))
		require.Equal(t, encode(t, build(t, 0.02, all...)), encode(t, h))
	})
}

func TestMovingLeavesNothingBehind(t *testing.T) {
	h := build(t, 0.01, sample{1, 0.1, epoch}, sample{1, 0.2, epoch})
	require.NoError(t, h.Move(1, 50, 0.3, epoch))
	assert.InEpsilon(t, 50, quantile(t, h, 0), 0.01)
	require.NoError(t, h.Move(7, 900, 1, epoch), "there is nothing at 7 to move")
	assert.InEpsilon(t, 50, quantile(t, h, 1), 0.01)
}

func TestBadArgumentsAreRefusedAndChangeNothing(t *testing.T) {
	h := build(t, 0.01, sample{1, 1, epoch})
	before := encode(t, h)
	for _, bad := range []float64{math.NaN(), math.Inf(1), -1, 1e300} {
		assert.ErrorIs(t, h.Add(bad, 1, epoch), histogram.ErrInvalid)
		assert.ErrorIs(t, h.Add(1, bad, epoch), histogram.ErrInvalid)
		assert.ErrorIs(t, h.Move(1, bad, 1, epoch), histogram.ErrInvalid)
		_, ok := h.Quantile(bad)
		assert.False(t, ok)
		_, err := histogram.New(bad, day)
		assert.ErrorIs(t, err, histogram.ErrInvalid)
	}
	assert.Equal(t, before, encode(t, h))
	_, err := histogram.New(0.01, 0)
	assert.ErrorContains(t, err, "half life")
	assert.ErrorContains(t, new(histogram.Histogram).Add(1, 1, epoch), "not made by New")
}

func FuzzUnmarshalBinary(f *testing.F) {
	valid := encode(f, build(f, 0.02, sample{0, 1, epoch}, sample{1, 1, epoch}, sample{1.2, 1, epoch}))
	f.Add(valid)
	f.Add(valid[:len(valid)-8])
	f.Add(encode(f, build(f, 0.5)))
	f.Fuzz(func(t *testing.T, data []byte) {
		var h histogram.Histogram
		if err := h.UnmarshalBinary(data); err != nil {
			require.ErrorIs(t, err, histogram.ErrEncoding)
			return
		}
		require.Equal(t, data, encode(t, &h))
		require.NoError(t, h.Add(3, 1, epoch))
		require.LessOrEqual(t, quantile(t, &h, 1), 2*histogram.MaxValue)
	})
}

func BenchmarkAdd(b *testing.B) {
	h, at, i := build(b, 0.02), epoch, 0
	for b.Loop() {
		at, i = at.Add(time.Second), i+1
		if err := h.Add(0.1+float64(i%97)/50, 1, at); err != nil {
			b.Fatal(err)
		}
	}
}

func TestRedatingCarriesTheWeightsToAnotherTimeAndHalfLife(t *testing.T) {
	from := time.Date(2030, time.March, 3, 7, 0, 0, 0, time.UTC)
	to := from.AddDate(-4, 0, 0)
	h, err := histogram.New(0.02, 48*time.Hour)
	require.NoError(t, err)
	require.NoError(t, h.Add(1, 8, from.Add(-48*time.Hour)))
	require.NoError(t, h.Redate(from, to, time.Hour))
	// The first weight has halved once under each half life.
	require.NoError(t, h.Add(100, 2, to.Add(time.Hour)))
	for _, share := range h.Descending() {
		assert.InDelta(t, 0.5, share, 1e-6)
	}
	assert.ErrorIs(t, h.Redate(to, to, 0), histogram.ErrInvalid)
}

func TestTheMeanIsWithinTheAccuracy(t *testing.T) {
	h, err := histogram.New(0.02, time.Hour)
	require.NoError(t, err)
	assert.Zero(t, h.Mean())
	var sum, total float64
	for i := range 300 {
		value, weight := float64(i*i)/1000, float64(1+i%7)
		require.NoError(t, h.Add(value, weight, time.Unix(0, 0)))
		sum, total = sum+value*weight, total+weight
		require.InDelta(t, sum/total, h.Mean(), 0.021*sum/total)
	}
}
