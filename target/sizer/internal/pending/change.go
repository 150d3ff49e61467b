// Package pending keeps the changes that have been sent to pods and are not done, so that
// only a few are under way at a time. The pods' annotations have the same facts, but a
// cache shows them late, and only to one who reads every pod.
package pending

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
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

// Kind is what a change means for its pod.
type Kind int

const (
	// InPlace is a resize of a pod that keeps running.
	InPlace Kind = iota
	// Unplaced is a resize of a pod that has no node. It counts against no cap.
	Unplaced
	// Restart is a resize of a pod that restarts for it, or is not back from an earlier one.
	Restart
	// Eviction replaces the pod.
	Eviction
)

// Change is a resize or an eviction that has been sent, or is about to be. A [Set] never writes to one.
type Change struct {
	Kind     Kind
	Pod      types.NamespacedName
	UID      types.UID
	Labels   labels.Set
	Workload recommender.Workload
	At       time.Time
	// State is the annotation that goes with it.
	State string
	// InDoubt is the sizes of a resize whose request failed, but may have been carried out.
	InDoubt []podspec.Size
}

// Last returns the last resize that a pod's state tells of. A workload's roles take turns together.
func Last(pod *corev1.Pod, state *podstate.State, workload recommender.Workload) Change {
	c := Change{
		Pod: types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}, UID: pod.UID, Labels: pod.Labels,
		Workload: podkey.WithoutRole(workload), At: state.ResizedAt,
	}
	if pod.Spec.NodeName == "" {
		c.Kind = Unplaced
	} else if state.Restarting {
		c.Kind = Restart
	}
	return c
}

// Phase is how far a change has come.
type Phase int

// The phases, in their order.
const (
	// MayBeLost means that neither the API server's answer nor the pod shows that the resize was made.
	MayBeLost Phase = iota
	// Unrecorded means that the pod does not show the resize's annotation.
	Unrecorded
	// Applying means that the kubelet is not through with it.
	Applying
	// Restarting means that the pod is not back from its restart, or has yet to go.
	Restarting
	// Done also stands for a change that has been given up on.
	Done
)

// Phase reads the pod, which is empty if it is gone, and its state. A kubelet has the given patience to apply a resize.
func (c *Change) Phase(pod *corev1.Pod, state *podstate.State, now time.Time, patience time.Duration) Phase {
	age, ready := now.Sub(c.At).Abs(), podspec.Ready(pod)
	recorded := !state.ResizedAt.Before(c.At)
	restarting := c.Kind == Restart && (state.Restarting || !recorded)
	gone := pod.Name == "" || pod.UID != c.UID || podspec.Finished(pod)
	switch {
	case c.Kind == Eviction:
		// From then on the owner's status shows whether the new pod is ready.
		if age < requestPatience || (!gone && pod.DeletionTimestamp != nil && age < writePatience) {
			return Restarting
		}
		return Done
	case gone:
		return Done
	case !recorded && c.InDoubt != nil && !slices.Equal(c.InDoubt, podspec.Sizes(&pod.Spec)):
		// An earlier restart of the pod may still be under way.
		if age < requestPatience || (state.Restarting && !ready) {
			return MayBeLost
		}
		return Done
	case !recorded && age < writePatience:
		return Unrecorded
	case restarting && !ready:
		return Restarting
	case !recorded || (!restarting && age >= patience):
		return Done
	}
	for container, role := range podspec.Containers(&pod.Spec) {
		switch status := podspec.Status(&pod.Status, container.Name); {
		case role == podspec.Init || c.Kind == Unplaced:
		case !podspec.Applied(container, status):
			return Applying
		case restarting && min(age, podspec.Uptime(status, now)) < readyFor:
			return Restarting
		}
	}
	if state, _ := podspec.StateOfResize(pod); state != "" {
		return Applying
	}
	return Done
}
