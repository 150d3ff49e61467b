package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// maxWarnings keeps the table of namespaces on the first screen.
	maxWarnings = 5
	// maxDrawn is how many containers are drawn for each cause: a warning, a saving or a trend.
	maxDrawn = 12
)

// WriteHTML writes one page that needs no other file.
func (r *Recommendations) WriteHTML(w io.Writer) (err error) {
	urgent := slices.DeleteFunc(slices.Clone(r.listed), func(c *container) bool { return c.urgency() <= 0 })
	first := func(containers []*container) []*container { return containers[:min(len(containers), maxDrawn)] }
	p := page{
		Title: "Recommended requests", Subtitle: count(len(r.workloads), "workload") + ", as of " + stamp(r.options.AsOf),
		Note: r.options.Note, Figures: r.figures(), Warnings: r.warningList(urgent),
		ChartsTitle: "Usage of those that need a person most, and of the largest savings",
		Legend:      []legendEntry{{"mean", "highest usage of any pod"}, {"dashes", r.options.CurrentName + " request"}, {"line", "recommended request"}},
		Trends: gallery{ChartsTitle: "Need against node size", Legend: []legendEntry{
			{"dot", "observed class"}, {"ring", "predicted class"}, {"line", "fitted trend"}, {"dashes", "one size for all nodes"},
		}},
	}
	if len(r.namespaces) > 1 {
		p.Tables = []table{{Title: "By namespace", Grid: r.namespaceGrid(), Filters: true}}
	}
	p.Tables = append(p.Tables, table{Title: "By container", Note: r.leftOut(), Grid: r.grid()})

	p.Cards, err = cardsOf(slices.Concat(first(urgent), first(r.listed[len(urgent):])), func(c *container, res resource) *chart {
		if c.byClass && isTrend(res.of(&c.unseen).Basis) {
			return nil // One line for all classes would say little, and its trend is drawn.
		}
		return r.options.Usage.usageChart(c.whole(), res, r.options.AsOf)
	})
	if err != nil {
		return err
	}
	trending := slices.DeleteFunc(slices.Clone(r.listed), func(c *container) bool { return !isTrend(basisOf(&c.unseen)) })
	if len(trending) > maxDrawn {
		p.Trends.ChartsNote = fmt.Sprintf("The first %d of %d containers with a trend are drawn.", maxDrawn, len(trending))
	}
	if p.Trends.Cards, err = cardsOf(first(trending), (*container).needChart); err != nil {
		return err
	}
	return p.write(w)
}

func (r *Recommendations) warningList(urgent []*container) (list []warning) {
	for _, c := range urgent[:min(len(urgent), maxWarnings)] {
		worst := c.find(func(r *row) bool { return r.urgency() == c.urgency() })
		text := fmt.Sprintf("%s (CPU %s, memory %s)", strings.Join(worst.concerns(), "; "), worst.change(cpu), worst.change(memory))
		list = append(list, warning{Printable(joinWords(" on ", worst.String(), worst.Node.Class)), Printable(text)})
	}
	if more := r.total.urgent - len(list); more > 0 {
		list = append(list, warning{Text: fmt.Sprintf("and %d more, which lead the table of containers", more)})
	}
	return list
}

func (r *row) change(res resource) string {
	return joinWords(" → ", slices.Compact([]string{r.currentCell(res), r.sizeCell(res)})...)
}

// cardsOf leaves out a container that has no chart.
func cardsOf(containers []*container, chartOf func(*container, resource) *chart) (cards []card, err error) {
	for _, c := range containers {
		charts, err := drawBoth(func(res resource) *chart { return chartOf(c, res) })
		if err != nil {
			return nil, err
		}
		if len(charts) > 0 {
			cards = append(cards, card{Title: Printable(c.whole().String()), Note: Printable(strings.Join(c.whole().notes(), "; ")), Charts: charts})
		}
	}
	return cards, nil
}
