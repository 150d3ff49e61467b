package prometheus

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
)

// listing is the sorted names or values that the label API gave.
type listing struct {
	found []string
	// warning is set if the server said that there may be more.
	warning string
}

func (l *listing) add(more listing) {
	l.found = append(l.found, more.found...)
	slices.Sort(l.found)
	l.found = slices.Compact(l.found)
	l.warning = cmp.Or(l.warning, more.warning)
}

// allNames, in place of a label, asks for the names of labels.
const allNames = ""

// list returns a label's values on the series of a selector. If the server finds
// those too many it asks for some namespaces at a time, and then for less time.
func (c *client) list(ctx context.Context, label, selector string, during span) (listing, error) {
	all, err := c.listAtOnce(ctx, label, []string{selector}, during)
	// These are the first requests, so silence means a wrong address sooner than a large answer.
	if !errors.Is(err, errTooLarge) || errors.Is(err, context.DeadlineExceeded) {
		return all, err
	}
	if all, err := c.listByNamespace(ctx, label, selector, during); err == nil {
		return all, nil
	}
	if during.length() < 2*hour {
		return listing{}, err
	}
	early, late := during.halves(hour)
	if all, err = c.list(ctx, label, selector, early); err != nil {
		return listing{}, err
	}
	more, err := c.list(ctx, label, selector, late)
	all.add(more)
	return all, err
}

func (c *client) listByNamespace(ctx context.Context, label, selector string, during span) (listing, error) {
	// Without a selector, the server reads its index and no series.
	namespaces, err := c.listAtOnce(ctx, namespaceLabel, nil, during)
	if err != nil {
		return listing{}, err
	}
	all := listing{warning: namespaces.warning}
	err = inHalves(append(namespaces.found, ""), func(some []string) error {
		narrowed := strings.Replace(selector, "{", "{"+anyOf(namespaceLabel, some)+",", 1)
		more, err := c.listAtOnce(ctx, label, []string{narrowed}, during)
		all.add(more)
		return err
	})
	return all, err
}

func (c *client) listAtOnce(ctx context.Context, label string, selectors []string, during span) (listing, error) {
	var found []string
	warning, err := c.do(ctx, func(ctx context.Context) (warnings v1.Warnings, err error) {
		if label == allNames {
			var names model.LabelNames
			names, warnings, _, err = c.api.LabelNames(ctx, selectors, utc(during.from), utc(during.to))
			// VictoriaMetrics lists this name even where no series matches.
			found = slices.DeleteFunc(sortedStrings(names), func(name string) bool { return name == model.MetricNameLabel })
		} else {
			var values model.LabelValues
			values, warnings, _, err = c.api.LabelValues(ctx, label, selectors, utc(during.from), utc(during.to))
			found = sortedStrings(values)
		}
		// A server with remote read says this every time.
		return slices.DeleteFunc(warnings, func(w string) bool { return strings.HasSuffix(w, "not implemented") }), err
	})
	return listing{found, warning}, err
}

func sortedStrings[S ~[]E, E ~string](values S) []string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	slices.Sort(texts)
	return texts
}
