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

const clusterKey = `Unserved is the share of the CPU that running containers needed and did not get, and down the share of the pods' time
in which they did not run. Evictions are for a node's memory. Pending is the time that pods waited for a node.
Moves are the pods that were replaced to free a node, or by podfit. The resource that binds fills most of the nodes.
`

// ClusterSimulation is recorded workloads on one cluster, without podfit and with it.
type ClusterSimulation struct {
	Mode             sizer.Mode
	Seed             uint64
	Scenario         simulate.Scenario
	Template, Podfit ClusterRun
	// Assumptions is sentences.
	Assumptions []string
}

// ClusterRun is one run, and its course.
type ClusterRun struct {
	simulate.Result
	hours     []clusterHour
	lastNodes int
}

// Assume notes a sentence on what the input did not say.
func (s *ClusterSimulation) Assume(format string, args ...any) {
	s.Assumptions = append(s.Assumptions, fmt.Sprintf(format, args...))
}

func (s *ClusterSimulation) subtitle() string {
	scenario := &s.Scenario
	text := fmt.Sprintf("%s for %s, in mode %s", count(len(scenario.Workloads), "workload"), span(scenario.Duration), s.Mode)
	if scenario.Warmup > 0 {
		text += fmt.Sprintf("; the figures leave out the first %s", span(scenario.Warmup))
	}
	return text
}

// share keeps a small one apart from none.
func share(value float64) string {
	switch {
	case value == 0:
		return "0%"
	case value < 1e-5:
		return "<0.001%"
	}
	return fmt.Sprintf("%.3f%%", 100*value)
}

func (r *ClusterRun) cells(sizedBy string) []string {
	worst, requested := "-", r.Requested
	if w := r.MostUnserved(); w != nil {
		worst = share(w.CPUUnserved) + " " + w.Workload.Name
	}
	return []string{
		sizedBy, fmt.Sprintf("%.0f", r.NodeHours), money(r.Cost), strconv.Itoa(r.lastNodes), share(r.CPUUnserved), worst,
		strconv.Itoa(r.Kills), strconv.Itoa(r.Evictions), share(r.Down), span(r.Pending), strconv.Itoa(r.Moves), strconv.Itoa(r.Resizes),
		fmt.Sprintf("%s, %.0f%%", requested.Binding(), 100*max(requested.CPU, requested.Memory, requested.Pods)),
	}
}

func (s *ClusterSimulation) grid() grid {
	return grid{
		Columns: []column{
			{Title: "Sized by"}, {"Node-hours", true}, {"Cost", true}, {"Last nodes", true}, {"Unserved", true}, {Title: "Most unserved"},
			{"Kills", true}, {"Evictions", true}, {"Down", true}, {"Pending", true}, {"Moves", true}, {"Resizes", true}, {Title: "Binds"},
		},
		Rows: []gridRow{{Cells: s.Template.cells("template")}, {Cells: s.Podfit.cells("podfit")}},
	}.tidy()
}

// isWorse is true for more kills or evictions, or for a thousandth more of the CPU unserved or of the time down.
func isWorse(podfit, template *simulate.Outcome) bool {
	return podfit.Kills > template.Kills || podfit.Evictions > template.Evictions ||
		podfit.CPUUnserved > template.CPUUnserved+0.001 || podfit.Down > template.Down+0.001
}

func (s *ClusterSimulation) figures() []figure {
	before, after := &s.Template, &s.Podfit
	change := func(a, b float64) string {
		if a == 0 {
			return "template → podfit"
		}
		return fmt.Sprintf("template → podfit, %+.0f%%", 100*(b/a-1))
	}
	worse := 0
	for i := range after.Workloads {
		if isWorse(&after.Workloads[i].Outcome, &before.Workloads[i].Outcome) {
			worse++
		}
	}
	return []figure{
		{"Cost", money(before.Cost) + " → " + money(after.Cost), change(before.Cost, after.Cost)},
		{"Node-hours", fmt.Sprintf("%.0f → %.0f", before.NodeHours, after.NodeHours), change(before.NodeHours, after.NodeHours)},
		{"Worse off", fmt.Sprintf("%d of %d", worse, len(after.Workloads)), "workloads with more kills or evictions, or 0.1% more of their CPU unserved or time down"},
	}
}

// WriteTable writes the figures for a terminal.
func (s *ClusterSimulation) WriteTable(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "Simulated: %s.\n\n%s\n", s.subtitle(), s.grid())
	for _, f := range s.figures() {
		fmt.Fprintln(&text, f)
	}
	text.WriteString("\n" + clusterKey)
	for _, sentence := range s.Assumptions {
		text.WriteString("\nAssumed: " + Printable(sentence))
	}
	_, err := io.WriteString(w, strings.TrimSpace(text.String())+"\n")
	return err
}

