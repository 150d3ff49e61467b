package prometheus

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/prometheus/common/model"
)

const (
	// factMargin is how far around a part its facts are read: kube-state-metrics
	// is scraped at other times than usage, and maybe less often.
	factMargin = hour
	// farFactMargin applies to an object that is not found within factMargin.
	farFactMargin = day
)

// topic is what a fact is about. Fields that a metric lacks are empty.
type topic struct {
	object
	container, resource string
}

// fact is what one or more duplicate series say.
type fact struct {
	says   []string // the values of the metric's says labels
	points points
}

// facts is what one metric says around a part.
type facts map[topic][]*fact

func (s *schema) topic(labels model.Metric) topic {
	t := topic{object: s.object(labels), resource: string(labels[resourceLabel])}
	// On other metrics, container is the one that kube-state-metrics runs in.
	if s.initName != "" {
		t.container = s.get(labels, containerLabel)
	}
	return t
}

func (f facts) add(sc *schema, says []string, labels model.Metric, more points) {
	about := sc.topic(labels)
	values := make([]string, len(says))
	for i, label := range says {
		values[i] = sc.get(labels, label)
	}
	for _, known := range f[about] {
		if slices.Equal(known.says, values) {
			known.points = append(known.points, more...)
			slices.SortFunc(known.points, func(a, b model.SamplePair) int {
				return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.Value, b.Value))
			})
			return
		}
	}
	f[about] = append(f[about], &fact{values, more})
}

// facts reads what a metric says about the wanted objects.
func (r *reader) facts(ctx context.Context, m *metric, wanted set[object]) (facts, error) {
	return r.factsSaying(ctx, r.layout[m], m.says, wanted)
}

// factsSaying takes one row for each fact that holds throughout, as nearly
// all do, and raw points only for the objects of which something changed.
func (r *reader) factsSaying(ctx context.Context, sc *schema, says []string, wanted set[object]) (facts, error) {
	found := facts{}
	if len(wanted) == 0 {
		return found, nil
	}
	during := r.widened(factMargin)
	labels := append([]string{namespaceLabel, sc.subject, containerLabel, resourceLabel}, says...)
	extremes := []string{"max"}
	if len(says) == 0 {
		extremes = append(extremes, "min")
	}
	for _, extreme := range extremes {
		rows, err := instant[model.Vector](ctx, r, sc.summary(extreme, r.namespaces, during.length(), labels...), during.to)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if wanted[sc.object(row.Metric)] {
				found.add(sc, says, row.Metric, points{{Timestamp: during.from, Value: row.Value}})
			}
		}
	}
	changed := set[object]{}
	for about, all := range found {
		if values := all[0].points; len(all) > 1 || values[0].Value != values[len(values)-1].Value {
			changed.add(about.object)
		}
	}
	for about := range found {
		if changed[about.object] {
			delete(found, about)
		}
	}
	return found, r.addRaw(ctx, found, sc, says, changed, during)
}

// soughtFacts is factsSaying for a metric that every object should have, so
// it looks further afield for those that it does not find.
func (r *reader) soughtFacts(ctx context.Context, sc *schema, says []string, wanted set[object]) (facts, error) {
	found, err := r.factsSaying(ctx, sc, says, wanted)
	if err != nil || !sc.exists() {
		return found, err
	}
	seen, missing := set[object]{}, set[object]{}
	for about := range found {
		seen.add(about.object)
	}
	for o := range wanted {
		if !seen[o] {
			missing.add(o)
		}
	}
	err = r.addRaw(ctx, found, sc, says, missing, r.widened(farFactMargin))
	if errors.Is(err, errTooLarge) {
		return found, nil // A smaller part would not make this query smaller.
	}
	return found, err
}

func (r *reader) addRaw(ctx context.Context, to facts, sc *schema, says []string, objects set[object], during span) error {
	all, err := r.raw(ctx, sc, objects, during)
	for _, series := range all {
		to.add(sc, says, series.Metric, series.Values)
	}
	return err
}

// holding returns the fact whose life overlaps the span most, or else lies
// nearest to it. Of two that overlap it alike, the newer has taken over.
func holding(candidates []*fact, life span) *fact {
	if len(candidates) == 0 {
		return nil
	}
	overlap := func(f *fact) model.Time {
		return min(f.points.life().to, life.to) - max(f.points.life().from, life.from)
	}
	return slices.MaxFunc(candidates, func(a, b *fact) int {
		return cmp.Or(
			cmp.Compare(overlap(a), overlap(b)),
			cmp.Compare(a.points[0].Timestamp, b.points[0].Timestamp),
			slices.Compare(a.says, b.says))
	})
}

// distanceTo returns how far a time is from the fact's nearest point.
func (f *fact) distanceTo(t model.Time) model.Time {
	i, _ := slices.BinarySearchFunc(f.points, t, func(p model.SamplePair, t model.Time) int { return cmp.Compare(p.Timestamp, t) })
	before, after := t-f.points[max(i-1, 0)].Timestamp, f.points[min(i, len(f.points)-1)].Timestamp-t
	return min(max(before, -before), max(after, -after))
}

// values returns the points of a metric whose value holds the information.
func (f facts) values(about topic) points {
	if all := f[about]; len(all) > 0 {
		return all[0].points
	}
	return nil
}
