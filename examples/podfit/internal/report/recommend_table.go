package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const linesOnScreen = 24

// WriteTable writes the report for a terminal, where the end is what stays in view.
func (r *Recommendations) WriteTable(w io.Writer) error {
	if len(r.ranked) == 0 {
		_, err := io.WriteString(w, "No workload has history.\n")
		return err
	}
	var warnings, totals string
	if len(r.ranked) > linesOnScreen { // The table's head, which has the warnings, is then out of view.
		warnings = r.warningGrid().String()
	}
	for _, f := range r.figures() {
		totals += line(f.String())
	}
	_, err := io.WriteString(w, joinWords("\n",
		line(r.options.Note), r.grid().String()+line(r.leftOut()), r.namespaceGrid().String(), warnings, totals+line(r.options.Caveat)))
	return err
}

func line(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n"
}

func (r *Recommendations) leftOut() string {
	if len(r.listed()) == len(r.ranked) {
		return ""
	}
	return fmt.Sprintf("The first %d of %d containers are listed. The totals count all.", len(r.listed()), len(r.ranked))
}

func (r *Recommendations) grid() grid {
	now := r.options.CurrentName
	g := grid{Columns: []column{
		{Title: "Workload"}, {Title: "Container"}, {Title: "Node class"}, {Title: "Node"}, {Title: "Pod"}, {"Pods", true},
		{"CPU " + now, true}, {"CPU new", true}, {"Memory " + now, true}, {"Memory new", true}, {"Saving a month", true},
		{"History", true}, {Title: "Basis"}, {Title: "Notes"},
	}}
	for _, c := range r.listed() {
		shown := c.shown()
		for i, line := range shown {
			class, pods, basis, notes := line.Node.Class, "", "", line.notes()
			if len(shown) > 1 {
				basis = string(basisOf(&line.answer))
			}
			if len(shown) > 1 && line == c.whole() {
				class = "(all)"
			}
			if c.byClass && line == c.whole() && line.total.known() {
				notes = append(notes, "the saving is with a size for each class, which takes the controller")
			}
			if line.current.running() > 0 {
				pods = strconv.Itoa(line.current.running())
			}
			g.Rows = append(g.Rows, gridRow{Continues: i > 0, Alert: line.urgency() > 0, Cells: []string{
				line.Workload.String(), line.Name, class, line.Node.Name, line.Pod, pods,
				line.currentCell(cpu), line.sizeCell(cpu), line.currentCell(memory), line.sizeCell(memory), r.savingCell(&line.total),
				days(line.observedFor()), basis, strings.Join(notes, "; "),
			}})
		}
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
