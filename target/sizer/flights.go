package sizer

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

const (
	// readyFor is how long a restarted container must have run before the next pod's
	// turn. The pod's readiness and its budget's status both lag.
	readyFor = 15 * time.Second
	// writePatience is how long a resize is remembered whose state the pod does not show.
	writePatience = 30 * time.Minute
	// requestPatience is how long an API server works on a request, by default.
	requestPatience = time.Minute
)

// flight is a resize that has been sent, or is about to be, and is not done.
type flight struct {
	pod      types.NamespacedName
	uid      types.UID
	labels   labels.Set
	workload recommender.Workload
	at       time.Time
	// state is the annotation that goes with it.
	state string
	// restarts means that this resize restarts a container, and restarting that
	// it or an earlier one does, from which the pod is not back yet.
	restarts, restarting bool
	// placed is false for a pod without a node, and ready for one that no budget counts as available.
	placed, ready bool
	// exempt marks a resize that only takes back another, and so waits for none.
	exempt bool
	// unconfirmed is the resources of a resize whose request failed, but may have been carried out.
	unconfirmed []fit.Container
	// before is the pod's flight that this one replaced, to go back to if the resize is refused.
	before *flight
}

func newFlight(pod *corev1.Pod, workload recommender.Workload, at time.Time) *flight {
	return &flight{
		pod: types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, uid: pod.UID, labels: pod.Labels,
		workload: workload, at: at, placed: pod.Spec.NodeName != "", ready: isReady(pod),
	}
}

func (r *review) newFlight() *flight { return newFlight(r.pod, r.Target.Workload, r.now) }

// flightIn returns the last resize that a pod's state tells of.
func flightIn(s *state, pod *corev1.Pod, workload recommender.Workload) *flight {
	f := newFlight(pod, workload, s.ResizedAt)
	f.restarting = s.Restarting
	return f
}

// noteRestartDone keeps a pod that is unready at some later time from counting as still restarting.
func (r *review) noteRestartDone() {
	if r.state.Restarting && r.sizer.isDone(flightIn(&r.state, r.pod, r.Target.Workload), r.pod, r.now) {
		r.state.Restarting, r.stateChanged = false, true
	}
}

// flights is the resizes in flight. The pods' annotations have the same facts,
// but a cache shows them late, and only to one who reads every pod.
type flights struct {
	mu sync.Mutex
	// byPod is nil until those of an earlier process have been looked for.
	byPod map[types.NamespacedName]*flight
	// fullAt is when the cluster's cap was last found to be reached.
	fullAt time.Time
}

func (fs *flights) find(pod *corev1.Pod) (flight, bool) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f := fs.byPod[types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}]
	if f == nil || f.uid != pod.UID {
		return flight{}, false
	}
	return *f, true
}

func (fs *flights) cancel(f *flight) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	switch {
	case fs.byPod[f.pod] != f:
	case f.before != nil:
		fs.byPod[f.pod] = f.before
	default:
		delete(fs.byPod, f.pod)
	}
}

func (fs *flights) markUnconfirmed(f *flight, containers []fit.Container) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	f.unconfirmed = containers
}

// mayBeLost reports whether neither the API server's answer nor the pod shows that the resize was made.
func (f *flight) mayBeLost(pod *corev1.Pod) bool {
	for range changes(pod, f.unconfirmed) {
		return true
	}
	return false
}

// whyWait returns the cap or the budget that a resize must wait for, or "".
func (s *Sizer) whyWait(ctx context.Context, f *flight) (Cause, error) {
	s.flights.mu.Lock()
	defer s.flights.mu.Unlock()
	return s.whyWaitLocked(ctx, f)
}

// takeOff counts a resize, unless it must wait after all.
func (s *Sizer) takeOff(ctx context.Context, f *flight) error {
	s.flights.mu.Lock()
	defer s.flights.mu.Unlock()
	cause, err := s.whyWaitLocked(ctx, f)
	if s.paused.Load() {
		cause = CausePaused
	}
	if cause != "" {
		return fmt.Errorf("%w: %s", ErrNoTurn, explanations[cause])
	}
	if err == nil {
		if f.before = s.flights.byPod[f.pod]; f.before != nil {
			f.before.before = nil
		}
		s.flights.byPod[f.pod] = f
	}
	return err
}

