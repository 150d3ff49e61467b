package sizer

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/recommender"
)

// maxPolicySize is in bytes. No policy comes near it.
const maxPolicySize = 16 << 10

// ParsePolicy reads a policy in YAML or JSON, of up to 16 KiB. The fields that it
// does not name are those of base, which may be nil and is not changed. An unknown
// field or an invalid value is an error that names the line.
func ParsePolicy(text string, base *recommender.Policy) (*recommender.Policy, error) {
	if len(text) > maxPolicySize {
		return nil, fmt.Errorf("it is over %d bytes", maxPolicySize)
	}
	policy := cmp.Or(base.DeepCopy(), new(recommender.Policy))
	if err := policyfile.Overlay([]byte(text), policy); err != nil {
		return nil, err
	}
	return policy, nil
}

// maxParsed bounds the cache of annotations. A full one starts again.
const maxParsed = 4096

// policies is what the sizer keeps of the workloads' policies.
type policies struct {
	mu sync.Mutex
	// parsed is by an annotation's text, since parsing costs more than all the rest of an answer.
	parsed map[string]parsedPolicy
	// before is what a workload had in the recommender until keepHistoryFor changed it.
	before map[recommender.Workload]keeping
	// sweepAt is the size of before at which the next sweep is due.
	sweepAt int
	// sweeps counts them, so that a subject that was kept knows when to set its policy again.
	sweeps atomic.Int64
}

// keeping is the fields of a policy that decide what history is kept. The recommender
// must have them while it observes. The others can wait until it is asked.
type keeping struct {
	keyBy       recommender.Level
	followClock bool
}

func keepingOf(policy *recommender.Policy) keeping {
	inContainer := slices.ContainsFunc(policy.Containers, func(c recommender.ContainerPolicy) bool { return isTrue(c.CPU.FollowClock) })
	return keeping{policy.KeyBy, isTrue(policy.CPU.FollowClock) || inContainer}
}

func (k keeping) setIn(policy *recommender.Policy) {
	policy.KeyBy = k.keyBy
	if keepingOf(policy) != k {
		policy.CPU.FollowClock = &k.followClock
	}
}

type parsedPolicy struct {
	base, policy *recommender.Policy
	err          error
}

// policyOf lays an annotation over the recommender's policy, and reports whether the two may differ.
func (s *Sizer) policyOf(workload recommender.Workload, annotation string) (policy *recommender.Policy, differs bool, err error) {
	base := s.config.Recommender.Policy(workload)
	if base == nil {
		base = new(recommender.Policy)
	}
	ps := &s.policies
	ps.mu.Lock()
	before, changed := ps.before[workload]
	known := ps.parsed[annotation]
	ps.mu.Unlock()
	if changed {
		before.setIn(base)
	}
	if annotation == "" {
		return base, changed, nil
	}
	if !reflect.DeepEqual(known.base, base) {
		known.base = base
		known.policy, known.err = ParsePolicy(annotation, base)
		ps.remember(annotation, known)
	}
	return known.policy, true, known.err
}

func (ps *policies) remember(annotation string, parsed parsedPolicy) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.parsed == nil || len(ps.parsed) >= maxParsed {
		ps.parsed = map[string]parsedPolicy{}
	}
	if len(annotation) <= maxPolicySize {
		ps.parsed[annotation] = parsed
	}
}

// keepHistoryFor has the recommender keep what a workload's policy will ask about.
func (ps *policies) keepHistoryFor(rec *recommender.Recommender, workload recommender.Workload, wanted keeping) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if len(ps.before) >= max(ps.sweepAt, minSweep) {
		if err := ps.sweep(rec); err != nil {
			return err
		}
	}
	policy := rec.Policy(workload)
	has := keepingOf(policy)
	if has == wanted {
		return nil
	}
	if ps.before == nil {
		ps.before = map[recommender.Workload]keeping{}
	}
	if before, changed := ps.before[workload]; !changed {
		ps.before[workload] = has
	} else if before == wanted {
		delete(ps.before, workload)
	}
	wanted.setIn(policy)
	return rec.SetPolicy(workload, policy)
}

// minSweep is the number of workloads under which a sweep is not worth its cost.
const minSweep = 64

// sweep takes back what was set for workloads that have no history any more.
func (ps *policies) sweep(rec *recommender.Recommender) error {
	gone, known := maps.Clone(ps.before), rec.Workloads()
	for _, workload := range known {
		delete(gone, workload)
	}
	ps.sweeps.Add(1)
	for workload, before := range gone {
		if err := takeBack(rec, workload, before); err != nil {
			return err
		}
		delete(ps.before, workload)
	}
	ps.sweepAt = len(ps.before) + len(known) // so that each new policy costs a constant share of a sweep
	return nil
}

// takeBack removes a workload's policy, unless the caller had given it one of its own.
// That shows only by comparing it with the one that applies in its absence.
func takeBack(rec *recommender.Recommender, workload recommender.Workload, before keeping) error {
	own := rec.Policy(workload)
	before.setIn(own)
	if err := rec.SetPolicy(workload, nil); err != nil {
		return err
	}
	inherited := rec.Policy(workload)
	if keepingOf(inherited) == before {
		inherited.CPU.FollowClock = own.CPU.FollowClock // false and unset are the same
		if reflect.DeepEqual(inherited, own) {
			return nil
		}
	}
	return rec.SetPolicy(workload, own)
}
