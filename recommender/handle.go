package recommender

import (
	"cmp"
	"sync/atomic"
)

// Handle spares a hot loop the look-up of one container. It is safe for
// concurrent use, and stays good across loads and expiry.
type Handle struct {
	pod atomic.Pointer[pod]
	// The binding is apart, so that handles lie close together in memory.
	*binding
}

// binding is what a Handle needs to find its pod again.
type binding struct {
	recommender *Recommender
	container   Container
}

// Handle returns a handle on c. It adds no history.
func (r *Recommender) Handle(c Container) (*Handle, error) {
	if err := cmp.Or(checkNames(&c), checkNode(&c.Node)); err != nil {
		return nil, err
	}
	return &Handle{binding: &binding{r, c}}, nil
}

// Observe is [Recommender.Observe] for the handle's container.
func (h *Handle) Observe(s Sample) error {
	if p := h.pod.Load(); p != nil {
		owner := p.history
		if !s.plain() || !validTime(s.Time) || owner.recommender.config.Now != nil {
			if err := owner.recommender.checkSample(&s); err != nil {
				return err
			}
		}
		at := instantOf(s.Time)
		owner.mu.Lock()
		if h.holds(p) {
			if !p.observeRoutine(&s, at) {
				p.observe(&s, at)
			}
			owner.mu.Unlock()
			return nil
		}
		owner.mu.Unlock()
	}
	if err := h.recommender.checkSample(&s); err != nil {
		return err
	}
	p, err := h.recommender.observe(&h.container, &s)
	h.pod.Store(p)
	return err
}

// Recommend is [Recommender.Recommend] for the handle's container.
func (h *Handle) Recommend() (answer Recommendation) {
	if p := h.pod.Load(); p != nil {
		owner := p.history
		owner.mu.Lock()
		if h.holds(p) {
			owner.recommend(&h.container, p.home, &answer)
			owner.mu.Unlock()
			return answer
		}
		owner.mu.Unlock()
	}
	return h.recommender.Recommend(h.container)
}

// holds reports whether the kept entry is still the pod's, and at the level that
// the policy keeps. Its history must be locked.
func (h *Handle) holds(p *pod) bool {
	owner := p.history
	return p.home != nil && owner.rulesAreCurrent() && (!owner.rekeyed || p.home.depth == h.container.finestDepth(owner.rules.depth))
}
