package sizer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
)

// Action is what should be done to a pod.
type Action string

const (
	// ActionNone leaves the pod's resources as they are.
	ActionNone Action = ""
	// ActionResize gives it [Decision.Containers], at its creation or in place.
	ActionResize Action = "Resize"
	// ActionNewPod means that only a new pod can get what it needs. The sizer
	// replaces no pod: that is for the caller or a person to do.
	ActionNewPod Action = "NewPod"
)

// Decision is what should be done to one pod, and why. The zero value changes nothing.
type Decision struct {
	Action Action
	// Containers has every container's resources, init containers first, changed
	// or not. It is nil unless the action is ActionResize.
	Containers []fit.Container
	// Restarts is true if the resize restarts a container.
	Restarts bool
	// Annotations is what to set on the pod. There may be some with any action.
	// For a new pod, Apply and Patch add the [CreationAnnotation].
	Annotations map[string]string

	// Advice is the targets, before any constraint or brake.
	Advice target.Advice
	// Reasons is the sizer's own, and Constraints those of package fit.
	Reasons     []Reason
	Constraints []fit.Reason
	// Warnings is what needs a person. They are given in every mode.
	Warnings []Warning
	// RetryAfter is when a brake may have let go; zero if none holds, or it is not known.
	RetryAfter time.Duration

	pod     *corev1.Pod
	records map[string]record
	// createdFrom is the pod before any sizing, for a decision that writes the CreationAnnotation.
	createdFrom *corev1.Pod
	// flight is set for a resize of a pod that exists.
	flight *flight
	// stateIfRefused is the StateAnnotation to write if the API server refuses the resize, or "".
	stateIfRefused string
}

// Has reports whether one of the reasons has the cause.
func (d *Decision) Has(cause Cause) bool {
	return slices.ContainsFunc(d.Reasons, func(r Reason) bool { return r.Cause == cause })
}

func (d *Decision) because(cause Cause) {
	if cause != "" && !d.Has(cause) {
		d.Reasons = append(d.Reasons, Reason{Cause: cause})
	}
}

// setContainers leaves the decision as it is if the pod has these resources already.
func (d *Decision) setContainers(containers []fit.Container) {
	for range changes(d.pod, containers) {
		d.Action, d.Containers = ActionResize, containers
		return
	}
}

// change is one container whose size differs from a pod's.
type change struct {
	container *corev1.Container
	// index counts init containers first.
	index    int
	from, to size
}

func changes(pod *corev1.Pod, containers []fit.Container) func(yield func(change) bool) {
	return func(yield func(change) bool) {
		for i := range containers {
			container := podspec.Find(&pod.Spec, containers[i].Name)
			if container == nil {
				continue
			}
			c := change{container, i, sizeOf(&container.Resources), sizeOf(&containers[i].Resources)}
			if c.from != c.to && !yield(c) {
				return
			}
		}
	}
}

// Apply writes the decision into the pod or template that it was made for, or a
// copy. Take [Decision.Patch] and the text first, since they compare with the pod.
func (d *Decision) Apply(meta *metav1.ObjectMeta, spec *corev1.PodSpec) {
	if len(d.Annotations) > 0 {
		annotations := map[string]string{}
		maps.Copy(annotations, meta.Annotations)
		maps.Copy(annotations, d.allAnnotations())
		meta.Annotations = annotations
	}
	for _, c := range d.Containers {
		if container := podspec.Find(spec, c.Name); container != nil {
			container.Resources = *c.Resources.DeepCopy()
		}
	}
}

func (d *Decision) allAnnotations() map[string]string {
	if d.createdFrom == nil {
		return d.Annotations
	}
	all := map[string]string{CreationAnnotation: d.text(d.createdFrom)}
	maps.Copy(all, d.Annotations)
	return all
}

// String lists the changes, the reasons and the targets, for an event or a log line.
func (d Decision) String() string { return d.text(d.pod) }

func (d *Decision) text(from *corev1.Pod) string {
	var parts []string
	for c := range changes(from, d.Containers) {
		for k := range kinds {
			parts = appendChange(parts, c.container.Name, k, "request", c.from[k].request, c.to[k].request)
			parts = appendChange(parts, c.container.Name, k, "limit", c.from[k].limit, c.to[k].limit)
		}
	}
	if len(parts) == 0 {
		parts = append(parts, "no change")
	}
	for _, reason := range d.Reasons {
		parts = append(parts, reason.String())
	}
	for _, reason := range d.Constraints {
		if reason.Cause != fit.CauseRounded {
			parts = append(parts, reason.String())
		}
	}
	return strings.Join(parts, "; ") + ". Targets: " + d.Advice.String()
}

func appendChange(parts []string, container string, k kind, side string, from, to int64) []string {
	if from == to {
		return parts
	}
	text := func(amount int64) string {
		if amount == 0 {
			return "none"
		}
		return k.quantity(amount).String()
	}
	return append(parts, fmt.Sprintf("%s: %s %s %s -> %s", container, k.name(), side, text(from), text(to)))
}

// sizeAfter returns what a container has once the decision is carried out.
func (d *Decision) sizeAfter(container *corev1.Container) size {
	return sizeIn(d.Containers, container)
}

// sizeIn returns a container's size in a list, or its own if it is not listed.
func sizeIn(list []fit.Container, container *corev1.Container) size {
	for i := range list {
		if list[i].Name == container.Name {
			return sizeOf(&list[i].Resources)
		}
	}
	return sizeOf(&container.Resources)
}
