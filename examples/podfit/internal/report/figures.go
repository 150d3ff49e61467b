package report

import "fmt"

// figure is a headline number.
type figure struct {
	Name, Value, Detail string
}

func (r *Recommendations) figures() []figure {
	var figures []figure
	for res := range resourceCount {
		if r.totals[res].known {
			figures = append(figures, r.totals[res].figures(res, r.options.CurrentName)...)
		}
	}
	if len(figures) == 0 {
		return nil
	}
	return append(figures, figure{"Under-provisioned", fmt.Sprintf("%d of %s", r.podsShort, count(r.pods, "container")), "below the recommended range"})
}

// figures parts the change into what a chart can do and what takes more, where those
// differ and the requests are those of real charts.
func (t total) figures(res resource, now string) []figure {
	amount := func(value float64) string { return res.amount(value, max(t.before, t.oneValue, t.after)) }
	change := func(name, how string, from, to float64) figure {
		if from > 0 {
			how += fmt.Sprintf(", %+.0f%%", 100*(to/from-1))
		}
		return figure{name, amount(from) + " → " + amount(to), how}
	}
	name := "Total " + res.String() + " reserved"
	if amount(t.oneValue) == amount(t.after) || now != currentName {
		return []figure{change(name, now+" → recommended", t.before, t.after)}
	}
	return []figure{
		change(name, now+" → recommended, in two steps", t.before, t.after),
		change("Step 1, one value a workload", "needs only a change to each chart", t.before, t.oneValue),
		change("Step 2, sizes by class, pod or hour", "needs a controller that sizes each pod", t.oneValue, t.after),
	}
}
