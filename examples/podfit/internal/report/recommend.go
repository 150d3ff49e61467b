package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const currentName = "current"

// Source answers for the containers that it has seen, as a Recommender does.
type Source interface {
	sizer.Recommender
	Series() []recommender.Series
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
	// Top is how many containers are listed. Zero means all. The totals always count all.
	Top    int
	Prices Prices
	// Current is what the pods request now, as far as that is known.
	Current Current
	// CurrentName is what to call those requests. Empty means "current".
	CurrentName string
	// Usage is drawn on the page.
	Usage UsageLog
	// Objects has the templates, HPAs and LimitRanges that are known. It may be nil.
	Objects *dump.Cluster
	// Policy is laid under and over the objects' annotations, as the controller lays it. It may be nil.
	Policy *sizer.ClusterPolicy
	// Caveat is a sentence for the foot of a table and the top of a page.
	Caveat string
}

// Recommendations is what the sizer would give every container of a [Source].
type Recommendations struct {
	options Options
	// workloads is sorted by name, and ranked has what to change first at its head.
	workloads  []*workload
	ranked     []*container
	total      total
	namespaces map[string]*total
}

type workload struct {
	recommender.Workload
	containers []*container
	// template is nil unless the workload is among the objects.
	template *sizer.Template
}

// container is the rows of one container, the whole workload's first.
type container struct {
	rows []*row
	pods Current
	// unseen is the answer for a class without history, which carries the trend.
	unseen recommender.Recommendation
	// byClass means that its size differs by class, and listed that it is among the top.
	byClass, listed bool
	// urgency is above zero if it needs a person, and under zero if it has ended.
	urgency float64
}

type row struct {
	recommender.Container
	sizing
	// observed is false for a class that has no history, and asked true for one of ForNodes.
	observed, asked bool
	current         Requests
	// declared means that its template is known, so that the largest pod need not stand for it.
	declared bool
	// total is over the pods that this row sizes, and on the whole workload's row over all.
	total total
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

// NewRecommendations asks the sizer about all that source has seen.
func NewRecommendations(ctx context.Context, source Source, options Options) (*Recommendations, error) {
	options.CurrentName = cmp.Or(options.CurrentName, currentName)
	options.Objects = cmp.Or(options.Objects, new(dump.Cluster))
	r := &Recommendations{options: options, workloads: workloadsOf(source, &options), namespaces: map[string]*total{}}
	s, err := newRowSizer(source, &options)
	if err != nil {
		return nil, err
	}
	pods := options.Current.byContainer()
	for _, w := range r.workloads {
		for _, c := range w.containers {
			w.setCurrent(c, pods[nameOf(c.whole().Container)])
		}
		s.size(ctx, w)
		for _, c := range w.containers {
			c.whole().doubtRaise(&options.Usage)
			c.byClass = c.differsByClass()
			c.addUp()
			c.setUrgency()
			r.addToTotals(c)
		}
		r.ranked = append(r.ranked, w.containers...)
	}
	r.rank()
	return r, nil
}

// workloadsOf returns the rows, without answers.
func workloadsOf(source Source, options *Options) (all []*workload) {
	templates := map[recommender.Workload]*sizer.Template{}
	for _, w := range options.Objects.Workloads {
		templates[w.Key] = new(w.Template())
	}
	series := source.Series()
	slices.SortStableFunc(series, func(a, b recommender.Series) int { return nameOf(a.Container).compare(nameOf(b.Container)) })
	var w *workload
	var c *container
	for _, s := range series {
		key := s.Container
		if w == nil || w.Workload != key.Workload {
			w, c = &workload{Workload: key.Workload, template: templates[key.Workload]}, nil
			all = append(all, w)
		}
		if c == nil || c.whole().Name != key.Name {
			c = &container{rows: []*row{{Container: recommender.Container{Workload: key.Workload, Name: key.Name}, observed: true}}}
			w.containers = append(w.containers, c)
		}
		if s.Level == recommender.LevelClass || (s.Level == recommender.LevelNode && options.Nodes) ||
			(s.Level == recommender.LevelPod && source.Policy(key.Workload).KeyBy == recommender.LevelPod) {
			c.rows = append(c.rows, &row{Container: key, observed: true})
		}
	}
	for _, w := range all {
		for _, c := range w.containers {
			for _, node := range options.ForNodes {
				c.addClass(node)
			}
			slices.SortFunc(c.rows, (*row).comparePlaces)
		}
	}
	return all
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
		known.Node.CPU, known.Node.Memory, known.asked = node.CPU, node.Memory, true
		known.Node.Family = cmp.Or(node.Family, known.Node.Family)
		return
	}
	key := c.whole().Container
	key.Node = node
	c.rows = append(c.rows, &row{Container: key, asked: true})
}

func (r *row) isClass() bool { return r.Node.Class != "" && r.Node.Name == "" && r.Pod == "" }

// sizedClasses returns the rows of the classes whose size is known, smallest first.
func (c *container) sizedClasses() []*row {
	return slices.DeleteFunc(c.bySize(), func(r *row) bool { return !r.isClass() || r.Node.CPU+r.Node.Memory == 0 })
}

// bySize returns the rows in the order for people.
func (c *container) bySize() []*row {
	return slices.SortedStableFunc(slices.Values(c.rows), func(a, b *row) int {
		return cmp.Or(cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Node.CPU, b.Node.CPU), cmp.Compare(a.Node.Memory, b.Node.Memory))
	})
}

func (r *row) place() [4]string {
	return [...]string{r.Pod, r.Node.Class, r.Node.ClassLabels, r.Node.Name}
}

func (r *row) comparePlaces(other *row) int {
	a, b := r.place(), other.place()
	return slices.Compare(a[:], b[:])
}

// basisOf is memory's, or CPU's where memory has none or only CPU follows a trend.
func basisOf(answer *recommender.Recommendation) recommender.Basis {
	cpu, memory := &answer.CPU, &answer.Memory
	if !memory.Known() || (cpu.Known() && isTrend(cpu.Basis) && !isTrend(memory.Basis)) {
		return cpu.Basis
	}
	return memory.Basis
}

func isTrend(basis recommender.Basis) bool {
	return basis == recommender.BasisTrendCores || basis == recommender.BasisTrendMemory
}
