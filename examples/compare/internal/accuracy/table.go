package accuracy

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/podfit/podfit/recommender/replay"
)

const legend = `
reserved  requests over usage; median is that of the median workload
over      CPU: samples above the request; memory: container-days with such a sample
short     the share of all CPU usage that lay above the request
changes   changes of request per container-day
cold      memory samples in the first hour of a node class
`

// WriteTable prints the scores, the comparison at equal risk and the sources.
func (r Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\t\tCPU\t\t\t\t\tMemory\t\t\t\tCold\t\n")
	fmt.Fprint(table, "Trace\tRecommender\treserved\tmedian\tover\tchanges\tshort\treserved\tmedian\tover\tchanges\tover\treserved\n")
	for _, c := range r.Traces {
		for _, row := range c.Rows {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", c.label(), row.Name,
				figureCells(row.CPU, row.Median.CPU), shortCell(row.CPU), figureCells(row.Memory, row.Median.Memory), coldCells(row.Cold))
		}
	}

	fmt.Fprint(table, "\nAt equal risk: VPA with the least margin at which it is over no more often than podfit\n")
	fmt.Fprint(table, "Trace\tResource\tVPA margin\tVPA over\tpodfit over\tVPA reserved\tpodfit reserved\tpodfit saves\n")
	for _, c := range r.Traces {
		podfit := c.Rows[0]
		fmt.Fprintf(table, "%s\tCPU\t%s\n", c.label(), equalRiskCells(c.EqualRisk.CPU, podfit.CPU))
		fmt.Fprintf(table, "%s\tmemory\t%s\n", c.label(), equalRiskCells(c.EqualRisk.Memory, podfit.Memory))
	}

	fmt.Fprint(table, legend)
	for _, c := range r.Traces {
		if c.Source != "" {
			fmt.Fprintf(table, "\n%s: %s", c.Trace, c.Source)
		}
	}
	fmt.Fprintln(table)
	return table.Flush()
}

func (c *Comparison) label() string {
	if c.Synthetic {
		return c.Trace + " (synthetic)"
	}
	return c.Trace
}

func figureCells(f replay.Figures, median float64) string {
	if f.Samples == 0 {
		return "-\t-\t-\t-"
	}
	return fmt.Sprintf("%.3f\t%.3f\t%.2f%%\t%.2f", f.Reserved, median, 100*f.Over, f.Changes)
}

func shortCell(f replay.Figures) string {
	if f.Samples == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f%%", 100*f.Short)
}

func coldCells(f replay.Figures) string {
	if f.Samples == 0 {
		return "-\t-"
	}
	return fmt.Sprintf("%.1f%%\t%.3f", 100*f.Over, f.Reserved)
}

func equalRiskCells(e *EqualRisk, podfit replay.Figures) string {
	switch {
	case podfit.Samples == 0:
		return "-\t-\t-\t-\t-\t-"
	case e == nil:
		return fmt.Sprintf("not in %.0f%% to %.0f%%\t-\t%.2f%%\t-\t%.3f\t-", 100*leastMargin, 100*mostMargin, 100*podfit.Over, podfit.Reserved)
	}
	return fmt.Sprintf("%.1f%%\t%.2f%%\t%.2f%%\t%.3f\t%.3f\t%.1f%%",
		100*e.Margin, 100*e.VPA.Over, 100*podfit.Over, e.VPA.Reserved, podfit.Reserved, 100*e.Saving)
}
