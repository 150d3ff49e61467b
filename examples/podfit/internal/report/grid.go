package report

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// grid is a table for people, to be shown as text or as HTML.
type grid struct {
	Columns []column
	Rows    []gridRow
}

type column struct {
	Title   string
	Numeric bool
}

type gridRow struct {
	Cells []string
	// Continues marks a row that belongs with the one above, and Alert one that needs attention.
	Continues, Alert bool
}

// addGroup adds the rows of one subject: its head once, then its lines, and beside those its notes in the last column.
func (g *grid) addGroup(head []string, lines [][]string, notes []string) {
	for i := range max(1, len(lines), len(notes)) {
		cells := make([]string, len(g.Columns))
		if i == 0 {
			copy(cells, head)
		}
		if i < len(lines) {
			copy(cells[len(head):], lines[i])
		}
		if i < len(notes) {
			cells[len(cells)-1] = notes[i]
		}
		g.Rows = append(g.Rows, gridRow{Cells: cells, Continues: i > 0})
	}
}

// tidy makes the cells safe to show, and drops the columns that are empty.
func (g grid) tidy() grid {
	for i := range slices.Backward(g.Columns) {
		used := false
		for _, r := range g.Rows {
			r.Cells[i] = Printable(r.Cells[i])
			used = used || r.Cells[i] != ""
		}
		if used {
			continue
		}
		g.Columns = slices.Delete(g.Columns, i, i+1)
		for j := range g.Rows {
			g.Rows[j].Cells = slices.Delete(g.Rows[j].Cells, i, i+1)
		}
	}
	return g
}

// String aligns the columns. text/tabwriter cannot align only some to the right.
func (g grid) String() string {
	if len(g.Rows) == 0 {
		return ""
	}
	lines := [][]string{nil}
	for _, c := range g.Columns {
		lines[0] = append(lines[0], strings.ToUpper(c.Title))
	}
	for _, r := range g.Rows {
		lines = append(lines, r.Cells)
	}
	widths := make([]int, len(g.Columns))
	for _, cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out strings.Builder
	for _, cells := range lines {
		padded := make([]string, len(cells))
		for i, cell := range cells {
			padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell))
			if padded[i] = cell + padding; g.Columns[i].Numeric {
				padded[i] = padding + cell
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(padded, "  "), " ") + "\n")
	}
	return out.String()
}
