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

type allocatable [podspec.Resources]podspec.Amount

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
	if p.pod.Spec.Resources, err = p.podLevelOfNewPod(ctx); err != nil {
		return d, err
	}
	if err := p.readSettings(ctx, p.Target.Workload); err == nil {
		d.sized = p.whyNotAdmitted() == ""
	} else if p.Policy = new(recommender.Policy); !errors.Is(err, ErrNotOptedIn) {
		d.err = err
	}
	d.byRoom = map[allocatable]*answer{}
	d.admission, err = p.newAdmission(ctx, now)
	return d, err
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
	room := allocatable{cpu.In(t.Allocatable), memory.In(t.Allocatable)}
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
		return set.podOf(set.containers(), set.err)
	}
	targets, err := set.ask(t)
	if err != nil {
		return set.podOf(set.containers(), err)
	}
	advice := targets.advice
	last, found := set.byRoom[room]
	if !found || !slices.Equal(last.advice.Containers, advice.Containers) || !slices.Equal(last.advice.InitContainers, advice.InitContainers) {
		sized, err := set.fit(targets)
		last = &answer{advice, set.podOf(sized.created, err)}
		last.pod.Advice, last.pod.Constraints = advice.Containers, sized.constraints
		set.byRoom[room] = last
	}
	return last.pod
}

func (set *daemonSet) podOf(containers []fit.Container, err error) DaemonPod {
	pod := withResources(set.pod, containers...)
	return DaemonPod{
		Workload: set.subject.Target.Workload, Containers: containers, Err: err,
		CPU: podspec.Request(pod, cpu.Name()).Value(), Memory: podspec.Request(pod, memory.Name()).Value(),
	}
}
