package recommender

import (
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAPackedSampleRoundsUpByNoMoreThanStated(t *testing.T) {
	check := func(t require.TestingT, cores float64, length instant) {
		got := pack(cores, length.seconds()).unpack()
		cores = profiles[cpu].counted(cores)
		require.GreaterOrEqual(t, got.Value, cores)
		require.LessOrEqual(t, got.Value, min(cores*1.00007, maxValue))
		require.GreaterOrEqual(t, got.Weight, length.seconds())
		require.LessOrEqual(t, got.Weight, length.seconds()*1.008)
	}
	for _, cores := range []float64{0, 1, maxValue - 1, maxValue} {
		for _, length := range []instant{1, minute, maxWindow} {
			check(t, cores, length)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		check(t, rapid.Float64Range(0, maxValue).Draw(t, "cores"), instant(rapid.Int64Range(1, int64(maxWindow)).Draw(t, "milliseconds")))
	})
}
