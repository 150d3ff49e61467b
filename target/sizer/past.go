package sizer

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// past is what has been done to a pod so far. It holds until the pod's annotation or spec changes.
type past struct {
	annotation string
	generation int64

	// state has each container, in the order of the spec, also where the annotation lacks some.
	state podstate.State
	// template has the containers with their sizes before any sizing.
	template *corev1.PodSpec
	// resizedUnseen means that somebody else has resized a pod without state, at a time that is not known.
	resizedUnseen bool
}

func (p *Subject) readPast(ctx context.Context) (*past, error) {
	pod, annotation := p.pod, p.pod.Annotations[StateAnnotation]
	if p.past != nil && p.past.annotation == annotation && p.past.generation == pod.Generation {
		return p.past, nil
	}
	stored, count := p.readState(), len(pod.Spec.InitContainers)+len(pod.Spec.Containers)
	read := &past{
		annotation: annotation, generation: pod.Generation,
		state:    podstate.State{Pod: stored.Pod, Containers: make([]podstate.Container, 0, count)},
		template: &corev1.PodSpec{Containers: make([]corev1.Container, 0, count)},
	}
	for container := range podspec.Containers(&pod.Spec) {
		own, inTemplate := stored.Find(container.Name), p.owner.container(container.Name)
		if own == nil {
			own = new(podstate.NewContainer(container.Name, &container.Resources))
			if err := p.findTemplate(ctx, own, inTemplate); err != nil {
				return nil, err
			}
		} else if pod.Generation == 1 {
			own.Adopt(podspec.SizeOf(&container.Resources)) // a later webhook's change is no resize by hand
		}
		read.state.Containers = append(read.state.Containers, *own)
		// The owner mostly has the very size, which spares a copy.
		original := own.Original(&cmp.Or(inTemplate, container).Resources)
		read.template.Containers = append(read.template.Containers, corev1.Container{Name: container.Name, Resources: original})
	}
	if stored.Containers == nil && pod.Generation != 1 {
		read.state.ByHandAt, read.resizedUnseen = lastResize(pod, &read.state)
	}
	p.past = read
	return read, nil
}

// readState ignores a state that came with the pod's template, as when a pod's manifest is copied into one.
func (p *Subject) readState() podstate.State {
	state, exists := podstate.Read(p.pod), p.pod.Status.Phase != ""
	inherited := p.owner.template != nil && p.owner.template.Annotations[StateAnnotation] == p.pod.Annotations[StateAnnotation]
	switch {
	case state.For == podstate.ForTemplate:
	case exists && state.For == "" && !p.owner.replacesPods: // format 2 did not mark the state of a Job's template
	case inherited, !exists && state.For != podstate.IdentityOf(p.pod):
		return podstate.State{}
	}
	return state
}

// findTemplate is for a container without state. An untouched pod shows its own template, where its owner may have a newer one.
func (p *Subject) findTemplate(ctx context.Context, c *podstate.Container, inTemplate *corev1.Container) error {
	untouched := p.pod.Generation == 1 && p.pod.Annotations[CreationAnnotation] == ""
	if untouched || inTemplate == nil || podspec.SizeOf(&inTemplate.Resources) == c.Given {
		return nil
	}
	options, err := p.namespaceRules(ctx)
	c.Template = podspec.SizeOf(new(podspec.WithDefaults(inTemplate.Resources, options.LimitRanges)))
	return err
}

// lastResize returns when a pod without state was last resized, or that it was at some time.
func lastResize(pod *corev1.Pod, state *podstate.State) (at time.Time, unseen bool) {
	for _, entry := range pod.ManagedFields {
		if entry.Subresource == "resize" && entry.Time != nil && entry.Time.After(at) {
			at = entry.Time.Time
		}
	}
	if len(pod.ManagedFields) > 0 || pod.Generation == 0 {
		return at, false
	}
	// A cache has dropped the managedFields, so only the template can tell.
	for _, c := range state.Containers {
		unseen = unseen || c.Given != c.Template
	}
	return at, unseen
}
