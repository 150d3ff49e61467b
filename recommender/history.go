package recommender

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"sync"
)

// history is all that is known of one container of one workload: a tree of
// series, and the pods that feed them.
type history struct {
	// mu guards the history, its series and their pods.
	mu          sync.Mutex
	recommender *Recommender
	// rules are as of rulesVersion. rekeyed is set once their depth has changed.
	rulesVersion uint64
	rekeyed      bool
	// goneUntil is no earlier than the end of any series' gone.
	goneUntil instant
	workload  series
	rules     *rules
	pods      podIndex
	key       historyKey
	// classes is sorted, so that a prediction does not depend on their order of arrival.
	classes []*series
	nodes   map[nodeKey]*series
	// sameHash belongs to the historyIndex.
	sameHash *history
}

type historyKey struct {
	workload  Workload
	container string
}

type nodeKey struct {
	parent *series
	name   string
}

// depth is a Level in a form that can be compared.
type depth uint8

const (
	workloadDepth depth = iota
	classDepth
	nodeDepth
)

func (d depth) level() Level {
	return [...]Level{LevelWorkload, LevelClass, LevelNode}[d]
}

// finestDepth returns the most specific level, down to limit, that c names.
func (c *Container) finestDepth(limit depth) depth {
	switch {
	case limit >= nodeDepth && c.Node.Name != "" && c.Workload.onePerNode():
		return nodeDepth
	case limit >= classDepth && c.Node.Class != "":
		return classDepth
	}
	return workloadDepth
}

// dropped reports whether the recommender no longer holds this history.
func (h *history) dropped() bool { return h.workload.dropped }

func (r *Recommender) newHistory(c *Container) *history {
	h := &history{recommender: r}
	h.workload.init(h, nil, c, workloadDepth)
	// The caller's strings may be slices of a buffer that should not be kept alive.
	named := splitRecordKey(h.workload.key)
	h.key = historyKey{named.Workload, named.Name}
	return h
}

func (h *history) searchClass(n *Node) (position int, found bool) {
	return slices.BinarySearchFunc(h.classes, classKey{n.Class, n.ClassLabels}, func(s *series, want classKey) int {
		return cmp.Or(strings.Compare(s.node.Class, want.name), strings.Compare(s.node.ClassLabels, want.labels))
	})
}

type classKey struct{ name, labels string }

// find returns the most specific series, down to the given depth, that exists for n.
func (h *history) find(n *Node, want depth) *series {
	found := &h.workload
	if want >= classDepth && n.Class != "" {
		i, ok := h.searchClass(n)
		if !ok {
			return found
		}
		found = h.classes[i]
	}
	if want == nodeDepth {
		return cmp.Or(h.nodes[nodeKey{found, n.Name}], found)
	}
	return found
}

// serves reports whether s is the series that leafFor would return, with nothing to update.
func (s *series) serves(c *Container, limit depth) bool {
	if s.depth != c.finestDepth(limit) {
		return false
	}
	n, own := &c.Node, &s.node
	return s.depth == workloadDepth ||
		own.Class == n.Class && own.ClassLabels == n.ClassLabels && own.CPU >= n.CPU && own.Memory >= n.Memory &&
			(s.depth == classDepth || own.Name == n.Name)
}

// leafFor returns the most specific series that the policy keeps for c, made if need be.
func (r *Recommender) leafFor(h *history, c *Container) (*series, error) {
	leaf, err := r.grow(h, c, c.finestDepth(h.rules.depth))
	for level := leaf; err == nil && level.parent != nil; level = level.parent {
		level.noteSize(&c.Node)
	}
	return leaf, err
}

// grow returns c's series at the given depth, and makes the ones that are missing.
func (r *Recommender) grow(h *history, c *Container, want depth) (*series, error) {
	leaf := h.find(&c.Node, want)
	for leaf.depth < want {
		err := checkNames(c)
		if err == nil {
			err = r.reserveSeries(c)
		}
		if err != nil {
			r.dropUnused(leaf)
			return nil, err
		}
		leaf = h.addBelow(leaf, c)
	}
	return leaf, nil
}

func (h *history) addBelow(parent *series, c *Container) *series {
	s := new(series)
	if parent.depth == workloadDepth && c.Node.Class != "" {
		s.init(h, parent, c, classDepth)
		i, _ := h.searchClass(&c.Node)
		h.classes = slices.Insert(h.classes, i, s)
		return s
	}
	s.init(h, parent, c, nodeDepth)
	if h.nodes == nil {
		h.nodes = map[nodeKey]*series{}
	}
	h.nodes[nodeKey{parent, s.node.Name}] = s
	return s
}

// series yields every series, each level before the ones below it.
func (h *history) series() iter.Seq[*series] {
	return func(yield func(*series) bool) {
		if !yield(&h.workload) {
			return
		}
		for _, s := range h.classes {
			if !yield(s) {
				return
			}
		}
		for _, s := range h.nodes {
			if !yield(s) {
				return
			}
		}
	}
}

// drop removes a series that has none below it.
func (r *Recommender) drop(s *series) {
	h := s.history
	s.retirePods(func(*pod) bool { return true })
	s.dropped = true
	r.seriesCount.Add(-1)
	switch s.depth {
	case nodeDepth:
		delete(h.nodes, nodeKey{s.parent, s.node.Name})
	case classDepth:
		h.classes = slices.DeleteFunc(h.classes, func(other *series) bool { return other == s })
	case workloadDepth:
		r.mu.Lock()
		r.histories.remove(h)
		if last := len(r.all) - 1; r.all[last] == h {
			// Clipping makes the next append copy, so no snapshot is overwritten.
			r.all = slices.Clip(r.all[:last])
		}
		r.mu.Unlock()
		return
	}
	s.parent.children--
}

// dropUnused removes s and its parents for as long as they hold nothing.
func (r *Recommender) dropUnused(s *series) {
	for ; s != nil && s.children == 0 && !s.known(); s = s.parent {
		r.drop(s)
	}
}
