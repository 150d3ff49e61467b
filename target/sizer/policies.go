package sizer

import (
	"cmp"
	"fmt"
	"reflect"
	"sync"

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
	// keyedBy is the KeyBy that a workload had in the recommender before keepLevels changed it.
	keyedBy map[recommender.Workload]recommender.Level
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
	level, rekeyed := ps.keyedBy[workload]
	known := ps.parsed[annotation]
	ps.mu.Unlock()
	if rekeyed {
		base.KeyBy = level
	}
	if annotation == "" {
		return base, rekeyed, nil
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

// keepLevels has the recommender keep a workload's history by the given level.
// The rest of a policy can wait until it is asked under.
func (ps *policies) keepLevels(rec *recommender.Recommender, workload recommender.Workload, level recommender.Level) error {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	policy := rec.Policy(workload)
	if policy.KeyBy == level {
		return nil
	}
	if ps.keyedBy == nil {
		ps.keyedBy = map[recommender.Workload]recommender.Level{}
	}
	if before, rekeyed := ps.keyedBy[workload]; !rekeyed {
		ps.keyedBy[workload] = policy.KeyBy
	} else if before == level {
		delete(ps.keyedBy, workload)
	}
	policy.KeyBy = level
	return rec.SetPolicy(workload, policy)
}
