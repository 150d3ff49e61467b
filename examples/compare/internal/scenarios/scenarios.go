// Package scenarios runs podfit and VPA through the simulator's built-in scenarios.
package scenarios

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/podfit/podfit/examples/compare/internal/rival"
	"github.com/podfit/podfit/examples/compare/internal/table"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// Report is the comparison in every scenario.
type Report struct {
	Synthetic bool         `json:"synthetic"`
	Scenarios []Comparison `json:"scenarios"`
}

// Comparison is one scenario under its template as it is, under VPA and under podfit.
type Comparison struct {
	Name     string  `json:"name"`
	Template Figures `json:"template"`
	VPA      Figures `json:"vpa"`
	Podfit   Figures `json:"podfit"`
}

// Figures is the part of a [simulate.Result] that is compared, in cores and bytes.
type Figures struct {
	Kills              int     `json:"kills"`
	MemoryReserved     float64 `json:"memoryReserved"`
	HighestMemoryLimit float64 `json:"highestMemoryLimit"`
	CPUReserved        float64 `json:"cpuReserved"`
	Throttled          float64 `json:"throttled"`
	Down               float64 `json:"down"`
	Resizes            int     `json:"resizes"`
}

// Compare runs the named scenarios, or without names all, with the same sizer and brakes for VPA as for podfit.
func Compare(ctx context.Context, seed uint64, names []string) (Report, error) {
	report, all := Report{Synthetic: true}, simulate.BuiltIn()
	for _, name := range names {
		if !slices.ContainsFunc(all, func(s simulate.Scenario) bool { return s.Name == name }) {
			return Report{}, fmt.Errorf("there is no scenario %q; podfit simulate lists them", name)
		}
	}
	for _, s := range all {
		if len(names) > 0 && !slices.Contains(names, s.Name) {
			continue
		}
		c := Comparison{Name: s.Name}
		for figures, options := range map[*Figures]simulate.Options{
			&c.Template: {Seed: seed, Mode: sizer.ModeOff},
			&c.VPA:      {Seed: seed, Recommender: rival.NewAppliedVPA()},
			&c.Podfit:   {Seed: seed},
		} {
			r, err := simulate.Run(ctx, s, options)
			if err != nil {
				return Report{}, err
			}
			*figures = Figures{r.Kills, r.Memory.Reserved, r.Memory.HighestLimit, r.CPU.Reserved, r.Throttled, r.Down, r.Resizes}
		}
		report.Scenarios = append(report.Scenarios, c)
	}
	return report, nil
}

var columns = []struct {
	title string
	cell  func(*Figures) string
}{
	{"Kills", func(f *Figures) string { return strconv.Itoa(f.Kills) }},
	{"Memory reserved, Mi", func(f *Figures) string { return fmt.Sprintf("%.0f", f.MemoryReserved/(1<<20)) }},
	{"Highest limit, Gi", func(f *Figures) string { return fmt.Sprintf("%.1f", f.HighestMemoryLimit/(1<<30)) }},
	{"CPU reserved, cores", func(f *Figures) string { return fmt.Sprintf("%.2f", f.CPUReserved) }},
	{"Throttled, %", func(f *Figures) string { return fmt.Sprintf("%.1f", 100*f.Throttled) }},
	{"Down, %", func(f *Figures) string { return fmt.Sprintf("%.1f", 100*f.Down) }},
	{"Resizes", func(f *Figures) string { return strconv.Itoa(f.Resizes) }},
}

// rows starts with the titles.
func (r Report) rows() [][]string {
	titles := []string{"Scenario (synthetic)"}
	for _, column := range columns {
		titles = append(titles, column.title)
	}
	rows := [][]string{titles}
	for _, c := range r.Scenarios {
		row := []string{c.Name}
		for _, column := range columns {
			row = append(row, column.cell(&c.Template)+" / "+column.cell(&c.VPA)+" / "+column.cell(&c.Podfit))
		}
		rows = append(rows, row)
	}
	return rows
}

// WriteTable prints the comparison for a terminal.
func (r Report) WriteTable(w io.Writer) error { return r.write(w, table.Text) }

// WriteMarkdown prints it for the manual.
func (r Report) WriteMarkdown(w io.Writer) error { return r.write(w, table.Markdown) }

func (r Report) write(w io.Writer, layout table.Layout) error {
	_, err := io.WriteString(w, "Each cell is template / VPA / podfit.\n\n"+layout(r.rows()))
	return err
}
