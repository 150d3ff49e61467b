package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the page
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/podfit/podfit/recommender/replay"
)

//go:embed page.html
var pageTemplate string

// pageScript sorts and filters tables. A page may run no other script.
//
//go:embed page.js
var pageScript string

// maxCards keeps a page to a few megabytes. Its table lists everything.
const maxCards = 200

type page struct {
	Title, Subtitle, Note string
	Figures               []figure
	Warnings              []warning
	// Tables can be sorted and filtered, and come before the charts.
	Tables      []table
	ChartsTitle string
	Legend      []legendEntry
	// ChartsNote says what is not drawn.
	ChartsNote string
	Cards      []card
	Grid       grid
	Key        string
	Trends     gallery
}

type warning struct{ Subject, Text string }

type table struct {
	Title, Note string
	Grid        grid
	// Filters means that a click on a row's name filters by that namespace.
	Filters bool
}

// gallery is a second set of charts.
type gallery struct {
	ChartsTitle, ChartsNote string
	Legend                  []legendEntry
	Cards                   []card
}

// legendEntry names one of the page's styles of line or mark.
type legendEntry struct{ Style, Name string }

type card struct {
	Title, Note string
	Charts      []drawing
}

type drawing struct {
	Title, Caption string
	SVG            template.HTML
}

func (p *page) write(w io.Writer) error {
	hash := sha256.Sum256([]byte(pageScript))
	parsed, err := template.New("page").Funcs(template.FuncMap{
		"script":     func() template.JS { return template.JS(pageScript) },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(hash[:]) },
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	if err := parsed.Execute(out, p); err != nil {
		return err
	}
	return out.Flush()
}

// WriteHTML writes one page that needs no other file.
func (r Replay) WriteHTML(w io.Writer) error {
	p := page{
		Title: "Replay", Subtitle: count(len(r.Result.Workloads), "workload") + " scored",
		Figures: r.figures(), Grid: r.grid(), Key: strings.ReplaceAll(replayKey, "\n", " "),
		ChartsTitle: "Usage and request over time, summed over each workload's containers",
		Legend:      []legendEntry{{"line", "request"}, {"peak", "peak usage"}, {"mean", "mean usage"}},
	}
	workloads := r.Result.Workloads
	if len(workloads) > maxCards {
		p.ChartsNote = fmt.Sprintf("The first %d of %d workloads are drawn.", maxCards, len(workloads))
	}
	for _, scored := range workloads[:min(len(workloads), maxCards)] {
		charts, err := drawBoth(func(res resource) *chart {
			return r.Timeline.chart(scored.Workload, res, caption(pick(res, scored.CPU, scored.Memory)))
		})
		if err != nil {
			return err
		}
		p.Cards = append(p.Cards, card{Title: Printable(scored.Workload.String()), Charts: charts})
	}
	return p.write(w)
}

func caption(f replay.Figures) string {
	return fmt.Sprintf("reserved %.2f ×, over %.2f%%, %.2f changes a day", f.Reserved, 100*f.Over, f.Changes)
}

// drawBoth leaves out a resource for which there is no chart.
func drawBoth(chartOf func(resource) *chart) ([]drawing, error) {
	var drawings []drawing
	for res := range resourceCount {
		c := chartOf(res)
		if c == nil {
			continue
		}
		svg, err := c.svg()
		if err != nil {
			return nil, fmt.Errorf("drawing a chart: %w", err)
		}
		drawings = append(drawings, drawing{Title: pick(res, "CPU", "Memory"), Caption: c.caption, SVG: svg})
	}
	return drawings, nil
}