func (s *ClusterSimulation) workloadGrid() grid {
	g := grid{Columns: []column{
		{Title: "Workload"}, {"CPU of template", true}, {"CPU", true}, {"Memory of template", true}, {"Memory", true},
		{"Unserved", true}, {"Kills", true}, {"Evictions", true}, {"Moves", true}, {Title: "Warnings"},
	}}
	var others []gridRow
	for i := range s.Podfit.Workloads {
		after, before := &s.Podfit.Workloads[i], &s.Template.Workloads[i]
		row := gridRow{Alert: isWorse(&after.Outcome, &before.Outcome), Cells: []string{
			after.Workload.String(), cpu.quantity(before.CPU.Reserved), cpu.quantity(after.CPU.Reserved),
			memory.quantity(before.Memory.Reserved), memory.quantity(after.Memory.Reserved),
			share(after.CPUUnserved), strconv.Itoa(after.Kills), strconv.Itoa(after.Evictions), strconv.Itoa(after.Moves), warningKinds(after.Warnings),
		}}
		if row.Alert {
			g.Rows = append(g.Rows, row)
		} else {
			others = append(others, row)
		}
	}
	g.Rows = append(g.Rows, others...)
	return g.tidy()
}

// WriteHTML writes one page that needs no other file.
func (s *ClusterSimulation) WriteHTML(w io.Writer) error {
	p := page{
		Title: "Cluster simulation", Subtitle: s.subtitle(), Note: Printable(strings.Join(s.Assumptions, " ")), Figures: s.figures(),
		Sections: []section{
			{Title: "The cluster", Note: clusterKey, Grid: s.grid()},
			{Title: "Over time", Legend: []legendEntry{{"dashes", "templates"}, {"line", "podfit"}}, Cards: s.cards()},
			{
				Title: "By workload", Grid: s.workloadGrid(),
				Note: "Each workload under podfit, with the requests of all its pods as means over time. Those that are worse off come first, and are marked.",
			},
		},
	}
	return p.write(w)
}

type clusterJSON struct {
	Mode            sizer.Mode       `json:"mode"`
	Seed            uint64           `json:"seed"`
	Start           time.Time        `json:"start,omitzero"`
	DurationSeconds int64            `json:"durationSeconds"`
	WarmupSeconds   int64            `json:"warmupSeconds"`
	Assumptions     []string         `json:"assumptions"`
	Cluster         []clusterRunJSON `json:"cluster"`
}

type clusterRunJSON struct {
	Sizer     string  `json:"sizer"`
	NodeHours float64 `json:"nodeHours"`
	Cost      float64 `json:"cost"`
	outcomeJSON
	WorstCPUUnserved float64                 `json:"worstCPUUnserved"`
	WorstWorkload    string                  `json:"worstWorkload,omitempty"`
	Binds            string                  `json:"binds"`
	Requested        requestedJSON           `json:"requested"`
	Workloads        []simulatedWorkloadJSON `json:"workloads"`
}

type requestedJSON struct {
	CPU    float64 `json:"cpu"`
	Memory float64 `json:"memory"`
	Pods   float64 `json:"pods"`
}

type simulatedWorkloadJSON struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Workload  string `json:"workload"`
	outcomeJSON
}

func (r *ClusterRun) json(sizedBy string) clusterRunJSON {
	out := clusterRunJSON{
		Sizer: sizedBy, NodeHours: r.NodeHours, Cost: r.Cost, outcomeJSON: newOutcomeJSON(&r.Outcome),
		Binds: r.Requested.Binding(), Requested: requestedJSON(r.Requested),
	}
	if w := r.MostUnserved(); w != nil {
		out.WorstCPUUnserved, out.WorstWorkload = w.CPUUnserved, w.Workload.String()
	}
	for i := range r.Workloads {
		w := &r.Workloads[i]
		out.Workloads = append(out.Workloads, simulatedWorkloadJSON{w.Workload.Namespace, w.Workload.Kind, w.Workload.Name, newOutcomeJSON(&w.Outcome)})
	}
	return out
}

// WriteJSON writes the figures in cores, bytes, seconds, USD and shares from 0 to 1.
func (s *ClusterSimulation) WriteJSON(w io.Writer) error {
	return writeJSON(w, clusterJSON{
		Mode: s.Mode, Seed: s.Seed, Start: s.Scenario.Start,
		DurationSeconds: int64(s.Scenario.Duration / time.Second), WarmupSeconds: int64(s.Scenario.Warmup / time.Second),
		Assumptions: append([]string{}, s.Assumptions...), Cluster: []clusterRunJSON{s.Template.json("template"), s.Podfit.json("podfit")},
	})
}
