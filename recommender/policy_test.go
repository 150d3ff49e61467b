package recommender_test

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
)

type (
	policy         = recommender.Policy
	resourcePolicy = recommender.ResourcePolicy
)

// under returns the answer for c once p applies to a day of history.
func under(t *testing.T, p policy, c recommender.Container, use usage) recommender.Recommendation {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{c: use})
	require.NoError(t, r.SetPolicy(c.Workload, &p))
	return r.Recommend(c)
}

// sawtooth climbs from 1 to 2 cores every hundred minutes.
func sawtooth(since time.Duration) (float64, float64) { return 1 + float64(since/step%20)/19, gi }

func TestBoundsAreAppliedAndExplained(t *testing.T) {
	pod := replica(web, class(4, 16), 1)
	free := under(t, policy{}, pod, steady(1, gi))
	got := under(t, policy{
		CPU:    resourcePolicy{Min: quantity("3"), MaxNodePercent: 50},
		Memory: resourcePolicy{Max: quantity("0.9Gi")},
	}, pod, steady(1, gi))

	assert.Equal(t, 2.0, got.CPU.Target)
	assert.Equal(t, map[recommender.Bound]float64{recommender.BoundMin: free.CPU.Target, recommender.BoundNode: 3}, maps.Collect(got.CPU.Adjustments.All()))
	assert.Equal(t, []float64{966367641, 966367641, 966367641}, []float64{got.Memory.Lower, got.Memory.Target, got.Memory.Upper})
	assert.Equal(t, map[recommender.Bound]float64{recommender.BoundMax: free.Memory.Target}, maps.Collect(got.Memory.Adjustments.All()))
}

func TestAContainersPolicyOverridesFieldByField(t *testing.T) {
	p := policy{
		CPU:        resourcePolicy{Min: quantity("2")},
		Memory:     resourcePolicy{Controlled: new(false)},
		Containers: []recommender.ContainerPolicy{{Name: "app", CPU: resourcePolicy{Max: quantity("8")}, Memory: resourcePolicy{Controlled: new(true)}}},
	}
	app := under(t, p, web, steady(1, gi))
	assert.Equal(t, 2.0, app.CPU.Target)
	assert.Equal(t, recommender.StatusReady, app.Memory.Status)
	assert.Equal(t, recommender.Estimate{Status: recommender.StatusUncontrolled}, under(t, p, logs, steady(1, gi)).Memory)
}

func TestTheMostSpecificScopeWins(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{MinHistorySeconds: 100}})
	scopes := []recommender.Workload{{}, {Kind: "Deployment"}, {Namespace: "shop"}, {Name: "web"}, web.Workload}
	for i, scope := range scopes {
		require.NoError(t, r.SetPolicy(scope, &policy{MinHistorySeconds: int32(i + 1)}))
	}
	for i, scope := range slices.Backward(scopes) {
		assert.EqualValues(t, i+1, r.Policy(web.Workload).MinHistorySeconds)
		require.NoError(t, r.SetPolicy(scope, nil))
	}
	assert.EqualValues(t, 100, r.Policy(web.Workload).MinHistorySeconds)
}

func TestAScopeCoversItsWorkloadsRoles(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	require.NoError(t, r.SetPolicy(recommender.Workload{Name: "train"}, &policy{MinHistorySeconds: 1}))
	require.NoError(t, r.SetPolicy(recommender.Workload{Name: "train:leader"}, &policy{MinHistorySeconds: 2}))
	for name, want := range map[string]int32{"train:worker": 1, "train:leader": 2, "trainer:worker": 0} {
		assert.Equal(t, want, r.Policy(recommender.Workload{Kind: "JobSet", Name: name}).MinHistorySeconds, name)
	}
}

func atRisk(risk recommender.Risk) *policy {
	return &policy{CPU: resourcePolicy{Risk: risk}, Memory: resourcePolicy{Risk: risk}}
}

func TestLowRiskAddsATenthForSteadyUsageAndMoreForVolatileUsage(t *testing.T) {
	added := func(use usage) (cpu, memory float64) {
		r := newRecommender(t, recommender.Config{})
		feed(t, r, 0, 12*day, pods{web: use})
		normal := r.Recommend(web)
		require.NoError(t, r.SetPolicy(web.Workload, atRisk(recommender.RiskLow)))
		low := r.Recommend(web)
		return low.CPU.Target/normal.CPU.Target - 1, low.Memory.Target/normal.Memory.Target - 1
	}
	cpu, memory := added(steady(1, gi))
	assert.InDelta(t, 0.1, cpu, 0.01)
	assert.InDelta(t, 0.1, memory, 0.01)
	_, memory = added(bursting(2*week, time.Hour, steady(1, gi), steady(20, 20*gi)))
	assert.InDelta(t, 0.5, memory, 0.01, "one spike")
}

func TestRiskOrdersTheAnswers(t *testing.T) {
	at := func(risk recommender.Risk) recommender.Recommendation {
		return under(t, *atRisk(risk), web, sawtooth)
	}
	low, normal, high := at(recommender.RiskLow), at(""), at(recommender.RiskHigh)
	assert.IsDecreasing(t, []float64{low.CPU.Target, normal.CPU.Target, high.CPU.Target, 1.5})
	assert.IsDecreasing(t, []float64{low.Memory.Target, normal.Memory.Target, high.Memory.Target, gi})
}

