package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
)

// WriteTable writes the report for a terminal.
func (r *Recommendations) WriteTable(w io.Writer) error {
	var out strings.Builder
	if r.options.Note != "" {
		out.WriteString(r.options.Note + "\n\n")
	}
	if len(r.containers) == 0 {
		out.WriteString("No workload has history.\n")
	} else {
		out.WriteString(r.grid().String())
	}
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
		{Title: "Workload"}, {Title: "Container"}, {Title: "Node class"}, {Title: "Node"}, {Title: "Pod"}, {"Pods", true},
		{"CPU " + now, true}, {"CPU", true}, {"Memory " + now, true}, {"Memory", true},
		{"History", true}, {Title: "Basis"}, {Title: "Notes"},
	}}
	for _, c := range r.byUrgency() {
		for i, line := range c.shown() {
			class, pods := line.Node.Class, ""
			if line == c.whole() && len(c.rows) > 1 {
				class = "(all)"
			}
			if line.current.running() > 0 {
				pods = strconv.Itoa(line.current.running())
			}
			g.Rows = append(g.Rows, gridRow{
				Starts: i == 0,
				Alert:  line.short != [resourceCount]float64{},
				Cells: []string{
					line.Workload.String(), line.Name, class, line.Node.Name, line.Pod, pods,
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
	if len(c.rows) == 2 && c.rows[1].observed && c.rows[1].Pod == "" && c.whole().current == c.rows[1].current && values(c.whole()) == values(c.rows[1]) {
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
