package fit

import (
	"fmt"
	"slices"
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
	// Reasons explains each value that differs from its target.
	Reasons []Reason
	// Worthwhile is true if the change is worth disturbing a pod for: a request
	// was outside its estimate's range, an OOM kill raises a limit, or the pod did
	// not fit its node. A pod that is being created may as well take any change.
	Worthwhile bool

	// Restarts is true if a resize restarts a container, by its resizePolicy.
	Restarts bool
	// NeedsNewPod is true if there is a worthwhile change that a resize cannot
	// make. The patch still holds whatever can be done in place.
	NeedsNewPod bool
	// ResizeState is that of the resize before this one.
	ResizeState ResizeState

	edits []edit
	uid   types.UID // guards a resize
}

// Container is one container's resources after fitting.
type Container struct {
	Name      string
	Resources corev1.ResourceRequirements
}

// Changed reports whether there is anything to write.
func (r *Result) Changed() bool { return len(r.edits) > 0 }

// Apply writes the changes into the spec that was fitted, or a copy of it.
func (r *Result) Apply(spec *corev1.PodSpec) {
	for _, e := range r.edits {
		if container := podspec.Find(spec, e.container); container != nil {
			e.apply(&container.Resources)
		}
	}
}

// String lists the changes and then the reasons, apart from rounding, for an
// event or a log line.
func (r Result) String() string {
	var parts []string
	for _, e := range r.edits {
		from := "none"
		if e.from != absent {
			from = new(e.unit.quantity(e.from)).String()
		}
		parts = append(parts, fmt.Sprintf("%s: %s %s %s -> %s", e.container, e.resource, e.side, from, new(e.unit.quantity(e.to))))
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

// untouched returns a result that changes nothing, for one cause.
func (p *problem) untouched(cause Cause) Result {
	result := Result{Reasons: []Reason{{Cause: cause}}}
	for container, role := range podspec.Containers(&p.pod.Spec) {
		if role != podspec.Init {
			result.Containers = append(result.Containers, Container{container.Name, *container.Resources.DeepCopy()})
		}
	}
	return result
}

func (p *problem) result() Result {
	count := len(p.columns[0].slots)
	result := Result{Containers: make([]Container, 0, count), edits: make([]edit, 0, 2*count)}
	index := 0
	for container, role := range podspec.Containers(&p.pod.Spec) {
		if role != podspec.Init {
			p.addContainer(&result, container, index)
		}
		index++
	}
	for i := range p.columns {
		c := &p.columns[i]
		if c.tooLargeForNode {
			result.Reasons = append(result.Reasons, Reason{Cause: CauseTooLargeForNode, Resource: c.name})
		}
		result.Worthwhile = result.Worthwhile || c.worthwhile()
	}
	before := p.qosClassOf(func(s *slot) pair { return s.original })
	if before == corev1.PodQOSGuaranteed && p.qosClass() != before && !hasPodLevel(&p.pod.Spec) {
		result.Reasons = append(result.Reasons, Reason{Cause: CauseNotGuaranteed})
	}
	return result
}

func (p *problem) addContainer(result *Result, container *corev1.Container, index int) {
	resources := container.Resources.DeepCopy()
	for i := range p.columns {
		c := &p.columns[i]
		s := &c.slots[index]
		result.Reasons = c.appendReasons(result.Reasons, s, container.Name)
		if s.value == s.original {
			continue
		}
		written := pairIn(resources, c.name)
		for side := range limit + 1 {
			// A request that is left out follows the limit, and among several
			// LimitRanges it is not defined whose default limit a pod gets.
			pin := written[side] == absent && s.value[side] != absent && (side == request || len(p.opts.LimitRanges) > 1)
			if s.value[side] != s.original[side] || pin {
				e := p.newEdit(c, index, side, container.Name, resources)
				e.apply(resources)
				result.edits = append(result.edits, e)
			}
		}
		result.Restarts = result.Restarts || p.resizing && slices.Contains(container.ResizePolicy,
			corev1.ContainerResizePolicy{ResourceName: c.name, RestartPolicy: corev1.RestartContainer})
	}
	result.Containers = append(result.Containers, Container{container.Name, *resources})
}

func (c *column) appendReasons(reasons []Reason, s *slot, container string) []Reason {
	if s.skipped != "" {
		return append(reasons, Reason{Cause: s.skipped, Container: container, Resource: c.name})
	}
	wanted := pair{s.target, s.wantedLimit}
	if s.reported[limit] == CauseOOM {
		wanted[limit] = s.original[limit]
	}
	for side := range limit + 1 {
		if s.value[side] == wanted[side] || wanted[side] == absent || s.reported[side] == "" {
			continue
		}
		reason := Reason{Cause: s.reported[side], Container: container, Resource: c.name, Limit: side == limit}
		if reason.Cause != CauseRounded && side == request && s.value[side] != s.rounded {
			wanted[side] = s.rounded
		}
		reason.Wanted = new(c.unit.quantity(wanted[side]))
		if s.value[side] != absent {
			reason.Got = new(c.unit.quantity(s.value[side]))
		}
		reasons = append(reasons, reason)
	}
	return reasons
}
