package recommender_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/replicatest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/storage/memory"
)

func deployments(count int) pods {
	all := pods{}
	for i := range count {
		c := web
		c.Workload.Name = fmt.Sprintf("web-%05d", i)
		all[c] = steady(1, gi)
	}
	return all
}

// runningOut is the ways in which a store may end a write when it has time for only budget more changes.
func runningOut(budget *int) map[string]fault {
	some := func(ctx context.Context, s storage.Store, changes []storage.Change) []storage.Result {
		results, order := storage.Screen(changes)
		for _, i := range order {
			if results[i].Err = context.DeadlineExceeded; *budget > 0 {
				*budget--
				made, _ := s.Write(ctx, changes[i:i+1])
				results[i] = made[0]
			}
		}
		return results
	}
	return map[string]fault{
		"says which changes it made": func(ctx context.Context, s storage.Store, changes []storage.Change) ([]storage.Result, error) {
			return some(ctx, s, changes), nil
		},
		"does not say": func(ctx context.Context, s storage.Store, changes []storage.Change) ([]storage.Result, error) {
			fits := len(changes) <= *budget
			if results := some(ctx, s, changes); fits {
				return results, nil
			}
			return nil, context.DeadlineExceeded
		},
		"makes all of a write or none": func(ctx context.Context, s storage.Store, changes []storage.Change) ([]storage.Result, error) {
			if len(changes) > *budget {
				return nil, context.DeadlineExceeded
			}
			return some(ctx, s, changes), nil
		},
	}
}

func TestEachSaveGoesOnFromTheLast(t *testing.T) {
	const count, perSave, saves = 400, 150, 6
	var budget int
	for name, slow := range runningOut(&budget) {
		t.Run(name, func(t *testing.T) {
			store := &faulty{Store: memory.New(), fault: slow}
			r, all := loaded(t, store), deployments(count)
			for round := range 3 {
				for i := range saves {
					since := time.Duration(round*saves+i) * step
					feed(t, r, since, since+step, all)
					require.NoError(t, r.SetWatermark("source", monday.Add(since)))
					budget = perSave
					require.Error(t, r.Save(t.Context()))
				}
				stored, begun := loaded(t, store), monday.Add(time.Duration(round*saves)*step)
				current := slices.DeleteFunc(stored.Series(), func(s recommender.Series) bool { return s.LastSeen.Before(begun) })
				require.Equal(t, count, len(current), "records written in round %d", round) //nolint:testifylint // Len would print them all.
				if round > 0 {
					assert.WithinDuration(t, begun, stored.Watermark("source"), saves*step, "the watermark follows")
				}
			}
			for range saves {
				budget = perSave
				_ = r.Save(t.Context())
			}
			require.NoError(t, r.Save(t.Context()), "once nothing changes")
			assert.Equal(t, replicatest.Answers(r), replicatest.Answers(loaded(t, store)))
		})
	}
}

func TestAFollowerThatLoadsHalfOfAResetEndsUpAsTheLeader(t *testing.T) {
	for made := range 6 {
		store := &faulty{Store: memory.New()}
		leader := loaded(t, store)
		feed(t, leader, 0, time.Hour, pods{replica(logs, class(2, 8), 1): steady(1, gi), replica(logs, class(2, 8), 2): steady(1, gi)})
		require.NoError(t, leader.Save(t.Context()))
		follower := loaded(t, store)
		_, err := leader.Reset(logs.Workload, monday.Add(time.Hour))
		require.NoError(t, err)
		for _, budget := range []int{made, 100} {
			store.fault = runningOut(&budget)["does not say"]
			_ = leader.Save(t.Context())
			require.NoError(t, follower.Load(t.Context()))
		}
		assert.Empty(t, follower.Series(), "after %d changes", made)
		require.NoError(t, follower.Save(t.Context()))
		assert.Empty(t, loaded(t, store).Series())
	}
}

