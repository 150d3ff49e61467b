package report

import (
	"encoding/csv"
	"io"
	"math"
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
		"cpu_request", "cpu_limit", "memory_request", "memory_limit", "monthly_saving", "notes",
	}}
	for _, c := range r.byName() {
		for _, line := range c.rows {
			records = append(records, line.csv(r.options.Prices))
		}
	}
	return csv.NewWriter(w).WriteAll(records)
}

func (r *row) csv(prices Prices) []string {
	record := []string{r.Workload.Namespace, r.Workload.Kind, r.Workload.Name, r.Name, r.Node.Class, r.Node.Name, string(basisOf(&r.answer))}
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
		var bounds []string
		for bound := range res.of(&r.answer).Adjustments.All() {
			bounds = append(bounds, bound.String())
		}
		record = append(record, flagsOf(res.of(&r.answer)), strings.Join(bounds, " "))
	}
	for _, value := range []float64{r.today.request(cpu), r.today.limit(cpu), r.today.request(memory), r.today.limit(memory)} {
		record = append(record, numberCell(recommender.Reading{Value: value, Valid: value > 0}))
	}
	saving := recommender.Reading{Value: math.Round(100*r.total.saving(prices)) / 100, Valid: r.total.known()}
	return append(record, numberCell(saving), textCell(strings.Join(r.notes(), "; ")))
}

// flagsOf names an estimate's warnings as JSON does.
func flagsOf(e *recommender.Estimate) string {
	names := []string{"raiseOnly", "throttled", "followsBound", "leaking", "atCeiling"}
	for i, set := range []bool{e.RaiseOnly, e.Throttled, e.FollowsBound, e.Leaking, e.AtCeiling} {
		if !set {
			names[i] = ""
		}
	}
	return joinWords(" ", names...)
}

func numberCell(r recommender.Reading) string {
	if !r.Valid {
		return ""
	}
	return plainNumber(r.Value)
}
