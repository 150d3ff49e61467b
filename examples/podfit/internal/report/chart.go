package report

import (
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

const chartWidth, chartHeight = 420, 160

// The legend in page.html has the same colours.
var (
	blue   = color.RGBA{R: 0x1f, G: 0x63, B: 0xc6, A: 0xff}
	orange = color.RGBA{R: 0xd9, G: 0x73, B: 0x0d, A: 0xff}
	grey   = color.RGBA{R: 0x5a, G: 0x65, B: 0x75, A: 0xff}
	red    = color.RGBA{R: 0xc6, G: 0x28, B: 0x28, A: 0xff}
	faint  = color.RGBA{R: 0xe6, G: 0xe9, B: 0xee, A: 0xff}

	chartFont = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 9}
)

// chart is a plot of one resource, from zero up.
type chart struct {
	*plot.Plot
	Name, Caption string
	// err is the first fault in what was added.
	err error
}

func newChart(res resource, most float64, caption string) *chart {
	p := plot.New()
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color, axis.Tick.Color, axis.Tick.Label.Color, axis.Label.TextStyle.Color = grey, grey, grey, grey
		axis.Tick.Label.Font, axis.Label.TextStyle.Font = chartFont, chartFont
		axis.Tick.Length, axis.Padding = 3, 0
	}
	p.Y.Width, p.Y.Tick.Width, p.Y.Padding = 0, 0, 4
	p.Y.Min, p.Y.Max = 0, max(most*1.15, pick(res, 0.004, 4*mebibyte))
	p.Y.Tick.Marker = resourceTicks(res, p.Y.Max)
	rules := plotter.NewGrid()
	rules.Vertical.Color, rules.Horizontal.Color = nil, faint
	p.Add(rules)
	return &chart{Plot: p, Name: pick(res, "CPU", "Memory"), Caption: caption}
}

// tickStep returns a round distance that gives an axis about five ticks.
func tickStep(most float64) float64 {
	step := math.Pow(10, math.Floor(math.Log10(most/5)))
	for _, factor := range []float64{1, 2, 5} {
		if most/(step*factor) <= 5.5 {
			return step * factor
		}
	}
	return 10 * step
}

// resourceTicks marks round numbers of a unit that suits the range, such as Mi.
func resourceTicks(res resource, most float64) plot.ConstantTicks {
	unit, size := res.unit(most)
	step := tickStep(most / size)
	ticks := plot.ConstantTicks{{Label: "0"}}
	for value := step; value*size <= most; value += step {
		label := plainNumber(math.Round(value*100)/100) + unit
		if label == "1 cores" {
			label = "1 core"
		}
		ticks = append(ticks, plot.Tick{Value: value * size, Label: label})
	}
	return ticks
}

// hourTicks marks a few whole days, or hours on a short axis, in UTC.
func hourTicks(first, end int64) plot.ConstantTicks {
	step, layout := (end-first)/4+1, "Jan 2 15:04"
	if step > 12 {
		step, layout = ((end-first)/(6*24)+1)*24, "Jan 2"
	}
	var ticks plot.ConstantTicks
	for hour := (first + step - 1) / step * step; hour <= end; hour += step {
		ticks = append(ticks, plot.Tick{Value: float64(hour), Label: time.Unix(hour*3600, 0).UTC().Format(layout)})
	}
	return ticks
}

func (c *chart) add(p plot.Plotter, err error) {
	if c.err == nil {
		c.err = err
	}
	if err == nil {
		c.Add(p)
	}
}

func (c *chart) addLine(points plotter.XYs, style draw.LineStyle) {
	points, err := plotter.CopyXYs(points)
	c.add(&plotter.Line{XYs: points, LineStyle: style}, err)
}

// addPeriods draws a point for each period of the given hours. A gap is not usage, so it breaks the line.
func (c *chart) addPeriods(points plotter.XYs, hours float64, style draw.LineStyle) {
	start := 0
	for i, p := range points {
		if i+1 == len(points) || points[i+1].X > p.X+hours {
			c.addLine(slices.Concat(points[start:i+1], plotter.XYs{{X: p.X + hours, Y: p.Y}}), style)
			start = i + 1
		}
	}
}

func (c *chart) addDot(at plotter.XY, fill color.Color, radius vg.Length) {
	points, err := plotter.CopyXYs(plotter.XYs{at})
	c.add(&plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: fill, Radius: radius, Shape: draw.CircleGlyph{}}}, err)
}

// SVG is safe to put in a page as it is, because vgsvg escapes all text.
func (c *chart) SVG() (template.HTML, error) {
	if c.err != nil {
		return "", c.err
	}
	canvas := vgsvg.New(chartWidth, chartHeight)
	c.Draw(draw.Crop(draw.New(canvas), 0, -vg.Points(4), vg.Points(2), -vg.Points(4)))
	var out strings.Builder
	if _, err := canvas.WriteTo(&out); err != nil {
		return "", err
	}
	_, element, _ := strings.Cut(out.String(), "<svg")
	element = strings.ReplaceAll(element, "font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;", "")
	return template.HTML(`<svg role="img" font-family="Liberation Sans,Arial,sans-serif"` + element), nil
}
