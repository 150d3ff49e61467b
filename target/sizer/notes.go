package sizer

import (
	"sync"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// note is what a sizer remembers of a workload beyond its pods. A new process finds it out again.
type note struct {
	// settings is the last that could be read.
	settings Settings
	// noBoost means that a node has refused to take a boost back.
	noBoost bool
	// starved may be used only under the lock.
	starved starvation
	// attempts counts the pods that were sized since a time, while their owner stayed at one version.
	attempts struct {
		count   int
		since   time.Time
		version string
	}
	// refusals is of sized pods by the API server. evictions has a step for each round in which pods
	// were replaced, and a round ends when one of the replacements is to go.
	refusals, evictions backOff
	// rescues is the same for starved pods. Their successors get the template, so the rounds that came to nothing must not hold them up.
	rescues backOff
}

func (n *note) rounds(starved bool) *backOff {
	if starved {
		return &n.rescues
	}
	return &n.evictions
}

// backOff is a wait that doubles with each step.
type backOff struct {
	steps int
	at    time.Time
}

// remaining is zero for a step that lies ahead, which came from a wrong clock.
func (b *backOff) remaining(now time.Time, first time.Duration) time.Duration {
	if b.steps == 0 || now.Before(b.at) {
		return 0
	}
	return max(0, first<<min(b.steps-1, podstate.MaxDoublings)-now.Sub(b.at))
}

// step starts again from the first wait after twice the longest has passed.
func (b *backOff) step(now time.Time, first time.Duration) {
	if now.Sub(b.at).Abs() > first<<(podstate.MaxDoublings+1) {
		b.steps = 0
	}
	b.steps, b.at = b.steps+1, now
}

// maxNotes is well above the workloads of a large cluster.
const maxNotes = 1 << 16

// notes forgets the workloads that have not been seen while maxNotes others were, or between two calls of age.
type notes struct {
	mu            sync.Mutex
	recent, older map[recommender.Workload]*note
}

// update calls a function on a workload's note, under the lock.
func (ns *notes) update(w recommender.Workload, change func(*note)) {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	n := ns.recent[w]
	if n == nil {
		if n = ns.older[w]; n == nil {
			n = new(note)
		}
		if ns.recent == nil || len(ns.recent) >= maxNotes {
			ns.older, ns.recent = ns.recent, map[recommender.Workload]*note{}
		}
		ns.recent[w] = n
	}
	change(n)
}

func (ns *notes) age() {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	ns.older, ns.recent = ns.recent, map[recommender.Workload]*note{}
}

func (ns *notes) get(w recommender.Workload) (found note) {
	ns.update(w, func(n *note) { found = *n })
	return found
}
