package recommender_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/memory"
)

const webKey = "history/shop/Deployment/web/app"

var errStore = errors.New("the store failed")

// faulty is a store whose writes go through a fault while one is set.
type faulty struct {
	storage.Store
	fault fault
}

type fault func(context.Context, storage.Store, []storage.Change) ([]storage.Result, error)

func (f *faulty) Write(ctx context.Context, changes []storage.Change) ([]storage.Result, error) {
	if f.fault != nil {
		return f.fault(ctx, f.Store, changes)
	}
	return f.Store.Write(ctx, changes)
}

func fails(context.Context, storage.Store, []storage.Change) ([]storage.Result, error) {
	return nil, errStore
}

func losesReply(ctx context.Context, s storage.Store, changes []storage.Change) ([]storage.Result, error) {
	_, err := s.Write(ctx, changes)
	return nil, errors.Join(err, errStore)
}

// fillsUp fails the last change of each write.
func fillsUp(ctx context.Context, s storage.Store, changes []storage.Change) ([]storage.Result, error) {
	results, err := s.Write(ctx, changes[:len(changes)-1])
	return append(results, storage.Result{Err: errStore}), err
}

func hangs(ctx context.Context, _ storage.Store, _ []storage.Change) ([]storage.Result, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestTodaysPeakSurvivesARestart(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	feed(t, r, 0, week+10*time.Hour, pods{web: func(since time.Duration) (float64, float64) {
		if since == week+9*time.Hour {
			return 1, 3 * gi
		}
		return 1, gi
	}})
	require.NoError(t, r.Save(t.Context()))
	assert.GreaterOrEqual(t, loaded(t, store).Recommend(web).Memory.Target, 3.0*gi)
}

func TestASaveWritesOnlyWhatChanged(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	one, other := replica(logs, class(2, 8), 1), replica(logs, class(2, 8), 2)
	feed(t, r, 0, day, pods{web: steady(1, gi), one: steady(1, gi), other: steady(1, gi)})
	require.NoError(t, r.Save(t.Context()))
	before := records(t, store)
	feed(t, r, day, day+step, pods{one: steady(1, gi)})
	require.NoError(t, r.Save(t.Context()))
	changed := records(t, store)
	maps.DeleteFunc(changed, func(key string, now storage.Record) bool { return now.Version == before[key].Version })
	const workload = "history/kube-system/DaemonSet/logs/agent"
	assert.Equal(t, []string{workload, workload + "//2x8", workload + "//2x8/2x8-1"}, slices.Sorted(maps.Keys(changed)))
}

func TestNoRecordGrowsWithTheCluster(t *testing.T) {
	largest := func(nodes int) (size int) {
		store, all := memory.New(), pods{}
		for n := range nodes {
			all[replica(logs, class(2, 8), n)] = steady(1, gi)
		}
		r := loaded(t, store)
		feed(t, r, 0, 2*step, all)
		require.NoError(t, r.Save(t.Context()))
		for _, record := range records(t, store) {
			size = max(size, len(record.Value))
		}
		return size
	}
	assert.InDelta(t, largest(1), largest(1000), 400)
}

func TestAnyNameSurvivesTheStore(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	odd := recommender.Container{Workload: recommender.Workload{Kind: "DaemonSet", Name: "a/b %2F é\x00"}, Name: "/"}
	feed(t, r, 0, time.Hour, pods{
		replica(odd, recommender.Node{}, 1):                                 steady(1, gi),
		replica(odd, recommender.Node{Class: "x/y", ClassLabels: "a/b"}, 1): steady(2, gi),
	})
	require.NoError(t, r.Save(t.Context()))
	assert.Len(t, replicatest.Answers(r), 4)
	assert.Equal(t, replicatest.Answers(r), replicatest.Answers(loaded(t, store)))
}

func TestAStaleReplicaOverwritesNothingAndAdoptsTheRecord(t *testing.T) {
	store := memory.New()
	leader, stale := loaded(t, store), loaded(t, store)
	feed(t, leader, 0, 2*week, pods{web: steady(2, 2*gi)})
	require.NoError(t, leader.Save(t.Context()))
	before := records(t, store)

	feed(t, stale, 2*week, 2*week+step, pods{web: steady(0.1, mi), logs: steady(1, gi)})
	err := stale.Save(t.Context())
	var faults recommender.RecordErrors
	require.ErrorAs(t, err, &faults)
	assert.Equal(t, recommender.RecordErrors{{Key: webKey, Err: recommender.ErrSuperseded}}, faults)
	assert.Equal(t, before[webKey], records(t, store)[webKey])
	assert.Len(t, records(t, store), 2)
	assert.Equal(t, leader.Recommend(web), stale.Recommend(web))

	feed(t, stale, 2*week, 2*week+step, pods{web: steady(2, 2*gi)})
	assert.NoError(t, stale.Save(t.Context()))
}

func TestAfterAnyFaultTheNextGoodSaveLosesNothing(t *testing.T) {
	for name, broken := range map[string]fault{"fails": fails, "loses the reply": losesReply, "fills up": fillsUp} {
		t.Run(name, func(t *testing.T) {
			store := &faulty{Store: memory.New()}
			r := loaded(t, store)
			agent := pods{replica(logs, class(2, 8), 1): steady(1, gi)}
			feed(t, r, 0, day, pods{web: steady(1, gi), on(web, class(2, 8)): steady(1, gi)})
			for i, now := range append(slices.Repeat([]fault{broken}, 3), nil) {
				since := time.Duration(40+i) * day
				feed(t, r, since, since+time.Hour, agent)
				if i == 1 {
					require.NotEmpty(t, r.Expire(monday.Add(since)))
				}
				if store.fault = now; now != nil {
					require.ErrorIs(t, r.Save(t.Context()), errStore)
				}
			}
			require.NoError(t, r.Save(t.Context()))
			assert.Len(t, records(t, store), 3)
			assert.Equal(t, replicatest.Answers(r), replicatest.Answers(loaded(t, store)))
		})
	}
}

func TestStartCarriesOnPastAHungStoreAndSavesOnCancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, errs := &faulty{Store: memory.New(), fault: hangs}, make(chan error)
		r := newRecommender(t, recommender.Config{Store: store, OnError: func(err error) { errs <- err }})
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- r.Start(ctx) }()
		feed(t, r, 0, day, pods{web: steady(1, gi)})

		time.Sleep(70 * time.Second)
		feed(t, r, day, 2*day, pods{web: steady(1, gi)})
		assertSized(t, gi, r.Recommend(web).Memory)
		assert.Empty(t, r.Expire(monday))
		assert.ErrorIs(t, <-errs, context.DeadlineExceeded)

		synctest.Wait()
		store.fault = nil
		feed(t, r, 2*day, 2*day+step, pods{web: steady(1, gi)})
		time.Sleep(time.Minute)
		assert.Equal(t, replicatest.Answers(r), replicatest.Answers(loaded(t, store)), "the periodic save")

		feed(t, r, 3*day, 4*day, pods{web: steady(2, gi)})
		cancel()
		require.NoError(t, <-done)
		assert.Equal(t, replicatest.Answers(r), replicatest.Answers(loaded(t, store)), "the last save")
	})
}

func TestStartLoadsBeforeItWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := memory.New()
		first := loaded(t, store)
		feed(t, first, 0, day, pods{web: steady(1, gi)})
		require.NoError(t, first.Save(t.Context()))

		next := newRecommender(t, recommender.Config{Store: store})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.NoError(t, next.Start(ctx))
		assert.Equal(t, replicatest.Answers(first), replicatest.Answers(next))
	})
}

// unreachable is a store whose first scans fail.
type unreachable struct {
	storage.Store
	failures int
}

func (u *unreachable) Scan(ctx context.Context, visit func(storage.Record) error) error {
	if u.failures--; u.failures >= 0 {
		return errStore
	}
	return u.Store.Scan(ctx, visit)
}

func TestFollowRetriesItsFirstLoadSoonAndThenKeepsUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, errs := memory.New(), 0
		leader := loaded(t, store)
		follower := newRecommender(t, recommender.Config{Store: &unreachable{store, 3}, OnError: func(error) { errs++ }})
		start := time.Now()
		elected, done := make(chan struct{}), make(chan error)
		go func() { done <- follower.Follow(t.Context(), elected) }()
		<-follower.Loaded()
		assert.Equal(t, 3, errs)
		assert.Equal(t, 6*time.Second, time.Since(start), "on the test's own clock")

		feed(t, leader, 0, day, pods{web: steady(1, gi)})
		require.NoError(t, leader.Save(t.Context()))
		time.Sleep(61 * time.Second)
		assert.Equal(t, replicatest.Answers(leader), replicatest.Answers(follower))

		feed(t, leader, day, 2*day, pods{web: steady(2, gi)})
		require.NoError(t, leader.Save(t.Context()))
		close(elected)
		require.NoError(t, <-done)
		assert.Equal(t, replicatest.Answers(leader), replicatest.Answers(follower), "on election it loads once more")
	})
}

