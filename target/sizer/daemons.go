package sizer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
)

// Daemons is a set of DaemonSets, ready to be sized for many nodes. It has read
// the cluster already, so make a new one for each round. It is not safe for concurrent use.
type Daemons struct {
	sizer *Sizer
	sets  []daemonSet
}

type daemonSet struct {
	*admission
	// sized is false for one that keeps its template's size.
	sized bool
	// err is why its settings cannot be used.
	err error
	// byRoom is the last answer for each size of node. Many types share a size, and
	// without history of their own they get the same advice and need one fit.
	byRoom map[allocatable]*answer
}

type allocatable [kinds]int64

type answer struct {
	advice target.Advice
	pod    DaemonPod
}

// DaemonPod is the pod that one DaemonSet would put on a node.
type DaemonPod struct {
	Workload recommender.Workload
	// Containers has every container's resources, init containers first. They may be shared.
	Containers []fit.Container
	// CPU and Memory are what the scheduler counts for the whole pod, in cores and bytes.
	CPU, Memory float64
	// Advice and Constraints explain the size, as those of a [Decision] do. Advice leaves out the
	// init containers. Both are empty where nothing was asked, and may be shared.
	Advice      []target.ContainerAdvice
	Constraints []fit.Reason
	// Err is why a DaemonSet that has opted in keeps its template's size, or nil.
	Err error
}

// Daemons prepares to tell a node provisioner what the DaemonSets take of a node.
// Settings is for all of them. One that has not opted in keeps its template's size.
func (s *Sizer) Daemons(ctx context.Context, now time.Time, sets []appsv1.DaemonSet, settings Settings) (*Daemons, error) {
	d := &Daemons{sizer: s}
	for i := range sets {
		set, err := s.prepareDaemonSet(ctx, now, &sets[i], settings)
		if err != nil {
			return nil, fmt.Errorf("DaemonSet %s/%s: %w", sets[i].Namespace, sets[i].Name, err)
		}
		d.sets = append(d.sets, set)
	}
	return d, nil
}

func (s *Sizer) prepareDaemonSet(ctx context.Context, now time.Time, set *appsv1.DaemonSet, settings Settings) (d daemonSet, err error) {
	p, _, err := s.resolveTemplate(ctx, &Template{APIVersion: "apps/v1", Kind: "DaemonSet", Object: set.ObjectMeta, Pod: &set.Spec.Template, Settings: settings})
	if err != nil {
		return d, err
	}
	if p.owner, err = s.daemonOwner(ctx, set); err != nil {
		return d, err
	}
	p.pod.Spec.Tolerations = slices.Concat(p.pod.Spec.Tolerations, daemonTolerations(&p.pod.Spec))
	p.pod.Spec.Resources = withPodRequests(&p.pod.Spec)
	if err := p.readSettings(p.Target.Workload); err == nil {
		d.sized = p.whyNotAdmitted() == ""
	} else if p.Policy = new(recommender.Policy); !errors.Is(err, ErrNotOptedIn) {
		d.err = err
	}
	d.byRoom = map[allocatable]*answer{}
	d.admission, err = p.newAdmission(ctx, now)
	return d, err
}

// withPodRequests returns the pod-level resources as the API server completes them before
// it calls a webhook: where there are limits, a missing request is what the containers
// ask for or, if none does, the limit.
func withPodRequests(spec *corev1.PodSpec) *corev1.ResourceRequirements {
	if spec.Resources == nil || len(spec.Resources.Limits) == 0 {
		return spec.Resources
	}
	var containers []fit.Container
	for container := range podspec.Containers(spec) {
		containers = append(containers, fit.Container{Resources: withDefaults(container.Resources, nil)})
	}
	own := spec.Resources.DeepCopy()
	for k := range kinds {
		asks := func(c fit.Container) bool {
			_, listed := c.Resources.Requests[k.name()]
			return listed
		}
		if slices.ContainsFunc(containers, asks) {
			own.Requests = withMissing(own.Requests, corev1.ResourceList{k.name(): *k.quantity(containersRequest(spec, containers, k))})
		}
	}
	own.Requests = withMissing(own.Requests, own.Limits)
	return own
}

// daemonTolerations returns those that the DaemonSet controller adds to each pod.
func daemonTolerations(spec *corev1.PodSpec) (added []corev1.Toleration) {
	keys := []string{
		corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeDiskPressure,
		corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable,
	}
	if spec.HostNetwork {
		keys = append(keys, corev1.TaintNodeNetworkUnavailable)
	}
	for _, key := range keys {
		added = append(added, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
	return added
}

// On returns the pods that [Subject.Admit] would give an empty node, which need not
// exist, in the order of the DaemonSets. It leaves out those that would not run
// there. The node needs its labels, taints and capacity. Without an allocatable,
// the capacity stands for it.
func (d *Daemons) On(node *corev1.Node) []DaemonPod {
	t := target.Target{Nodes: []recommender.Node{d.sizer.resolver.Describe(node)}, Allocatable: node.Status.Allocatable}
	if len(t.Allocatable) == 0 {
		t.Allocatable = node.Status.Capacity
	}
	room := allocatable{cpu.in(t.Allocatable), memory.in(t.Allocatable)}
	pods := make([]DaemonPod, 0, len(d.sets))
	for i := range d.sets {
		if set := &d.sets[i]; d.sizer.resolver.CanRunOn(set.pod, node) {
			t.Workload = set.subject.Target.Workload
			pods = append(pods, set.on(&t, room))
		}
	}
	return pods
}

func (set *daemonSet) on(t *target.Target, room allocatable) DaemonPod {
	if !set.sized {
		return set.podOf(new(fitted), set.err)
	}
	advice, err := set.advice(t)
	if err != nil {
		return set.podOf(new(fitted), err)
	}
	last, found := set.byRoom[room]
	if !found || !slices.Equal(last.advice.Containers, advice.Containers) || !slices.Equal(last.advice.InitContainers, advice.InitContainers) {
		f, err := set.fit(advice)
		last = &answer{advice, set.podOf(&f, err)}
		set.byRoom[room] = last
	}
	return last.pod
}

func (set *daemonSet) podOf(f *fitted, err error) DaemonPod {
	containers := f.containers(set.pod)
	return DaemonPod{
		Workload: set.subject.Target.Workload, Containers: containers, Err: err,
		Advice: f.advice.Containers, Constraints: f.steady.Reasons,
		CPU:    valueOf(scheduled(&set.pod.Spec, containers, cpu)),
		Memory: valueOf(scheduled(&set.pod.Spec, containers, memory)),
	}
}

// scheduled returns the request that the scheduler counts for a pod with the given containers.
func scheduled(spec *corev1.PodSpec, containers []fit.Container, k kind) int64 {
	total := containersRequest(spec, containers, k)
	if spec.Resources != nil {
		if _, listed := spec.Resources.Requests[k.name()]; listed {
			total = k.in(spec.Resources.Requests)
		}
	}
	return total + k.in(spec.Overhead)
}

// containersRequest returns the most that the given containers of a pod ask for at one time.
func containersRequest(spec *corev1.PodSpec, containers []fit.Container, k kind) int64 {
	var running, starting int64
	i := 0
	for _, role := range podspec.Containers(spec) {
		if request := k.in(containers[i].Resources.Requests); role == podspec.Init {
			starting = max(starting, running+request)
		} else {
			running += request
		}
		i++
	}
	return max(running, starting)
}