func TestResettingAgainDeletesANodeWhoseWorkloadWasNeverSaved(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	feed(t, r, 0, time.Hour, pods{replica(logs, class(2, 8), 1): steady(1, gi)})
	require.NoError(t, r.Save(t.Context()))
	const nodeKey = "history/kube-system/DaemonSet/logs/agent//2x8/2x8-1"
	node := records(t, store)[nodeKey].Value
	_, err := r.Reset(logs.Workload, monday.Add(time.Hour))
	require.NoError(t, err)
	require.NoError(t, r.Save(t.Context()))

	const markerKey = "history/kube-system/DaemonSet/logs/"
	crashed := storeOf(t, map[string][]byte{markerKey: records(t, store)[markerKey].Value})
	next := loaded(t, crashed)
	_, err = crashed.Write(t.Context(), []storage.Change{{Key: nodeKey, Value: node}})
	require.NoError(t, err)
	require.NoError(t, next.Load(t.Context()))
	deleted, err := next.Reset(logs.Workload, monday.Add(time.Hour))
	require.NoError(t, err)
	assert.Len(t, deleted, 1)
	assert.Empty(t, next.Series())
}

func TestAStaleReplicaDoesNotSaveBackWhatHasBeenReset(t *testing.T) {
	store, agent := memory.New(), pods{replica(logs, class(2, 8), 1): steady(1, gi)}
	stale := loaded(t, store)
	feed(t, stale, 0, time.Hour, agent)
	require.NoError(t, stale.Save(t.Context()))
	leader := loaded(t, store)
	_, err := leader.Reset(logs.Workload, monday.Add(2*time.Hour))
	require.NoError(t, err)
	require.NoError(t, leader.Save(t.Context()))

	feed(t, stale, time.Hour, 2*time.Hour, agent)
	require.NoError(t, stale.SetWatermark("source", monday.Add(2*time.Hour)))
	require.ErrorIs(t, stale.Save(t.Context()), recommender.ErrSuperseded)
	require.NoError(t, stale.Save(t.Context()))
	assert.Empty(t, loaded(t, store).Series())
	assert.Zero(t, loaded(t, store).Watermark("source"), "it vouched for samples that are lost")
}

func TestOnlyTheFollowersOfAReplicaThatCannotSaveAreStale(t *testing.T) {
	store := &faulty{Store: memory.New(), fault: func(ctx context.Context, s storage.Store, changes []storage.Change) ([]storage.Result, error) {
		if changes[0].UseReserve {
			return s.Write(ctx, changes)
		}
		return refusesAll(ctx, s, changes)
	}}
	leader := loaded(t, store)
	feed(t, leader, 0, step, pods{web: steady(1, gi)})
	require.ErrorIs(t, leader.Save(t.Context()), storage.ErrFull)
	load := func(owned recommender.Workload) error {
		return newRecommender(t, recommender.Config{Store: store, Owns: func(w recommender.Workload) bool { return w == owned }}).Load(t.Context())
	}
	require.ErrorIs(t, load(web.Workload), recommender.ErrStale)
	require.NoError(t, load(logs.Workload))

	store.fault = nil
	require.NoError(t, leader.Save(t.Context()))
	require.NoError(t, load(web.Workload))
}

func TestWhatASaveDeletesMakesRoomForWhatItWasRefused(t *testing.T) {
	store := &faulty{Store: memory.New()}
	r := loaded(t, store)
	feed(t, r, 0, step, pods{logs: steady(1, gi)})
	require.NoError(t, r.Save(t.Context()))
	// There is room for one record, and a batch's writes come before its deletes.
	store.fault = func(ctx context.Context, s storage.Store, changes []storage.Change) ([]storage.Result, error) {
		results, full := make([]storage.Result, len(changes)), len(records(t, s)) > 0
		for i, c := range changes {
			if results[i].Err = storage.ErrFull; c.Delete || !full {
				made, _ := s.Write(ctx, changes[i:i+1])
				results[i] = made[0]
			}
		}
		return results, nil
	}
	feed(t, r, 40*day, 40*day+step, pods{web: steady(1, gi)})
	r.Expire(monday.Add(40 * day))
	require.NoError(t, r.Save(t.Context()))
	assert.Equal(t, replicatest.Answers(r), replicatest.Answers(loaded(t, store)))
}

