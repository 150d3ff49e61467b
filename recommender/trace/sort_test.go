package trace

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestAnyOrderAndBatchSizeGiveTheSameRows(t *testing.T) {
	anyRow := rapid.Custom(func(t *rapid.T) row {
		r := row{unixNano: rapid.Int64Range(0, 6).Draw(t, "time"), names: rapid.StringMatching("[ab]{0,2}").Draw(t, "names")}
		r.revision = rapid.StringMatching("[ab]?").Draw(t, "revision")
		for col := range r.numbers {
			r.numbers[col] = rapid.SampledFrom([]float64{missing, 0, 0.1}).Draw(t, "number")
		}
		return r
	})
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(anyRow, 1, 60).Draw(t, "rows")
		rows := &sorter{batchSize: rapid.IntRange(1, 20).Draw(t, "batch")}
		defer rows.close()
		for _, r := range want {
			require.NoError(t, rows.add(r))
		}
		var got []row
		require.NoError(t, rows.each(func(r *row) error {
			got = append(got, *r)
			return nil
		}))
		slices.SortFunc(want, func(a, b row) int { return a.compare(&b) })
		require.Equal(t, want, got)
	})
}
