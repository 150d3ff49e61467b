package recommender_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/recommender"
)

func observeHours(t *testing.T, r *recommender.Recommender, c recommender.Container, hours int, bytes float64) {
	t.Helper()
	for hour := range hours {
		require.NoError(t, r.Observe(c, recommender.Sample{Time: monday.Add(time.Duration(hour) * time.Hour), Window: time.Hour, Memory: recommender.Measured(bytes)}))
	}
}

func TestRequestLowersNothingBeforeAWeekAndLeavesWhatIsNearEnough(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	assert.EqualValues(t, gi, r.Recommend(web).Memory.Request(gi), "no data")

	observeHours(t, r, web, 3, 300*mi)
	young := r.Recommend(web).Memory
	assert.EqualValues(t, gi, young.Request(gi))
	assert.Equal(t, young.Target, young.Request(100*mi))

	observeHours(t, r, web, 8*24, 300*mi)
	ready := r.Recommend(web).Memory
	assert.Equal(t, ready.Target, ready.Request(gi))
	assert.Equal(t, ready.Upper, ready.Request(ready.Upper))
}

func TestAnAnswerPrintsAndMarshalsReadably(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{Memory: recommender.ResourcePolicy{Min: new(resource.MustParse("1Gi"))}}})
	observeHours(t, r, web, 3, 300*mi)
	answer := r.Recommend(web)
	assert.Equal(t, "cpu (no-data), memory 1024Mi (workload, usage, raise only)", fmt.Sprint(answer))

	text, err := json.Marshal(answer)
	require.NoError(t, err)
	for _, part := range []string{`"status":"ready"`, `"observed":"3h0m0s"`, `"adjustments":{"min":`} {
		assert.Contains(t, string(text), part)
	}
	var read recommender.Recommendation
	require.NoError(t, json.Unmarshal(text, &read))
	assert.Equal(t, answer, read)
}

func TestReplicasWithoutNamesAndReadingsWithoutValidAreCounted(t *testing.T) {
	nameless := recommender.Container{Workload: web.Workload, Name: web.Name}
	for _, tc := range []struct {
		apart, window time.Duration
		counted       bool
	}{{0, 0, true}, {time.Second, 0, true}, {20 * time.Second, time.Minute, true}, {15 * time.Second, 0, false}, {time.Minute, time.Minute, false}} {
		r := newRecommender(t, recommender.Config{})
		for i := range 3 {
			require.NoError(t, r.Observe(nameless, recommender.Sample{Time: monday.Add(time.Duration(i) * tc.apart), Window: tc.window, CPU: recommender.Measured(1)}))
		}
		assert.Equal(t, tc.counted, r.Dropped().Unnamed > 0, tc)
	}

	r := newRecommender(t, recommender.Config{})
	require.NoError(t, r.Observe(web, recommender.Sample{Time: monday, CPU: recommender.Reading{Value: 2}}))
	assert.EqualValues(t, 1, r.Dropped().NotValid)
}

func TestANodesSizeAloneIsEnoughToPredictAndAWrongUnitIsNot(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	agent := func(cores, bytes float64) recommender.Container {
		return recommender.Container{
			Workload: recommender.Workload{Kind: "DaemonSet", Name: "logs"}, Pod: fmt.Sprint(cores), Node: recommender.Node{CPU: cores, Memory: bytes},
		}
	}
	for _, cores := range []float64{2, 4, 8} {
		observeHours(t, r, agent(cores, 4*cores*gi), 48, 100*cores*mi)
	}
	for _, c := range []recommender.Container{agent(32, 128*gi), agent(32, 0), agent(0, 128*gi)} {
		assert.Greater(t, r.Recommend(c).Memory.Target, 3200.0*mi, c.Node)
	}

	_, err := r.Ask(recommender.Query{Container: agent(32, 128)})
	assert.ErrorContains(t, err, "means bytes")
	assert.Equal(t, recommender.StatusNoData, r.Recommend(agent(32, 128)).Memory.Status)
}

func TestEveryPolicyThatAppliesIsLaidOverTheWiderOnes(t *testing.T) {
	type each = recommender.ResourcePolicy
	r := newRecommender(t, recommender.Config{Policy: policy{Memory: each{Min: quantity("2Gi")}}})
	observeHours(t, r, web, 3, 300*mi)
	target := func(own *policy) float64 {
		answer, err := r.Ask(recommender.Query{Container: web, Policy: own})
		require.NoError(t, err)
		return answer.Memory.Target / mi
	}
	require.NoError(t, r.SetPolicy(web.Workload, &policy{CPU: each{MarginPercent: 5}}))
	assert.EqualValues(t, 2048, target(&policy{}))

	require.NoError(t, r.SetPolicy(recommender.Workload{Namespace: web.Workload.Namespace}, &policy{Memory: each{Max: quantity("1Gi")}}))
	assert.EqualValues(t, 1024, target(nil), "a maximum wins over a minimum")
	assert.NoError(t, r.Policy(web.Workload).Validate())
	assert.EqualValues(t, 512, target(&policy{Containers: []recommender.ContainerPolicy{{Name: web.Name, Memory: each{Max: quantity("512Mi")}}}}))
}