func TestAFollowerSeesChangesAndDeletions(t *testing.T) {
	store := memory.New()
	leader, follower := loaded(t, store), loaded(t, store)
	for i, all := range []pods{
		{web: steady(1, gi), replica(logs, class(2, 8), 1): steady(1, gi)},
		{web: steady(2, gi), replica(logs, class(2, 8), 2): steady(1, gi)},
		{web: steady(3, gi)},
		{web: steady(4, gi)},
	} {
		since := time.Duration(i) * 20 * day
		feed(t, leader, since, since+day, all)
		leader.Expire(monday.Add(since))
		require.NoError(t, leader.Save(t.Context()))
		require.NoError(t, follower.Load(t.Context()))
		require.Equal(t, replicatest.Answers(leader), replicatest.Answers(follower))
	}
	assert.Len(t, replicatest.Answers(follower), 1)
}

func TestADamagedRecordIsReportedAndLeftUntilForgotten(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	feed(t, r, 0, day, pods{web: steady(1, gi), logs: steady(1, gi)})
	require.NoError(t, r.Save(t.Context()))
	assert.ErrorIs(t, r.Forget(t.Context(), webKey), recommender.ErrInvalidValue, "it is not damaged yet")
	record := records(t, store)[webKey]
	record.Value[40] ^= 1
	_, err := store.Write(t.Context(), []storage.Change{
		{Key: webKey, Value: record.Value, Expect: record.Version},
		{Key: "someone/else", Value: []byte("theirs")},
	})
	require.NoError(t, err)

	r = newRecommender(t, recommender.Config{Store: store})
	err = r.Load(t.Context())
	assert.ErrorIs(t, err, recommender.ErrDamagedRecord)
	assert.EqualError(t, err, "record "+webKey+": record is damaged: its checksum is wrong")
	assertSized(t, gi, r.Recommend(logs).Memory)

	feed(t, r, day, 2*day, pods{web: steady(1, gi)})
	assert.ErrorIs(t, r.Save(t.Context()), recommender.ErrDamagedRecord)
	r.Expire(monday.Add(100 * day))
	require.NoError(t, r.Save(t.Context()))
	assert.Equal(t, record.Value, records(t, store)[webKey].Value)

	feed(t, r, 100*day, 101*day, pods{web: steady(1, gi)})
	require.NoError(t, r.Forget(t.Context(), webKey))
	require.NoError(t, r.Save(t.Context()))
	assert.Equal(t, replicatest.Answers(r), replicatest.Answers(loaded(t, store)))
}

func TestOnlyExpireDeletesAndNodesGoFirst(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	agent := pods{replica(logs, class(2, 8), 1): steady(1, gi)}
	feed(t, r, 0, day, agent)
	feed(t, r, 400*day, 400*day+step, pods{web: steady(1, gi)})
	require.NoError(t, r.Save(t.Context()))
	assert.Len(t, records(t, store), 4)

	levels := func(now time.Duration) (expired []recommender.Level) {
		for _, s := range r.Expire(monday.Add(now)) {
			expired = append(expired, s.Level)
		}
		require.NoError(t, r.Save(t.Context()))
		return expired
	}
	assert.Empty(t, levels(3*day))
	assert.Equal(t, []recommender.Level{recommender.LevelNode}, levels(5*day))
	before := replicatest.Answers(r)
	feed(t, r, 0, day, agent)
	assert.Equal(t, before, replicatest.Answers(r), "the expired node's time is still covered")
	assert.Equal(t, []recommender.Level{recommender.LevelWorkload, recommender.LevelClass}, levels(32*day))
	assert.Equal(t, []string{webKey}, slices.Collect(maps.Keys(records(t, store))))
}

func TestHistoryThatReturnsAfterExpiryStartsAfresh(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	feed(t, r, 0, day, pods{web: steady(4, 4*gi)})
	require.NoError(t, r.Save(t.Context()))
	r.Expire(monday.Add(40 * day))
	feed(t, r, 40*day, 41*day, pods{web: steady(1, gi)})
	require.NoError(t, r.Load(t.Context()))
	require.NoError(t, r.Save(t.Context()))
	assertSized(t, gi, loaded(t, store).Recommend(web).Memory)
}

func TestWithoutAStoreSavingSaysSo(t *testing.T) {
	r := newRecommender(t, recommender.Config{})
	for _, call := range []func(context.Context) error{r.Load, r.Save, r.Start} {
		assert.ErrorIs(t, call(t.Context()), recommender.ErrNoStore)
	}
}
