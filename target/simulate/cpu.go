package simulate

import (
	"cmp"
	"math"
	"slices"
)

// leastCPUWeight is the kernel's least cpu.shares, in cores. A container without a request has it.
const leastCPUWeight = 0.002

// claim is a wish for part of something that may be short.
type claim struct{ want, weight float64 }

// fairLevel returns the level at which claims use up the capacity, when each gets its weight
// times the level, or what it wants if that is less. It is infinite if there is enough for all.
func fairLevel(claims []claim, capacity float64) float64 {
	var wanted, weights float64
	for _, c := range claims {
		wanted += c.want
		weights += c.weight
	}
	if wanted <= capacity*(1+1e-9) { // sums of floats are not exact
		return math.Inf(1)
	}
	slices.SortFunc(claims, func(a, b claim) int { return cmp.Compare(a.want/a.weight, b.want/b.weight) })
	for _, c := range claims {
		if c.want/c.weight > capacity/weights {
			break
		}
		capacity, weights = capacity-c.want, weights-c.weight
	}
	return max(capacity, 0) / weights
}

func (c claim) at(level float64) float64 { return min(c.want, c.weight*level) }

func (c *container) cpuClaim() claim {
	weight := max(c.size.CPURequest, leastCPUWeight)
	switch {
	case !c.sampled:
		return claim{0, weight}
	case c.size.CPULimit > 0:
		return claim{min(c.need.CPU, c.size.CPULimit), weight}
	}
	return claim{c.need.CPU, weight}
}

func (p *pod) cpuClaim() claim {
	sum := claim{weight: max(p.held.cores(), leastCPUWeight)}
	for i := range p.containers {
		sum.want += p.containers[i].cpuClaim().want
	}
	return sum
}

// levelAmongPods and levelAmongContainers play the kernel, which shares a node among its pods, and then each
// pod's part among its containers. So the request of an idle sidecar counts for the container beside it.
func (w *world) levelAmongPods(n *node) float64 {
	w.claims = append(w.claims[:0], n.neighboursClaim())
	for _, p := range n.pods {
		w.claims = append(w.claims, p.cpuClaim())
	}
	return fairLevel(w.claims, n.CPU)
}

func (w *world) levelAmongContainers(p *pod, amongPods float64) float64 {
	if math.IsInf(amongPods, 1) {
		return amongPods
	}
	w.claims = w.claims[:0]
	for i := range p.containers {
		w.claims = append(w.claims, p.containers[i].cpuClaim())
	}
	return fairLevel(w.claims, p.cpuClaim().at(amongPods))
}

func (n *node) neighboursClaim() claim {
	return claim{n.neighboursUse * n.neighbours.cores(), max(n.neighbours.cores(), leastCPUWeight)}
}

func (w *world) shareCPU(n *node) {
	amongPods := w.levelAmongPods(n)
	n.used = n.neighboursClaim().at(amongPods)
	for _, p := range n.pods {
		level := w.levelAmongContainers(p, amongPods)
		for i := range p.containers {
			c := &p.containers[i]
			c.cpu, c.measured = c.cpuClaim().at(level), c.sampled
			n.used += c.cpu
		}
	}
}

// coresAtStart returns what a container that is not running yet would get, if it took all that it could.
func (w *world) coresAtStart(p *pod, c *container) float64 {
	c.sampled, c.need.CPU = true, p.node.CPU
	defer func() { c.sampled = false }()
	return c.cpuClaim().at(w.levelAmongContainers(p, w.levelAmongPods(p.node)))
}
