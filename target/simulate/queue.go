package simulate

import (
	"context"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const (
	// checkEvery is how often the answers are checked for a change.
	checkEvery = 15 * time.Minute
	// watchAfterKill is for how long a killed container is reviewed each step, as
	// the sizer waits for proof that a raise has reached it.
	watchAfterKill = 2 * time.Hour
)

// queueEntry says when a pod is next shown to the sizer. A decision costs as much
// as a hundred samples, so pods for which nothing has changed are passed over.
type queueEntry struct {
	reviewAt, watchUntil time.Duration
	// These are as of the last review.
	wasThrottled bool
	cpu, memory  gist
}

// gist is the part of an estimate that the sizer acts on, or warns of.
type gist struct {
	lower, upper float64
	alerts       alerts
}

type alerts struct {
	oomLimit                                 float64
	status                                   recommender.Status
	raiseOnly, throttled, leaking, atCeiling bool
}

func gistOf(e *recommender.Estimate) gist {
	return gist{e.Lower, e.Upper, alerts{e.OOMLimit, e.Status, e.RaiseOnly, e.Throttled, e.Leaking, e.AtCeiling}}
}

func (g *gist) movedFrom(was *gist, request float64) bool {
	return g.alerts != was.alerts || (request < g.lower || request > g.upper) && *g != *was
}

// reviewPods shows the sizer the pods that are due, or whose answer has moved.
func (w *world) reviewPods(ctx context.Context) error {
	check := w.to/checkEvery > w.from/checkEvery
	// Pods on nodes of one class have the same answer, except those of a DaemonSet.
	var asked *node
	var cpu, memory gist
	for _, p := range w.pods {
		if p == nil || p.subject == nil {
			continue
		}
		due := w.to >= p.reviewAt || p.step.Throttled && !p.wasThrottled
		if !due && check && p.node != nil {
			if asked == nil || w.DaemonSet || asked.Node != p.node.Node {
				answer, err := w.ask(p)
				if err != nil {
					return err
				}
				asked, cpu, memory = p.node, gistOf(&answer.CPU), gistOf(&answer.Memory)
			}
			due = cpu.movedFrom(&p.cpu, p.size.CPURequest) || memory.movedFrom(&p.memory, p.size.MemoryRequest)
		}
		if !due {
			continue
		}
		if err := w.review(ctx, p, w.to); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) ask(p *pod) (recommender.Recommendation, error) {
	return w.options.Recommender.Ask(recommender.Query{
		Container: p.subject.Target.Container(p.object, containerName),
		Template:  w.Template, Policy: w.policy, Time: clock(w.to),
	})
}

// remember keeps what reviewPods compares with.
func (w *world) remember(p *pod, decision *sizer.Decision, at time.Duration) {
	answer := &decision.Advice.Containers[0]
	if w.Policy != "" || w.Autoscaler != nil {
		w.policy = decision.Advice.Policy
	}
	p.cpu, p.memory, p.wasThrottled = gistOf(&answer.CPU), gistOf(&answer.Memory), p.step.Throttled
	if p.step.Kills > 0 {
		p.watchUntil = at + watchAfterKill
	}
	switch {
	case decision.Action == sizer.ActionResize || !p.sampled || p.deferred || at < p.watchUntil:
		// The next step has more to show.
		p.reviewAt = at + watchLag
	case decision.RetryAfter > 0:
		p.reviewAt = at + decision.RetryAfter
	default:
		p.reviewAt = never
	}
}
