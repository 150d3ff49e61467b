package recording

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// Assumptions is what a [Recording] did not say, and its scenario had to assume. Each list names workloads.
type Assumptions struct {
	// NoTemplate have a container without a request, which gets its highest usage as one.
	NoTemplate []string
	// NoUsage were declared and not recorded. They keep their size, and use nothing.
	NoUsage []string
	// NoRunTime are jobs whose runs are taken to have lasted half an hour.
	NoRunTime []string
	// SomeNodes are DaemonSets that ran on under half of the nodes. Their pods are placed like any others.
	SomeNodes []string
	// RecordedNodes means that there are only DaemonSets, so that the nodes are the recorded ones.
	RecordedNodes bool
}

// Classes returns the recorded classes of node whose size is known, sorted by name.
func (r *Recording) Classes() (classes []simulate.Node) {
	byName := map[string]simulate.Node{}
	for _, w := range r.workloads {
		for _, pod := range w.pods {
			if n := &pod.node; n.CPU > 0 && n.Memory > 0 {
				known := byName[n.Class]
				byName[n.Class] = simulate.Node{Class: n.Class, CPU: max(known.CPU, n.CPU), Memory: max(known.Memory, n.Memory)}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		classes = append(classes, byName[name])
	}
	return classes
}

// recorded is a workload on its way into a scenario.
type recorded struct {
	simulate.Workload
	stretches []*stretch
}

// Scenario returns the recorded time in steps of five minutes, on nodes that a provisioner adds from the
// given types. Each pod runs when it did, and needs what it used. Without any samples it lasts a day.
// The error wraps [simulate.ErrInvalidScenario].
func (r *Recording) Scenario(nodeTypes []simulate.Node) (simulate.Scenario, Assumptions, error) {
	var assumed Assumptions
	all, err := r.gather(&assumed)
	switch {
	case err != nil:
		return simulate.Scenario{}, Assumptions{}, err
	case len(all) == 0:
		return simulate.Scenario{}, Assumptions{}, fmt.Errorf("%w: the recording has no workload", simulate.ErrInvalidScenario)
	case len(nodeTypes) == 0:
		return simulate.Scenario{}, Assumptions{}, fmt.Errorf("%w: there is no type of node", simulate.ErrInvalidScenario)
	}
	s, times := simulate.Scenario{Name: "the recording", Duration: day, NodeTypes: nodeTypes}, replay{first: math.MaxInt32}
	for i := range all {
		for _, stretch := range all[i].stretches {
			times = replay{min(times.first, stretch.first), max(times.last, stretch.last)}
		}
	}
	if len(r.workloads) > 0 {
		s.Start, s.Duration = time.Unix(0, 0).UTC().Add((times.first - 1).duration()), (times.last - times.first + 1).duration()
	}
	if s.Duration > 3650*day {
		return simulate.Scenario{}, Assumptions{}, fmt.Errorf("%w: the samples are from %s to %s, over ten years",
			simulate.ErrInvalidScenario, s.Start.Format(time.DateOnly), s.Start.Add(s.Duration).Format(time.DateOnly))
	}
	var nodeNames []string
	if !slices.ContainsFunc(all, func(w recorded) bool { return w.Kind != simulate.DaemonSet }) {
		if nodeNames = slices.Sorted(maps.Keys(r.nodes)); len(nodeNames) == 0 {
			return simulate.Scenario{}, Assumptions{}, fmt.Errorf("%w: there are only DaemonSets, and the samples name no nodes for them", simulate.ErrInvalidScenario)
		}
		s.Nodes, s.NodeTypes, assumed.RecordedNodes = r.recordedNodes(nodeNames, nodeTypes, times), nil, true
	}
	for i := range all {
		switch w := &all[i]; {
		case len(w.stretches) == 0:
		case w.Kind == simulate.DaemonSet:
			times.asDaemons(&w.Workload, w.stretches, nodeNames)
		case w.Autoscaler != nil && w.Kind != simulate.CronJob:
			times.asLoad(&w.Workload, w.stretches)
		default:
			times.asPods(&w.Workload, w.stretches)
		}
		s.Workloads = append(s.Workloads, all[i].Workload)
	}
	return s, assumed, nil
}

// recordedNodes gives each node the type of its class, or else the cheapest that is as large, at its own size.
func (r *Recording) recordedNodes(names []string, types []simulate.Node, times replay) (nodes []simulate.Node) {
	types = slices.SortedStableFunc(slices.Values(types), func(a, b simulate.Node) int { return cmp.Or(cmp.Compare(a.Price, b.Price), cmp.Compare(a.CPU, b.CPU)) })
	for _, name := range names {
		n := r.nodes[name]
		i := slices.IndexFunc(types, func(t simulate.Node) bool { return t.Class == n.Class })
		kind := types[max(i, 0)]
		if i < 0 && n.CPU > 0 && n.Memory > 0 {
			kind = simulate.Node{Class: n.Class, CPU: n.CPU, Memory: n.Memory, Price: types[len(types)-1].Price}
			if i = slices.IndexFunc(types, func(t simulate.Node) bool { return t.CPU+t.SystemCPU >= n.CPU && t.Memory+t.SystemMemory >= n.Memory }); i >= 0 {
				kind.Price = types[i].Price
			}
		}
		span := times.span(n.first, n.last)
		kind.From, kind.Until = span.From, span.Until
		nodes = append(nodes, kind)
	}
	return nodes
}

// gather returns the recorded workloads in the order of their names, and then those that were only declared.
func (r *Recording) gather(assumed *Assumptions) (all []recorded, err error) {
	byName, used, taken := map[string][]int{}, make([]bool, len(r.declared)), map[recommender.Workload]bool{}
	for i := range r.declared {
		byName[r.declared[i].Name] = append(byName[r.declared[i].Name], i)
	}
	for _, key := range slices.SortedFunc(maps.Keys(r.workloads), func(a, b recommender.Workload) int { return strings.Compare(a.String(), b.String()) }) {
		matches := slices.DeleteFunc(slices.Clone(byName[key.Name]), func(i int) bool {
			d := &r.declared[i]
			return (key.Namespace != "" && key.Namespace != d.Namespace) || (key.Kind != "" && KindOf(key.Kind) != cmp.Or(d.Kind, simulate.Deployment))
		})
		base := simulate.Workload{Namespace: cmp.Or(key.Namespace, "default"), Name: key.Name, Kind: KindOf(key.Kind)}
		if len(matches) > 1 {
			return nil, fmt.Errorf("%w: %d workloads are named %s, and its samples lack the namespace or the kind that tells which", simulate.ErrInvalidScenario, len(matches), key.Name)
		} else if len(matches) == 1 {
			base, used[matches[0]] = r.declared[matches[0]], true
		}
		w := r.workloads[key].onto(base, len(r.nodes), assumed)
		// Kinds that differ may be simulated as one.
		for taken[w.Key()] {
			w.Name += "-" + strings.ToLower(cmp.Or(key.Kind, "other"))
		}
		taken[w.Key()], all = true, append(all, w)
	}
	for i, w := range r.declared {
		if used[i] || w.Kind == simulate.CronJob || (w.Kind != simulate.DaemonSet && w.Replicas == 0) {
			continue
		}
		w.Containers, w.Autoscaler = slices.Clone(w.Containers), nil
		for j := range w.Containers {
			c := &w.Containers[j]
			c.Need, c.NoCPUSamples, c.NoMemorySamples = func(simulate.Moment) simulate.Need { return simulate.Need{} }, true, true
		}
		all, assumed.NoUsage = append(all, recorded{Workload: w}), append(assumed.NoUsage, w.Key().String())
	}
	return all, nil
}

// KindOf returns the kind that stands for one of a real cluster. Any that is not built in acts as a Deployment.
func KindOf(kind string) simulate.Kind {
	switch {
	case kinds.Is(kind, kinds.Job):
		return simulate.CronJob
	case simulate.Kind(kind) == simulate.StatefulSet || simulate.Kind(kind) == simulate.DaemonSet:
		return simulate.Kind(kind)
	}
	return simulate.Deployment
}

// onto adds what was recorded to what was declared.
func (w *recordedWorkload) onto(base simulate.Workload, nodes int, assumed *Assumptions) recorded {
	base.Containers = slices.Clone(base.Containers)
	// names is those under which the containers were recorded.
	var names []string
	for i := range base.Containers {
		names = append(names, base.Containers[i].Name)
	}
	if len(names) > 0 && w.containers[names[0]] == nil {
		names[0] = "" // samples that name no container are of the first
	}
	guessed := false
	for _, name := range slices.Sorted(maps.Keys(w.containers)) {
		if !slices.Contains(names, name) {
			template, complete := w.containers[name].assumedTemplate()
			names, base.Containers = append(names, name), append(base.Containers, simulate.Container{Name: name, Template: template})
			guessed = guessed || !complete
		}
	}
	for i, name := range names {
		c := cmp.Or(w.containers[name], new(recordedContainer))
		base.Containers[i].NoCPUSamples, base.Containers[i].NoMemorySamples = !c.cpu.Valid, !c.memory.Valid
	}
	note := func(list *[]string, holds bool) {
		if holds {
			*list = append(*list, w.key.String())
		}
	}
	onFewNodes := base.Kind == simulate.DaemonSet && 2*w.countNodes() < nodes
	note(&assumed.NoTemplate, guessed)
	note(&assumed.SomeNodes, onFewNodes)
	note(&assumed.NoRunTime, slices.ContainsFunc(slices.Collect(maps.Values(w.pods)), func(p *recordedPod) bool { return p.runTime > 0 && !p.timed }))
	switch {
	case w.hasRuns:
		base.Kind = simulate.CronJob
	case onFewNodes:
		base.Kind = simulate.Deployment
	case w.key.Kind == recommender.KindStaticPod:
		base.Mode = sizer.ModeOff
	}
	return recorded{base, w.stretches(names)}
}

func (w *recordedWorkload) countNodes() int {
	names := map[string]bool{}
	for _, pod := range w.pods {
		names[pod.node.Name] = true
	}
	return len(names)
}

// assumedTemplate takes the highest usage for a request that no sample stated.
func (c *recordedContainer) assumedTemplate() (template recommender.Resources, complete bool) {
	stated := c.template
	template = stated
	template.CPURequest = cmp.Or(stated.CPURequest, math.Ceil(1000*c.cpu.Value)/1000)
	template.MemoryRequest = cmp.Or(stated.MemoryRequest, math.Ceil(c.memory.Value/(1<<20))*(1<<20))
	return template, template == stated
}
