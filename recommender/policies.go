package recommender

import (
	"reflect"
	"sync"
	"sync/atomic"
)

// SetPolicy sets the policy of the workloads that scope matches, or removes it if
// p is nil. An empty field of scope matches anything. Where several scopes match,
// one applies whole: a name counts for most, then a namespace, then a kind.
//
// The policy is copied, and applies at once to the history that is there. It is
// not saved. Setting the same policy again is cheap.
func (r *Recommender) SetPolicy(scope Workload, p *Policy) error {
	if p != nil {
		if err := p.Validate(); err != nil {
			return err
		}
	}
	r.policies.set(scope, p)
	return nil
}

// Policy returns a copy of the policy that applies to w.
func (r *Recommender) Policy(w Workload) *Policy {
	return r.policies.match(w).policy.DeepCopy()
}

// policies holds the policies by scope. Histories cache their rules, and look
// again when version has moved.
type policies struct {
	version atomic.Uint64
	mu      sync.RWMutex
	byScope map[Workload]*compiledPolicy
	// fallback is Config.Policy, which no call removes.
	fallback *compiledPolicy
}

// compiledPolicy never changes once it is made.
type compiledPolicy struct {
	policy      *Policy
	common      *rules
	byContainer map[string]*rules
}

func compile(p *Policy) *compiledPolicy {
	p = p.DeepCopy()
	compiled := &compiledPolicy{policy: p, common: newRules(p, ""), byContainer: map[string]*rules{}}
	for i := range p.Containers {
		compiled.byContainer[p.Containers[i].Name] = newRules(p, p.Containers[i].Name)
	}
	return compiled
}

func (ps *policies) init(fallback *Policy) {
	ps.byScope, ps.fallback = map[Workload]*compiledPolicy{}, compile(fallback)
	ps.version.Store(1)
}

func (ps *policies) set(scope Workload, p *Policy) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	switch old := ps.byScope[scope]; {
	case old == nil && p == nil, old != nil && reflect.DeepEqual(old.policy, p):
		return
	case p == nil:
		delete(ps.byScope, scope)
	default:
		ps.byScope[scope] = compile(p)
	}
	ps.version.Add(1)
}

func (ps *policies) match(w Workload) *compiledPolicy {
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	for _, name := range [...]string{w.Name, ""} {
		for _, namespace := range [...]string{w.Namespace, ""} {
			for _, kind := range [...]string{w.Kind, ""} {
				if p := ps.byScope[Workload{namespace, kind, name}]; p != nil {
					return p
				}
			}
		}
	}
	return ps.fallback
}

func (ps *policies) rulesFor(w Workload, container string) *rules {
	p := ps.match(w)
	if own := p.byContainer[container]; own != nil {
		return own
	}
	return p.common
}

func (h *history) rulesAreCurrent() bool {
	return h.rulesVersion == h.recommender.policies.version.Load()
}

// refreshRules brings a locked history's rules up to date.
func (h *history) refreshRules() {
	if h.rulesAreCurrent() {
		return
	}
	ps, old := &h.recommender.policies, h.rules
	h.rulesVersion = ps.version.Load()
	h.rules = ps.rulesFor(h.key.workload, h.key.container)
	h.rekeyed = h.rekeyed || old != nil && old.depth != h.rules.depth
}

// emptyAnswer is the recommendation for a container without history.
func (ps *policies) emptyAnswer(c *Container) (answer Recommendation) {
	resources := &ps.rulesFor(c.Workload, c.Name).resources
	if resources[cpu].uncontrolled {
		answer.CPU.Status = StatusUncontrolled
	}
	if resources[memory].uncontrolled {
		answer.Memory.Status = StatusUncontrolled
	}
	return answer
}
