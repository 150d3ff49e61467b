package prometheus

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/podfit/podfit/recommender"
)

// event is a sample, or an OOM kill at its Time and MemoryLimit.
type event struct {
	container *recommender.Container
	sample    recommender.Sample
	killed    bool
}

// batch is what some parts held.
type batch struct {
	events  []*event
	dropped Dropped
	// warning is set if the server said that an answer was incomplete.
	warning string
}

func (b *batch) add(other batch) {
	b.events = append(b.events, other.events...)
	b.dropped.add(other.dropped)
	b.warning = cmp.Or(b.warning, other.warning)
}

// sort orders by time, and then so that the order depends on nothing but the
// data. The events of one container are in such an order already.
func (b *batch) sort() {
	slices.SortStableFunc(b.events, func(x, y *event) int {
		if order := x.sample.Time.Compare(y.sample.Time); order != 0 {
			return order
		}
		return compareContainers(x.container, y.container)
	})
}

func compareContainers(a, b *recommender.Container) int {
	if order := strings.Compare(a.Workload.Namespace, b.Workload.Namespace); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.Pod, b.Pod), strings.Compare(a.Name, b.Name))
}

// read returns a part's events. If the server finds it too large, it reads halves.
func (s *Source) read(ctx context.Context, found layout, p part) (batch, error) {
	r := &reader{Source: s, part: p, layout: found}
	whole, err := r.batch(ctx)
	whole.warning = r.warning
	if errors.Is(err, errIncomplete) {
		return whole, nil
	}
	halves := p.halves(s.step)
	if !errors.Is(err, errTooLarge) || halves == nil {
		return whole, err
	}
	whole = batch{}
	for _, half := range halves {
		some, err := s.read(ctx, found, half)
		if err != nil {
			return batch{}, err
		}
		whole.add(some)
	}
	return whole, nil
}

func (r *reader) batch(ctx context.Context) (batch, error) {
	used, err := r.usage(ctx)
	if err != nil {
		return batch{}, err
	}
	kills, err := r.kills(ctx)
	if err != nil {
		return batch{}, err
	}
	pods := used.pods()
	for about := range kills {
		pods.add(about.object)
	}
	c, err := r.cluster(ctx, pods, used)
	if err != nil {
		return batch{}, err
	}
	if c.requests, err = r.facts(ctx, containerRequests, pods); err != nil {
		return batch{}, err
	}
	if c.images, err = r.facts(ctx, containerInfo, pods); err != nil {
		return batch{}, err
	}
	if c.limits, err = r.facts(ctx, containerLimits, pods); err != nil {
		return batch{}, err
	}
	if c.starts, err = r.facts(ctx, containerStarted, pods); err != nil {
		return batch{}, err
	}
	var b batch
	for about, all := range used {
		b.addSamples(c, about, sampler{part: r.span, step: r.step, series: all})
	}
	for about, times := range kills {
		b.addKills(c, about, times, used[about])
	}
	return b, nil
}

func (b *batch) addSamples(c *cluster, about topic, s sampler) {
	s.starts = c.startTimes(about)
	s.place = c.placer(about)
	cpuRequest, memoryRequest := c.requests.resources(about)
	cpuLimit, memoryLimit := c.limits.resources(about)
	pieces := s.samples()
	b.dropped.add(s.dropped)
	events := make([]event, len(pieces))
	for i, p := range pieces {
		if p.where == nil {
			b.dropped.Unowned++
			continue
		}
		events[i] = event{container: p.where, sample: recommender.Sample{
			Time: utc(p.to), Window: duration(p.length()), CPU: p.cpu(), Memory: p.memory, RSS: p.resident(),
			CPURequest: cpuRequest.at(p.to), MemoryRequest: memoryRequest.at(p.to),
			CPULimit: cpuLimit.at(p.to), MemoryLimit: memoryLimit.at(p.to),
			CPUThrottled: p.throttledShare(), Revision: c.image(about, p.span),
		}}
		if started := s.startedBy(p.to); started > 0 {
			events[i].sample.Uptime = duration(p.to - started)
		}
		b.events = append(b.events, &events[i])
	}
}

func (b *batch) addKills(c *cluster, about topic, times []model.Time, used []*series) {
	_, memoryLimit := c.limits.resources(about)
	for _, at := range times {
		// The limit and the node may have changed by the time that a kill is seen.
		before := at - 1
		where := c.container(about, labelsNear(used, before), span{before, before})
		if where == nil {
			b.dropped.Unowned++
			continue
		}
		b.events = append(b.events, &event{where, recommender.Sample{Time: utc(at), MemoryLimit: memoryLimit.at(before)}, true})
	}
}

// labelsNear returns the labels of the series that began last before t, or
// else first after it. Under the prometheus chart only they hold the class.
func labelsNear(all []*series, t model.Time) model.Metric {
	if len(all) == 0 {
		return nil
	}
	distance := func(s *series) model.Time {
		began := s.life().from
		if began <= t {
			return t - began
		}
		return began // More than any distance into the past.
	}
	return slices.MinFunc(all, func(a, b *series) int { return cmp.Compare(distance(a), distance(b)) }).labels
}
