package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/podfit/podfit/recommender"
)

// RunningContainer is a container of one running pod.
type RunningContainer struct {
	Container recommender.Container
	// CPURequest, in cores, and MemoryRequest, in bytes, are zero where the
	// container has none, and missing where the server exports no requests.
	CPURequest, MemoryRequest recommender.Reading
	// CPULimit and MemoryLimit are zero where it has none, or they are not known.
	CPULimit, MemoryLimit float64
	// Init means that it is among the pod's init containers, as a native sidecar is.
	Init bool
}

// Running returns the containers that were running at a time, sorted by
// namespace, pod and name. For the end of the history, pass [Result.Newest].
func (s *Source) Running(ctx context.Context, at time.Time) ([]RunningContainer, error) {
	defer s.client.rest()
	history, err := s.history(at)
	if err != nil {
		return nil, err
	}
	end := model.Time(at.UnixMilli())
	found, err := s.usableLayout(ctx, span{end - farFactMargin, end}, history)
	if err != nil {
		return nil, err
	}
	r := &reader{Source: s, part: part{span: span{end - maxGap, end}}, layout: found}
	counts, err := r.census(ctx)
	var running []RunningContainer
	for _, namespaces := range groupNamespaces(counts, pointsPerPart/int(hour/s.step)) {
		if err != nil {
			break
		}
		err = inHalves(namespaces, func(some []string) error {
			r.namespaces = some
			found, err := r.running(ctx)
			running = append(running, found...)
			return err
		})
	}
	if errors.Is(err, errIncomplete) {
		err = fmt.Errorf("%w: %s", err, r.warning)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(running, func(a, b RunningContainer) int { return compareContainers(&a.Container, &b.Container) })
	return running, nil
}

func (r *reader) running(ctx context.Context) ([]RunningContainer, error) {
	used, err := r.reporting(ctx)
	if err != nil {
		return nil, err
	}
	pods := used.pods()
	c, err := r.cluster(ctx, pods, used)
	if err != nil {
		return nil, err
	}
	requests, err := r.soughtFacts(ctx, r.layout[containerRequests], nil, pods)
	if err != nil {
		return nil, err
	}
	limits, err := r.facts(ctx, containerLimits, pods)
	if err != nil {
		return nil, err
	}
	inits, err := r.initContainers(ctx)
	if err != nil {
		return nil, err
	}
	finished, err := r.facts(ctx, podFinished, pods)
	if err != nil {
		return nil, err
	}
	var running []RunningContainer
	for about, all := range used {
		newest := slices.MaxFunc(all, func(a, b *series) int { return cmp.Compare(a.life().from, b.life().from) })
		where := c.placer(about)(newest, r.to)
		// Of a scrape's two phases, the larger value sorts last.
		if where == nil || finished.values(topic{object: about.object}).upTo(r.to).at(r.to) == 1 {
			continue
		}
		cpu, memory := requests.resources(about)
		cpuLimit, memoryLimit := limits.resources(about)
		known := r.layout[containerRequests].exists()
		running = append(running, RunningContainer{
			Container:     *where,
			CPURequest:    recommender.Reading{Value: cpu.at(r.to), Valid: known},
			MemoryRequest: recommender.Reading{Value: memory.at(r.to), Valid: known},
			CPULimit:      cpuLimit.at(r.to), MemoryLimit: memoryLimit.at(r.to), Init: inits[about],
		})
	}
	return running, nil
}

func (r *reader) initContainers(ctx context.Context) (set[topic], error) {
	sc := r.layout[containerInfo]
	ofInits := sc.selectors(r.namespaces)[1]
	rows, err := instant[model.Vector](ctx, r, "count"+sc.by(namespaceLabel, podLabel, containerLabel)+"(count_over_time("+over(ofInits, r.length())+"))", r.to)
	inits := set[topic]{}
	for _, row := range rows {
		inits.add(sc.topic(row.Metric))
	}
	return inits, err
}

// reporting returns the series that have not fallen silent by the part's end.
func (r *reader) reporting(ctx context.Context) (usage, error) {
	sc := r.layout[memoryUsage]
	expr := sc.summary("count", r.namespaces, r.length(), namespaceLabel, podLabel)
	rows, err := instant[model.Vector](ctx, r, expr, r.to)
	if err != nil {
		return nil, err
	}
	pods, all := set[object]{}, seriesSet{}
	for _, row := range rows {
		pods.add(sc.object(row.Metric))
	}
	if err := r.addRawUsage(ctx, all, pods); err != nil {
		return nil, err
	}
	maps.DeleteFunc(all, func(_ model.Fingerprint, s *series) bool {
		// A minute's scrape can carry a point that the kubelet took a while before.
		patience := 90 * second
		if n := model.Time(len(s.memory)); n > 1 {
			patience = max(patience, s.memory.life().length()/(n-1))
		}
		return r.to-s.life().to >= patience
	})
	return r.byContainer(all), nil
}
