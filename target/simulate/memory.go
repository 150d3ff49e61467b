package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// footprint is the bytes that a pod holds and cannot give back.
func (p *pod) footprint() (bytes float64) {
	for i := range p.containers {
		c := &p.containers[i]
		if c.sampled {
			bytes += c.need.Memory
		}
		if c.MemoryVolume > 0 && c.runs > 0 && !p.finished() {
			bytes += c.MemoryVolume
		}
	}
	return bytes
}

// shareMemory evicts pods until the rest fit, and fills what is then free with page cache.
func (w *world) shareMemory(ctx context.Context, n *node) error {
	free := n.Memory - n.neighboursUse*float64(n.neighbours.bytes)
	for _, p := range n.pods {
		free -= p.footprint()
	}
	// Under a byte is the rounding of the sums.
	for free <= -1 {
		victim := slices.MaxFunc(n.pods, func(a, b *pod) int {
			return cmp.Compare(a.footprint()-float64(a.held.bytes), b.footprint()-float64(b.held.bytes))
		})
		free += victim.footprint()
		if err := w.evictForMemory(ctx, victim); err != nil {
			return err
		}
	}
	w.claims = w.claims[:0]
	for _, p := range n.pods {
		for i := range p.containers {
			if c := &p.containers[i]; c.sampled && c.need.PageCache > 0 {
				w.claims = append(w.claims, c.cacheClaim(n))
			}
		}
	}
	level := fairLevel(w.claims, max(free, 0))
	for _, p := range n.pods {
		for i := range p.containers {
			p.containers[i].setWorkingSet(n, level)
		}
	}
	return nil
}

func (c *container) cacheClaim(n *node) claim {
	return claim{min(c.need.PageCache, c.mostMemory(n)-c.need.Memory-c.MemoryVolume), 1}
}

func (c *container) setWorkingSet(n *node, cacheLevel float64) {
	if c.memory = 0; !c.sampled {
		return
	}
	c.memory = c.need.Memory
	if c.runs == 1 {
		c.memory += c.MemoryVolume
	}
	if c.need.PageCache > 0 {
		c.memory += c.cacheClaim(n).at(cacheLevel)
	}
}

// evictForMemory leaves the pod with the status and the message that a kubelet gives it.
func (w *world) evictForMemory(ctx context.Context, p *pod) error {
	var message strings.Builder
	message.WriteString("The node was low on resource: memory. Threshold quantity: 100Mi, available: 0. ")
	for i := range p.containers {
		c := &p.containers[i]
		if c.setWorkingSet(p.node, 0); c.memory > c.size.MemoryRequest {
			fmt.Fprintf(&message, "Container %s was using %.0fKi, request is %s, has larger consumption of memory. ",
				c.Name, c.memory/1024, p.status(i).Resources.Requests.Memory())
		}
	}
	p.object.Status.Reason, p.object.Status.Message = "Evicted", message.String()
	w.setCondition(p, w.to, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: corev1.PodReasonTerminationByKubelet, Message: message.String(),
	})
	p.owner.step.Evictions++
	w.finish(p, w.to, corev1.PodFailed, "Error", exitKilled)
	return w.review(ctx, p, w.to)
}
