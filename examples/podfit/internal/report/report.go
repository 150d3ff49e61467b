// Package report presents recommendations and replays as tables, JSON, CSV and
// HTML. In each of them a name stays text, whatever characters it holds.
package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
)

// Source answers for the containers that it has seen, as a Recommender does.
type Source interface {
	Series() []recommender.Series
	Recommend(recommender.Container) recommender.Recommendation
}

// Options says what goes into a report. The zero value works.
type Options struct {
	// AsOf is the time of the newest sample.
	AsOf time.Time
	// Note is a paragraph for the top of a table or a page.
	Note string
	// ForNodes gives each container a row for each of these classes.
	ForNodes []recommender.Node
	// Nodes adds a row for each node that has history of its own.
	Nodes bool
	// Current is what the pods request now, as far as that is known.
	Current Current
	// CurrentName is what to call those requests. Empty means "current".
	CurrentName string
}

// Recommendations is the answers for every container of a [Source].
type Recommendations struct {
	options    Options
	containers []*container
	totals     [resourceCount]total
	// pods counts the running containers, and podsShort those that request too little.
	pods, podsShort int
}

// container is the rows of one container, the whole workload's first.
type container struct {
	rows []*row
	// unseen is the answer for a class without history, which carries the trend.
	unseen recommender.Recommendation
}

type row struct {
	recommender.Container
	answer recommender.Recommendation
	// observed is false for a class that has no history.
	observed bool
	current  Requests
	// short is, where a request is too low, the share of the target that it lacks.
	short [resourceCount]float64
}

// NewRecommendations asks source about all that it has seen.
func NewRecommendations(source Source, options Options) *Recommendations {
	options.CurrentName = cmp.Or(options.CurrentName, "current")
	r := &Recommendations{options: options}
	byName := map[Group]*container{}
	for _, series := range source.Series() {
		if series.Level == recommender.LevelNode && !options.Nodes {
			continue
		}
		name := Group{Workload: series.Container.Workload, Container: series.Container.Name}
		if byName[name] == nil {
			byName[name] = &container{rows: []*row{{Container: recommender.Container{Workload: name.Workload, Name: name.Container}, observed: true}}}
			r.containers = append(r.containers, byName[name])
		}
		if series.Level != recommender.LevelWorkload {
			byName[name].rows = append(byName[name].rows, &row{Container: series.Container, observed: true})
		}
	}
	for _, c := range r.containers {
		for _, node := range options.ForNodes {
			c.addClass(node)
		}
		c.ask(source)
	}
	slices.SortFunc(r.containers, func(a, b *container) int { return a.whole().compareNames(b.whole()) })
	r.compareWithCurrent(byName)
	return r
}

func (c *container) whole() *row { return c.rows[0] }

func (c *container) class(name string) *row {
	for _, r := range c.rows {
		if r.Node.Class == name && r.Node.Name == "" {
			return r
		}
	}
	return nil
}

// addClass keeps to one row for each class: one that was observed takes the size given.
func (c *container) addClass(node recommender.Node) {
	if known := c.class(node.Class); known != nil {
		known.Node.CPU, known.Node.Memory = node.CPU, node.Memory
		return
	}
	asked := c.whole().Container
	asked.Node = node
	c.rows = append(c.rows, &row{Container: asked})
}

func (c *container) ask(source Source) {
	slices.SortFunc(c.rows, (*row).compareNames)
	for _, r := range c.rows {
		r.answer = source.Recommend(r.Container)
	}
	if classes := c.sizedClasses(); len(classes) > 0 {
		probe := classes[len(classes)-1].Container
		probe.Node.Class = "\x7funseen"
		c.unseen = source.Recommend(probe)
	}
}

// sizedClasses returns the rows of the classes whose size is known, smallest first.
func (c *container) sizedClasses() []*row {
	return slices.DeleteFunc(c.bySize(), func(r *row) bool { return r.Node.Name != "" || r.Node.CPU+r.Node.Memory == 0 })
}

// bySize returns the rows in the order for people.
func (c *container) bySize() []*row {
	return slices.SortedStableFunc(slices.Values(c.rows), func(a, b *row) int {
		return cmp.Or(cmp.Compare(a.Node.CPU, b.Node.CPU), cmp.Compare(a.Node.Memory, b.Node.Memory))
	})
}

func (r *row) compareNames(other *row) int {
	names := func(r *row) []string {
		return []string{r.Workload.Namespace, r.Workload.Kind, r.Workload.Name, r.Name, r.Node.Class, r.Node.ClassLabels, r.Node.Name}
	}
	return slices.Compare(names(r), names(other))
}

func (r *row) basis() recommender.Basis { return basisOf(&r.answer) }

// basisOf is memory's, or CPU's where memory has none or only CPU follows a trend.
func basisOf(answer *recommender.Recommendation) recommender.Basis {
	cpu, memory := &answer.CPU, &answer.Memory
	if !memory.Known() || cpu.Known() && isTrend(cpu.Basis) && !isTrend(memory.Basis) {
		return cpu.Basis
	}
	return memory.Basis
}

func isTrend(basis recommender.Basis) bool {
	return basis == recommender.BasisTrendCores || basis == recommender.BasisTrendMemory
}
