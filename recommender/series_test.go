package recommender_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/memory"
)

func TestAResetOutlastsARestartAndABackfill(t *testing.T) {
	store, agent := memory.New(), replica(logs, class(2, 8), 1)
	sidecar := agent
	sidecar.Name = "sidecar"
	r, follower := loaded(t, store), loaded(t, store)
	feed(t, r, 0, day, pods{agent: steady(2, 4*gi), web: steady(1, gi)})
	kill(t, r, agent, time.Hour, 4*gi)
	require.NoError(t, r.Save(t.Context()))
	require.NoError(t, follower.Load(t.Context()))

	deleted, err := r.Reset(logs.Workload, monday.Add(day))
	require.NoError(t, err)
	assert.Len(t, deleted, 3)
	assert.Equal(t, []recommender.Workload{web.Workload}, r.Workloads())
	require.NoError(t, r.Save(t.Context()))
	require.NoError(t, follower.Load(t.Context()))
	assert.Equal(t, replicatest.Answers(r), replicatest.Answers(follower))

	r = loaded(t, store)
	feed(t, r, 0, day, pods{agent: steady(2, 4*gi), sidecar: steady(2, 4*gi)})
	kill(t, r, agent, time.Hour, 4*gi)
	assert.Equal(t, []recommender.Workload{web.Workload}, r.Workloads())
	assert.EqualValues(t, 2*day/step+1, r.Dropped().BeforeReset)

	feed(t, r, day+step, 2*day, pods{agent: steady(0.1, 100*mi)})
	deleted, err = r.Reset(logs.Workload, monday.Add(day))
	require.NoError(t, err)
	assert.Empty(t, deleted, "the same reset again does nothing")
	assertSized(t, 100*mi, r.Recommend(agent).Memory)
}

func TestReplicasHoldAndTouchOnlyTheirOwnWorkloads(t *testing.T) {
	store := memory.New()
	replicaFor := func(own recommender.Workload) *recommender.Recommender {
		r := newRecommender(t, recommender.Config{Store: store, Owns: func(w recommender.Workload) bool { return w == own }})
		require.NoError(t, r.Load(t.Context()))
		return r
	}
	both := pods{web: steady(1, gi), logs: steady(1, gi)}
	for _, w := range []recommender.Workload{web.Workload, logs.Workload} {
		r := replicaFor(w)
		feed(t, r, 0, time.Hour, both)
		assert.EqualValues(t, time.Hour/step, r.Dropped().NotOwned)
		require.NoError(t, r.Save(t.Context()))
	}
	first, second := replicaFor(web.Workload), replicaFor(logs.Workload)
	assert.Equal(t, []recommender.Workload{logs.Workload}, second.Workloads())

	feed(t, first, 40*day, 41*day, both)
	require.NoError(t, first.Save(t.Context()))
	assert.Len(t, second.Expire(monday.Add(41*day)), 1)
	require.NoError(t, second.Save(t.Context()))
	assert.Equal(t, []string{webKey}, slices.Collect(maps.Keys(records(t, store))))
}

func TestAnyQuantileOfALevelCanBeRead(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{replica(web, class(2, 8), 1): steady(0.1, 100*mi), replica(web, class(8, 32), 1): steady(1, gi)})
	cpu, memory := r.Quantile(web, 0.25)
	assert.InEpsilon(t, 0.1, cpu.Value, 0.02)
	assert.InEpsilon(t, 100*mi, memory.Value, 0.02)
	cpu, _ = r.Quantile(on(web, class(8, 32)), 0.25)
	assert.InEpsilon(t, 1, cpu.Value, 0.02)
	for c, q := range map[recommender.Container]float64{on(web, class(4, 16)): 0.5, logs: 0.5, web: 1.5} {
		cpu, memory = r.Quantile(c, q)
		assert.False(t, cpu.Valid || memory.Valid, c)
	}
}

func TestAHalfLifeAppliesToStoredHistoryToo(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	feed(t, r, 0, week, pods{web: steady(2, gi)})
	require.NoError(t, r.Save(t.Context()))
	medianADayLater := func(halfLife time.Duration) float64 {
		r := newRecommender(t, recommender.Config{Store: store, CPUHalfLife: halfLife})
		require.NoError(t, r.Load(t.Context()))
		feed(t, r, week, week+day, pods{web: steady(1, gi)})
		cpu, _ := r.Quantile(web, 0.5)
		return cpu.Value
	}
	assert.InEpsilon(t, 2, medianADayLater(week), 0.02)
	assert.InEpsilon(t, 1, medianADayLater(time.Hour), 0.02)

	_, err := recommender.New(recommender.Config{MemoryHalfLife: time.Second})
	assert.ErrorIs(t, err, recommender.ErrInvalidValue)
}

