package recommender

import (
	"cmp"
	"sync/atomic"

	"github.com/podfit/podfit/recommender/internal/history"
)

// Handle spares a hot loop the look-up of one container. It is safe for
// concurrent use, and stays good across loads and expiry.
type Handle struct {
	pod         atomic.Pointer[history.Pod]
	recommender *Recommender
	container   Container
}

// Handle returns a handle on c. It adds no history.
func (r *Recommender) Handle(c Container) (*Handle, error) {
	if err := cmp.Or(checkNames(c.key(), c.path(history.NodeDepth)), checkNode(&c.Node)); err != nil {
		return nil, err
	}
	return &Handle{recommender: r, container: c}, nil
}

// Observe is [Recommender.Observe] for the handle's container.
func (h *Handle) Observe(s Sample) error {
	known := h.pod.Load()
	pod, err := h.recommender.observe(&h.container, &s, known)
	if pod != known {
		h.pod.Store(pod)
	}
	return err
}

// Recommend is [Recommender.Recommend] for the handle's container.
func (h *Handle) Recommend() (answer Recommendation) {
	h.recommender.answer(&Query{Container: h.container}, h.pod.Load(), &answer)
	return answer
}
