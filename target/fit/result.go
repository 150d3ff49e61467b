package fit

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/internal/podspec"
)

// Result is what to write, and why.
type Result struct {
	// Containers has the native sidecars and then the ordinary containers,
	// changed or not.
	Containers []Container
	// InitContainers has the other init containers, changed or not.
	InitContainers []Container
	// Reasons explains each value that differs from its target.
	Reasons []Reason
	// Worthwhile is true if the change is worth disturbing a pod for: a request
	// was outside its estimate's range, an OOM kill raises a limit, the pod did not
	// fit its node, or a failed resize is withdrawn. A pod that is being created
	// may as well take any change.
	Worthwhile bool

	// Restarts is true if a resize restarts a container, by its resizePolicy.
	Restarts bool
	// NeedsNewPod is true if there is a worthwhile change that a resize cannot
	// make, or has failed to make. The patch still holds whatever can be done in place.
	NeedsNewPod bool
	// ResizeState is that of the resize before this one.
	ResizeState ResizeState

	changes []podspec.Change
	uid     types.UID // guards a resize
}

// Container is one container's resources after fitting. A list that did not change is the pod's own.
type Container struct {
	Name      string
	Resources corev1.ResourceRequirements
}

// Changed reports whether there is anything to write.
func (r *Result) Changed() bool { return len(r.changes) > 0 }

// Apply writes the changes into the spec that was fitted, or a copy of it.
func (r *Result) Apply(spec *corev1.PodSpec) {
	for i := range r.changes {
		r.changes[i].Apply(spec)
	}
}

// Patch returns the changes as a JSON patch (RFC 6902) for the pod or template
// that was fitted, or nil if there are none. A resize's patch fails on another
// pod of the same name.
func (r *Result) Patch() []byte { return r.PatchAt("") }

// PatchAt is Patch for an object that holds the template at the given JSON
// pointer, such as "/spec/template" in a Deployment.
func (r *Result) PatchAt(pointer string) []byte {
	var patch podspec.Patch
	if r.uid != "" {
		patch = append(patch, podspec.NewOperation("test", pointer+"/metadata/uid", string(r.uid)))
	}
	for i := range r.changes {
		patch = append(patch, r.changes[i].Patch(pointer)...)
	}
	return patch.JSON()
}

// String lists the changes and then the reasons, apart from rounding, for an
// event or a log line.
func (r Result) String() string {
	var parts []string
	for i := range r.changes {
		parts = append(parts, r.changes[i].Describe()...)
	}
	if len(parts) == 0 {
		parts = append(parts, "no change")
	}
	for _, reason := range r.Reasons {
		if reason.Cause != CauseRounded {
			parts = append(parts, reason.String())
		}
	}
	return strings.Join(parts, "; ")
}

func (r *Result) add(container Container, role podspec.Role) {
	if role == podspec.Init {
		r.InitContainers = append(r.InitContainers, container)
	} else {
		r.Containers = append(r.Containers, container)
	}
}

// untouched returns a result that changes nothing, for one cause.
func (p *problem) untouched(cause Cause) Result {
	result := Result{Reasons: []Reason{{Cause: cause}}}
	for container, role := range podspec.Containers(&p.pod.Spec) {
		result.add(Container{container.Name, container.Resources}, role)
	}
	return result
}

func (p *problem) result() Result {
	count := len(p.resources[0].containers)
	result := Result{Containers: make([]Container, 0, count)}
	index := 0
	for container, role := range podspec.Containers(&p.pod.Spec) {
		result.add(p.editContainer(&result, container, index), role)
		index++
	}
	for i := range p.resources {
		r := &p.resources[i]
		if r.tooLargeForNode {
			result.Reasons = append(result.Reasons, Reason{Cause: CauseTooLargeForNode, Resource: r.name})
		}
		result.Reasons = r.appendLargeInitContainer(result.Reasons)
		result.Worthwhile = result.Worthwhile || r.worthwhile()
	}
	if p.class == corev1.PodQOSGuaranteed && p.qosClass() != p.class {
		result.Reasons = append(result.Reasons, Reason{Cause: CauseNotGuaranteed})
	}
	return result
}

// editContainer adds one container's edits and reasons to the result.
func (p *problem) editContainer(result *Result, container *corev1.Container, index int) Container {
	resources, changed := container.Resources, false
	var copied [2]bool
	for i := range p.resources {
		r := &p.resources[i]
		c := &r.containers[index]
		result.Reasons = r.appendReasons(result.Reasons, c)
		if c.value == c.original {
			continue
		}
		written := pairIn(&resources, r.name)
		for side := range limit + 1 {
			// A request that is left out follows the limit, and among several
			// LimitRanges it is not defined whose default limit a pod gets.
			pin := written[side] == absent && c.value[side] != absent && (side == request || len(p.opts.LimitRanges) > 1)
			if c.value[side] != c.original[side] || pin {
				list := [...]*corev1.ResourceList{&resources.Requests, &resources.Limits}[side]
				if !copied[side] {
					*list, copied[side] = copyOf(*list), true
				}
				(*list)[r.name] = *r.unit.quantity(c.value[side])
			}
		}
		changed = true
		result.Restarts = result.Restarts || (p.resizing && podspec.RestartsFor(container, r.unit.resource()))
	}
	if changed {
		result.changes = append(result.changes, podspec.NewChange(&p.pod.Spec, index, resources))
	}
	return Container{container.Name, resources}
}

func copyOf(list corev1.ResourceList) corev1.ResourceList {
	if list == nil {
		return corev1.ResourceList{}
	}
	return maps.Clone(list)
}
