package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

func (r *Recommendations) figures() (figures []figure) {
	t, prices := &r.total, r.options.Prices
	if t.known() {
		basis := fmt.Sprintf("at $%s a core-hour and $%s a GiB-hour", plainNumber(prices.CPU), plainNumber(prices.Memory))
		if prices == DefaultPrices() {
			basis += ", the default prices"
		}
		figures = append(figures, figure{"Saving a month", money(t.saving(prices)), basis})
	}
	if t.waiting(prices) > 0 {
		figures = append(figures, figure{"Of that, still to come", money(t.waiting(prices)), "it waits for more history of " + count(t.young, "young container")})
	}
	if t.known() || t.urgent > 0 {
		figures = append(figures, figure{"Need a person", fmt.Sprintf("%d of %d", t.urgent, t.containers), "containers that are under-provisioned, or have a warning"})
	}
	for res := range resourceCount {
		if t.resources[res].known {
			figures = append(figures, t.resources[res].figure(res, r.options.CurrentName))
		}
	}
	return figures
}

// figure says what a change to the charts alone would reach, where that differs by over 2% and the requests are those of real charts.
func (t reserved) figure(res resource, now string) figure {
	amount := func(value float64) string { return res.amount(value, max(t.before, t.oneValue, t.after)) }
	detail := now + " → recommended"
	if t.before > 0 {
		detail += fmt.Sprintf(", %+.0f%%", 100*(t.after/t.before-1))
	}
	if math.Abs(t.oneValue-t.after) > t.before/50 && now == currentName {
		detail += "; " + amount(t.oneValue) + " with one value a workload, without a controller"
	}
	return figure{"Total " + res.String() + " reserved", amount(t.before) + " → " + amount(t.after), detail}
}

// namespaceGrid has the largest saving first. It is empty for one namespace, and where no request is known.
func (r *Recommendations) namespaceGrid() grid {
	if len(r.namespaces) < 2 || !r.total.known() {
		return grid{}
	}
	now, prices := r.options.CurrentName, r.options.Prices
	g := grid{Columns: []column{
		{Title: "Namespace"}, {"Containers", true}, {"Need a person", true}, {"Young", true},
		{"CPU " + now, true}, {"CPU new", true}, {"Memory " + now, true}, {"Memory new", true}, {"Saving a month", true},
	}}
	unlessZero := func(n int) string { return strings.TrimPrefix(strconv.Itoa(n), "0") }
	for _, namespace := range slices.SortedFunc(maps.Keys(r.namespaces), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.namespaces[b].saving(prices), r.namespaces[a].saving(prices)), cmp.Compare(a, b))
	}) {
		t := r.namespaces[namespace]
		cells := []string{cmp.Or(namespace, "(none)"), strconv.Itoa(t.containers), unlessZero(t.urgent), unlessZero(t.young), "", "", "", "", r.savingCell(t)}
		for res := range resourceCount {
			if sum, most := &t.resources[res], r.total.resources[res].before; sum.known {
				copy(cells[4+2*res:], []string{res.amount(sum.before, most), res.amount(sum.after, most)})
			}
		}
		g.Rows = append(g.Rows, gridRow{Cells: cells})
	}
	return g.tidy()
}

// warningGrid has a row for each thing that needs a person, the most urgent first.
func (r *Recommendations) warningGrid() grid {
	var concerns []string
	names := map[string][]string{}
	for _, c := range r.ranked {
		for _, line := range c.shown() {
			if line.urgency() == 0 {
				continue
			}
			for _, concern := range line.concerns() {
				if names[concern] == nil {
					concerns = append(concerns, concern)
				}
				names[concern] = append(names[concern], c.whole().String())
			}
		}
	}
	g := grid{Columns: []column{{Title: "Warning"}, {"Containers", true}, {Title: "The most urgent"}}}
	for _, concern := range concerns {
		all := slices.Compact(names[concern])
		g.Rows = append(g.Rows, gridRow{Alert: true, Cells: []string{concern, strconv.Itoa(len(all)), strings.Join(all[:min(len(all), 2)], ", ")}})
	}
	return g.tidy()
}
