package cluster

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/podfit/podfit/examples/compare/internal/table"
)

// Report is every comparison.
type Report struct {
	Seeds       int          `json:"seeds"`
	Comparisons []Comparison `json:"comparisons"`
}

// column shows one figure of every sizer, with slashes between.
type column struct {
	title string
	cell  func(*Sized) string
}

func columns() []column {
	return []column{
		{"Node-hours", func(s *Sized) string { return fmt.Sprintf("%.0f", s.NodeHours) }},
		{"Cores requested", func(s *Sized) string { return fmt.Sprintf("%.0f", s.CPUReserved) }},
		{"Unserved CPU, %", func(s *Sized) string { return fmt.Sprintf("%.3f", 100*s.CPUUnserved) }},
		{"Worst workload, %", func(s *Sized) string { return fmt.Sprintf("%.1f", 100*s.WorstCPUUnserved) }},
		{"Kills and evictions", func(s *Sized) string { return fmt.Sprintf("%.0f", s.Kills+s.Evictions) }},
		{"Moves", func(s *Sized) string { return fmt.Sprintf("%.0f", s.Moves) }},
		{"Node-hours at equal harm", func(s *Sized) string {
			if s.EqualHarm == nil {
				return "-"
			}
			return fmt.Sprintf("%.0f", s.EqualHarm.NodeHours)
		}},
	}
}

// rows starts with the titles.
func (r Report) rows() [][]string {
	titles := []string{"Trace", "Node", "Binds"}
	for _, column := range columns() {
		titles = append(titles, column.title)
	}
	rows := [][]string{titles}
	for _, c := range r.Comparisons {
		row := []string{c.Trace, c.Node, c.Sizers[len(c.Sizers)-1].Binds}
		if c.Short {
			row[0] += " (short)"
		}
		for _, column := range columns() {
			var cells []string
			for i := range c.Sizers {
				cells = append(cells, column.cell(&c.Sizers[i]))
			}
			row = append(row, strings.Join(cells, " / "))
		}
		rows = append(rows, row)
	}
	return rows
}

// summary gives each sizer against VPA, with every row weighing the same.
func (r Report) summary() [][]string {
	rows := [][]string{{"Over all rows", "Node-hours against VPA's", "At equal harm", "Unserved CPU, mean", "Worst workload", "Kills and evictions", "Moves", "Spread over seeds"}}
	for i, who := range r.Comparisons[0].Sizers {
		var atDefault, atEqualHarm []float64
		swept := 0
		var unserved, worst, kills, moves, spread float64
		for _, c := range r.Comparisons {
			s, vpa := &c.Sizers[i], &c.Sizers[1]
			atDefault = append(atDefault, s.NodeHours/vpa.NodeHours)
			if vpa.EqualHarm != nil {
				if swept++; s.EqualHarm != nil {
					atEqualHarm = append(atEqualHarm, s.EqualHarm.NodeHours/vpa.EqualHarm.NodeHours)
				}
			}
			unserved += s.CPUUnserved / float64(len(r.Comparisons))
			worst, kills, moves = max(worst, s.WorstCPUUnserved), kills+s.Kills+s.Evictions, moves+s.Moves
			spread = max(spread, (s.MostNodeHours-s.LeastNodeHours)/s.NodeHours)
		}
		equal := againstVPA(atEqualHarm)
		if n := len(atEqualHarm); n > 0 && n < swept {
			equal += fmt.Sprintf(", in %d of %d rows", n, swept)
		}
		rows = append(rows, []string{
			who.Sizer, againstVPA(atDefault), equal, fmt.Sprintf("%.3f%%", 100*unserved), fmt.Sprintf("%.1f%%", 100*worst),
			fmt.Sprintf("%.0f", kills), fmt.Sprintf("%.0f", moves), fmt.Sprintf("up to %.0f%%", 100*spread),
		})
	}
	return rows
}

// againstVPA gives the geometric mean of ratios, and their range.
func againstVPA(ratios []float64) string {
	if len(ratios) == 0 {
		return "-"
	}
	var logs float64
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	return fmt.Sprintf("%.2f (%.2f to %.2f)", math.Exp(logs/float64(len(ratios))), slices.Min(ratios), slices.Max(ratios))
}

func (r Report) key() string {
	var names []string
	for _, s := range r.Comparisons[0].Sizers {
		names = append(names, s.Sizer)
	}
	return "Each cell is " + strings.Join(names, " / ") + ".\n"
}

// WriteTable prints the comparison for a terminal.
func (r Report) WriteTable(w io.Writer) error { return r.write(w, table.Text) }

// WriteMarkdown prints it for the manual.
func (r Report) WriteMarkdown(w io.Writer) error { return r.write(w, table.Markdown) }

func (r Report) write(w io.Writer, layout table.Layout) error {
	_, err := io.WriteString(w, layout(r.summary())+"\n"+r.key()+"\n"+layout(r.rows()))
	return err
}