func (s *Sizer) whyWaitLocked(ctx context.Context, f *flight) (Cause, error) {
	waits := f.placed && !f.exempt
	// Otherwise each of the pods that wait would read all those in flight.
	if waits && f.at.Sub(s.flights.fullAt).Abs() < time.Second {
		return CauseClusterCap, nil
	}
	if err := s.refreshFlights(ctx, f.at); err != nil || !waits {
		return "", err
	}
	budgets, err := s.budgetsOf(ctx, f)
	if err != nil {
		return "", err
	}
	// Two pods that are both down from a restart must not wait for each other.
	own := s.flights.byPod[f.pod]
	disrupts := f.restarts && (f.ready || own == nil || !own.restarting)
	var inWorkload, inCluster int
	for _, other := range s.flights.byPod {
		if other.pod == f.pod || !other.placed {
			continue
		}
		if disrupts && other.restarting && (other.workload == f.workload || sharesBudget(budgets, f, other)) {
			return CauseRestartUnderWay, nil
		}
		// A pod that never comes back from its restart holds up further restarts, and nothing else.
		if f.at.Sub(other.at).Abs() < s.config.Brakes.CoolDown {
			inCluster++
			if other.workload == f.workload {
				inWorkload++
			}
		}
	}
	for _, b := range budgets {
		if f.ready && !b.allows {
			return CauseDisruptionBudget, nil
		}
	}
	switch {
	case inCluster >= s.config.Brakes.MaxPerCluster:
		s.flights.fullAt = f.at
		return CauseClusterCap, nil
	case inWorkload >= s.config.Brakes.MaxPerWorkload:
		return CauseWorkloadCap, nil
	}
	return "", nil
}

// refreshFlights drops the resizes that are done.
func (s *Sizer) refreshFlights(ctx context.Context, now time.Time) error {
	if s.flights.byPod == nil {
		return s.findFlights(ctx, now)
	}
	var pod corev1.Pod
	for key, f := range s.flights.byPod {
		pod = corev1.Pod{}
		err := s.config.Cluster.Get(ctx, key.Namespace, key.Name, &pod)
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("pod %s: %w", key, err)
		}
		if err != nil || pod.UID != f.uid || s.isDone(f, &pod, now) {
			delete(s.flights.byPod, key)
		}
	}
	return nil
}

// findFlights reads every pod once, for what an earlier leader left in flight.
// It goes node by node, so that it never holds a copy of them all.
func (s *Sizer) findFlights(ctx context.Context, now time.Time) error {
	nodes, err := s.nodes(ctx)
	if err != nil {
		return fmt.Errorf("list nodes: %w", err)
	}
	found := map[types.NamespacedName]*flight{}
	for i := range nodes {
		pods, err := s.podsOn(ctx, nodes[i].Name)
		if err != nil {
			return err
		}
		for j := range pods {
			pod := &pods[j]
			state := readState(pod)
			if state.ResizedAt.IsZero() {
				continue
			}
			workload, _ := s.resolver.Workload(ctx, pod) // without one it still counts for the cluster
			if f := flightIn(&state, pod, workload); !s.isDone(f, pod, now) {
				found[f.pod] = f
			}
		}
	}
	s.flights.byPod = found
	return nil
}

func (s *Sizer) isDone(f *flight, pod *corev1.Pod, now time.Time) bool {
	if phase := pod.Status.Phase; phase == corev1.PodSucceeded || phase == corev1.PodFailed {
		return true
	}
	state, age := readState(pod), now.Sub(f.at).Abs()
	written := !state.ResizedAt.Before(f.at)
	restarting := f.restarting && (state.Restarting || !written)
	switch {
	case !written && f.mayBeLost(pod):
		// An earlier restart of the pod may still be under way.
		return age >= requestPatience && (!state.Restarting || isReady(pod))
	case restarting && !isReady(pod):
		return false
	case !written:
		return age >= writePatience
	case age >= s.config.Brakes.CoolDown && !restarting:
		return true
	}
	for container, role := range podspec.Containers(&pod.Spec) {
		status := podspec.Status(&pod.Status, container.Name)
		switch {
		case role == podspec.Init || !f.placed:
		case status == nil || status.Resources == nil || !sameSize(status.Resources, &container.Resources):
			return false
		case restarting && (uptime(status, now) < readyFor || age < readyFor):
			return false
		}
	}
	return condition(pod, corev1.PodResizePending) == nil && condition(pod, corev1.PodResizeInProgress) == nil
}

// sameSize allows for a cgroup, which has no CPU request under 2m, no limit under 10m, and memory in pages.
func sameSize(held, wanted *corev1.ResourceRequirements) bool {
	a, b := sizeOf(held), sizeOf(wanted)
	near := func(x, y int64) bool { return max(x-y, y-x) < mebibyte }
	return near(a[memory].request, b[memory].request) && near(a[memory].limit, b[memory].limit) &&
		max(a[cpu].request, 2) == max(b[cpu].request, 2) && max(a[cpu].limit, 10) == max(b[cpu].limit, 10)
}
