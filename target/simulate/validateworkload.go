package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

func (s *Scenario) checkWorkload(w *Workload) error {
	if w.Policy != "" {
		if _, err := sizer.ParsePolicy(w.Policy, new(recommender.Policy)); err != nil {
			return fmt.Errorf("the Policy: %w", err)
		}
	}
	return cmp.Or(w.checkContainers(), w.checkReplicas(), w.checkAutoscaler(), s.checkReleases(w), s.checkTimesOf(w))
}

func (w *Workload) container(name string) int {
	return slices.IndexFunc(w.Containers, func(c Container) bool { return c.Name == name })
}

func (w *Workload) checkContainers() error {
	if len(w.Containers) == 0 {
		return errors.New("it has no Containers")
	}
	for i := range w.Containers {
		switch c := &w.Containers[i]; {
		case w.container(c.Name) != i:
			return fmt.Errorf("two of its Containers are named %s", c.Name)
		case c.Need == nil:
			return fmt.Errorf("container %s: the Need function is missing", c.Name)
		case c.StartCPU < 0 || !isAmount(c.MemoryVolume):
			return fmt.Errorf("container %s: the StartCPU is %v and the MemoryVolume %v, want 0 or more", c.Name, c.StartCPU, c.MemoryVolume)
		}
	}
	for _, sizes := range w.templates() {
		for i, size := range sizes {
			if err := checkTemplate(size); err != nil {
				return fmt.Errorf("container %s: %w", w.Containers[i].Name, err)
			}
		}
	}
	return nil
}

func checkTemplate(t recommender.Resources) error {
	switch {
	case !isAmount(t.CPURequest) || !isAmount(t.CPULimit) || !isAmount(t.MemoryRequest) || !isAmount(t.MemoryLimit):
		return fmt.Errorf("the Template has a size that is negative, too large or not a number: %+v", t)
	case t.CPULimit > 0 && t.CPURequest > t.CPULimit:
		return fmt.Errorf("the Template has a request above its limit: %v cores and %v", t.CPURequest, t.CPULimit)
	case t.MemoryLimit > 0 && t.MemoryRequest > t.MemoryLimit:
		return fmt.Errorf("the Template has a request above its limit: %.0f bytes and %.0f", t.MemoryRequest, t.MemoryLimit)
	case t.MemoryRequest > 0 && t.MemoryRequest < mi:
		return fmt.Errorf("the Template has %v bytes of memory; for MiB, multiply by 1<<20", t.MemoryRequest)
	}
	return nil
}

func (w *Workload) checkReplicas() error {
	switch {
	case !slices.Contains([]Kind{Deployment, StatefulSet, DaemonSet, CronJob}, w.Kind):
		return fmt.Errorf("the Kind is %q, want Deployment, StatefulSet, DaemonSet or CronJob", w.Kind)
	case w.Replicas < 0 || w.Replicas > maxReplicas:
		return fmt.Errorf("there are %d Replicas, want 0 to %d", w.Replicas, maxReplicas)
	case w.Kind == DaemonSet && (w.Replicas > 0 || w.Autoscaler != nil || len(w.Spans) > 0):
		return errors.New("a DaemonSet has a pod on each node, and so no Replicas, Autoscaler or Spans")
	case w.Kind == CronJob && (len(w.Spans) == 0 || w.Lifetime != 0):
		return errors.New("a CronJob needs Spans, which are its runs, and has no Lifetime")
	case len(w.Spans) > 0 && (w.Replicas > 0 || w.Autoscaler != nil):
		return errors.New("it has a pod for each of its Spans, and so no Replicas or Autoscaler")
	case w.MaxUnavailable != nil && (*w.MaxUnavailable < 0 || *w.MaxUnavailable > maxReplicas):
		return fmt.Errorf("the MaxUnavailable is %d, want 0 to %d", *w.MaxUnavailable, maxReplicas)
	}
	return nil
}

