package report

import (
	"encoding/csv"
	"io"
	"strings"

	"github.com/podfit/podfit/recommender"
)

// WriteCSV writes the rows, sorted by name, in cores and bytes.
func (r *Recommendations) WriteCSV(w io.Writer) error {
	records := [][]string{{
		"namespace", "kind", "workload", "container", "node_class", "node", "basis",
		"cpu_lower", "cpu_target", "cpu_upper", "cpu_status", "cpu_current",
		"memory_lower", "memory_target", "memory_upper", "memory_status", "memory_current", "pods",
		"pod", "cpu_flags", "cpu_bounds", "memory_flags", "memory_bounds",
	}}
	for _, c := range r.containers {
		for _, line := range c.rows {
			records = append(records, line.csv())
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

func (r *row) csv() []string {
	record := []string{r.Workload.Namespace, r.Workload.Kind, r.Workload.Name, r.Name, r.Node.Class, r.Node.Name, string(r.basis())}
	for i, name := range record {
		record[i] = textCell(name)
	}
	for res := range resourceCount {
		e := res.of(&r.answer)
		for _, value := range []float64{e.Lower, e.Target, e.Upper} {
			record = append(record, numberCell(recommender.Reading{Value: value, Valid: e.Known()}))
		}
		record = append(record, e.Status.String(), numberCell(r.current.of(res)))
	}
	pods := recommender.Reading{Value: float64(r.current.running()), Valid: r.current.Pods > 0}
	record = append(record, numberCell(pods), textCell(r.Pod))
	for res := range resourceCount {
		var flags, bounds []string
		for _, f := range flagsOf(res.of(&r.answer)) {
			flags = append(flags, f.name)
		}
		for bound := range res.of(&r.answer).Adjustments.All() {
			bounds = append(bounds, bound.String())
		}
		record = append(record, strings.Join(flags, " "), strings.Join(bounds, " "))
	}
	return record
}

func numberCell(r recommender.Reading) string {
	if !r.Valid {
		return ""
	}
	return plainNumber(r.Value)
}
