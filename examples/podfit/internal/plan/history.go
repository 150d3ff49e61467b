package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/recommender"
)

// name is one container of a workload.
type name struct {
	workload  recommender.Workload
	container string
}

func (n name) key() recommender.Container {
	return recommender.Container{Workload: n.workload, Name: n.container}
}

func (n name) String() string { return n.key().String() }

// covers reports whether n is other, but for the parts that n leaves out.
func (n name) covers(other name) bool {
	a, b := n.workload, other.workload
	return a.Name == b.Name && cmp.Or(a.Namespace, b.Namespace) == b.Namespace &&
		strings.EqualFold(cmp.Or(a.Kind, b.Kind), b.Kind) && cmp.Or(n.container, other.container) == other.container
}

// history answers under the pods' names from a recommender whose own may lack
// the namespace, the kind or the container, as a trace's do. It never guesses:
// such a name serves only where it fits one container, and no other name does.
type history struct {
	*recommender.Recommender
	// stored is the recommender's name for each of the pods' containers that has history.
	stored map[name]name
	// policies holds each pod's policy, since the recommender's are changed.
	policies map[recommender.Workload]*recommender.Policy
	// doubts says why a container has no history although some fits it.
	doubts map[name]string
	known  []name
}

func newHistory(r *recommender.Recommender, containers []name) (*history, error) {
	h := &history{Recommender: r, stored: map[name]name{}, policies: map[recommender.Workload]*recommender.Policy{}, doubts: map[name]string{}}
	byWorkloadName := map[string][]name{}
	for _, c := range containers {
		byWorkloadName[c.workload.Name] = append(byWorkloadName[c.workload.Name], c)
		h.policies[c.workload] = r.Policy(c.workload)
	}
	for _, series := range r.Series() {
		if series.Level == recommender.LevelWorkload {
			h.known = append(h.known, name{series.Container.Workload, series.Container.Name})
		}
	}
	h.match(byWorkloadName)
	for _, c := range containers {
		if _, err := h.prepare(c.key()); err != nil {
			return nil, err
		}
	}
	return h, nil
}

func (h *history) match(byWorkloadName map[string][]name) {
	candidates := map[name][]name{}
	for _, known := range h.known {
		covered := slices.DeleteFunc(slices.Clone(byWorkloadName[known.workload.Name]), func(c name) bool { return !known.covers(c) })
		for _, c := range covered {
			if c == known || len(covered) == 1 {
				candidates[c] = append(candidates[c], known)
			} else {
				h.doubts[c] = fmt.Sprintf("the history of %s fits both %s and %s; give the trace namespace, kind and container columns", known, covered[0], covered[1])
			}
		}
	}
	for c, fitting := range candidates {
		if slices.Contains(fitting, c) {
			fitting = []name{c}
		}
		if len(fitting) > 1 {
			h.doubts[c] = fmt.Sprintf("the histories of both %s and %s fit %s", fitting[0], fitting[1], c)
			continue
		}
		h.stored[c] = fitting[0]
		delete(h.doubts, c)
	}
}

func (h *history) tally() (matched int, unmatched []string) {
	used := map[name]bool{}
	for _, stored := range h.stored {
		used[stored] = true
	}
	for _, known := range h.known {
		if !used[known] {
			unmatched = append(unmatched, known.String())
		}
	}
	return len(used), unmatched
}

// prepare returns the recommender's key for c, and gives that key c's policy.
func (h *history) prepare(c recommender.Container) (recommender.Container, error) {
	policy := *h.policies[c.Workload]
	own := policy.ForContainer(c.Name)
	policy.CPU, policy.Memory, policy.Containers = own.CPU, own.Memory, nil
	if stored, found := h.stored[name{c.Workload, c.Name}]; found {
		c.Workload, c.Name = stored.workload, stored.container
	}
	return c, h.SetPolicy(c.Workload, &policy)
}

func (h *history) Policy(w recommender.Workload) *recommender.Policy { return h.policies[w] }

func (h *history) Recommend(c recommender.Container) recommender.Recommendation {
	c, _ = h.prepare(c) // newHistory has tried each container.
	return h.Recommender.Recommend(c)
}

func (h *history) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	c, _ = h.prepare(c)
	return h.Recommender.ObserveOOM(c, kill)
}
