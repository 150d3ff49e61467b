package plan

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer"
)

// controllerMinHistory is the default of the controller's --min-history, in seconds. A plan has no such default.
const controllerMinHistory = 24 * 60 * 60

const waitNote = "the controller would wait for 24h of history before it gives this size (see its --min-history)"

// controllerHistory answers as the controller does by default.
type controllerHistory struct{ *history }

func (h controllerHistory) Policy(w recommender.Workload) *recommender.Policy {
	policy := h.history.Policy(w)
	policy.MinHistorySeconds = cmp.Or(policy.MinHistorySeconds, controllerMinHistory)
	return policy
}

func (h controllerHistory) Ask(q recommender.Query) (recommender.Recommendation, error) {
	if q.Policy == nil {
		q.Policy = h.Policy(q.Container.Workload)
	}
	return h.history.Ask(q)
}

// controllerWaits reports whether the controller's minimum history would give a pod another size than the plan does.
func (p *Planner) controllerWaits(ctx context.Context, now time.Time, pod resolved, planned []fit.Container) bool {
	if pod.subject.Policy.MinHistorySeconds > 0 {
		return false
	}
	subject, err := p.controller.ResolveWith(ctx, pod.Pod, sizer.Settings{Mode: pod.subject.Mode})
	if err != nil {
		return false
	}
	decision, err := subject.Admit(ctx, now)
	return err == nil && !sameSizes(planned, decision.Containers)
}

func sameSizes(a, b []fit.Container) bool {
	return slices.EqualFunc(a, b, func(a, b fit.Container) bool { return !differs(a.Resources, b.Resources) })
}
