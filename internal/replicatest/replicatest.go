// Package replicatest runs a leader and its followers on a store through random
// usage, resets, expiry, cut-off saves and loads, a lack of room and elections.
package replicatest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
)

const (
	steps     = 60
	source    = "source"
	retention = 48 * time.Hour
	// tightRoom holds the 20 records that are not a node's, and the notes.
	tightRoom = 21 * largestSize
)

var (
	// These two are always observed and never reset, so a watermark vouches for them.
	steady   = []recommender.Workload{{Kind: "CronJob", Name: "first"}, {Kind: "StatefulSet", Name: "last"}}
	changing = []recommender.Workload{{Kind: "DaemonSet", Name: "logs"}, {Kind: "DaemonSet", Name: "proxy"}, {Kind: "Deployment", Name: "web"}}
)

// Run tries the seeds from 1 on, each in a subtest with a new, empty store.
func Run(t *testing.T, seeds int, open func(*testing.T) storage.Store) {
	t.Helper()
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint("seed ", seed+1), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed+1, 0))
			w := &world{
				t: t, random: random, store: &unsteady{Store: open(t), random: random, budget: -1, sizes: map[string]int{}},
				now: time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC), resets: map[recommender.Workload]time.Time{},
			}
			w.leader, w.followers = w.newReplica(), []*recommender.Recommender{w.newReplica(), w.newReplica()}
			actions := []func(){w.observe, w.observe, w.observe, w.observe, w.reset, w.expire, w.save, w.save, w.save, w.load, w.load, w.changeRoom, w.elect, w.settle}
			for range steps {
				actions[random.IntN(len(actions))]()
				w.store.budget, w.store.meanwhile = -1, nil
			}
			w.store.room = 0
			w.settle()
		})
	}
}

type world struct {
	t         *testing.T
	random    *rand.Rand
	store     *unsteady
	now       time.Time
	leader    *recommender.Recommender
	followers []*recommender.Recommender
	// resets is what each new leader asks for again, as a controller does from annotations.
	resets map[recommender.Workload]time.Time
}

func (w *world) newReplica() *recommender.Recommender {
	r, err := recommender.New(recommender.Config{Store: w.store, Retention: retention, NodeRetention: 12 * time.Hour})
	require.NoError(w.t, err)
	return r
}

func (w *world) observe() {
	w.now = w.now.Add(time.Duration(1+w.random.IntN(8)) * time.Hour)
	observe := func(c recommender.Container) {
		cores, bytes := recommender.Measured(w.random.Float64()), recommender.Measured(1e9*w.random.Float64())
		require.NoError(w.t, w.leader.Observe(c, recommender.Sample{Time: w.now, Window: time.Hour, CPU: cores, Memory: bytes}))
	}
	for _, workload := range steady {
		observe(recommender.Container{Workload: workload})
	}
	for range w.random.IntN(16) {
		node := w.random.IntN(24)
		c := recommender.Container{
			Workload: changing[w.random.IntN(len(changing))], Name: []string{"", "app"}[w.random.IntN(2)], Pod: fmt.Sprint("pod-", node),
			Node: recommender.Node{Name: fmt.Sprint("node-", node), Class: fmt.Sprint("class-", node%2), CPU: float64(4 + 4*(node%2)), Memory: 16 << 30},
		}
		if observe(c); w.random.IntN(8) == 0 {
			require.NoError(w.t, w.leader.ObserveOOM(c, recommender.OOMKill{Time: w.now, Limit: 2e9}))
		}
	}
	require.NoError(w.t, w.leader.SetWatermark(source, w.now))
}

func (w *world) reset() {
	workload := changing[w.random.IntN(len(changing))]
	w.resets[workload] = w.now
	_, err := w.leader.Reset(workload, w.now)
	require.NoError(w.t, err)
}

func (w *world) expire() { w.leader.Expire(w.now) }

func (w *world) changeRoom() { w.store.room = tightRoom * w.random.IntN(2) }

