package recommender

import (
	"cmp"
	"sync/atomic"
)

// Handle spares a hot loop the look-up of one container. It is safe for
// concurrent use, and stays good across loads and expiry.
type Handle struct {
	recommender *Recommender
	pod         atomic.Pointer[pod]
	finest      depth
	// container is apart, so that handles lie close together in memory.
	container *Container
}

// Handle returns a handle on c. It adds no history.
func (r *Recommender) Handle(c Container) (*Handle, error) {
	if err := cmp.Or(checkNames(&c), checkNode(&c.Node)); err != nil {
		return nil, err
	}
	return &Handle{recommender: r, container: &c, finest: c.finestDepth(nodeDepth)}, nil
}

// Observe is [Recommender.Observe] for the handle's container.
func (h *Handle) Observe(s Sample) error {
	if err := h.recommender.checkSample(&s); err != nil {
		return err
	}
	if p := h.lockPod(); p != nil {
		p.observe(&s, instantOf(s.Time))
		p.home.history.mu.Unlock()
		return nil
	}
	p, err := h.recommender.observe(h.container, &s)
	h.pod.Store(p)
	return err
}

// Recommend is [Recommender.Recommend] for the handle's container.
func (h *Handle) Recommend() (answer Recommendation) {
	p := h.lockPod()
	if p == nil {
		return h.recommender.Recommend(*h.container)
	}
	defer p.home.history.mu.Unlock()
	p.home.history.recommend(h.container, p.home, &answer)
	return answer
}

// lockPod returns the kept pod with its history locked, or nil if the pod has
// since been replaced or belongs at another level.
func (h *Handle) lockPod() *pod {
	p := h.pod.Load()
	if p == nil {
		return nil
	}
	owner := p.home.history
	owner.mu.Lock()
	h.recommender.policies.refresh(owner)
	want := h.finest
	if limit := owner.rules.depth; limit < want {
		want = h.container.finestDepth(limit)
	}
	if p.retired || p.home.depth != want {
		owner.mu.Unlock()
		return nil
	}
	return p
}
