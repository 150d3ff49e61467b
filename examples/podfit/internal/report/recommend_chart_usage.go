package report

import (
	"slices"
	"time"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// usageChart draws the last two weeks against the current and the recommended request. It returns nil without usage.
func (l *UsageLog) usageChart(r *row, res resource, asOf time.Time) *chart {
	end := asOf.Unix()/3600 + 1
	peaks := slices.DeleteFunc(slices.Clone(l.peaks[nameOf(r.Container)]), func(p peak) bool {
		return p.of(res) == 0 || int64(p[0]) >= end || int64(p[0]) < end-peakHours*peaksKept
	})
	if len(peaks) == 0 {
		return nil
	}
	now, recommended := r.current.of(res).Value, r.allDay.request(res)
	most := max(now, recommended)
	for _, p := range peaks {
		most = max(most, p.of(res))
	}
	out := newChart(res, most, r.change(res))
	var points plotter.XYs
	for i, p := range peaks {
		points = append(points, plotter.XY{X: float64(p[0]), Y: p.of(res)})
		if i+1 == len(peaks) || peaks[i+1][0] > p[0]+peakHours { // A gap is not usage.
			out.addLine(append(points, plotter.XY{X: float64(p[0] + peakHours), Y: p.of(res)}), draw.LineStyle{Color: grey, Width: 0.7})
			points = nil
		}
	}
	first, last := int64(peaks[0][0]), int64(peaks[len(peaks)-1][0]+peakHours)
	addLevel := func(value float64, style draw.LineStyle) {
		if value > 0 {
			out.addLine(plotter.XYs{{X: float64(first), Y: value}, {X: float64(last), Y: value}}, style)
		}
	}
	addLevel(recommended, draw.LineStyle{Color: blue, Width: 1.3})
	addLevel(now, draw.LineStyle{Color: orange, Width: 1.2, Dashes: []vg.Length{4, 3}})
	out.X.Tick.Marker = hourTicks(first, last)
	return out
}
