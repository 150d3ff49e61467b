package recommender

import (
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
)

// SetPolicy sets the policy of the workloads that scope matches, or removes it if
// p is nil. An empty field of scope matches anything. Where several scopes match,
// one applies whole: a name counts for most, then a namespace, then a kind. A name
// also matches its roles, as "train" does "train:worker".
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
	return r.policies.match(&w).policy.DeepCopy()
}

// policies holds the policies by scope.
type policies struct {
	// fallback is Config.Policy, which no call removes.
	fallback *compiledPolicy
	// shapes has a bit for each shape that a scope has had, so that match tries no other.
	shapes atomic.Uint32

	mu      sync.RWMutex
	byScope map[Workload]*compiledPolicy
}

// shape is the fields that a scope states. The higher one wins.
type shape int

const (
	hasKind shape = 1 << iota
	hasNamespace
	hasName
)

// scopeOf returns the scope of this shape that matches w.
func (s shape) scopeOf(w *Workload) (scope Workload) {
	if s&hasKind != 0 {
		scope.Kind = w.Kind
	}
	if s&hasNamespace != 0 {
		scope.Namespace = w.Namespace
	}
	if s&hasName != 0 {
		scope.Name = w.Name
	}
	return scope
}

func shapeOf(scope *Workload) (s shape) {
	for s.scopeOf(scope) != *scope {
		s++
	}
	return s
}

func (ps *policies) set(scope Workload, p *Policy) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	switch old := ps.byScope[scope]; {
	case p == nil:
		delete(ps.byScope, scope)
	case old == nil || !reflect.DeepEqual(old.policy, p):
		ps.byScope[scope] = compile(p)
		ps.shapes.Or(1 << shapeOf(&scope))
	}
}

func (ps *policies) match(w *Workload) *compiledPolicy {
	shapes := ps.shapes.Load()
	if shapes == 0 {
		return ps.fallback
	}
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	for s := hasName | hasNamespace | hasKind; s >= 0; s-- {
		if shapes>>s&1 == 0 {
			continue
		}
		scope := s.scopeOf(w)
		if p := ps.byScope[scope]; p != nil {
			return p
		}
		if owner, _, isRole := strings.Cut(scope.Name, ":"); isRole && owner != "" {
			if p := ps.byScope[Workload{scope.Namespace, scope.Kind, owner}]; p != nil {
				return p
			}
		}
	}
	return ps.fallback
}

// compiledPolicy never changes once it is made.
type compiledPolicy struct {
	policy      *Policy
	common      rules
	byContainer map[string]*rules
}

func compile(p *Policy) *compiledPolicy {
	p = p.DeepCopy()
	compiled := &compiledPolicy{policy: p, common: newRules(p, ""), byContainer: map[string]*rules{}}
	for i := range p.Containers {
		name := p.Containers[i].Name
		compiled.byContainer[name] = new(newRules(p, name))
	}
	return compiled
}

func (p *compiledPolicy) rulesFor(container string) *rules {
	if own := p.byContainer[container]; own != nil {
		return own
	}
	return &p.common
}
