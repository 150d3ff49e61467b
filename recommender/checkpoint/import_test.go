package checkpoint_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/checkpoint"
)

var app = recommender.Container{Workload: web, Name: "app"}

func newRecommender(t *testing.T) *recommender.Recommender {
	t.Helper()
	r, err := recommender.New(recommender.Config{Now: func() time.Time { return time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC) }})
	require.NoError(t, err)
	return r
}

func mustImport(t *testing.T, r *recommender.Recommender, checkpoints []checkpoint.Checkpoint) recommender.Recommendation {
	t.Helper()
	imported, err := checkpoint.Import(r, checkpoints)
	require.NoError(t, err)
	require.Len(t, checkpoints, imported)
	return r.Recommend(app)
}

func TestImportingTwiceChangesNothing(t *testing.T) {
	r, checkpoints := newRecommender(t), mustRead(t, list(vpaJSON, checkpointJSON))
	first := mustImport(t, r, checkpoints)
	assert.Equal(t, recommender.StatusReady, first.Memory.Status)
	assert.Equal(t, first, mustImport(t, r, checkpoints))
}

func TestACheckpointThatFailsIsNamedAndTheRestAreImported(t *testing.T) {
	orphan := edited("web-vpa", "gone")
	future := edited("2026", "2036", `"app"`, `"proxy"`, "web-vpa-app", "web-vpa-proxy")
	r := newRecommender(t)
	imported, err := checkpoint.Import(r, mustRead(t, list(orphan, future, vpaJSON, checkpointJSON)))
	assert.Equal(t, 1, imported)
	assert.ErrorIs(t, err, checkpoint.ErrNoWorkload)
	assert.ErrorContains(t, err, "shop/gone-app")
	assert.ErrorIs(t, err, recommender.ErrFutureTime)
	assert.ErrorContains(t, err, "shop/web-vpa-proxy")
	require.Len(t, r.Series(), 1)
	assert.Equal(t, app, r.Series()[0].Container)
}

func TestTheCallerCanNameTheWorkload(t *testing.T) {
	checkpoints := mustRead(t, checkpointJSON)
	checkpoints[0].Workload = web
	assert.True(t, mustImport(t, newRecommender(t), checkpoints).CPU.Known())
}

func TestMemoryWithoutCPUSamplesIsImported(t *testing.T) {
	killedAtOnce := edited(`"2026-01-05T00:00:00Z"`, "null", `"2026-01-13T00:00:00Z"`, "null", "cpuHistogram", "ignored")
	answer := mustImport(t, newRecommender(t), mustRead(t, list(vpaJSON, killedAtOnce)))
	assert.GreaterOrEqual(t, answer.Memory.Target, 31e6)
	assert.False(t, answer.CPU.Known())
}
