package recommender_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage/memory"
)

func TestAKillCountsInEitherOrderOfArrival(t *testing.T) {
	for _, sampled := range []time.Duration{12*time.Hour + 50*time.Second, day + 3*time.Second} {
		first, second := newRecommender(t, recommender.Config{}), newRecommender(t, recommender.Config{})
		require.NoError(t, first.Observe(web, sample(sampled, 1, 400*mi)))
		kill(t, first, web, sampled-6*time.Second, 512*mi)
		kill(t, second, web, sampled-6*time.Second, 512*mi)
		require.NoError(t, second.Observe(web, sample(sampled, 1, 400*mi)))
		assert.Equal(t, 640.0*mi, first.Recommend(web).Memory.Target)
		assert.Equal(t, replicatest.Answers(first), replicatest.Answers(second))
	}
}

func TestAKillIsAFloorHoweverManyReplicasAreHealthy(t *testing.T) {
	healthy := pods{}
	for n := range 100 {
		healthy[replica(web, class(4, 16), n)] = steady(0.1, 50*mi)
	}
	r := newRecommender(t, recommender.Config{Policy: recommender.Policy{Memory: recommender.ResourcePolicy{Percentile: 50}}})
	feed(t, r, 0, time.Hour, healthy)
	// The pod is gone by now, and so is the knowledge of its node.
	kill(t, r, web, time.Hour, 100*mi)
	for _, c := range []recommender.Container{web, on(web, class(4, 16)), on(web, class(8, 32))} {
		got := r.Recommend(c).Memory
		assert.Equal(t, 125.0*mi, got.Target)
		assert.Equal(t, 125.0*mi, got.Lower)
		assert.Equal(t, recommender.DriverOOM, got.Driver)
		assert.Less(t, maps.Collect(got.Adjustments.All())[recommender.BoundOOM], 70.0*mi)
	}
}

func TestAContainerThatDiesAtOnceKeepsItsIncrease(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	kill(t, r, web, 0, 32*mi)
	assert.Empty(t, r.Expire(monday.Add(20*day)))
	require.NoError(t, r.Save(t.Context()))
	got := loaded(t, store).Recommend(web)
	assert.Equal(t, recommender.StatusReady, got.Memory.Status)
	assert.Equal(t, 48.0*mi, got.Memory.Target)
	assert.Equal(t, recommender.StatusNoData, got.CPU.Status)
}

func TestAnOldKillCountsOnceAgainstTheLimitThatItHad(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	kill(t, r, web, 0, 256*mi)
	require.NoError(t, r.Save(t.Context()))
	r = loaded(t, store)
	for since := time.Duration(0); since < 5*day; since += day {
		feed(t, r, since, since+day, pods{web: steady(1, 100*mi)})
		kill(t, r, web, 0, gi)
	}
	assert.Equal(t, 320.0*mi, r.Recommend(web).Memory.Target)
}

func TestRepeatedKillsDoNotCompound(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	for n := range 200 {
		kill(t, r, replica(web, class(4, 16), n%7), time.Duration(n)*step, 256*mi)
	}
	assert.Equal(t, 320.0*mi, r.Recommend(web).Memory.Target)
	kill(t, r, web, day, 320*mi)
	assert.Equal(t, 400.0*mi, r.Recommend(web).Memory.Target, "a kill at the raised limit is a new step")
}

func TestAKillWithoutAStatedLimitStepsUpFromWhatIsKnown(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	kill(t, r, web, 0, 0)
	assert.Empty(t, r.Series())

	feed(t, r, 0, time.Hour, pods{web: steady(1, gi)})
	kill(t, r, web, time.Hour, 0)
	assert.Equal(t, 1.25*gi, r.Recommend(web).Memory.OOMFloor)

	limited := sample(2*time.Hour, 1, gi)
	limited.MemoryLimit = 2 * gi
	require.NoError(t, r.Observe(web, limited))
	kill(t, r, web, 2*time.Hour, 0)
	assert.Equal(t, 2.5*gi, r.Recommend(web).Memory.OOMFloor)
}

func TestALimitRaisedAfterAKillIsNotTakenForTheOneThatKilled(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, time.Hour, pods{web: steady(1, 256*mi)})
	raised := sample(3*day, 1, 300*mi)
	raised.MemoryLimit = gi
	require.NoError(t, r.Observe(web, raised))
	kill(t, r, web, time.Hour, 0)
	assert.Equal(t, 320.0*mi, r.Recommend(web).Memory.OOMFloor)
}

func TestAKillHoldsForAWeekAndThenFades(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	kill(t, r, web, 0, 4*gi)
	kill(t, r, web, 10*day, 2*gi)
	floorAt := func(since time.Duration) float64 {
		feed(t, r, since-3*time.Hour, since+step, pods{web: steady(1, 100*mi)})
		return r.Recommend(web).Memory.OOMLimit / gi
	}
	assert.Equal(t, 2.5, floorAt(10*day))
	assert.Equal(t, 2.5, floorAt(17*day))
	assert.Equal(t, 1.25, floorAt(20*day))
	assert.Zero(t, floorAt(40*day))
	assertSized(t, 100*mi, r.Recommend(web).Memory)
}

func TestARaisedLimitStaysWhileUsageIsAboveTheOldOne(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	kill(t, r, web, 0, 512*mi)
	feed(t, r, 0, 40*day, pods{web: steady(1, 600*mi)})
	assert.Equal(t, 640.0*mi, r.Recommend(web).Memory.OOMLimit)
	feed(t, r, 40*day, 56*day, pods{web: steady(1, 300*mi)})
	assert.Zero(t, r.Recommend(web).Memory.OOMLimit)
}

func TestAKillLiftsItsNodeClassAndWorkloadButNoSiblingClass(t *testing.T) {
	hit, sibling := replica(logs, class(2, 8), 1), replica(logs, class(4, 16), 1)
	young, unseen := replica(logs, class(8, 32), 1), on(logs, class(16, 64))
	r := newRecommender(t, recommender.Config{})
	feed(t, r, 0, day, pods{hit: steady(0.1, 100*mi), sibling: steady(0.1, 100*mi)})
	feed(t, r, day, day+2*step, pods{young: steady(0.1, 100*mi)})
	// The kill names no node, but its pod's is known.
	kill(t, r, on(hit, recommender.Node{}), day, 256*mi)
	for _, c := range []recommender.Container{hit, on(logs, class(2, 8)), logs} {
		assert.Equal(t, 320.0*mi, r.Recommend(c).Memory.Target)
	}
	for _, c := range []recommender.Container{sibling, young, unseen} {
		assert.Less(t, r.Recommend(c).Memory.Target, 200.0*mi)
	}
}
