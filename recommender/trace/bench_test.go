package trace_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testenv"
	"github.com/podfit/podfit/recommender/trace"
)

func BenchmarkRead(b *testing.B) {
	for _, name := range []string{"vms.csv.gz", "fleet.csv.gz"} {
		b.Run(name, func(b *testing.B) {
			content, err := os.ReadFile(testenv.Data(b, name))
			require.NoError(b, err)
			var got counter
			for b.Loop() {
				_, err := trace.Read(b.Context(), bytes.NewReader(content), &got, trace.Options{})
				require.NoError(b, err)
			}
			b.ReportMetric(float64(got.samples)/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
