package history

import (
	"cmp"
	"iter"
	"slices"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/timeline"
	"github.com/podfit/podfit/recommender/internal/trend"
)

const (
	// leastTrust is how far a class must have earned trust to speak for others.
	leastTrust = 0.25
	// A class that needs over oddNode times what its median node does has an odd node.
	oddNode = 2
	// sampledNodes bounds the work of finding that median.
	sampledNodes = 9
	// maxModels bounds the cache of a history's models.
	maxModels = 8
)

// Prediction is what the classes say of a node.
type Prediction struct {
	trend.Prediction
	// Driver is that of the class with the highest need, and Periods those of the oldest class.
	Driver  estimate.Driver
	Periods uint32
}

// model is a fit, kept until the history changes. Asking about many classes in a
// row, as a node provisioner does, then costs about what a known class does.
type model struct {
	modelKey
	changes uint64
	fitted  trend.Model
	driver  estimate.Driver
	// periods is zero if no class could speak.
	periods uint32
}

type modelKey struct {
	res    estimate.Resource
	rule   estimate.Rule
	family string
	except *Level
}

// Predict returns what the classes other than except say of a node. It returns false
// if the node's size is unknown, or all of theirs are.
func (h *History) Predict(res estimate.Resource, rule *estimate.Rule, node *Node, except *Level) (Prediction, bool) {
	if node.CPU == 0 && node.Memory == 0 || len(h.Classes) == 0 {
		return Prediction{}, false
	}
	q := modelKey{res: res, rule: *rule, except: except}
	// The class's own copy of the name is one that may be kept.
	q.family = h.knownFamily(node.Family)
	m := h.modelFor(q)
	if m.periods == 0 {
		return Prediction{}, false
	}
	return Prediction{m.fitted.Predict(trend.Size{node.CPU, node.Memory}), m.driver, m.periods}, true
}

// knownFamily returns the family if a class has it, and else that of ordinary nodes.
func (h *History) knownFamily(family string) string {
	if family != "" {
		for class := range h.someClasses() {
			if class.Node.Family == family {
				return class.Node.Family
			}
		}
	}
	return ""
}

func (h *History) modelFor(q modelKey) *model {
	if len(h.models) > 0 && h.models[0].changes != h.changes {
		clear(h.models)
		h.models = h.models[:0]
	}
	for i := range h.models {
		if h.models[i].modelKey == q {
			return &h.models[i]
		}
	}
	h.models = append(h.models[:len(h.models)%maxModels], h.fit(q))
	return &h.models[len(h.models)-1]
}

func (h *History) fit(q modelKey) model {
	m, profile := model{modelKey: q, changes: h.changes}, &h.index.Profiles[q.res]
	points := make([]trend.Point, 0, trend.MaxPoints)
	var highest estimate.Need
	for class := range h.someClasses() {
		trust := class.Trust(q.res, profile.ClassTrust)
		if class == q.except || trust < leastTrust || class.Node.CPU == 0 && class.Node.Memory == 0 {
			continue
		}
		track := class.typicalTrack(q.res, &q.rule)
		need, periods := q.rule.Need(profile, track), class.Tracks[q.res].Periods
		highest.AtLeast(need.Value, need.Driver)
		m.periods = max(m.periods, periods)
		points = append(points, trend.Point{
			Size:    trend.Size{class.Node.CPU, class.Node.Memory},
			Need:    need.Value,
			Smooth:  q.rule.Smooth(profile, track, need.Value),
			Trust:   trust,
			Hours:   float64(periods) * float64(timeline.Period) / float64(timeline.Hour),
			Related: class.Node.Family == q.family,
		})
	}
	if len(points) > 0 {
		m.fitted, m.driver = trend.Fit(points), highest.Driver
	}
	return m
}

// typicalTrack returns a class's track or, if an odd node has raised that, its median node's.
func (l *Level) typicalTrack(res estimate.Resource, rule *estimate.Rule) *estimate.Track {
	profile, own := &l.History.index.Profiles[res], &l.Tracks[res]
	type sized struct {
		track *estimate.Track
		need  float64
	}
	nodes := make([]sized, 0, sampledNodes)
	for node := range evenly(l.Members, sampledNodes) {
		if node.Trust(res, profile.NodeTrust) == 1 {
			nodes = append(nodes, sized{&node.Tracks[res], rule.Need(profile, &node.Tracks[res]).Value})
		}
	}
	if len(nodes) < 3 {
		return own
	}
	slices.SortStableFunc(nodes, func(a, b sized) int { return cmp.Compare(a.need, b.need) })
	if median := nodes[len(nodes)/2]; rule.Need(profile, own).Value > oddNode*median.need {
		return median.track
	}
	return own
}

// Trust goes from 0 to 1 as a level is observed for enough periods, or for as many
// as the level above it, which then knows no better. A nil level has none.
func (l *Level) Trust(res estimate.Resource, enough uint32) float64 {
	if l == nil {
		return 0
	}
	own := l.Tracks[res].Periods
	if own >= enough && own > 0 {
		return 1
	}
	if needed := min(enough, l.Parent.Tracks[res].Periods); own < needed {
		return float64(own) / float64(needed)
	}
	return float64(min(own, 1))
}

func (h *History) someClasses() iter.Seq[*Level] { return evenly(h.Classes, trend.MaxPoints) }

// evenly yields all the levels or, if there are more than most, that many at most, evenly spread.
func evenly(levels []*Level, most int) iter.Seq[*Level] {
	return func(yield func(*Level) bool) {
		stride := (len(levels) + most - 1) / most
		for i := 0; i < len(levels); i += stride {
			if !yield(levels[i]) {
				return
			}
		}
	}
}