func (w *Workload) checkAutoscaler() error {
	a := w.Autoscaler
	switch {
	case a == nil:
		return nil
	case a.MinReplicas < 1 || a.MaxReplicas < a.MinReplicas || a.MaxReplicas > maxReplicas:
		return fmt.Errorf("the Autoscaler has %d to %d replicas, want a range within 1 to %d", a.MinReplicas, a.MaxReplicas, maxReplicas)
	case w.Replicas > a.MaxReplicas || w.Replicas < a.MinReplicas:
		return fmt.Errorf("%d Replicas are outside the Autoscaler's %d to %d", w.Replicas, a.MinReplicas, a.MaxReplicas)
	case !isAmount(a.Tolerance):
		return fmt.Errorf("the Autoscaler's Tolerance is %v, want a share such as 0.1", a.Tolerance)
	}
	for _, m := range a.Metrics {
		switch {
		case m.TargetPercent < 1:
			return fmt.Errorf("the Autoscaler's TargetPercent is %d, want 1 or more", m.TargetPercent)
		case m.Resource != corev1.ResourceCPU && m.Resource != corev1.ResourceMemory:
			return fmt.Errorf("the Autoscaler measures %q, want cpu or memory", m.Resource)
		case !m.CanMeasure(w.Containers):
			return fmt.Errorf("the Autoscaler's metric %+v needs containers that exist, with a %s request in the Template", m, m.Resource)
		}
	}
	return nil
}

// CanMeasure reports whether the containers that the metric is about exist, and request its resource.
func (m Metric) CanMeasure(containers []Container) (found bool) {
	for i := range containers {
		if c := &containers[i]; m.Container == "" || m.Container == c.Name {
			size := withRequests(c.Template)
			if found = (m.Resource == corev1.ResourceCPU && size.CPURequest > 0) || (m.Resource == corev1.ResourceMemory && size.MemoryRequest > 0); !found {
				break
			}
		}
	}
	return found
}

func (s *Scenario) checkReleases(w *Workload) error {
	for i, release := range w.Releases {
		switch {
		case !s.includes(release.At):
			return fmt.Errorf("its Releases[%d] is at %v, outside the Duration of %v", i, release.At, s.Duration)
		case i > 0 && release.At <= w.Releases[i-1].At:
			return fmt.Errorf("its Releases[%d] is not after the one before it", i)
		case release.Revision == "" && len(release.Templates) == 0:
			return fmt.Errorf("its Releases[%d] has no Revision and no Templates", i)
		case release.Canaries < 0:
			return fmt.Errorf("its Releases[%d] has %d Canaries", i, release.Canaries)
		}
		for _, name := range slices.Sorted(maps.Keys(release.Templates)) {
			if w.container(name) < 0 {
				return fmt.Errorf("its Releases[%d] has a template for the container %q, which the workload lacks", i, name)
			}
		}
	}
	return nil
}

func (s *Scenario) checkTimesOf(w *Workload) error {
	if w.Lifetime != 0 && (w.Lifetime < s.Step || w.Lifetime > maxDuration) {
		return fmt.Errorf("the Lifetime is %v, want zero, or one step of %v to ten years", w.Lifetime, s.Step)
	}
	if !s.includes(w.OptInAt) {
		return fmt.Errorf("the OptInAt is %v, outside the Duration of %v", w.OptInAt, s.Duration)
	}
	for i, edit := range w.Edits {
		if !s.includes(edit.At) || edit.At < w.OptInAt || (i > 0 && edit.At < w.Edits[i-1].At) {
			return fmt.Errorf("its Edits[%d] is at %v, out of order or outside the Duration of %v", i, edit.At, s.Duration)
		}
	}
	for i, span := range w.Spans {
		switch {
		case !s.includes(span.From) || (i > 0 && span.From < w.Spans[i-1].From):
			return fmt.Errorf("its Spans[%d] is from %v, out of order or outside the Duration of %v", i, span.From, s.Duration)
		case span.Until <= span.From || span.Until > maxDuration:
			return fmt.Errorf("its Spans[%d] is until %v, want after its From of %v and within ten years", i, span.Until, span.From)
		}
	}
	return nil
}
