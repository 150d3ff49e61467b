package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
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
	// wanted is the pods' containers, each once, and roles has the role of each.
	wanted []name
	roles  map[name]podspec.Role
	// known is the recommender's containers.
	known []name
	// stored is the known name of each wanted one that has history.
	stored map[name]name
	// doubts says why a container has no history although some fits it.
	doubts map[name]string
	// own is the policy of each workload that has a say in what history is kept, and
	// base what the recommender had for it before; see policy.go.
	own, base map[recommender.Workload]*recommender.Policy
	// family, if set, is that of the node asked about. A trace may name one that no label stands for.
	family string
}

func newHistory(r *recommender.Recommender) *history {
	return &history{
		Recommender: r, roles: map[name]podspec.Role{}, stored: map[name]name{}, doubts: map[name]string{},
		own: map[recommender.Workload]*recommender.Policy{}, base: map[recommender.Workload]*recommender.Policy{},
	}
}

// want adds a pod's containers to those to match.
func (h *history) want(w recommender.Workload, spec *corev1.PodSpec) {
	for container, role := range podspec.Containers(spec) {
		n := name{w, container.Name}
		if _, seen := h.roles[n]; !seen {
			h.wanted, h.roles[n] = append(h.wanted, n), role
		}
	}
}

// match finds the history of the wanted containers, and returns them.
func (h *history) match() (series []recommender.Series) {
	for _, s := range h.Series() {
		if s.Level == recommender.LevelWorkload {
			h.known = append(h.known, name{s.Container.Workload, s.Container.Name})
		}
	}
	byWorkloadName := map[string][]name{}
	for _, c := range h.wanted {
		byWorkloadName[c.workload.Name] = append(byWorkloadName[c.workload.Name], c)
		series = append(series, recommender.Series{Container: c.key()})
	}
	candidates := map[name][]name{}
	for _, known := range h.known {
		covered := slices.DeleteFunc(slices.Clone(byWorkloadName[known.workload.Name]), func(c name) bool {
			// History that names no container is not that of an init container.
			return !known.covers(c) || known.container == "" && h.roles[c] == podspec.Init
		})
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
	return series
}

func (h *history) doubtsOf(w recommender.Workload, spec *corev1.PodSpec) (doubts []string) {
	for container := range podspec.Containers(spec) {
		if doubt := h.doubts[name{w, container.Name}]; doubt != "" && !slices.Contains(doubts, doubt) {
			doubts = append(doubts, doubt)
		}
	}
	return doubts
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

func (h *history) storedAs(c recommender.Container) recommender.Container {
	if stored, found := h.stored[name{c.Workload, c.Name}]; found {
		c.Workload, c.Name = stored.workload, stored.container
	}
	return c
}

// Ask keeps the policy of the pod's own name, whatever name its history has.
func (h *history) Ask(q recommender.Query) (recommender.Recommendation, error) {
	q.Container.Node.Family = cmp.Or(h.family, q.Container.Node.Family)
	q.Policy = cmp.Or(q.Policy, h.base[q.Container.Workload])
	if stored := h.storedAs(q.Container); stored != q.Container {
		policy := q.Policy.Over(h.Policy(q.Container.Workload))
		if own := policy.ForContainer(q.Container.Name); stored.Name != own.Name {
			policy.CPU, policy.Memory, policy.Containers = own.CPU, own.Memory, nil
		}
		q.Container, q.Policy = stored, &policy
	}
	return h.Recommender.Ask(q)
}

func (h *history) Observe(c recommender.Container, s recommender.Sample) error {
	return h.Recommender.Observe(h.storedAs(c), s)
}

func (h *history) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	return h.Recommender.ObserveOOM(h.storedAs(c), kill)
}
