package sizer

import (
	"fmt"
	"sync"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/recommender"
)

// maxPolicySize is in bytes. No policy comes near it.
const maxPolicySize = 16 << 10

// ParsePolicy reads a policy in YAML or JSON, of up to 16 KiB, and lays it over base by [recommender.Policy.Over].
// base may be nil, and is not changed. An unknown field or an invalid value is an error that names the line.
func ParsePolicy(text string, base *recommender.Policy) (*recommender.Policy, error) {
	if len(text) > maxPolicySize {
		return nil, fmt.Errorf("it is over %d bytes", maxPolicySize)
	}
	own, err := policyfile.ParsePolicy([]byte(text))
	if err != nil {
		return nil, err
	}
	return new(own.Over(base.DeepCopy())), nil
}

// maxParsed bounds the cache of annotations. A full one starts again.
const maxParsed = 4096

// parsedPolicies is by an annotation's text, since parsing costs more than all the rest of an answer.
type parsedPolicies struct {
	mu     sync.Mutex
	byText map[string]parsedPolicy
}

type parsedPolicy struct {
	policy *recommender.Policy
	err    error
}

// parse is [ParsePolicy] without a base, but what it returns is shared, and nil for no text.
func (ps *parsedPolicies) parse(text string) (*recommender.Policy, error) {
	if text == "" {
		return nil, nil
	}
	ps.mu.Lock()
	parsed, known := ps.byText[text]
	ps.mu.Unlock()
	if !known {
		parsed.policy, parsed.err = ParsePolicy(text, nil)
		ps.remember(text, parsed)
	}
	return parsed.policy, parsed.err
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
