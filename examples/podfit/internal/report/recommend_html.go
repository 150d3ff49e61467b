package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxDrawn is how many containers are drawn for each cause: a warning, a saving or a trend.
const maxDrawn = 12

// WriteHTML writes one page that needs no other file.
func (r *Recommendations) WriteHTML(w io.Writer) error {
	p := page{
		Title: "Recommended requests", Subtitle: count(len(r.workloads), "workload") + ", as of " + stamp(r.options.AsOf),
		Note: joinWords(" ", r.options.Note, r.options.Caveat), Figures: r.figures(),
		Sections: []section{
			{Title: "Warnings", Grid: r.warningGrid(), Picks: "phrase"},
			{Title: "By namespace", Grid: r.namespaceGrid(), Picks: "namespace"},
			{Title: "By container", Grid: r.grid(), Note: joinWords(" ", r.leftOut(),
				"Those that need a person come first, then the largest savings. The same command with --output patch prints the changes for Git.")},
			r.usageCharts("Usage of those that need a person", func(c *container) bool { return c.urgency > 0 }),
			r.usageCharts("Usage of the largest savings", func(c *container) bool { return c.urgency == 0 }),
			r.trendCharts(),
		},
	}
	return p.write(w)
}

func (r *Recommendations) usageCharts(title string, belongs func(*container) bool) section {
	s := section{Title: title, Legend: []legendEntry{
		{"mean", "highest usage of any pod"}, {"dashes", r.options.CurrentName + " request"}, {"line", "recommended request"}, {"limit", "current limit, where it is near"},
	}}
	r.drawFirst(&s, belongs, func(c *container, res resource) *chart {
		if c.byClass && isTrend(res.of(&c.unseen).Basis) {
			return nil // One line for all classes would say little, and its trend is drawn.
		}
		return r.options.Usage.usageChart(c.whole(), res, r.options.AsOf)
	})
	return s
}

func (r *Recommendations) trendCharts() section {
	s := section{Title: "Need against node size", Legend: []legendEntry{
		{"dot", "observed class"}, {"ring", "predicted class"}, {"line", "fitted trend"}, {"dashes", "one size for all nodes"},
	}}
	r.drawFirst(&s, func(c *container) bool { return isTrend(basisOf(&c.unseen)) }, (*container).needChart)
	return s
}

func (r *Recommendations) drawFirst(s *section, belongs func(*container) bool, chartOf func(*container, resource) *chart) {
	containers := slices.DeleteFunc(slices.Clone(r.listed()), func(c *container) bool { return !belongs(c) })
	if len(containers) > maxDrawn {
		s.Note = fmt.Sprintf("The first %d of %d are drawn. A report with --namespace draws the first of that namespace.", maxDrawn, len(containers))
	}
	for _, c := range containers[:min(len(containers), maxDrawn)] {
		notes := c.whole().notes()
		if saving := c.whole().total.saving(r.options.Prices); saving > 0 {
			notes = append(notes, "saves "+money(saving)+" a month")
		}
		s.addCard(c.whole().String(), strings.Join(notes, "; "), func(res resource) *chart { return chartOf(c, res) })
	}
}
