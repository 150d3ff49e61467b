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
	var points plotter.XYs
	for _, p := range peaks {
		points, most = append(points, plotter.XY{X: float64(p[0]), Y: p.of(res)}), max(most, p.of(res))
	}
	limit := r.template.limit(res)
	if limit > 1.5*most { // It would flatten the rest.
		limit = 0
	}
	out := newChart(res, max(most, limit), joinWords(" → ", slices.Compact([]string{r.currentCell(res), r.sizeCell(res)})...))
	out.addPeriods(points, peakHours, draw.LineStyle{Color: grey, Width: 0.7})
	first, last := int64(peaks[0][0]), int64(peaks[len(peaks)-1][0]+peakHours)
	addLevel := func(value float64, style draw.LineStyle) {
		if value > 0 {
			out.addLine(plotter.XYs{{X: float64(first), Y: value}, {X: float64(last), Y: value}}, style)
		}
	}
	addLevel(recommended, draw.LineStyle{Color: blue, Width: 1.3})
	addLevel(now, draw.LineStyle{Color: orange, Width: 1.2, Dashes: []vg.Length{4, 3}})
	addLevel(limit, draw.LineStyle{Color: red, Width: 1.2, Dashes: []vg.Length{1, 2}})
	out.X.Tick.Marker = hourTicks(first, last)
	return out
}
