package report

import (
	"math"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/podfit/podfit/target/simulate"
)

// clusterHour is sums over an hour's steps.
type clusterHour struct {
	steps, nodes, price, used, unserved, killed, moves float64
}

// Add takes the steps of the run, in time order.
func (r *ClusterRun) Add(step simulate.ClusterStep) {
	if int((step.Elapsed-1)/time.Hour) >= len(r.hours) {
		r.hours = append(r.hours, clusterHour{})
	}
	h := &r.hours[len(r.hours)-1]
	h.steps++
	h.nodes += float64(step.Nodes)
	h.price += step.Price
	h.used += step.CPU
	h.unserved += step.Unserved
	h.killed += float64(step.Kills + step.Evictions)
	h.moves += float64(step.Moves)
	r.lastNodes = step.Nodes
}

// measure is one chart of a cluster. least is the lowest top of its axis.
type measure struct {
	title, caption, prefix, suffix string
	least                          float64
	of                             func(*clusterHour) float64
}

func (s *ClusterSimulation) cards() []card {
	bill := s.draw(
		measure{"Nodes", "as a mean over each hour", "", "", 4, func(h *clusterHour) float64 { return h.nodes / h.steps }},
		measure{"Cost", "an hour", "$", "", 0.1, func(h *clusterHour) float64 { return h.price / h.steps }})
	harm := s.draw(
		measure{"Unserved CPU", "in each hour", "", "%", 0.1, func(h *clusterHour) float64 { return 100 * h.unserved / max(h.used+h.unserved, 1e-9) }},
		measure{"Kills and evictions", "in each hour", "", "", 4, func(h *clusterHour) float64 { return h.killed }},
		measure{"Moves", "in each hour", "", "", 4, func(h *clusterHour) float64 { return h.moves }})
	return []card{{Title: "The bill", Charts: bill}, {Title: "The harm", Charts: harm}}
}

func (s *ClusterSimulation) draw(measures ...measure) (charts []*chart) {
	for _, m := range measures {
		before, after := hourlyLine(s.Template.hours, m.of), hourlyLine(s.Podfit.hours, m.of)
		most := m.least
		for _, point := range append(before, after...) {
			most = max(most, point.Y)
		}
		c := newChart(cpu, most, m.caption)
		c.Y.Tick.Marker, c.X.Tick.Marker = m.ticks(c.Y.Max), dayTicks(len(s.Podfit.hours))
		c.addLine(after, draw.LineStyle{Color: blue, Width: 1.3})
		c.addLine(before, draw.LineStyle{Color: orange, Width: 1.3, Dashes: []vg.Length{4, 3}})
		c.Name, charts = m.title, append(charts, c)
	}
	return charts
}

func (m *measure) ticks(most float64) (ticks plot.ConstantTicks) {
	for step, i := tickStep(most), 0.0; i*step <= most; i++ {
		ticks = append(ticks, plot.Tick{Value: i * step, Label: m.prefix + plainNumber(math.Round(i*step*100)/100) + m.suffix})
	}
	return ticks
}
