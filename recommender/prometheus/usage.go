package prometheus

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/common/model"
)

const (
	// maxGap is the longest time between two points that counts as measured.
	maxGap = 20 * minute
	// startup is the time after a start that the recommender reports apart.
	startup = 2 * minute
	// timestampSteps bounds a query for scrape times, whose cost grows with the
	// square of its steps in Prometheus 2.42.
	timestampSteps = 20
)

// series is the points of one container from one scrape target. A restart
// makes another series, and so does a kubelet that is scraped twice.
type series struct {
	labels      model.Metric
	cpu, memory points
	// rss and activeFiles are parts of memory, the working set.
	rss, activeFiles points
	// periods and throttled count CFS periods. Only a container with a CPU limit has them.
	periods, throttled points
}

// measure is a metric of cAdvisor's, and its place in a series.
type measure struct {
	*metric
	in func(*series) *points
	// extreme is what is kept of a gauge in each step. Of a counter it is the last point.
	extreme string
}

// measures returns those that the server has.
func (l layout) measures() []measure {
	return slices.DeleteFunc([]measure{
		{cpuUsage, func(s *series) *points { return &s.cpu }, ""},
		{memoryUsage, func(s *series) *points { return &s.memory }, "max"},
		{memoryRSS, func(s *series) *points { return &s.rss }, "max"},
		{activeFiles, func(s *series) *points { return &s.activeFiles }, "min"},
		{cpuPeriods, func(s *series) *points { return &s.periods }, ""},
		{cpuThrottled, func(s *series) *points { return &s.throttled }, ""},
	}, func(m measure) bool { return !l[m.metric].exists() })
}

// id tells one run of a container from the next. It may be empty.
func (s *series) id() model.LabelValue {
	if id := s.labels["id"]; id != "" {
		return id
	}
	return s.labels["name"]
}

func (s *series) life() span {
	switch {
	case len(s.cpu) == 0:
		return s.memory.life()
	case len(s.memory) == 0:
		return s.cpu.life()
	}
	cpu, memory := s.cpu.life(), s.memory.life()
	return span{min(cpu.from, memory.from), max(cpu.to, memory.to)}
}

// usage holds each container's series.
type usage map[topic][]*series

// seriesSet pairs up the series of several queries by their labels.
type seriesSet map[model.Fingerprint]*series

func (s seriesSet) of(labels model.Metric) *series {
	// These, such as __name__ and Prometheus 3's __type__ and __unit__, describe the metric.
	maps.DeleteFunc(labels, func(name model.LabelName, _ model.LabelValue) bool {
		return strings.HasPrefix(string(name), model.ReservedLabelPrefix) && strings.HasSuffix(string(name), model.ReservedLabelPrefix)
	})
	delete(labels, "cpu")
	key := labels.Fingerprint()
	if s[key] == nil {
		s[key] = &series{labels: labels}
	}
	return s[key]
}

// usage reads the part's containers. For a pod that simply ran throughout,
// the server thins each step to one point, which at a 10 s scrape is a
// thirtieth of the data. Pods that start, end or misbehave are read raw.
// Either way the same samples result.
func (r *reader) usage(ctx context.Context) (usage, error) {
	all, eventful, err := r.thinned(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(all, func(_ model.Fingerprint, s *series) bool {
		return eventful[r.layout[memoryUsage].object(s.labels)]
	})
	if err := r.addRawUsage(ctx, all, eventful); err != nil {
		return nil, err
	}
	return r.byContainer(all), nil
}

// thinned returns for each step each counter's last point and the peak of
// memory, and the pods of which that does not tell the whole story.
func (r *reader) thinned(ctx context.Context) (seriesSet, set[object], error) {
	during := span{r.from - r.step - ceilTo(startup, r.step), r.to}
	all, scraped := seriesSet{}, map[*series]points{}
	for _, m := range r.layout.measures() {
		expr := r.layout[m.metric].selector(r.namespaces)
		if m.extreme != "" {
			// Before version 3, a range of a whole step takes in both its ends.
			expr = m.extreme + "_over_time(" + over(expr, r.step-1) + ")"
		}
		answer, err := r.stepped(ctx, expr, during)
		if err != nil {
			return nil, nil, err
		}
		for _, s := range answer {
			*m.in(all.of(s.Metric)) = s.Values
		}
	}
	counter := r.layout[cpuUsage].selector(r.namespaces)
	for from := during.from; from < during.to; from += timestampSteps * r.step {
		times, err := r.stepped(ctx, "timestamp("+counter+")", span{from, min(from+timestampSteps*r.step, during.to)})
		if err != nil {
			return nil, nil, err
		}
		for _, s := range times {
			one := all.of(s.Metric)
			scraped[one] = append(scraped[one], s.Values...)
		}
	}
	eventful := set[object]{}
	for _, s := range all {
		if about, ok := r.container(s); ok && !s.restamp(scraped[s], int(during.length()/r.step), r.step) {
			eventful.add(about.object)
		}
	}
	return all, eventful, nil
}

// restamp moves thinned points to the times at which they were scraped. It
// reports whether every step has a sound point of its own, and not one that
// the server found by looking back.
func (s *series) restamp(scraped points, steps int, step model.Time) bool {
	if len(scraped) != steps || len(s.cpu) != steps || len(s.memory) != steps {
		return false
	}
	optional := slices.DeleteFunc([]points{s.rss, s.activeFiles, s.periods, s.throttled}, func(p points) bool { return len(p) == 0 })
	if len(s.periods) != len(s.throttled) || slices.ContainsFunc(optional, func(p points) bool { return len(p) != steps }) {
		return false
	}
	for i, stamp := range scraped {
		at := unixTime(stamp.Value)
		if at <= stamp.Timestamp-step || !usable(s.cpu[i].Value) || !usable(s.memory[i].Value) ||
			i > 0 && s.cpu[i].Value < s.cpu[i-1].Value {
			return false
		}
		s.cpu[i].Timestamp, s.memory[i].Timestamp = at, at
		for _, p := range optional {
			p[i].Timestamp = at
		}
	}
	return true
}

func (r *reader) addRawUsage(ctx context.Context, to seriesSet, pods set[object]) error {
	during := span{r.from - maxGap - 1, r.to}
	for _, m := range r.layout.measures() {
		answer, err := r.raw(ctx, r.layout[m.metric], pods, during)
		if err != nil {
			return err
		}
		for _, s := range answer {
			*m.in(to.of(s.Metric)) = s.Values
		}
	}
	maps.DeleteFunc(to, func(_ model.Fingerprint, s *series) bool { return len(s.cpu)+len(s.memory) == 0 })
	return nil
}

// container returns the container of the part that a series measures, if any.
func (r *reader) container(s *series) (topic, bool) {
	sc := r.layout[memoryUsage]
	about := topic{object: sc.object(s.labels), container: sc.get(s.labels, containerLabel)}
	return about, r.covers(about.object) && about.container != "" && about.container != "POD"
}

func (r *reader) byContainer(all seriesSet) usage {
	grouped := usage{}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if about, ok := r.container(all[key]); ok {
			grouped[about] = append(grouped[about], all[key])
		}
	}
	return grouped
}