func TestRecordsThatFindNoRoomDoNotMakeEachSaveLonger(t *testing.T) {
	writes := 0
	store := &faulty{Store: memory.New(), fault: func(ctx context.Context, s storage.Store, changes []storage.Change) ([]storage.Result, error) {
		writes++
		return refusesAll(ctx, s, changes)
	}}
	r := loaded(t, store)
	var perSave []int
	for count := range 10 {
		feed(t, r, 0, step, deployments(count+1))
		writes = 0
		require.ErrorIs(t, r.Save(t.Context()), storage.ErrFull)
		perSave = append(perSave, writes)
	}
	assert.Len(t, slices.Compact(perSave), 1)
}

func TestARecordWhoseReplyWasLostIsDeletedThoughItsRetryFoundNoRoom(t *testing.T) {
	store := &faulty{Store: memory.New(), fault: losesReply}
	r := loaded(t, store)
	feed(t, r, 0, step, pods{web: steady(1, gi)})
	require.ErrorIs(t, r.Save(t.Context()), errStore)
	store.fault = refusesAll
	require.ErrorIs(t, r.Save(t.Context()), storage.ErrFull)

	store.fault = nil
	r.Expire(monday.Add(40 * day))
	require.NoError(t, r.Save(t.Context()))
	assert.Empty(t, records(t, store))
}

func refusesAll(_ context.Context, _ storage.Store, changes []storage.Change) ([]storage.Result, error) {
	return slices.Repeat([]storage.Result{{Err: storage.ErrFull}}, len(changes)), nil
}

func TestAWatermarkGoesWithForgottenHistoryAndWithTime(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	set := func(source string, since time.Duration) {
		require.NoError(t, r.SetWatermark(source, monday.Add(since)))
		require.NoError(t, r.Save(t.Context()))
	}
	set("old", 0)
	r.Expire(monday.Add(40 * day))
	set("new", 40*day)
	assert.Zero(t, loaded(t, store).Watermark("old"))
	assert.Equal(t, monday.Add(40*day), loaded(t, store).Watermark("new"))

	_, err := store.Write(t.Context(), []storage.Change{{Key: webKey, Value: []byte("damaged")}})
	require.NoError(t, err)
	require.NoError(t, r.Forget(t.Context(), webKey))
	assert.Empty(t, records(t, store))
}

func TestADamagedWatermarkIsReportedAndCountsAsNone(t *testing.T) {
	store := memory.New()
	r := loaded(t, store)
	require.NoError(t, r.SetWatermark("source", monday))
	require.NoError(t, r.Save(t.Context()))
	for key, record := range records(t, store) {
		damaged := strings.Replace(string(record.Value), "1767", "1867", 1)
		_, err := store.Write(t.Context(), []storage.Change{{Key: key, Value: []byte(damaged), Expect: record.Version}})
		require.NoError(t, err)
	}
	require.ErrorIs(t, r.Load(t.Context()), recommender.ErrDamagedRecord)
	assert.Zero(t, r.Watermark("source"))

	require.NoError(t, r.SetWatermark("source", monday))
	require.NoError(t, r.Save(t.Context()))
	assert.Equal(t, monday, loaded(t, store).Watermark("source"))
}

// The time for one workload must not grow with their number.
func BenchmarkResetEveryWorkload(b *testing.B) {
	for _, count := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			r, all, at := newRecommender(b, recommender.Config{}), deployments(count), monday
			feed(b, r, 0, step, all)
			for b.Loop() {
				at = at.Add(step)
				for c := range all {
					_, err := r.Reset(c.Workload, at)
					require.NoError(b, err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/workload")
		})
	}
}
