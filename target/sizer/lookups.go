package sizer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer/internal/pending"
)

// lookups is the facts that cost a read of the cluster or a solve. Each is worked out when
// a rule first asks for it, and at most once. After a failure it is empty.
type lookups struct {
	ctx      context.Context
	subject  *Subject
	template *corev1.PodSpec
	// err is the first failure. It voids the decision.
	err error

	options   *fit.Options
	unbraked  *fit.Result
	successor *successor
}

func (l *lookups) fail(err error) { l.err = cmp.Or(l.err, err) }

// fitted is the resize that the targets call for, before any brake.
func (f *facts) fitted() *fit.Result {
	if f.unbraked == nil {
		f.unbraked = f.fitWithin(nil)
	}
	return f.unbraked
}

// fitWithin is fitted under the brakes' bounds. Trimming its result instead could break a constraint of the API server.
func (f *facts) fitWithin(bounds []fit.Bound) *fit.Result {
	options := *f.resizeOptions()
	options.Bounds = slices.Concat(options.Bounds, bounds)
	result, err := fit.Resize(f.pod, f.advice, options)
	f.fail(err)
	return &result
}

func (f *facts) resizeOptions() *fit.Options {
	if f.options != nil {
		return f.options
	}
	p := f.subject
	options, err := p.namespaceRules(f.ctx)
	f.fail(err)
	// A quota must keep room for the replicas that are missing, and for one more.
	options.Peers = 1 + max(0, int(p.owner.want-p.owner.have))
	options.KeepQoS = keepsQoS(&f.state, p.Policy) || f.pod.Status.QOSClass == corev1.PodQOSGuaranteed
	options.RaisedByHand = !f.state.ByHandAt.IsZero()
	options.Template, options.Usage = f.template, map[string]corev1.ResourceList{}
	for i := range f.containers {
		if c := &f.containers[i]; c.usage.Memory.Valid && c.usage.Memory.Value >= 0 {
			options.Usage[c.spec.Name] = corev1.ResourceList{memory.Name(): *memory.Quantity(memory.Amount(c.usage.Memory.Value))}
		}
	}
	options.Reserved, err = p.reserved(f.ctx, false)
	f.fail(err)
	f.options = &options
	return f.options
}

// successor is the pod that would replace this one.
type successor struct {
	sizes       []podspec.Size
	constraints []fit.Reason
}

// newPod is on a node like this one's. Unless it is pinned to this very node, that has room for it.
func (f *facts) newPod() *successor {
	if f.successor != nil {
		return f.successor
	}
	_, sized, err := f.subject.sizeNewPod(f.ctx, f.now, !f.subject.isPinned())
	if !errors.Is(err, fit.ErrUnsatisfiable) {
		f.fail(err)
	}
	if err != nil || f.state.Refused || f.subject.refused(f.now, false) {
		sized.steady = nil
	}
	f.successor = &successor{sizesWith(f.pod, sized.steady), sized.constraints}
	return f.successor
}

// whyWait returns what a claim must wait for, or "".
func (f *facts) whyWait(claim *pending.Claim) Cause {
	cause, err := f.subject.sizer.whyWait(f.ctx, claim)
	f.fail(err)
	return cause
}

// classIsKnown reports whether the pod's node has its class label.
func (f *facts) classIsKnown() bool {
	known, err := f.subject.sizer.hasClassLabel(f.ctx, f.pod.Spec.NodeName)
	f.fail(err)
	return known
}

// sizesWith returns each container's size, from the last list that has it or else from the pod.
func sizesWith(pod *corev1.Pod, lists ...[]fit.Container) []podspec.Size {
	sizes := make([]podspec.Size, 0, len(pod.Spec.InitContainers)+len(pod.Spec.Containers))
	for container := range podspec.Containers(&pod.Spec) {
		sizes = append(sizes, podspec.SizeOf(resourcesWith(container, lists...)))
	}
	return sizes
}

func resourcesWith(container *corev1.Container, lists ...[]fit.Container) *corev1.ResourceRequirements {
	resources := &container.Resources
	for _, list := range lists {
		for i := range list {
			if list[i].Name == container.Name {
				resources = &list[i].Resources
			}
		}
	}
	return resources
}

// containersAt returns the pod's containers with other sizes.
func containersAt(pod *corev1.Pod, sizes []podspec.Size) []fit.Container {
	containers := make([]fit.Container, 0, len(sizes))
	for container := range podspec.Containers(&pod.Spec) {
		containers = append(containers, fit.Container{Name: container.Name, Resources: sizes[len(containers)].Onto(container.Resources)})
	}
	return containers
}
