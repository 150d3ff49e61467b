package report

import (
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
)

// maxPoints is how many points a line has at most, however long the replay.
const maxPoints = 170

// Timeline sums a replay's decisions by workload and hour. The zero value is empty.
type Timeline struct {
	hours map[recommender.Workload]*[resourceCount][]period
}

// period is the sums over a workload's containers, for an hour or several.
type period struct {
	// hour counts from the Unix epoch.
	hour                int64
	request, mean, peak float64
}

// Add takes the decisions in time order.
func (t *Timeline) Add(d replay.Decision) {
	if t.hours == nil {
		t.hours = map[recommender.Workload]*[resourceCount][]period{}
	}
	both := t.hours[d.Container.Workload]
	if both == nil {
		both = new([resourceCount][]period)
		t.hours[d.Container.Workload] = both
	}
	hour := d.Time.Unix() / 3600
	for res := range resourceCount {
		outcome := pick(res, d.CPU, d.Memory)
		if !outcome.Mean.Valid {
			continue
		}
		if n := len(both[res]); n == 0 || both[res][n-1].hour != hour {
			both[res] = append(both[res], period{hour: hour})
		}
		sum := &both[res][len(both[res])-1]
		sum.request += outcome.Request
		sum.mean += outcome.Mean.Value
		sum.peak += outcome.Peak.Value
	}
}

// chart returns nil where the resource was not measured.
func (t *Timeline) chart(w recommender.Workload, res resource, caption string) *chart {
	if t.hours[w] == nil || len(t.hours[w][res]) == 0 {
		return nil
	}
	hours := t.hours[w][res]
	first, end := hours[0].hour, hours[len(hours)-1].hour+1
	width := (end - first + maxPoints - 1) / maxPoints
	periods, most := coarsen(hours, width), 0.0
	for _, p := range periods {
		most = max(most, p.request, p.peak)
	}
	out := newChart(res, most, caption)
	addLines := func(style draw.LineStyle, value func(period) float64) {
		var points plotter.XYs
		for _, p := range periods {
			points = append(points, plotter.XY{X: float64(p.hour), Y: value(p)})
		}
		out.addPeriods(points, float64(width), style)
	}
	addLines(draw.LineStyle{Color: orange, Width: 0.6}, func(p period) float64 { return p.peak })
	addLines(draw.LineStyle{Color: grey, Width: 0.6}, func(p period) float64 { return p.mean })
	addLines(draw.LineStyle{Color: blue, Width: 1.3}, func(p period) float64 { return p.request })
	out.X.Tick.Marker = hourTicks(first, end)
	return out
}

// coarsen joins hours into periods of the given width. Each keeps its highest
// peak, with the request that was in force then, so a drawn overrun is a real one.
func coarsen(hours []period, width int64) []period {
	var periods []period
	joined := 0.0
	for _, h := range hours {
		h.hour -= (h.hour - hours[0].hour) % width
		if n := len(periods); n == 0 || periods[n-1].hour != h.hour {
			periods, joined = append(periods, h), 1
			continue
		}
		p := &periods[len(periods)-1]
		joined++
		p.mean += (h.mean - p.mean) / joined
		if h.peak > p.peak {
			p.peak, p.request = h.peak, h.request
		}
	}
	return periods
}
