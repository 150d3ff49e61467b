// Package podstate is what the sizer remembers on a pod, and the ways in which that changes.
// Whoever changes a copy of a state compares the two, to know whether to write it.
package podstate

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// Annotation holds a pod's state.
const Annotation = "podfit.io/state"

// State is the content of a pod's Annotation.
type State struct {
	Pod
	Containers []Container
}

// Pod is the part of a state that concerns the whole pod.
type Pod struct {
	// ResizedAt is when the last resize was sent.
	ResizedAt time.Time
	// Restarting means that a resize restarts a container, and that the pod has not been seen back from that.
	Restarting bool
	// Restored means that the last resize gave the template's size back.
	Restored bool
	// ByHandAt is when somebody else was last found to have resized the pod.
	ByHandAt time.Time
	// Setbacks counts the changes that had to be undone, and Refusals those that were not granted.
	Setbacks, Refusals int
	// LimitCutFailed means that the kubelet could not lower a memory limit.
	LimitCutFailed bool
	// BlockedUntil says, for each resource and direction, until when such a change is not tried again.
	BlockedUntil [podspec.Resources][directions]time.Time
	// Unlabelled means that the pod was admitted before its node had a class label.
	Unlabelled bool
	// Refused means that the pod was admitted unchanged, since sized ones were refused.
	Refused bool
	// For tells a new pod's own state from one that was copied into its template. See [IdentityOf].
	For string
}

// ForTemplate is the For of a state that the sizer wrote into a template, for all its pods.
const ForTemplate = "template"

// IdentityOf returns what a pod is known by before it has a name.
func IdentityOf(pod *corev1.Pod) string { return "pod/" + cmp.Or(pod.GenerateName, pod.Name) }

// Direction is that of a change.
type Direction int

// The directions.
const (
	Rise Direction = iota
	Fall
	directions
)

// Container is one container's part of a state.
type Container struct {
	Name string
	// Template is what the container had before the sizer changed it, and Given what it should have now.
	Template, Given podspec.Size
	// ZeroRequest marks a template's request that is written as 0, and so gets no default.
	ZeroRequest [podspec.Resources]bool
	// Previous is what each resource had before its last change, if that is still watched.
	Previous podspec.Size
	// ChangedAt is when that change was sent. It is zero for one made at the pod's creation.
	ChangedAt [podspec.Resources]time.Time
	// Steady is what is left of Given once its start-up boost has ended.
	Steady podspec.Size
	// Unconfirmed means that the memory limit was raised after a kill, and that
	// nothing shows yet that the container really has the new one.
	Unconfirmed bool
}

// NewContainer takes a container's resources for its template's.
func NewContainer(name string, resources *corev1.ResourceRequirements) Container {
	size := podspec.SizeOf(resources)
	c := Container{Name: name, Template: size, Given: size}
	for r := range podspec.Resources {
		if size[r].Request == 0 {
			_, c.ZeroRequest[r] = resources.Requests[r.Name()]
		}
	}
	return c
}

// Original returns a container's resources as they were before the sizer changed them.
func (c *Container) Original(has *corev1.ResourceRequirements) corev1.ResourceRequirements {
	original := c.Template.Onto(*has)
	for r := range podspec.Resources {
		// Onto has made a list of its own wherever a value went to zero.
		if c.Template[r].Limit == 0 && r.In(has.Limits) > 0 {
			delete(original.Limits, r.Name())
		}
		if c.Template[r].Request == 0 && r.In(has.Requests) > 0 && !c.ZeroRequest[r] {
			delete(original.Requests, r.Name())
		}
	}
	return original
}

// Boosted reports whether the container still has its start-up boost.
func (c *Container) Boosted() bool { return c.Steady != podspec.Size{} }

// Find returns the named container, or nil.
func (s *State) Find(name string) *Container {
	for i := range s.Containers {
		if s.Containers[i].Name == name {
			return &s.Containers[i]
		}
	}
	return nil
}

// Clone returns a state that can be changed on its own.
func (s *State) Clone() State { return State{s.Pod, slices.Clone(s.Containers)} }

// Equal compares a state with a clone that may have changed.
func (s *State) Equal(clone *State) bool {
	return s.Pod == clone.Pod && slices.Equal(s.Containers, clone.Containers)
}

// LastChange is when the pod got the size that it has.
func (s *State) LastChange(pod *corev1.Pod) time.Time {
	return slices.MaxFunc([]time.Time{pod.CreationTimestamp.Time, s.ResizedAt, s.ByHandAt}, time.Time.Compare)
}
