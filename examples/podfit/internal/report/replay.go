package report

import (
	"fmt"
	"io"

	"github.com/podfit/podfit/recommender/replay"
)

// Replay presents the outcome of a replay.
type Replay struct {
	Result replay.Result
	// Timeline is needed for HTML only.
	Timeline *Timeline
}

const replayKey = `reserved: requests divided by usage.
over: share of CPU samples, or of container-days for memory, above the request.
changes: changes of request per container-day.
cold: memory samples in the first hour of a new node class.
short: share of all CPU usage that lay above the request.
`

// WriteJSON writes the figures.
func (r Replay) WriteJSON(w io.Writer) error { return writeJSON(w, r.Result) }

// WriteTable writes the figures for a terminal, with those of all workloads together last.
func (r Replay) WriteTable(w io.Writer) error {
	if len(r.Result.Workloads) == 0 {
		_, err := io.WriteString(w, "Nothing was scored.\n")
		return err
	}
	_, err := fmt.Fprintf(w, "%s\n%s", r.grid(), replayKey)
	return err
}

// WriteHTML writes one page that needs no other file.
func (r Replay) WriteHTML(w io.Writer) error {
	// The table lists all, and this keeps a page to a few megabytes.
	const mostDrawn = 200
	workloads := r.Result.Workloads
	charts := section{
		Title:  "Usage and request over time, summed over each workload's containers",
		Legend: []legendEntry{{"line", "request"}, {"peak", "peak usage"}, {"mean", "mean usage"}},
	}
	if len(workloads) > mostDrawn {
		charts.Note = fmt.Sprintf("The first %d of %d workloads are drawn.", mostDrawn, len(workloads))
	}
	for _, scored := range workloads[:min(len(workloads), mostDrawn)] {
		charts.addCard(scored.Workload.String(), "", func(res resource) *chart {
			f := pick(res, scored.CPU, scored.Memory)
			return r.Timeline.chart(scored.Workload, res, fmt.Sprintf("reserved %.2f ×, over %s, %.2f changes a day", f.Reserved, percent(f.Over), f.Changes))
		})
	}
	p := page{
		Title: "Replay", Subtitle: count(len(workloads), "workload") + " scored", Figures: r.figures(),
		Sections: []section{{Title: "By workload", Note: replayKey, Grid: r.grid()}, charts},
	}
	return p.write(w)
}

func (r Replay) grid() grid {
	g := grid{Columns: []column{
		{Title: "Workload"}, {"CPU reserved", true}, {"over", true}, {"changes", true},
		{"Memory reserved", true}, {"over", true}, {"changes", true}, {"Cold reserved", true}, {"over", true}, {"CPU short", true},
	}}
	add := func(name string, score replay.Score) {
		cells := append([]string{name}, figureCells(score.CPU)...)
		cells = append(append(cells, figureCells(score.Memory)...), figureCells(score.Cold)[:2]...)
		short := ""
		if score.CPU.Samples > 0 {
			short = percent(score.CPU.Short)
		}
		g.Rows = append(g.Rows, gridRow{Cells: append(cells, short)})
	}
	for _, w := range r.Result.Workloads {
		add(w.Workload.String(), w.Score)
	}
	if len(g.Rows) > 0 {
		add("(all)", r.Result.Score)
		g.Rows = append(g.Rows, gridRow{Cells: []string{"(median)", ratio(r.Result.Median.CPU), "", "", ratio(r.Result.Median.Memory), "", "", "", "", ""}})
	}
	return g.tidy()
}

func figureCells(f replay.Figures) []string {
	if f.Samples == 0 {
		return []string{"", "", ""}
	}
	return []string{ratio(f.Reserved), percent(f.Over), fmt.Sprintf("%.2f", f.Changes)}
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

// ratio is empty for zero, which stands for no usage.
func ratio(value float64) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf("%.3f", value)
}

func (r Replay) figures() []figure {
	var figures []figure
	add := func(name string, f replay.Figures, of string) {
		if f.Samples > 0 {
			figures = append(figures, figure{name, fmt.Sprintf("%.2f × usage", f.Reserved), fmt.Sprintf("over in %.2f%% of %s", 100*f.Over, of)})
		}
	}
	add("CPU reserved", r.Result.CPU, "samples, and short by "+percent(r.Result.CPU.Short)+" of usage")
	add("Memory reserved", r.Result.Memory, "container-days")
	add("Memory in a new node class's first hour", r.Result.Cold, "samples")
	return figures
}
