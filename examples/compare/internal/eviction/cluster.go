package eviction

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	vpatypes "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io/v1"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/updater/priority"
	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/limitrange"
	vpautil "k8s.io/autoscaler/vertical-pod-autoscaler/pkg/utils/vpa"

	"github.com/podfit/podfit/recommender"
)

const (
	// round is how often a workload's status is renewed and its pods are judged.
	round = 15 * time.Minute
	// warmUp is the time from a workload's first sample in which nothing is counted.
	warmUp = 48 * time.Hour
)

// statusWriter is a recommender, as VPA's updater and webhook see it.
type statusWriter interface {
	recommender.Observer
	Status(workload recommender.Workload, containers []string) *vpatypes.RecommendedPodResources
}

// cluster applies one recommender's answers to the pods of a trace. It takes samples in time order.
type cluster struct {
	statusWriter
	workloads map[recommender.Workload]*workload
	tally     tally
}

type workload struct {
	key           recommender.Workload
	object        vpatypes.VerticalPodAutoscaler
	containers    []string
	first, judged time.Time
	pods          map[string]*pod
}

type pod struct {
	corev1.Pod
	lastSeen time.Time
}

func (c *cluster) Observe(key recommender.Container, s recommender.Sample) error {
	w := c.workloads[key.Workload]
	if w == nil {
		w = &workload{key: key.Workload, first: s.Time, pods: map[string]*pod{}}
		c.workloads[key.Workload] = w
	}
	counts := s.Time.Sub(w.first) >= warmUp
	if now := s.Time.Truncate(round); now.After(w.judged) {
		w.object.Status.Recommendation = c.Status(w.key, w.containers)
		if evicted := w.evict(now); counts {
			c.tally.evictions += evicted
		}
	}
	p, container := w.find(&key, &s)
	if counts {
		c.tally.add(&s, container.Resources.Requests)
	}
	p.lastSeen = s.Time
	if s.WholeRun {
		delete(w.pods, key.Pod) // It has ended, and cannot be evicted.
	}
	return c.statusWriter.Observe(key, s)
}

// find admits a pod or a container that is new.
func (w *workload) find(key *recommender.Container, s *recommender.Sample) (*pod, *corev1.Container) {
	if !slices.Contains(w.containers, key.Name) {
		w.containers = append(w.containers, key.Name)
	}
	p := w.pods[key.Pod]
	if p == nil {
		p = &pod{lastSeen: s.Time}
		p.Status.StartTime = &metav1.Time{Time: s.Time}
		w.pods[key.Pod] = p
	}
	i := slices.IndexFunc(p.Spec.Containers, func(c corev1.Container) bool { return c.Name == key.Name })
	if i < 0 {
		i = len(p.Spec.Containers)
		p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: key.Name})
		w.size(&p.Spec.Containers[i])
	}
	return p, &p.Spec.Containers[i]
}

// size does what VPA's webhook does to a container without requests.
func (w *workload) size(c *corev1.Container) {
	c.Resources.Requests = nil
	if answer := vpautil.GetRecommendationForContainer(c.Name, w.object.Status.Recommendation); answer != nil {
		c.Resources.Requests = answer.Target
	}
}

// evict has the updater's own code pick from the pods that were sampled since
// the last round, and starts each of them anew.
func (w *workload) evict(now time.Time) (evicted int) {
	maps.DeleteFunc(w.pods, func(_ string, p *pod) bool { return now.Sub(p.lastSeen) > 24*time.Hour })
	updater := priority.NewUpdatePriorityCalculator(&w.object,
		priority.UpdateConfig{MinChangePriority: 0.1, PodLifetimeUpdateThreshold: 12 * time.Hour},
		vpautil.NewCappingRecommendationProcessor(limitrange.NewNoopLimitsCalculator()), priority.NewProcessor())
	for _, p := range w.pods {
		if !p.lastSeen.Before(w.judged) {
			updater.AddPod(&p.Pod, now, nil)
		}
	}
	w.judged = now
	due := updater.GetSortedPods(priority.NewDefaultPodEvictionAdmission())
	for _, p := range due {
		p.Status.StartTime.Time = now
		for i := range p.Spec.Containers {
			w.size(&p.Spec.Containers[i])
		}
	}
	return len(due)
}
