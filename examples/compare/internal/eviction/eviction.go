// Package eviction replays a trace under the rule by which VPA's updater evicts,
// once with podfit as the recommender and once with VPA's own.
//
// Every pod that is due is evicted at once, and comes back with the target.
// Usage stays as it was recorded.
package eviction

import (
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/examples/compare/internal/rival"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/trace"
)

// Report has three rows for each trace: podfit, VPA, and VPA without its floors.
type Report struct {
	Rows []Row `json:"rows"`
}

// Row is how one recommender did on one trace.
type Row struct {
	Trace       string `json:"trace"`
	Recommender string `json:"recommender"`
	Evictions   int    `json:"evictions"`
	CPU         Fit    `json:"cpu,omitzero"`
	Memory      Fit    `json:"memory,omitzero"`
}

// Fit shows what the evictions bought.
type Fit struct {
	// Reserved is the sum of requests over the sum of usage.
	Reserved float64 `json:"reserved"`
	// Over is the share of samples above the request.
	Over float64 `json:"over"`
}

// Replay returns the rows of one trace.
func Replay(ctx context.Context, name string, from io.Reader) ([]Row, error) {
	ours, err := newPodfit()
	if err != nil {
		return nil, err
	}
	var all clusters
	for _, writer := range []statusWriter{ours, rival.NewVPAWithFloors(), rival.NewVPA(rival.VPAMargin)} {
		all = append(all, &cluster{statusWriter: writer, workloads: map[recommender.Workload]*workload{}})
	}
	if _, err := trace.Read(ctx, from, all, trace.Options{Name: name}); err != nil {
		return nil, err
	}
	if t := all[0].tally; t.cpu.samples+t.memory.samples == 0 {
		return nil, errors.New(name + ": nothing to count: no workload has samples after its first 48 hours")
	}
	var rows []Row
	for i, label := range []string{"podfit", "VPA", "VPA, no floors"} {
		t := &all[i].tally
		rows = append(rows, Row{name, label, t.evictions, t.cpu.fit(), t.memory.fit()})
	}
	return rows, nil
}

type clusters []*cluster

func (all clusters) Observe(key recommender.Container, s recommender.Sample) (err error) {
	for _, c := range all {
		err = errors.Join(err, c.Observe(key, s))
	}
	return err
}

func (all clusters) ObserveOOM(key recommender.Container, kill recommender.OOMKill) (err error) {
	for _, c := range all {
		err = errors.Join(err, c.ObserveOOM(key, kill))
	}
	return err
}

type tally struct {
	evictions   int
	cpu, memory sums
}

func (t *tally) add(s *recommender.Sample, requests corev1.ResourceList) {
	t.cpu.add(s.CPU, requests.Cpu().AsApproximateFloat64())
	t.memory.add(s.Memory, requests.Memory().AsApproximateFloat64())
}

type sums struct{ samples, over, used, requested float64 }

func (s *sums) add(usage recommender.Reading, request float64) {
	if !usage.Valid {
		return
	}
	s.samples++
	s.used += usage.Value
	s.requested += request
	if usage.Value > request {
		s.over++
	}
}

func (s *sums) fit() Fit {
	if s.used == 0 {
		return Fit{}
	}
	return Fit{Reserved: s.requested / s.used, Over: s.over / s.samples}
}

// WriteTable prints the report.
func (r Report) WriteTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TRACE\tRECOMMENDER\tEVICTIONS\tCPU RESERVED\tOVER\tMEMORY RESERVED\tOVER")
	for _, row := range r.Rows {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%s\n", row.Trace, row.Recommender, row.Evictions, row.CPU.cells(), row.Memory.cells())
	}
	return table.Flush()
}

func (f Fit) cells() string {
	if f == (Fit{}) {
		return "-\t-"
	}
	return fmt.Sprintf("%.2f\t%.2f%%", f.Reserved, 100*f.Over)
}
