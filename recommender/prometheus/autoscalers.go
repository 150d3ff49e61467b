package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/podfit/podfit/recommender"
)

// Autoscaler is a HorizontalPodAutoscaler that measures usage against a request.
type Autoscaler struct {
	Name string `json:"name"`
	// Workload is what it scales. Where the server does not say, that is the Deployment of the same name.
	Workload recommender.Workload `json:"workload"`
	// CPUPercent and MemoryPercent are its lowest targets of utilisation; zero for none.
	CPUPercent    int32 `json:"cpuPercent,omitempty"`
	MemoryPercent int32 `json:"memoryPercent,omitempty"`
	// Replicas is the most that it has had in the last minutes. Each count is zero if unknown.
	Replicas    int32 `json:"replicas,omitempty"`
	MinReplicas int32 `json:"minReplicas,omitempty"`
	MaxReplicas int32 `json:"maxReplicas,omitempty"`
}

const (
	autoscalerLabel = "horizontalpodautoscaler"
	metricNameLabel = "metric_name"
	scaledKindLabel = "scaletargetref_kind"
	scaledNameLabel = "scaletargetref_name"
)

// Autoscalers returns those that existed at a time, sorted by namespace and name.
func (s *Source) Autoscalers(ctx context.Context, at time.Time) ([]Autoscaler, error) {
	defer s.client.rest()
	end := model.Time(at.UnixMilli())
	r := &reader{Source: s, part: part{span: span{end - maxGap, end}, namespaces: s.config.Namespaces}}
	found, err := r.autoscalers(ctx)
	if errors.Is(err, errIncomplete) {
		err = fmt.Errorf("%w: %s", err, r.warning)
	}
	if err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Autoscaler) int {
		return cmp.Or(cmp.Compare(a.Workload.Namespace, b.Workload.Namespace), cmp.Compare(a.Name, b.Name))
	}), nil
}

func (r *reader) autoscalers(ctx context.Context) (map[object]Autoscaler, error) {
	matchers, err := r.spellMatchers(ctx, r.to)
	if err != nil {
		return nil, err
	}
	// The labels that a scrape adds may have pushed the series' own namespace aside.
	sc := &schema{matchers: matchers, aliases: map[string][]string{namespaceLabel: {"exported_" + namespaceLabel, namespaceLabel}}}
	found := map[object]Autoscaler{}
	for i, m := range []struct {
		name, filter, extreme string
		set                   func(a *Autoscaler, labels model.Metric, value int32)
	}{
		{"spec_target_metric", `metric_target_type="utilization"`, "min", func(a *Autoscaler, labels model.Metric, percent int32) {
			switch labels[metricNameLabel] {
			case "cpu":
				a.CPUPercent = percent
			case "memory":
				a.MemoryPercent = percent
			}
		}},
		{"info", "", "max", func(a *Autoscaler, labels model.Metric, _ int32) {
			a.Workload.Kind, a.Workload.Name = string(labels[scaledKindLabel]), string(labels[scaledNameLabel])
		}},
		{"status_current_replicas", "", "max", func(a *Autoscaler, _ model.Metric, count int32) { a.Replicas = count }},
		{"spec_min_replicas", "", "min", func(a *Autoscaler, _ model.Metric, count int32) { a.MinReplicas = count }},
		{"spec_max_replicas", "", "max", func(a *Autoscaler, _ model.Metric, count int32) { a.MaxReplicas = count }},
	} {
		sc.metric = &metric{name: "kube_horizontalpodautoscaler_" + m.name, filter: m.filter, subject: autoscalerLabel}
		expr := sc.summary(m.extreme, r.namespaces, r.length(), namespaceLabel, autoscalerLabel, metricNameLabel, scaledKindLabel, scaledNameLabel)
		rows, err := instant[model.Vector](ctx, r, expr, r.to)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			o := sc.object(row.Metric)
			a, known := found[o]
			// Only those with a target of utilisation are of interest.
			if !known && i == 0 && (len(r.namespaces) == 0 || slices.Contains(r.namespaces, o.namespace)) {
				a, known = Autoscaler{Name: o.name, Workload: recommender.Workload{Namespace: o.namespace, Kind: "Deployment", Name: o.name}}, true
			}
			if known && usable(row.Value) {
				m.set(&a, row.Metric, int32(min(row.Value, math.MaxInt32)))
				found[o] = a
			}
		}
		if len(found) == 0 {
			break
		}
	}
	return found, nil
}
