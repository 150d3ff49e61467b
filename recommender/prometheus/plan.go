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
	case errors.Is(err, errIncomplete) || err == nil && len(counts) == 0:
		return []chunk{{span: during, warning: r.warning}}, nil
	case err != nil:
		return nil, err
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

// census counts each namespace's series. It includes the OOM kills, because a
// container that dies at once has no usage.
func (r *reader) census(ctx context.Context) (map[string]int, error) {
	counts, wanted := map[string]int{}, r.config.Namespaces
	for _, m := range []*metric{memoryUsage, cpuUsage, endedByOOM, lastEndedByOOM} {
		sc := r.layout[m]
		expr := "count" + sc.by(namespaceLabel) + "(count_over_time(" + over(sc.selector(wanted), r.length()) + "))"
		rows, err := instant[model.Vector](ctx, r, expr, r.to)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if namespace := sc.get(row.Metric, namespaceLabel); namespace != "" && (len(wanted) == 0 || slices.Contains(wanted, namespace)) {
				counts[namespace] = max(counts[namespace], int(row.Value))
			}
		}
	}
	return counts, nil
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
