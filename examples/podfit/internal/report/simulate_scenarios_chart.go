package report

import (
	"fmt"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/podfit/podfit/target/simulate"
)

// farAbove is the factor over usage and requests from which a limit would flatten a chart.
const farAbove = 5

// simulatedHour is the highest of any pod and step.
type simulatedHour struct {
	usage, request, limit [resourceCount]float64
	killed                bool
}

// Add takes the steps of the run with podfit, in time order.
func (s *Simulated) Add(step simulate.PodStep) {
	index := int((step.Elapsed - 1) / time.Hour)
	for len(s.hours) <= index {
		s.hours = append(s.hours, simulatedHour{})
	}
	h := &s.hours[index]
	for res := range resourceCount {
		h.usage[res] = max(h.usage[res], pick(res, step.CPU, step.Memory))
		h.request[res] = max(h.request[res], pick(res, step.Size.CPURequest, step.Size.MemoryRequest))
		h.limit[res] = max(h.limit[res], pick(res, step.Size.CPULimit, step.Size.MemoryLimit))
	}
	h.killed = h.killed || step.Kills > 0
}

func (s *Simulated) chart(res resource) *chart {
	var most, highestLimit float64
	for _, h := range s.hours {
		most, highestLimit = max(most, h.usage[res], h.request[res]), max(highestLimit, h.limit[res])
	}
	showsLimit := highestLimit > 0 && highestLimit < farAbove*most
	if showsLimit {
		most = max(most, highestLimit)
	}
	r := &s.Podfit
	out := newChart(res, most, pick(res,
		fmt.Sprintf("all pods reserve %s, throttled %.1f%% of the time", cpu.quantity(r.CPU.Reserved), 100*r.Throttled),
		fmt.Sprintf("all pods reserve %s, %s", memory.quantity(r.Memory.Reserved), count(r.Kills, "kill"))))
	out.addLine(hourlyLine(s.hours, func(h *simulatedHour) float64 { return h.usage[res] }), draw.LineStyle{Color: grey, Width: 0.6})
	out.addLine(hourlyLine(s.hours, func(h *simulatedHour) float64 { return h.request[res] }), draw.LineStyle{Color: blue, Width: 1.3})
	if showsLimit {
		dashed := draw.LineStyle{Color: orange, Width: 1.3, Dashes: []vg.Length{4, 3}}
		out.addLine(hourlyLine(s.hours, func(h *simulatedHour) float64 { return h.limit[res] }), dashed)
	}
	for i, h := range s.hours {
		if res == memory && h.killed {
			// A container that is down has no usage, so the hour before shows where it stood.
			out.addDot(plotter.XY{X: float64(i), Y: max(h.usage[res], s.hours[max(i-1, 0)].usage[res])}, red, 2.5)
		}
	}
	out.X.Tick.Marker = dayTicks(len(s.hours))
	return out
}

// hourlyLine holds each value for its hour.
func hourlyLine[Hour simulatedHour | clusterHour](hours []Hour, value func(*Hour) float64) (points plotter.XYs) {
	for i := range hours {
		y := value(&hours[i])
		if n := len(points); n == 0 || points[n-1].Y != y {
			points = append(points, plotter.XY{X: float64(i), Y: y}, plotter.XY{Y: y})
		}
		points[len(points)-1].X = float64(i + 1)
	}
	return points
}

func dayTicks(hours int) (ticks plot.ConstantTicks) {
	step := 1
	if hours > 7*24 {
		step = 7 * (1 + hours/(70*24))
	}
	for day := 0; 24*day <= hours; day += step {
		ticks = append(ticks, plot.Tick{Value: float64(24 * day), Label: fmt.Sprintf("day %d", day)})
	}
	return ticks
}
