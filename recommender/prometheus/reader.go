package prometheus

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// namesPerQuery bounds the answer to a query for raw points.
const namesPerQuery = 64

// part is the piece of history that is read at once.
type part struct {
	span
	namespaces []string // sorted
}

// reader makes the queries for one part, one after another.
type reader struct {
	*Source
	part
	layout layout
	// warning is the server's first report of incomplete data.
	warning string
}

// errIncomplete ends the reading of a part that would not be delivered.
var errIncomplete = errors.New("the server's answer is incomplete")

func (r *reader) note(warning string, err error) error {
	r.warning = cmp.Or(r.warning, warning)
	if err == nil && warning != "" && !r.config.AllowPartial {
		return errIncomplete
	}
	return err
}

func instant[V model.Value](ctx context.Context, r *reader, expr string, at model.Time) (V, error) {
	answer, warning, err := query[V](ctx, r.client, func(ctx context.Context) (model.Value, v1.Warnings, v1.Infos, error) {
		return r.client.api.Query(ctx, expr, utc(at))
	})
	return answer, r.note(warning, err)
}

// stepped evaluates an expression at the end of each step of a span.
func (r *reader) stepped(ctx context.Context, expr string, during span) (model.Matrix, error) {
	steps := v1.Range{Start: utc(during.from + r.step), End: utc(during.to), Step: r.config.Step}
	answer, warning, err := query[model.Matrix](ctx, r.client, func(ctx context.Context) (model.Value, v1.Warnings, v1.Infos, error) {
		return r.client.api.QueryRange(ctx, expr, steps)
	})
	return answer, r.note(warning, err)
}

// raw returns the scraped points of the series about the given objects.
func (r *reader) raw(ctx context.Context, sc *schema, objects set[object], during span) (model.Matrix, error) {
	names := set[string]{}
	for o := range objects {
		names.add(o.name)
	}
	var all model.Matrix
	for batch := range slices.Chunk(slices.Sorted(maps.Keys(names)), namesPerQuery) {
		err := inHalves(batch, func(some []string) error {
			var found model.Matrix
			for _, selector := range sc.selectors(r.namespaces, sc.oneOf(sc.subject, some)) {
				answer, err := instant[model.Matrix](ctx, r, over(selector, during.length()), during.to)
				if err != nil {
					return err
				}
				found = append(found, answer...)
			}
			for _, series := range found {
				series.Values = points(series.Values).withoutStaleMarkers()
				if o := sc.object(series.Metric); objects[o] && slices.Contains(some, o.name) && len(series.Values) > 0 {
					all = append(all, series)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// inHalves calls read for the names, and for their halves for as long as the
// server finds them too many.
func inHalves(names []string, read func(some []string) error) error {
	err := read(names)
	if !errors.Is(err, errTooLarge) || len(names) < 2 {
		return err
	}
	if err := inHalves(names[:len(names)/2], read); err != nil {
		return err
	}
	return inHalves(names[len(names)/2:], read)
}

// covers reports whether an object belongs to the part. Selectors alone do
// not ensure that; see [schema.oneOf].
func (p part) covers(o object) bool {
	_, found := slices.BinarySearch(p.namespaces, o.namespace)
	return found && o.name != ""
}

// object names a pod, an owner or, without a namespace, a node.
type object struct{ namespace, name string }

func (s *schema) object(labels model.Metric) object {
	if s.subject == nodeLabel {
		return object{name: s.get(labels, nodeLabel)}
	}
	return object{s.get(labels, namespaceLabel), s.get(labels, s.subject)}
}

type set[T comparable] map[T]bool

func (s set[T]) add(member T) { s[member] = true }
