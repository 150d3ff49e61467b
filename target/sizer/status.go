package sizer

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// Status is a pod's targets and their reasons, in a form that can sit in a custom
// resource. It holds no floats and no times, so it changes only when an answer does.
type Status struct {
	// +listType=map
	// +listMapKey=name
	// +optional
	Containers []ContainerStatus `json:"containers,omitempty"`
	// +listType=atomic
	// +optional
	Warnings []Warning `json:"warnings,omitempty"`
}

// ContainerStatus is the part of a [Status] for one container.
type ContainerStatus struct {
	Name   string         `json:"name"`
	CPU    ResourceStatus `json:"cpu"`
	Memory ResourceStatus `json:"memory"`
}

// ResourceStatus is the part of a [Status] for CPU or for memory. Memory's
// target and range are rounded up to whole MiB.
type ResourceStatus struct {
	// State says whether the target can be acted on.
	// +kubebuilder:validation:Enum=no-data;uncontrolled;insufficient-data;ready
	State string `json:"state"`
	// Target is the value to request. A request from Lower to Upper is near enough.
	// +optional
	Target *resource.Quantity `json:"target,omitempty"`
	// +optional
	Lower *resource.Quantity `json:"lower,omitempty"`
	// +optional
	Upper *resource.Quantity `json:"upper,omitempty"`
	// Template is what the template requests, and Request what the kubelet has granted
	// the pod, or what a new pod gets.
	// +optional
	Template *resource.Quantity `json:"template,omitempty"`
	// +optional
	Request *resource.Quantity `json:"request,omitempty"`
	// Saved is Template less Request. It is negative for a pod that has grown.
	// +optional
	Saved *resource.Quantity `json:"saved,omitempty"`
	// Basis is whose history the target comes from, and Driver what in it set the level.
	// +optional
	Basis recommender.Basis `json:"basis,omitempty"`
	// +optional
	Driver recommender.Driver `json:"driver,omitempty"`
	// Explanation says the same in words, with the amount of history and each bound that changed the target.
	// +optional
	Explanation string `json:"explanation,omitempty"`
}

// Status returns the decision's targets, savings and warnings.
func (d *Decision) Status() Status {
	status := Status{Warnings: slices.Clone(d.Warnings)}
	for _, advice := range slices.Concat(d.Advice.InitContainers, d.Advice.Containers) {
		template := (&podstate.State{Containers: d.records}).Find(advice.Name).Template
		container := podspec.Find(&d.pod.Spec, advice.Name)
		has := podspec.Granted(container, podspec.Status(&d.pod.Status, advice.Name))
		if d.admits {
			has = podspec.SizeOf(resourcesWith(container, d.Containers))
		}
		status.Containers = append(status.Containers, ContainerStatus{
			Name:   advice.Name,
			CPU:    resourceStatus(cpu, &advice.CPU, template[cpu].Request, has[cpu].Request),
			Memory: resourceStatus(memory, &advice.Memory, template[memory].Request, has[memory].Request),
		})
	}
	return status
}

func resourceStatus(r podspec.Resource, e *recommender.Estimate, template, request podspec.Amount) ResourceStatus {
	unlessZero := func(amount podspec.Amount) *resource.Quantity {
		if amount == 0 {
			return nil
		}
		return r.Quantity(amount)
	}
	s := ResourceStatus{State: e.Status.String(), Template: unlessZero(template), Request: unlessZero(request), Saved: unlessZero(template - request)}
	if e.Known() {
		s.Target, s.Lower, s.Upper = readable(r, e.Target), readable(r, e.Lower), readable(r, e.Upper)
		s.Basis, s.Driver, s.Explanation = e.Basis, e.Driver, explain(r, e)
	}
	return s
}

func readable(r podspec.Resource, value float64) *resource.Quantity {
	return r.Quantity(r.Amount(value).RoundUp(readableStep[r]))
}

func explain(r podspec.Resource, e *recommender.Estimate) string {
	// One significant digit keeps the text from changing with every sample.
	hours, scale := int64(e.History.Hours()), int64(1)
	for hours/scale >= 10 {
		scale *= 10
	}
	history := fmt.Sprintf("%dh or more", hours/scale*scale)
	if hours == 0 {
		history = "under an hour"
	}
	parts := []string{fmt.Sprintf("set by %s, from %s of history (%s)", e.Driver, history, e.Basis)}
	for bound, before := range e.Adjustments.All() {
		parts = append(parts, fmt.Sprintf("%s before the bound %q", readable(r, before), bound))
	}
	if e.RaiseOnly {
		parts = append(parts, "it may raise a request but not lower one")
	}
	if e.FollowsBound {
		parts = append(parts, "held, because usage fills whatever it is given")
	}
	return strings.Join(parts, "; ")
}

// DeepCopy returns a copy that shares no memory with s.
func (s *Status) DeepCopy() *Status {
	if s == nil {
		return nil
	}
	out := new(Status)
	s.DeepCopyInto(out)
	return out
}

// DeepCopyInto is DeepCopy in the form that generated code calls.
func (s *Status) DeepCopyInto(out *Status) {
	*out = Status{Containers: slices.Clone(s.Containers), Warnings: slices.Clone(s.Warnings)}
	for i := range out.Containers {
		for _, r := range [...]*ResourceStatus{&out.Containers[i].CPU, &out.Containers[i].Memory} {
			for _, q := range [...]**resource.Quantity{&r.Target, &r.Lower, &r.Upper, &r.Template, &r.Request, &r.Saved} {
				if *q != nil {
					*q = new((*q).DeepCopy())
				}
			}
		}
	}
}