func (w *world) follower() *recommender.Recommender {
	return w.followers[w.random.IntN(len(w.followers))]
}

// disturb makes the next call likely to be cut off, and to have another come in between.
func (w *world) disturb(between ...func()) {
	if w.random.IntN(4) > 0 {
		w.store.budget = w.random.IntN(16)
	}
	w.store.meanwhile = between[w.random.IntN(len(between))]
}

func (w *world) save() {
	w.disturb(nil, w.reset, w.observe, w.expire, func() { w.tolerate(w.follower().Load(w.t.Context())) })
	w.tolerate(w.leader.Save(w.t.Context()))

	w.store.budget, w.store.meanwhile = -1, nil
	stored := w.newReplica()
	w.tolerate(stored.Load(w.t.Context()))
	// Older history may have expired.
	if watermark := stored.Watermark(source); w.now.Sub(watermark) <= retention {
		vouchedFor := slices.DeleteFunc(stored.Series(), func(s recommender.Series) bool {
			return !slices.Contains(steady, s.Container.Workload) || s.LastSeen.Before(watermark)
		})
		require.Len(w.t, vouchedFor, len(steady), "a watermark was saved before its history")
	}
}

func (w *world) load() {
	w.disturb(nil, func() { w.tolerate(w.leader.Save(w.t.Context())) })
	w.tolerate(w.follower().Load(w.t.Context()))
}

// tolerate lets pass only the faults that the test has brought about.
func (w *world) tolerate(err error) {
	w.t.Helper()
	causes := []error{err}
	if faults, ok := errors.AsType[recommender.RecordErrors](err); ok {
		causes = faults.Unwrap()
	}
	for _, cause := range causes {
		if !errors.Is(cause, errCut) && !errors.Is(cause, storage.ErrFull) && !errors.Is(cause, recommender.ErrStale) {
			require.NoError(w.t, cause)
		}
	}
}

// elect has the leader crash. Its successor must then know what a new process would.
func (w *world) elect() {
	fresh := w.newReplica()
	w.leader, w.followers = w.followers[0], append(w.followers[1:], fresh)
	w.tolerate(w.leader.Load(w.t.Context()))
	w.tolerate(fresh.Load(w.t.Context()))
	require.Equal(w.t, Answers(fresh), Answers(w.leader))
	for _, workload := range slices.SortedFunc(maps.Keys(w.resets), func(a, b recommender.Workload) int { return strings.Compare(a.Name, b.Name) }) {
		_, err := w.leader.Reset(workload, w.resets[workload])
		require.NoError(w.t, err)
	}
	for _, s := range w.leader.Series() {
		require.True(w.t, s.LastSeen.After(w.resets[s.Container.Workload]), "%v has outlived its reset", s)
	}
}

// settle checks that, after one undisturbed save and load, a follower equals the leader or knows that it does not.
func (w *world) settle() {
	saveErr := w.leader.Save(w.t.Context())
	w.tolerate(saveErr)
	for _, follower := range w.followers {
		err := follower.Load(w.t.Context())
		require.Equal(w.t, w.leader.Watermark(source), follower.Watermark(source))
		if saveErr == nil {
			require.NoError(w.t, err)
			require.Equal(w.t, Answers(w.leader), Answers(follower))
			continue
		}
		require.ErrorIs(w.t, err, recommender.ErrStale)
		ofNode := func(a Answer) bool { return a.Level == recommender.LevelNode }
		require.Equal(w.t, slices.DeleteFunc(Answers(w.leader), ofNode), slices.DeleteFunc(Answers(follower), ofNode), "only nodes give way")
	}
}

// Answer is what a recommender says of one series.
type Answer struct {
	recommender.Series
	recommender.Recommendation
}

// Answers is everything that a caller can learn from r.
func Answers(r *recommender.Recommender) (all []Answer) {
	for _, s := range r.Series() {
		all = append(all, Answer{s, r.Recommend(s.Container)})
	}
	return all
}
