package report

import (
	"encoding/csv"
	"io"
	"regexp"
	"strconv"

	"github.com/podfit/podfit/recommender"
)

// formula finds where a spreadsheet would begin one: at the start of a cell, or
// after a semicolon where that is the local separator.
var formula = regexp.MustCompile(`(^|;)([ "]*[=+\-@])`)

// WriteCSV writes the rows, sorted by name, in cores and bytes.
func (r *Recommendations) WriteCSV(w io.Writer) error {
	records := [][]string{{
		"namespace", "kind", "workload", "container", "node_class", "node", "basis",
		"cpu_lower", "cpu_target", "cpu_upper", "cpu_status", "cpu_current",
		"memory_lower", "memory_target", "memory_upper", "memory_status", "memory_current", "pods",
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
		record[i] = formula.ReplaceAllString(Printable(name), "$1'$2")
	}
	for res := range resourceCount {
		e := res.of(&r.answer)
		for _, value := range []float64{e.Lower, e.Target, e.Upper} {
			record = append(record, numberCell(recommender.Reading{Value: value, Valid: e.Known()}))
		}
		record = append(record, e.Status.String(), numberCell(r.current.of(res)))
	}
	if r.current.Pods == 0 {
		return append(record, "")
	}
	return append(record, strconv.Itoa(r.current.Pods))
}

func numberCell(r recommender.Reading) string {
	if !r.Valid {
		return ""
	}
	return plainNumber(r.Value)
}
