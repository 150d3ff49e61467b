// Package report presents recommendations and replays as tables, JSON, CSV,
// YAML and HTML. In each of them a name stays text, whatever characters it holds.
package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
)

const currentName = "current"

// Source answers for the containers that it has seen, as a Recommender does.
type Source interface {
	Series() []recommender.Series
	Ask(recommender.Query) (recommender.Recommendation, error)
	Policy(recommender.Workload) *recommender.Policy
}

// Options says what goes into a report. The zero value works.
type Options struct {
	// AsOf is the time of the newest sample, and of the answers that follow the clock.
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
	// answer is as of the report's time, and allDay one size for all hours.
	answer, allDay recommender.Recommendation
	// observed is false for a class that has no history.
	observed bool
	current  Requests
	// short is, where a request is too low, the share of the target that it lacks.
	short [resourceCount]float64
}

// name is one container of a workload.
type name struct {
	workload  recommender.Workload
	container string
}

func nameOf(c recommender.Container) name { return name{c.Workload, c.Name} }

func (n name) compare(other name) int {
	a, b := &n.workload, &other.workload
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(n.container, other.container))
}

// NewRecommendations asks source about all that it has seen.
func NewRecommendations(source Source, options Options) *Recommendations {
	options.CurrentName = cmp.Or(options.CurrentName, currentName)
	r := &Recommendations{options: options}
	byName := map[name]*container{}
	for _, series := range source.Series() {
		n := nameOf(series.Container)
		if series.Level == recommender.LevelNode && !options.Nodes ||
			series.Level == recommender.LevelPod && source.Policy(n.workload).KeyBy != recommender.LevelPod {
			continue
		}
		if byName[n] == nil {
			byName[n] = &container{rows: []*row{{Container: recommender.Container{Workload: n.workload, Name: n.container}, observed: true}}}
			r.containers = append(r.containers, byName[n])
		}
		if series.Level != recommender.LevelWorkload {
			byName[n].rows = append(byName[n].rows, &row{Container: series.Container, observed: true})
		}
	}
	for _, c := range r.containers {
		for _, node := range options.ForNodes {
			c.addClass(node)
		}
		c.ask(source, options.AsOf)
	}
	slices.SortFunc(r.containers, func(a, b *container) int { return a.whole().compareNames(b.whole()) })
	r.compareWithCurrent(byName)
	return r
}

func (c *container) whole() *row { return c.rows[0] }

func (c *container) class(name string) *row {
	return c.find(func(r *row) bool { return r.Node.Class == name && r.Node.Name == "" && r.Pod == "" })
}

func (c *container) pod(name string) *row {
	return c.find(func(r *row) bool { return r.Pod == name && name != "" })
}

func (c *container) find(matches func(*row) bool) *row {
	if i := slices.IndexFunc(c.rows, matches); i >= 0 {
		return c.rows[i]
	}
	return nil
}

// addClass keeps to one row for each class: one that was observed takes the size and family given.
func (c *container) addClass(node recommender.Node) {
	if known := c.class(node.Class); known != nil {
		known.Node.CPU, known.Node.Memory = node.CPU, node.Memory
		known.Node.Family = cmp.Or(node.Family, known.Node.Family)
		return
	}
	asked := c.whole().Container
	asked.Node = node
	c.rows = append(c.rows, &row{Container: asked})
}

func (c *container) ask(source Source, at time.Time) {
	ask := func(c recommender.Container, at time.Time) recommender.Recommendation {
		answer, _ := source.Ask(recommender.Query{Container: c, Time: at}) // It has no policy or template to refuse.
		return answer
	}
	slices.SortFunc(c.rows, (*row).compareNames)
	for _, r := range c.rows {
		r.answer, r.allDay = ask(r.Container, at), ask(r.Container, time.Time{})
	}
	if classes := c.sizedClasses(); len(classes) > 0 {
		probe := classes[len(classes)-1].Container
		probe.Node.Class = "\x7funseen"
		c.unseen = ask(probe, at)
	}
}

// sizedClasses returns the rows of the classes whose size is known, smallest first.
func (c *container) sizedClasses() []*row {
	return slices.DeleteFunc(c.bySize(), func(r *row) bool { return r.Node.Name != "" || r.Pod != "" || r.Node.CPU+r.Node.Memory == 0 })
}

// bySize returns the rows in the order for people.
func (c *container) bySize() []*row {
	return slices.SortedStableFunc(slices.Values(c.rows), func(a, b *row) int {
		return cmp.Or(cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Node.CPU, b.Node.CPU), cmp.Compare(a.Node.Memory, b.Node.Memory))
	})
}

func (r *row) compareNames(other *row) int {
	names := func(r *row) []string {
		return []string{r.Workload.Namespace, r.Workload.Kind, r.Workload.Name, r.Name, r.Pod, r.Node.Class, r.Node.ClassLabels, r.Node.Name}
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
