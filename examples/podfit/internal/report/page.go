package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed" // for the page
	"encoding/base64"
	"html/template"
	"io"
)

//go:embed page.html
var pageTemplate string

// pageScript sorts and filters. A page may run no other script.
//
//go:embed page.js
var pageScript string

// page is one HTML file that needs no other.
type page struct {
	Title, Subtitle, Note string
	Figures               []figure
	Sections              []section
}

// figure is a headline number.
type figure struct{ Name, Value, Detail string }

func (f figure) String() string { return f.Name + ": " + f.Value + " (" + f.Detail + ")" }

// section is a table or charts. One with neither is left out.
type section struct {
	Title, Note string
	Grid        grid
	// Picks is "namespace" or "phrase" where a click on a row's first cell filters the page by that.
	Picks  string
	Legend []legendEntry
	Cards  []card
}

// legendEntry names one of the page's styles of line or mark.
type legendEntry struct{ Style, Name string }

type card struct {
	Title, Note string
	Charts      []*chart
}

// addCard leaves out a resource that has no chart, and a card that has none.
func (s *section) addCard(title, note string, chartOf func(resource) *chart) {
	c := card{Title: Printable(title), Note: Printable(note)}
	for res := range resourceCount {
		if drawn := chartOf(res); drawn != nil {
			c.Charts = append(c.Charts, drawn)
		}
	}
	if len(c.Charts) > 0 {
		s.Cards = append(s.Cards, c)
	}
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
	var out bytes.Buffer
	if err := parsed.Execute(&out, p); err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}