func TestAskingUnderAPolicyLeavesTheWorkloadsOwn(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{web: steady(1, gi)})
	got, err := r.Ask(recommender.Query{Container: web, Policy: &policy{CPU: resourcePolicy{Min: quantity("3")}}})
	require.NoError(t, err)
	assert.Equal(t, 3.0, got.CPU.Target)
	assertSized(t, 1, r.Recommend(web).CPU)

	_, err = r.Ask(recommender.Query{Container: web, Policy: &policy{KeyBy: "zone"}})
	assert.ErrorIs(t, err, recommender.ErrInvalidPolicy)
	_, err = r.Ask(recommender.Query{Container: web, Template: recommender.Resources{MemoryLimit: -1}})
	assert.ErrorIs(t, err, recommender.ErrInvalidValue)
}

func TestObservingUnderAPolicyKeepsWhatSettingItWould(t *testing.T) {
	policy := &recommender.Policy{
		KeyBy:      recommender.LevelClass,
		Containers: []recommender.ContainerPolicy{{Name: logs.Name, CPU: recommender.ResourcePolicy{FollowClock: new(true)}}},
	}
	observed := func(configured recommender.Policy, given *recommender.Policy) []replicatest.Answer {
		r, pod := newRecommender(t, recommender.Config{Policy: configured}), replica(logs, class(4, 16), 1)
		for since := step; since < day; since += step {
			s := sample(since, 1, gi)
			s.Policy = given
			require.NoError(t, r.Observe(pod, s))
		}
		require.NoError(t, r.ObserveOOM(pod, recommender.OOMKill{Time: monday.Add(day), Limit: 2 * gi, Policy: given}))
		assert.Equal(t, &configured, r.Policy(logs.Workload))
		require.NoError(t, r.SetPolicy(logs.Workload, policy))
		return replicatest.Answers(r)
	}
	want := observed(*policy, nil)
	assert.Equal(t, want, observed(recommender.Policy{}, policy))
	assert.NotEqual(t, want, observed(recommender.Policy{}, nil))
}

func TestInputUnderAnUnknownKeyIsRefused(t *testing.T) {
	r, policy := newRecommender(t, recommender.Config{}), &recommender.Policy{KeyBy: "zone"}
	require.ErrorIs(t, r.Observe(web, recommender.Sample{Time: monday, CPU: recommender.Measured(1), Policy: policy}), recommender.ErrInvalidPolicy)
	require.ErrorContains(t, r.ObserveOOM(web, recommender.OOMKill{Time: monday, Limit: gi, Policy: policy}), `keyBy is "zone"`)
	assert.Empty(t, r.Series())
}

func TestAskingLeavesNothingToSave(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	feed(t, r, 0, day+step, pods{replica(logs, class(2, 8), 1): sawtooth})
	require.NoError(t, r.Save(t.Context()))
	before := records(t, store)
	for _, node := range []recommender.Node{{}, class(2, 8), class(8, 32)} {
		_, err := r.Ask(recommender.Query{Container: on(logs, node), Policy: &policy{CPU: resourcePolicy{Percentile: 90}}})
		require.NoError(t, err)
	}
	require.NoError(t, r.Save(t.Context()))
	assert.Equal(t, before, records(t, store))
}

func TestKeyingByPodGivesEachPodOfAStatefulSetItsOwnSize(t *testing.T) {
	db := recommender.Container{Workload: recommender.Workload{Kind: "StatefulSet", Name: "db"}, Node: class(8, 32)}
	leader, follower := named(db, "db-0"), named(db, "db-1")
	config := recommender.Config{Store: memory.New(), Policy: policy{KeyBy: recommender.LevelPod}}
	r := newRecommender(t, config)
	feed(t, r, 0, day, pods{leader: steady(1.5, 3*gi), follower: steady(0.3, gi), named(db, "db-2"): steady(0.3, gi)})
	kill(t, r, leader, day, 3.2*gi)
	require.NoError(t, r.Save(t.Context()))
	r = newRecommender(t, config)
	require.NoError(t, r.Load(t.Context()))

	assert.Equal(t, 4.0*gi, r.Recommend(leader).Memory.Target)
	assertSized(t, 1.5, r.Recommend(leader).CPU)
	assertSized(t, gi, r.Recommend(follower).Memory)
	assertSized(t, 0.3, r.Recommend(follower).CPU)
	assert.Equal(t, recommender.BasisPod, r.Recommend(follower).CPU.Basis)
	assertSized(t, 3*gi, r.Recommend(named(db, "db-3")).Memory)
	assert.Equal(t, "db-0", r.Series()[1].Container.Pod)
}
