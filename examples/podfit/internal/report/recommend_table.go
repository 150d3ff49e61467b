package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// WriteTable writes the report for a terminal, where the end is what stays in view.
func (r *Recommendations) WriteTable(w io.Writer) error {
	if len(r.listed) == 0 {
		_, err := io.WriteString(w, "No workload has history.\n")
		return err
	}
	var figures strings.Builder
	for _, f := range r.figures() {
		fmt.Fprintf(&figures, "%s: %s (%s)\n", f.Name, f.Value, f.Detail)
	}
	parts := []string{line(r.options.Note), r.grid().String() + line(r.leftOut()), "", figures.String()}
	if len(r.namespaces) > 1 && r.total.known() {
		parts[2] = r.namespaceGrid().String()
	}
	_, err := io.WriteString(w, joinWords("\n", parts...))
	return err
}

func line(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n"
}

func (r *Recommendations) leftOut() string {
	if len(r.listed) == r.total.containers {
		return ""
	}
	return fmt.Sprintf("The first %d of %d containers are listed. The totals count all.", len(r.listed), r.total.containers)
}

func (r *Recommendations) grid() grid {
	now := r.options.CurrentName
	g := grid{Columns: []column{
		{Title: "Workload"}, {Title: "Container"}, {Title: "Node class"}, {Title: "Node"}, {Title: "Pod"}, {"Pods", true},
		{"CPU " + now, true}, {"CPU", true}, {"Memory " + now, true}, {"Memory", true}, {"Saving a month", true},
		{"History", true}, {Title: "Basis"}, {Title: "Notes"},
	}}
	for _, c := range r.listed {
		shown := c.shown()
		for i, line := range shown {
			class, pods, basis := line.Node.Class, "", ""
			if len(shown) > 1 {
				basis = string(basisOf(&line.answer))
			}
			if len(shown) > 1 && line == c.whole() {
				class = "(all)"
			}
			if line.current.running() > 0 {
				pods = strconv.Itoa(line.current.running())
			}
			g.Rows = append(g.Rows, gridRow{Starts: i == 0, Alert: line.urgency() > 0, Cells: []string{
				line.Workload.String(), line.Name, class, line.Node.Name, line.Pod, pods,
				line.currentCell(cpu), line.sizeCell(cpu), line.currentCell(memory), line.sizeCell(memory), r.savingCell(&line.total),
				days(line.observedFor()), basis, strings.Join(line.notes(), "; "),
			}})
		}
	}
	return g.tidy()
}

// namespaceGrid has the largest saving first.
func (r *Recommendations) namespaceGrid() grid {
	now, prices := r.options.CurrentName, r.options.Prices
	g := grid{Columns: []column{
		{Title: "Namespace"}, {"Containers", true}, {"Need a person", true}, {"Young", true},
		{"CPU " + now, true}, {"CPU", true}, {"Memory " + now, true}, {"Memory", true}, {"Saving a month", true},
	}}
	unlessZero := func(n int) string { return strings.TrimPrefix(strconv.Itoa(n), "0") }
	for _, namespace := range slices.SortedFunc(maps.Keys(r.namespaces), func(a, b string) int {
		return cmp.Or(cmp.Compare(r.namespaces[b].saving(prices), r.namespaces[a].saving(prices)), cmp.Compare(a, b))
	}) {
		t := r.namespaces[namespace]
		cells := []string{cmp.Or(namespace, "(none)"), strconv.Itoa(t.containers), unlessZero(t.urgent), unlessZero(t.young), "", "", "", "", r.savingCell(t)}
		for res := range resourceCount {
			if sum, most := &t.resources[res], r.total.resources[res].before; sum.known {
				copy(cells[4+2*res:], []string{res.amount(sum.before, most), res.amount(sum.after, most)})
			}
		}
		g.Rows = append(g.Rows, gridRow{Cells: cells, Starts: true})
	}
	return g.tidy()
}

func (r *Recommendations) savingCell(t *total) string {
	if !t.known() {
		return ""
	}
	return money(t.saving(r.options.Prices))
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

// sizeCell has the estimate where the sizer gives no request, of which the notes tell.
func (r *row) sizeCell(res resource) string {
	if estimate := res.of(&r.answer); estimate.Known() {
		return res.quantity(cmp.Or(r.planned.request(res), estimate.Target))
	}
	return "-"
}
