package sizer

import (
	"context"
	"time"

	"github.com/podfit/podfit/internal/podspec"
)

// Rule and Gate let the table tests name one.
type (
	Rule = rule
	Gate = gate
)

var (
	LeaveAlone, AwaitOwnWrite, Withdraw, EndDeferral Rule = leaveAlone, awaitOwnWrite, withdraw, endDeferral
	Restore, MakeSchedulable, EndCrashLoop, Revert   Rule = restore, makeSchedulable, endCrashLoop, revert
	EndBoost, CorrectClass, NearEnough               Rule = endBoost, correctClass, nearEnough
	FollowTargets, AskForNewPod                      Rule = followTargets, askForNewPod

	NotBlocked, ApplyBrakes, ContainersRun, TakeTurn, MayEvict Gate = notBlocked, applyBrakes, containersRun, takeTurn, mayEvict
)

// Notes counts what the sizer remembers of workloads.
func (s *Sizer) Notes() int { return len(s.notes.recent) + len(s.notes.older) }

// Proposal is a proposal as a test sees it.
type Proposal struct {
	Final   bool
	Action  Action
	Sizes   []podspec.Size
	Reasons []Reason
}

// Propose runs one rule, and any gates, apart from all others.
func (p *Subject) Propose(ctx context.Context, now time.Time, usage []Usage, propose Rule, gates ...Gate) (Proposal, error) {
	f, err := p.readFacts(ctx, now, usage)
	if err != nil {
		return Proposal{}, err
	}
	proposed := propose(f)
	for _, gate := range gates {
		proposed = gate(f, proposed)
	}
	return Proposal{proposed.final, proposed.action, proposed.sizes, proposed.reasons}, f.err
}
