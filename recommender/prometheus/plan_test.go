package prometheus

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/prometheus/common/model"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestPartsStayWithinBoundsAtAnyClusterSize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		counts := map[string]int{}
		for i, count := range rapid.SliceOfN(rapid.IntRange(1, 600), 1, 200).Draw(t, "series") {
			counts[fmt.Sprint("team-", i)] = count
		}
		step := rapid.SampledFrom([]model.Time{minute, 5 * minute, 15 * minute}).Draw(t, "step")
		steps := int(chunkLength(counts, step) / step)
		groups := groupNamespaces(counts, pointsPerPart/steps)

		require.Less(t, steps, 11_000)
		require.Equal(t, slices.Sorted(maps.Keys(counts)), slices.Concat(groups...))
		for _, group := range groups {
			points := 0
			for _, namespace := range group {
				points += counts[namespace] * steps
			}
			require.LessOrEqual(t, points, pointsPerPart)
		}
	})
}

func TestWhatIsPendingIsExactlyWhatWasNotFinished(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func() span {
			from := model.Time(rapid.IntRange(0, 30).Draw(t, "from"))
			return span{from, from + model.Time(rapid.IntRange(0, 10).Draw(t, "length"))}
		}
		var c cursor
		finished := make([]span, rapid.IntRange(0, 6).Draw(t, "count"))
		for i := range finished {
			finished[i] = draw()
			c.finish(finished[i])
		}
		history := draw()
		pending := c.pending(history)
		for moment := range model.Time(42) {
			holds := func(s span) bool { return s.holds(moment) }
			require.Equal(t, holds(history) && !slices.ContainsFunc(finished, holds), slices.ContainsFunc(pending, holds))
		}
	})
}
