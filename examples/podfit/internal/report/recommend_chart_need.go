package report

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/podfit/podfit/recommender"
)

// needChart draws each class's target against the node size that it follows.
// It returns nil where there is no trend.
func (c *container) needChart(res resource) *chart {
	unseen := res.of(&c.unseen)
	if !isTrend(unseen.Basis) {
		return nil
	}
	classes := slices.DeleteFunc(c.sizedClasses(), func(r *row) bool { return !res.of(&r.answer).Known() })
	along := cpu
	if unseen.Basis == recommender.BasisTrendMemory {
		along = memory
	}
	place := func(r *row) plotter.XY {
		return plotter.XY{X: pick(along, r.Node.CPU, r.Node.Memory), Y: res.of(&r.answer).Target}
	}
	classes = slices.DeleteFunc(classes, func(r *row) bool { return place(r).X == 0 })
	if len(classes) == 0 {
		return nil
	}
	slices.SortStableFunc(classes, func(a, b *row) int { return cmp.Compare(place(b).X, place(a).X) })

	oneSize, right := res.of(&c.whole().answer), max(1, place(classes[0]).X*1.06)
	most := oneSize.Target
	for _, r := range classes {
		most = max(most, place(r).Y)
	}
	out := newChart(res, most, predictionInWords[unseen.Basis])
	top := out.Y.Max
	if oneSize.Known() {
		out.addLine(plotter.XYs{{Y: oneSize.Target}, {X: right, Y: oneSize.Target}}, draw.LineStyle{Color: orange, Width: 1.2, Dashes: []vg.Length{4, 3}})
	}
	out.addLine(curveOf(unseen.Trend, right), draw.LineStyle{Color: blue, Width: 1})
	var labels plotter.XYLabels
	for _, r := range classes {
		at := place(r)
		out.addDot(at, blue, 3.2)
		if !r.observed {
			out.addDot(at, color.White, 1.9)
		}
		crowds := func(other plotter.XY) bool { return math.Abs(other.X-at.X) < right/7 && math.Abs(other.Y-at.Y) < top/9 }
		if !slices.ContainsFunc(labels.XYs, crowds) {
			labels.XYs, labels.Labels = append(labels.XYs, at), append(labels.Labels, shorten(Printable(r.Node.Class)))
		}
	}
	out.addLabels(labels, vg.Point{X: -3, Y: 6}) // The room is above and to the left of a rising line.
	out.X.Min, out.X.Max, out.Y.Min, out.Y.Max = 0, right, 0, top
	out.X.Tick.Marker, out.X.Label.Text = resourceTicks(along, right), "node "+along.String()
	return out
}

// curveOf has its points closest near zero, where a trend bends most.
func curveOf(trend recommender.Trend, right float64) plotter.XYs {
	const segments = 32
	points := make(plotter.XYs, segments+1)
	for i := range points {
		size := right * float64(i*i) / (segments * segments)
		points[i] = plotter.XY{X: size, Y: trend.At(size)}
	}
	return points
}

func (c *chart) addLabels(labels plotter.XYLabels, offset vg.Point) {
	drawn, err := plotter.NewLabels(labels)
	if err == nil {
		drawn.Offset = offset
		for i := range drawn.TextStyle {
			style := &drawn.TextStyle[i]
			style.Font, style.Color, style.XAlign = chartFont, grey, draw.XCenter
		}
	}
	c.add(drawn, err)
}

func shorten(label string) string {
	const most = 16
	if runes := []rune(label); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return label
}
