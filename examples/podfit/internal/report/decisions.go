package report

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/podfit/podfit/recommender/replay"
)

// Decisions writes a replay's questions and answers as CSV. It is for scripts
// that join it to the trace, so names stay exactly as they are.
type Decisions struct {
	csv *csv.Writer
}

// NewDecisions returns a writer that begins with the header.
func NewDecisions(w io.Writer) *Decisions {
	d := &Decisions{csv: csv.NewWriter(w)}
	_ = d.csv.Write([]string{"time", "namespace", "workload", "pod", "container", "cpu", "memory"}) // Flush reports any error.
	return d
}

// Add writes one row.
func (d *Decisions) Add(decision replay.Decision) error {
	c := &decision.Container
	return d.csv.Write([]string{
		strconv.FormatInt(decision.Time.Unix(), 10), c.Workload.Namespace, c.Workload.Name, c.Pod, c.Name,
		numberCell(decision.CPU.Target), numberCell(decision.Memory.Target),
	})
}

// Flush writes what is still buffered.
func (d *Decisions) Flush() error {
	d.csv.Flush()
	return d.csv.Error()
}
