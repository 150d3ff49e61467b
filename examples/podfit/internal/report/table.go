package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/podfit/podfit/recommender"
)

// WriteTable writes the report for a terminal.
func (r *Recommendations) WriteTable(w io.Writer) error {
	var out strings.Builder
	if r.options.Note != "" {
		out.WriteString(r.options.Note + "\n\n")
	}
	out.WriteString(r.grid().String())
	if figures := r.figures(); len(figures) > 0 {
		out.WriteString("\n")
		for _, f := range figures {
			fmt.Fprintf(&out, "%s: %s (%s)\n", f.Name, f.Value, f.Detail)
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (r *Recommendations) grid() grid {
	now := r.options.CurrentName
	g := grid{Columns: []column{
		{Title: "Workload"}, {Title: "Container"}, {Title: "Node class"}, {Title: "Node"}, {"Pods", true},
		{"CPU " + now, true}, {"CPU", true}, {"Memory " + now, true}, {"Memory", true},
		{"History", true}, {Title: "Basis"}, {Title: "Notes"},
	}}
	for _, c := range r.byUrgency() {
		for i, line := range c.shown() {
			class, pods := line.Node.Class, ""
			if line == c.whole() && len(c.rows) > 1 {
				class = "(all)"
			}
			if line.current.Pods > 0 {
				pods = strconv.Itoa(line.current.Pods)
			}
			g.Rows = append(g.Rows, gridRow{
				Starts: i == 0,
				Alert:  line.short != [resourceCount]float64{},
				Cells: []string{
					line.Workload.String(), line.Name, class, line.Node.Name, pods,
					line.currentCell(cpu), line.targetCell(cpu), line.currentCell(memory), line.targetCell(memory),
					span(max(line.answer.CPU.History, line.answer.Memory.History)), string(line.basis()), line.notes(),
				},
			})
		}
	}
	return g.tidy()
}

// shown leaves out the whole workload's row where it only repeats its one class's.
func (c *container) shown() []*row {
	values := func(r *row) [2]string { return [...]string{r.targetCell(cpu), r.targetCell(memory)} }
	if len(c.rows) == 2 && c.rows[1].observed && c.whole().current == c.rows[1].current && values(c.whole()) == values(c.rows[1]) {
		return c.rows[1:]
	}
	return c.bySize()
}

func (r *row) currentCell(res resource) string {
	switch now := r.current.of(res); {
	case !now.Valid:
		return ""
	case now.Value == 0:
		return "none"
	default:
		return res.quantity(now.Value)
	}
}

func (r *row) targetCell(res resource) string {
	if estimate := res.of(&r.answer); estimate.Known() {
		return res.quantity(estimate.Target)
	}
	return "-"
}

// notes says in words what a reader could miss. What holds for both resources is said once.
func (r *row) notes() string {
	forCPU, forMemory := r.notesOn(cpu), r.notesOn(memory)
	var notes []string
	for _, note := range forCPU {
		if !slices.Contains(forMemory, note) {
			note = "CPU " + note
		}
		notes = append(notes, note)
	}
	for _, note := range forMemory {
		if !slices.Contains(forCPU, note) {
			notes = append(notes, "memory "+note)
		}
	}
	return strings.Join(notes, "; ")
}

func (r *row) notesOn(res resource) []string {
	estimate := res.of(&r.answer)
	var notes []string
	if r.short[res] > 0 {
		notes = append(notes, "under-provisioned")
	}
	switch estimate.Status {
	case recommender.StatusNoData:
		return []string{"not measured"}
	case recommender.StatusUncontrolled:
		return []string{"left alone by the policy"}
	case recommender.StatusInsufficient:
		notes = append(notes, "rests on insufficient data: keep the current request")
	case recommender.StatusReady:
	}
	if words := predictionInWords(estimate.Basis); words != "" {
		notes = append(notes, words)
	}
	return append(notes, boundsInWords(res, estimate)...)
}

func boundsInWords(res resource, estimate *recommender.Estimate) []string {
	var notes []string
	for bound, before := range estimate.Adjustments.All() {
		switch bound {
		case recommender.BoundFloor:
		case recommender.BoundOOM:
			notes = append(notes, "raised after an OOM kill")
		case recommender.BoundMin:
			notes = append(notes, "raised from "+res.quantity(before)+" to the policy's minimum")
		case recommender.BoundMax:
			notes = append(notes, "cut from "+res.quantity(before)+" to the policy's maximum")
		default:
			notes = append(notes, "cut from "+res.quantity(before)+" to fit the node")
		}
	}
	return notes
}

func predictionInWords(basis recommender.Basis) string {
	switch basis {
	case recommender.BasisTrendCores:
		return "follows node cores"
	case recommender.BasisTrendMemory:
		return "follows node memory"
	case recommender.BasisFlat:
		return "does not follow node size"
	case recommender.BasisOneSize:
		return "seen at one node size only, so no trend"
	default:
		return ""
	}
}

// figure is a headline number.
type figure struct {
	Name, Value, Detail string
}

func (r *Recommendations) figures() []figure {
	var figures []figure
	for res := range resourceCount {
		sum := r.totals[res]
		if !sum.known {
			continue
		}
		most, detail := max(sum.before, sum.after), r.options.CurrentName+" → recommended"
		if sum.before > 0 {
			detail += fmt.Sprintf(", %+.0f%%", 100*(sum.after/sum.before-1))
		}
		figures = append(figures, figure{"Total " + res.String() + " reserved", res.amount(sum.before, most) + " → " + res.amount(sum.after, most), detail})
	}
	if len(figures) == 0 {
		return nil
	}
	return append(figures, figure{"Under-provisioned", fmt.Sprintf("%d of %s", r.podsShort, count(r.pods, "container")), "below the recommended range"})
}