func TestThePlainRuleIsAPercentilePlusAMargin(t *testing.T) {
	rule := resourcePolicy{Percentile: 88, MarginPercent: 15}
	got := under(t, policy{CPU: rule, Memory: rule}, web, sawtooth)
	assert.InEpsilon(t, (1+17.0/19)*1.15, got.CPU.Target, 0.021)
	assert.InEpsilon(t, 1.15*gi, got.Memory.Target, 0.02)
	assert.Equal(t, recommender.DriverPercentile, got.CPU.Driver)
}

func TestARequestUnderAnHPADoesNotRatchet(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{CPU: resourcePolicy{HPATargetPercent: 80}}})
	request := 1.0
	for since := time.Duration(0); since < 10*week; since += week {
		feed(t, r, since, since+week, pods{web: steady(0.8*request, gi)})
		request = r.Recommend(web).CPU.Target
	}
	assert.InEpsilon(t, 1, request, 0.03)
}

func TestKeyingByWorkloadKeepsOneHistory(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{KeyBy: recommender.LevelWorkload}})
	agent := replica(logs, class(4, 16), 1)
	feed(t, r, 0, day, pods{agent: steady(1, gi)})
	assert.Len(t, r.Series(), 1)
	assert.Equal(t, recommender.BasisWorkload, r.Recommend(agent).CPU.Basis)
}

func TestManyPodsDoNotMakeUpForAShortHistory(t *testing.T) {
	r := newRecommender(t, recommender.Config{Policy: policy{MinHistorySeconds: 7200}})
	all := pods{}
	for n := range 50 {
		all[replica(web, class(4, 16), n)] = steady(1, gi)
	}
	feed(t, r, 0, time.Hour, all)
	assert.Equal(t, recommender.StatusInsufficient, r.Recommend(web).CPU.Status)
	feed(t, r, time.Hour, 2*time.Hour, all)
	assert.Equal(t, recommender.StatusReady, r.Recommend(web).CPU.Status)
}

func TestAnInvalidPolicyNamesItsField(t *testing.T) {
	for text, want := range map[string]string{
		`{"keyBy": "zone"}`:                           `keyBy is "zone"`,
		`{"cpu": {"min": "2", "max": "1"}}`:           "cpu.min 2 is above max 1",
		`{"memory": {"max": "0"}}`:                    "memory.max is zero",
		`{"memory": {"min": "-1"}}`:                   "memory.min is negative",
		`{"memory": {"max": "512m"}}`:                 "memory.max is 512m, which means 0.512 bytes; did you mean 512Mi?",
		`{"memory": {"max": 512}}`:                    "did you mean 512Mi?",
		`{"podMinMemory": 2}`:                         "did you mean 2Gi?",
		`{"cpu": {"min": "512Mi"}}`:                   "cpu.min is 512Mi, which is a size of memory",
		`{"memory": {"followClock": true}}`:           "memory.followClock is for CPU only",
		`{"podMinCPU": "1e300"}`:                      "podMinCPU is above",
		`{"cpu": {"percentile": 101}}`:                "cpu.percentile is 101",
		`{"cpu": {"risk": "none"}}`:                   `cpu.risk is "none"`,
		`{"containers": [{}]}`:                        "containers[0].name is missing",
		`{"containers": [{"name":"a"},{"name":"a"}]}`: `containers[1].name repeats "a"`,
		`{"cpu": {"max": "1"}, "containers": [{"name": "a", "cpu": {"min": "2"}}]}`: "containers[0].cpu.min",
	} {
		var p policy
		require.NoError(t, json.Unmarshal([]byte(text), &p))
		_, err := recommender.New(recommender.Config{Policy: p})
		assert.ErrorIs(t, err, recommender.ErrInvalidPolicy)
		assert.ErrorContains(t, err, want)
	}
}

func TestADeepCopySharesNothing(t *testing.T) {
	const rule = `{"controlled":true,"min":"1","max":"2","maxTemplate":true,"lowerLimit":true}`
	const text = `{"cpu":` + rule + `,"memory":` + rule + `,"containers":[{"name":"a","cpu":` + rule + `,"memory":` + rule + `}],"podMinCPU":"1","podMinMemory":"1"}`
	var original policy
	require.NoError(t, json.Unmarshal([]byte(text), &original))
	clone := original.DeepCopy()
	for _, p := range []*resourcePolicy{&clone.CPU, &clone.Memory, &clone.Containers[0].CPU, &clone.Containers[0].Memory} {
		*p.Controlled, *p.MaxTemplate, *p.LowerLimit = false, false, false
		p.Min.Set(7)
		p.Max.Set(7)
	}
	clone.PodMinCPU.Set(7)
	clone.PodMinMemory.Set(7)
	encoded, err := json.Marshal(original)
	require.NoError(t, err)
	assert.JSONEq(t, text, string(encoded))
}
