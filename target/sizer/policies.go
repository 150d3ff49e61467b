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

// parsedPolicies is by an annotation's text, since parsing costs more than all the rest of an answer.
type parsedPolicies struct {
	mu     sync.Mutex
	byText map[string]parsedPolicy
}

type parsedPolicy struct {
	base, policy *recommender.Policy
	err          error
}

// parse is [ParsePolicy], but what it returns is shared.
func (ps *parsedPolicies) parse(text string, base *recommender.Policy) (*recommender.Policy, error) {
	ps.mu.Lock()
	known := ps.byText[text]
	ps.mu.Unlock()
	if !reflect.DeepEqual(known.base, base) {
		known.base = base
		known.policy, known.err = ParsePolicy(text, base)
		ps.remember(text, known)
	}
	return known.policy, known.err
}

func (ps *parsedPolicies) remember(text string, parsed parsedPolicy) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.byText == nil || len(ps.byText) >= maxParsed {
		ps.byText = map[string]parsedPolicy{}
	}
	if len(text) <= maxPolicySize {
		ps.byText[text] = parsed
	}
}
