package replay_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
)

func TestAPolicyKeyedByPodIsScoredOnEachPodsOwnAnswer(t *testing.T) {
	r, err := recommender.New(recommender.Config{Policy: recommender.Policy{KeyBy: recommender.LevelPod}})
	require.NoError(t, err)
	db := recommender.Workload{Kind: "StatefulSet", Name: "db"}
	var rows []row
	for hour := range 49 {
		rows = append(rows,
			row{recommender.Container{Workload: db, Pod: "db-0"}, both(float64(hour), 4)},
			row{recommender.Container{Workload: db, Pod: "db-1"}, both(float64(hour), 1)})
	}
	_, decisions := run(t, replay.Adapt(r), rows...)
	require.Len(t, decisions, 2)
	assert.GreaterOrEqual(t, decisions[0].CPU.Request, 4.0)
	assert.Less(t, decisions[1].CPU.Request, 2.0)
}
