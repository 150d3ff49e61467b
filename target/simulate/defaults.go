package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
)

const (
	mi  = 1 << 20
	gi  = 1 << 30
	day = 24 * time.Hour

	defaultName, defaultNamespace = "app", "simulation"
	defaultStep                   = 5 * time.Minute
	// defaultPods is a kubelet's.
	defaultPods = 110
)

// complete returns a valid copy of the scenario, with its defaults filled in and its short forms written out.
func (s Scenario) complete() (Scenario, error) {
	s.Name, s.Step = cmp.Or(s.Name, defaultName), cmp.Or(s.Step, defaultStep)
	s.ConsolidateAfter = cmp.Or(s.ConsolidateAfter, time.Hour)
	if s.Start.IsZero() {
		s.Start = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	}
	s.Workloads = s.AllWorkloads()
	s.Nodes, s.NodeTypes = completeNodes(s.Nodes), completeNodes(s.NodeTypes)
	if err := s.check(); err != nil {
		return s, fmt.Errorf("%w: %w", ErrInvalidScenario, err)
	}
	s.NodeTypes = worthBuying(s.NodeTypes)
	if len(s.Nodes)+len(s.NodeTypes) == 0 {
		s.Nodes = s.roomyNodes()
	}
	return s, nil
}

// AllWorkloads returns copies of the scenario's workloads, with their defaults filled in. The one
// that its own Need stands for comes first.
func (s *Scenario) AllWorkloads() []Workload {
	all := slices.Clone(s.Workloads)
	if s.Need != nil || len(all) == 0 {
		short := Workload{
			Name: cmp.Or(s.Name, defaultName), Containers: []Container{{Template: s.Template, Need: s.Need}},
			Policy: s.Policy, Replicas: s.Replicas, Autoscaler: s.Autoscaler, Lifetime: s.Lifetime, Releases: s.Releases,
		}
		if s.DaemonSet {
			short.Kind = DaemonSet
		}
		all = slices.Insert(all, 0, short)
	}
	for i := range all {
		all[i].complete()
	}
	return all
}

func (w *Workload) complete() {
	w.Namespace, w.Kind = cmp.Or(w.Namespace, defaultNamespace), cmp.Or(w.Kind, Deployment)
	w.Containers, w.Releases = slices.Clone(w.Containers), slices.Clone(w.Releases)
	for i := range w.Containers {
		c := &w.Containers[i]
		c.Name, c.Template = cmp.Or(c.Name, defaultName), withRequests(c.Template)
	}
	for i := range w.Releases {
		release := &w.Releases[i]
		release.Templates = maps.Clone(release.Templates)
		for name, size := range release.Templates {
			release.Templates[name] = withRequests(size)
		}
	}
	least := 1
	if w.Autoscaler != nil {
		a := *w.Autoscaler
		if a.TargetPercent != 0 || len(a.Metrics) == 0 {
			a.Metrics = slices.Concat([]Metric{{Resource: corev1.ResourceCPU, TargetPercent: a.TargetPercent}}, a.Metrics)
		}
		a.TargetPercent, a.Tolerance = 0, cmp.Or(a.Tolerance, autoscalerTolerance)
		w.Autoscaler, least = &a, a.MinReplicas
	}
	if w.hasReplicas() {
		w.Replicas = cmp.Or(w.Replicas, least)
	}
}

// Key is the name under which a recommender knows the workload.
func (w *Workload) Key() recommender.Workload {
	return recommender.Workload{Namespace: cmp.Or(w.Namespace, defaultNamespace), Kind: string(cmp.Or(w.Kind, Deployment)), Name: w.Name}
}

func (w *Workload) hasReplicas() bool {
	return w.Kind != DaemonSet && w.Kind != CronJob && len(w.Spans) == 0
}

// withRequests takes a missing request to be the limit, as the API server does.
func withRequests(size recommender.Resources) recommender.Resources {
	size.CPURequest, size.MemoryRequest = cmp.Or(size.CPURequest, size.CPULimit), cmp.Or(size.MemoryRequest, size.MemoryLimit)
	return size
}

func completeNodes(nodes []Node) []Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		nodes[i].Pods = cmp.Or(nodes[i].Pods, defaultPods)
	}
	return nodes
}

// roomyNodes returns nodes on which every pod may grow to four times its template.
func (s *Scenario) roomyNodes() []Node {
	const podsPerNode, growth = 10, 4
	node, pods := Node{Class: "standard", CPU: 64, Memory: 256 * gi, Pods: podsPerNode}, 0
	for i := range s.Workloads {
		w := &s.Workloads[i]
		if w.Kind == DaemonSet {
			node.Pods++
		}
		if pods += w.Replicas + mostAtOnce(w.Spans); w.Autoscaler != nil {
			pods += w.Autoscaler.MaxReplicas - w.Replicas
		}
		for _, sizes := range w.templates() {
			var cores, bytes float64
			for _, size := range sizes {
				cores, bytes = cores+size.CPURequest, bytes+max(size.MemoryRequest, size.MemoryLimit)
			}
			node.CPU, node.Memory = max(node.CPU, growth*podsPerNode*cores), max(node.Memory, growth*podsPerNode*bytes)
		}
	}
	return slices.Repeat([]Node{node}, max(1, (pods+podsPerNode-1)/podsPerNode))
}

// mostAtOnce takes spans that are sorted by their starts.
func mostAtOnce(spans []Span) (most int) {
	var ends []time.Duration
	for _, span := range spans {
		ends = append(slices.DeleteFunc(ends, func(end time.Duration) bool { return end <= span.From }), span.Until)
		most = max(most, len(ends))
	}
	return most
}

// templates returns the containers' sizes at the start, and after each release.
func (w *Workload) templates() [][]recommender.Resources {
	var sizes []recommender.Resources
	for i := range w.Containers {
		sizes = append(sizes, w.Containers[i].Template)
	}
	all := [][]recommender.Resources{sizes}
	for i := range w.Releases {
		all = append(all, w.sizesAfter(&w.Releases[i], all[i]))
	}
	return all
}

func (w *Workload) sizesAfter(release *Release, before []recommender.Resources) []recommender.Resources {
	sizes := slices.Clone(before)
	for i := range w.Containers {
		if size, edited := release.Templates[w.Containers[i].Name]; edited {
			sizes[i] = size
		}
	}
	return sizes
}
