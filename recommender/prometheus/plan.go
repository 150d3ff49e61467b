package prometheus

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/prometheus/common/model"
)

// pointsPerPart bounds series times steps, and so the memory that a part takes.
const pointsPerPart = 40_000

// chunk is a span whose events are delivered together, in order of time.
type chunk struct {
	span
	parts []part
	// warning is set if the server could not say in full what the span holds.
	warning string
	// downsampled is set if the server has the span, but not as it was scraped.
	downsampled bool
}

// plan divides a span of a day at most, by how many series it has.
func (s *Source) plan(ctx context.Context, found layout, during span) ([]chunk, error) {
	r := &reader{Source: s, part: part{span: during}, layout: found}
	counts, err := r.census(ctx)
	switch {
	case errors.Is(err, errTooLarge) && during.length() >= 2*s.step,
		errors.Is(err, errIncomplete) && during.length() > day/4:
		early, late := during.halves(s.step)
		first, err := s.plan(ctx, found, early)
		if err != nil {
			return nil, err
		}
		second, err := s.plan(ctx, found, late)
		return append(first, second...), err
	case errors.Is(err, errIncomplete):
		return []chunk{{span: during, warning: r.warning}}, nil
	case err != nil:
		return nil, err
	case len(counts) == 0:
		return r.planEmpty(ctx)
	}
	length := chunkLength(counts, s.step)
	groups := groupNamespaces(counts, pointsPerPart/int(length/s.step))
	var chunks []chunk
	for _, within := range during.cut(length) {
		c := chunk{span: within, warning: r.warning}
		for _, namespaces := range groups {
			c.parts = append(c.parts, part{within, namespaces})
		}
		chunks = append(chunks, c)
	}
	return chunks, nil
}

// planEmpty tells a span without series from one that Thanos keeps only downsampled.
func (r *reader) planEmpty(ctx context.Context) ([]chunk, error) {
	expr := r.layout[memoryUsage].summary("count", r.config.Namespaces, r.length(), namespaceLabel)
	downsampled, err := r.client.finds(ctx, r.client.downsampled, expr, r.to)
	return []chunk{{span: r.span, warning: r.warning, downsampled: downsampled}}, err
}

// census counts each namespace's series, a few namespaces at a time if the
// server will not read them all at once.
func (r *reader) census(ctx context.Context) (map[string]int, error) {
	counts, namespaces := map[string]int{}, r.config.Namespaces
	count := func(some []string) error { return r.count(ctx, some, counts) }
	if len(namespaces) == 0 {
		err := count(nil)
		if !errors.Is(err, errTooLarge) {
			return counts, err
		}
		if namespaces, err = r.listNamespaces(ctx); err != nil {
			return nil, err
		}
	}
	return counts, inHalves(namespaces, count)
}

func (r *reader) listNamespaces(ctx context.Context) ([]string, error) {
	var all listing
	for _, m := range []*metric{memoryUsage, podOwner} {
		sc := r.layout[m]
		some, err := r.client.list(ctx, sc.namesOf(namespaceLabel)[0], sc.selector(nil), r.span)
		if err := r.note(some.warning, err); err != nil {
			return nil, err
		}
		all.add(some)
	}
	return all.found, nil
}

// count includes the OOM kills, because a container that dies at once has no usage.
func (r *reader) count(ctx context.Context, namespaces []string, counts map[string]int) error {
	for _, m := range []*metric{memoryUsage, cpuUsage, endedByOOM, lastEndedByOOM} {
		sc := r.layout[m]
		rows, err := instant[model.Vector](ctx, r, sc.summary("count", namespaces, r.length(), namespaceLabel), r.to)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if namespace := sc.get(row.Metric, namespaceLabel); namespace != "" && (len(namespaces) == 0 || slices.Contains(namespaces, namespace)) {
				counts[namespace] = max(counts[namespace], int(row.Value))
			}
		}
	}
	return nil
}

// chunkLength returns the longest divisor of a day that makes one part. Below
// an hour the margins would outweigh the data, so from there namespaces are split.
func chunkLength(counts map[string]int, step model.Time) model.Time {
	total := 0
	for _, count := range counts {
		total += count
	}
	for _, length := range []model.Time{day, 12 * hour, 6 * hour, 3 * hour, 2 * hour} {
		if total*int(length/step) <= pointsPerPart {
			return length
		}
	}
	return hour
}

// groupNamespaces returns sorted groups of at most limit series, or of one namespace.
func groupNamespaces(counts map[string]int, limit int) [][]string {
	var groups [][]string
	size := 0
	for _, namespace := range slices.Sorted(maps.Keys(counts)) {
		if len(groups) == 0 || size+counts[namespace] > limit || len(groups[len(groups)-1]) == namesPerQuery {
			groups, size = append(groups, nil), 0
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], namespace)
		size += counts[namespace]
	}
	return groups
}

// halves splits a part by time down to an hour, then by namespace, then by
// time down to a step. It returns nil for a part that cannot be split.
func (p part) halves(step model.Time) []part {
	if middle := len(p.namespaces) / 2; middle > 0 && p.length() <= hour {
		return []part{{p.span, p.namespaces[:middle]}, {p.span, p.namespaces[middle:]}}
	}
	if p.length() < 2*step {
		return nil
	}
	early, late := p.span.halves(step)
	return []part{{early, p.namespaces}, {late, p.namespaces}}
}
