package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

const (
	simulationNote = "These scenarios are synthetic. Each runs under its template as it is, and then with podfit's answers applied."
	simulationKey  = `CPU and memory are the requests of all pods together, as means over time.
Throttled and down are shares of the pods' time. Settled is when a size last changed.
`
)

// Simulation is what the simulate command prints.
type Simulation struct {
	Mode sizer.Mode
	Seed uint64
	Runs []Simulated
}

// Simulated is one scenario, without podfit and with it.
type Simulated struct {
	Scenario         simulate.Scenario
	Template, Podfit simulate.Result
	// hours is the course of the run with podfit.
	hours []simulatedHour
}

func (s *Simulation) grid() grid {
	g := grid{Columns: []column{
		{Title: "Scenario"}, {Title: "Sized by"}, {"CPU", true}, {"Memory", true}, {"Highest limit", true}, {"Kills", true}, {"Evictions", true},
		{"Throttled", true}, {"Down", true}, {"Resizes", true}, {"New pods", true}, {"Settled", true}, {Title: "Warnings"},
	}}
	for i := range s.Runs {
		run := &s.Runs[i]
		worse := isWorse(&run.Podfit.Outcome, &run.Template.Outcome) || run.Podfit.Throttled > run.Template.Throttled || run.Podfit.Down > run.Template.Down
		g.Rows = append(g.Rows,
			gridRow{Cells: resultCells(run.Scenario.Name, "template", &run.Template)},
			gridRow{Cells: resultCells("", "podfit", &run.Podfit), Continues: true, Alert: worse})
	}
	return g.tidy()
}

func resultCells(scenario, sizedBy string, r *simulate.Result) []string {
	settled := "-"
	if r.TimeToSettle > 0 {
		settled = span(r.TimeToSettle)
	}
	return []string{
		scenario, sizedBy, cpu.quantity(r.CPU.Reserved), memory.quantity(r.Memory.Reserved), memory.quantity(r.Memory.HighestLimit),
		strconv.Itoa(r.Kills), strconv.Itoa(r.Evictions), fmt.Sprintf("%.1f%%", 100*r.Throttled), fmt.Sprintf("%.1f%%", 100*r.Down),
		strconv.Itoa(r.Resizes), strconv.Itoa(r.NewPods), settled, warningKinds(r.Warnings),
	}
}

func warningKinds(kinds []sizer.WarningKind) string {
	var names []string
	for _, kind := range kinds {
		names = append(names, string(kind))
	}
	return strings.Join(names, ", ")
}

// WriteTable writes the figures for a terminal, and then what each scenario is.
func (s *Simulation) WriteTable(w io.Writer) error {
	var descriptions strings.Builder
	for i := range s.Runs {
		scenario := &s.Runs[i].Scenario
		fmt.Fprintf(&descriptions, "%s (%s): %s\n", scenario.Name, span(scenario.Duration), scenario.Description)
	}
	_, err := fmt.Fprintf(w, "%s\n\n%s\n%s\n%s", simulationNote, s.grid(), simulationKey, &descriptions)
	return err
}

// WriteHTML writes one page that needs no other file.
func (s *Simulation) WriteHTML(w io.Writer) error {
	charts := section{
		Title: "With podfit: the highest of any pod in each hour", Note: "A limit that is far above all else is left off its chart.",
		Legend: []legendEntry{{"mean", "usage"}, {"line", "request"}, {"dashes", "limit"}, {"kill", "OOM kill"}},
	}
	for i := range s.Runs {
		charts.addCard(s.Runs[i].Scenario.Name, s.Runs[i].Scenario.Description, s.Runs[i].chart)
	}
	p := page{
		Title: "Simulation", Subtitle: fmt.Sprintf("%s, mode %s, seed %d", count(len(s.Runs), "synthetic scenario"), s.Mode, s.Seed), Note: simulationNote,
		Sections: []section{
			{Title: "By scenario", Note: simulationKey + "A marked row has more kills, evictions, throttling or time down than its template.", Grid: s.grid()},
			charts,
		},
	}
	return p.write(w)
}

type simulationJSON struct {
	Synthetic bool            `json:"synthetic"`
	Mode      sizer.Mode      `json:"mode"`
	Seed      uint64          `json:"seed"`
	Scenarios []simulatedJSON `json:"scenarios"`
}

type simulatedJSON struct {
	Name            string      `json:"name"`
	Description     string      `json:"description"`
	DurationSeconds int64       `json:"durationSeconds"`
	Template        outcomeJSON `json:"template"`
	Podfit          outcomeJSON `json:"podfit"`
}

type outcomeJSON struct {
	CPU            simulatedTotalsJSON `json:"cpu"`
	Memory         simulatedTotalsJSON `json:"memory"`
	Kills          int                 `json:"kills"`
	Crashes        int                 `json:"crashes"`
	Evictions      int                 `json:"evictions"`
	Moves          int                 `json:"moves"`
	Resizes        int                 `json:"resizes"`
	NewPods        int                 `json:"newPods"`
	Throttled      float64             `json:"throttled"`
	Down           float64             `json:"down"`
	CPUUnserved    float64             `json:"cpuUnserved"`
	PendingSeconds int64               `json:"pendingSeconds"`
	SettleSeconds  int64               `json:"settleSeconds"`
	Warnings       []sizer.WarningKind `json:"warnings"`
}

type simulatedTotalsJSON struct {
	Reserved     float64 `json:"reserved"`
	Used         float64 `json:"used"`
	HighestLimit float64 `json:"highestLimit"`
}

func newOutcomeJSON(r *simulate.Outcome) outcomeJSON {
	return outcomeJSON{
		CPU: simulatedTotalsJSON(r.CPU), Memory: simulatedTotalsJSON(r.Memory),
		Kills: r.Kills, Crashes: r.Crashes, Evictions: r.Evictions, Moves: r.Moves, Resizes: r.Resizes, NewPods: r.NewPods,
		Throttled: r.Throttled, Down: r.Down, CPUUnserved: r.CPUUnserved, PendingSeconds: int64(r.Pending / time.Second),
		SettleSeconds: int64(r.TimeToSettle / time.Second), Warnings: append([]sizer.WarningKind{}, r.Warnings...),
	}
}

// WriteJSON writes the figures in cores, bytes and seconds.
func (s *Simulation) WriteJSON(w io.Writer) error {
	out := simulationJSON{Synthetic: true, Mode: s.Mode, Seed: s.Seed}
	for i := range s.Runs {
		run := &s.Runs[i]
		out.Scenarios = append(out.Scenarios, simulatedJSON{
			Name: run.Scenario.Name, Description: run.Scenario.Description, DurationSeconds: int64(run.Scenario.Duration / time.Second),
			Template: newOutcomeJSON(&run.Template.Outcome), Podfit: newOutcomeJSON(&run.Podfit.Outcome),
		})
	}
	return writeJSON(w, out)
}
