package speed

import (
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"text/tabwriter"
)

// Report is the outcome of a run.
type Report struct {
	options Options
	figures []figure
}

// figure is one key's result, in nanoseconds an operation or in bytes of heap.
type figure struct {
	key, work   string
	vpa, podfit float64
	// ratio is VPA's figure over podfit's: the median, and the range of the rounds.
	ratio, least, most float64
}

// MarshalJSON returns one object with each key's ratio.
func (r Report) MarshalJSON() ([]byte, error) {
	ratios := map[string]float64{}
	for _, f := range r.figures {
		ratios[f.key] = f.ratio
	}
	return json.Marshal(ratios)
}

// WriteTable prints the ratios with the figures behind them.
func (r Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "Key\tVPA\tpodfit\tRatio\tRange\tWork\n")
	for _, f := range r.figures {
		if f.key == heapKey {
			fmt.Fprintf(table, "%s\t%.1f MB\t%.1f MB\t%.2f\t-\t%s\n", f.key, f.vpa/1e6, f.podfit/1e6, f.ratio, f.work)
		} else {
			fmt.Fprintf(table, "%s\t%.1f ns\t%.1f ns\t%.2f\t%.1f to %.1f\t%s\n", f.key, f.vpa, f.podfit, f.ratio, f.least, f.most, f.work)
		}
	}
	o := r.options
	fmt.Fprintf(table, "\nSynthetic input: %d containers in %d workloads, with %d node classes.\n", o.Workloads*podsPerWorkload, o.Workloads, o.Classes)
	if o.Shuffle {
		fmt.Fprintln(table, "They were observed in a random order.")
	}
	fmt.Fprintf(table, "Medians of %d rounds; %s on %s/%s with %d cores.\n", o.Rounds, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	return table.Flush()
}
