package simulate

// bill is sums over the steps that count.
type bill struct {
	steps, nodeSteps int
	price            float64
	// offered is by the nodes, and podsHeld the places on them that were taken.
	offered  Shares
	podsHeld float64
}

// account closes the step's books.
func (w *world) account() {
	counts := w.from >= w.Warmup
	cluster := ClusterStep{Elapsed: w.to, Nodes: len(w.nodes)}
	for _, o := range w.owners {
		cluster.CPU += o.step.CPU.Used
		cluster.Unserved += o.step.unserved
		cluster.Down += int(o.step.Down)
		cluster.add(&o.step.Events)
		if counts {
			o.total.add(&o.step)
			o.total.MostReplicas = max(o.total.MostReplicas, len(o.slots))
		}
		o.step = tally{}
	}
	for _, n := range w.nodes {
		cluster.Price += n.Price
		if counts {
			w.bill.offered.CPU += n.CPU
			w.bill.offered.Memory += n.Memory
			w.bill.offered.Pods += float64(n.Pods)
			w.bill.podsHeld += float64(len(n.pods))
		}
	}
	if counts {
		w.bill.steps++
		w.bill.nodeSteps += cluster.Nodes
		w.bill.price += cluster.Price
	}
	if w.options.OnCluster != nil {
		w.options.OnCluster(cluster)
	}
}

// count adds a replica's step to its workload's. The pod is nil if there is none.
func (w *world) count(o *owner, p *pod) {
	t := &o.step
	t.podSteps++
	if p == nil || !p.sampled() {
		t.Down++
	}
	if p == nil {
		return
	}
	if p.node == nil {
		t.Pending += w.Step
		return
	}
	t.Pending += max(0, min(p.node.readyAt, w.to)-w.from)
	p.starved = false
	for i := range p.containers {
		c := &p.containers[i]
		unserved := 0.0
		if c.sampled && c.need.CPU > c.cpu {
			unserved, p.starved = c.need.CPU-c.cpu, true
		}
		t.unserved += unserved
		t.CPU.add(Totals{c.size.CPURequest, c.cpu, c.size.CPULimit})
		t.Memory.add(Totals{c.size.MemoryRequest, c.memory, c.size.MemoryLimit})
		if w.options.OnStep != nil {
			w.options.OnStep(PodStep{
				Elapsed: w.to, Workload: o.index, Replica: p.slot.replica, Container: c.Name, Revision: p.revision.image, Node: p.node.index,
				Size: c.size, CPU: c.cpu, Memory: c.memory, Unserved: unserved, Throttled: unserved > 0, Kills: c.kills,
			})
		}
	}
	if p.starved {
		t.Throttled++
	}
}

func (w *world) result() Result {
	b, hours := &w.bill, w.Step.Hours()
	r := Result{NodeHours: float64(b.nodeSteps) * w.Step.Minutes() / 60, Cost: b.price * hours, PodHours: b.podsHeld * hours}
	var all tally
	for _, o := range w.owners {
		all.add(&o.total)
		all.MostReplicas += o.total.MostReplicas
		r.Workloads = append(r.Workloads, WorkloadResult{o.Key(), o.total.outcome(b.steps)})
	}
	r.Outcome = all.outcome(b.steps)
	r.Requested = Shares{ratio(all.CPU.Reserved, b.offered.CPU), ratio(all.Memory.Reserved, b.offered.Memory), ratio(b.podsHeld, b.offered.Pods)}
	return r
}
