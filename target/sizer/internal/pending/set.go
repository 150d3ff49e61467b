package pending

import (
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// Set holds at most one change for each pod. It is safe for concurrent use, and calls nothing under its lock.
type Set struct {
	// MaxPerWorkload and MaxPerCluster cap the changes that are younger than Patience.
	MaxPerWorkload, MaxPerCluster int
	Patience                      time.Duration

	mu    sync.Mutex
	byPod map[types.NamespacedName]*Change
	// fullAt is when the cluster's cap was last found to be reached.
	fullAt time.Time
}

// Claim is a change that asks for its turn.
type Claim struct {
	Change
	// Disrupts means that this very change takes the pod down.
	Disrupts bool
	Ready    bool
	// Budgets selects the pods that share a disruption budget with it.
	Budgets []labels.Selector
	// Exempt marks a resize that only takes back another, and so waits for none.
	Exempt bool
}

func (c *Claim) waits() bool { return c.Kind != Unplaced && !c.Exempt }

func (c *Claim) sharesAvailability(other *Change) bool {
	return other.Workload == c.Workload || (other.Pod.Namespace == c.Pod.Namespace &&
		slices.ContainsFunc(c.Budgets, func(budget labels.Selector) bool { return budget.Matches(other.Labels) }))
}

// Obstacle is what a claim must wait for.
type Obstacle int

// The obstacles.
const (
	None Obstacle = iota
	OtherDisruption
	ClusterCap
	WorkloadCap
)

// Obstacle says whether it is a claim's turn.
func (s *Set) Obstacle(claim *Claim) Obstacle {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.obstacle(claim)
}

// JustFull reports whether a claim met the cluster's cap within this second. It spares
// each of the many pods that then wait from reading all those that are under way.
func (s *Set) JustFull(claim *Claim) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return claim.waits() && claim.At.Sub(s.fullAt).Abs() < time.Second
}

func (s *Set) obstacle(claim *Claim) Obstacle {
	if !claim.waits() {
		return None
	}
	// Two pods that are both down from a restart must not wait for each other.
	own := s.byPod[claim.Pod]
	disrupts := claim.Disrupts && (claim.Ready || own == nil || own.Kind != Restart)
	var inWorkload, inCluster int
	for _, other := range s.byPod {
		if other == own || other.Kind == Unplaced {
			continue
		}
		if disrupts && (other.Kind == Restart || other.Kind == Eviction) && claim.sharesAvailability(other) {
			return OtherDisruption
		}
		// A pod that never comes back from its restart holds up further restarts, and nothing else.
		if claim.At.Sub(other.At).Abs() < s.Patience {
			inCluster++
			if other.Workload == claim.Workload {
				inWorkload++
			}
		}
	}
	switch {
	case inCluster >= s.MaxPerCluster:
		s.fullAt = claim.At
		return ClusterCap
	case inWorkload >= s.MaxPerWorkload:
		return WorkloadCap
	}
	return None
}

// Reserve adds a claim's change unless it meets an obstacle. It returns the pod's change that this replaces, or nil.
func (s *Set) Reserve(claim *Claim) (replaced *Change, obstacle Obstacle) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if obstacle = s.obstacle(claim); obstacle == None {
		replaced = s.byPod[claim.Pod]
		s.put(&claim.Change)
	}
	return replaced, obstacle
}

func (s *Set) put(c *Change) {
	if s.byPod == nil {
		s.byPod = map[types.NamespacedName]*Change{}
	}
	s.byPod[c.Pod] = c
}

// Adopt adds a change that another process sent, unless the pod has one.
func (s *Set) Adopt(c *Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byPod[c.Pod] == nil {
		s.put(c)
	}
}

// Replace puts next in the place of a change, or removes it for nil. It does nothing if the pod has a newer one.
func (s *Set) Replace(old, next *Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.byPod[old.Pod] != old:
	case next == nil:
		delete(s.byPod, old.Pod)
	default:
		s.put(next)
	}
}

// Find returns the pod's change, or nil.
func (s *Set) Find(pod *corev1.Pod) *Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byPod[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}]
}

// All lists the changes, in no order.
func (s *Set) All() []*Change {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Values(s.byPod))
}
