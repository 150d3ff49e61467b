package report

import (
	"encoding/csv"
	"io"
	"strconv"

	"github.com/podfit/podfit/recommender/replay"
)

// Decisions writes a replay's questions and answers as CSV.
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
		strconv.FormatInt(decision.Time.Unix(), 10), textCell(c.Workload.Namespace), textCell(c.Workload.Name), textCell(c.Pod), textCell(c.Name),
		numberCell(decision.CPU.Target), numberCell(decision.Memory.Target),
	})
}

// Flush writes what is still buffered.
func (d *Decisions) Flush() error {
	d.csv.Flush()
	return d.csv.Error()
}
