package sizer

import (
	"context"
	"fmt"
	"time"

	"github.com/podfit/podfit/recommender"
)

// A rule says what should be done to a pod. It returns the zero proposal where it does not apply.
type rule func(f *facts) proposal

// A gate passes a proposed change, trims it or holds it.
type gate func(f *facts, p proposal) proposal

// rules is all that can happen to a pod that exists. The first proposal that
// is final once it has met its gates is the decision.
var rules = []struct {
	propose rule
	gates   []gate
}{
	{leaveAlone, nil},
	{awaitOwnWrite, nil},
	{withdraw, nil},
	{endDeferral, nil},
	{restore, []gate{containersRun, takeTurn}},
	{makeSchedulable, []gate{notBlocked, takeTurn, mayEvict}},
	{endCrashLoop, []gate{mayEvict}},
	{revert, []gate{notBlocked, containersRun, takeTurn}},
	{endBoost, []gate{notBlocked, containersRun, takeTurn}},
	{correctClass, []gate{containersRun, takeTurn, mayEvict}},
	{nearEnough, nil},
	{followTargets, []gate{applyBrakes, containersRun, takeTurn}},
	{askForNewPod, []gate{mayEvict}},
}

// Decide says what to do about a pod that exists. Hand the decision to [Sizer.Send].
//
// Usage is the pod's latest, and may be left out. Without it no memory limit is
// lowered, and throttling after a shrink is not noticed. With an error the
// decision changes nothing.
func (p *Subject) Decide(ctx context.Context, now time.Time, usage ...Usage) (Decision, error) {
	if year := now.Year(); year < 1970 || year > 9000 {
		return Decision{}, fmt.Errorf("%w: the time is %v", recommender.ErrInvalidValue, now)
	}
	f, err := p.readFacts(ctx, now, usage)
	if err != nil {
		return Decision{}, err
	}
	defer spareFacts.Put(f)
	report := Decision{Advice: f.advice, pod: f.pod, records: f.stored.Containers}
	chosen := choose(f)
	if report.Warnings = f.warnings(); f.err != nil {
		return report, f.err
	}
	return commit(f, chosen, report), nil
}

// choose also keeps the reasons of the proposals that gave way.
func choose(f *facts) proposal {
	chosen := proposal{reasons: f.reasons}
	for _, rule := range rules {
		p := rule.propose(f)
		for _, gate := range rule.gates {
			if p.action != ActionNone {
				p = gate(f, p)
			}
		}
		chosen.reasons, chosen.retryAfter = append(chosen.reasons, p.reasons...), sooner(chosen.retryAfter, p.retryAfter)
		if p.final {
			p.reasons, p.retryAfter = chosen.reasons, chosen.retryAfter
			return p
		}
	}
	return chosen
}
