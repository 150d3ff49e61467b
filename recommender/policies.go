package recommender

import (
	"cmp"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
)

// SetPolicy sets the policy of the workloads that scope matches, or removes it if
// p is nil. An empty field of scope matches anything, and a name also matches its roles,
// as "train" does "train:worker". All that match are laid over [Config.Policy] by
// [Policy.Over]. A name counts for most, then a namespace, then a kind.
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
	// fallback is Config.Policy, which lies under all others.
	fallback *compiledPolicy
	// shapes has a bit for each shape that a scope has had, so that match tries no other.
	shapes atomic.Uint32

	mu      sync.RWMutex
	byScope map[Workload]*Policy
	// layered keeps what match has worked out since the last change.
	layered map[layering]*compiledPolicy
}

// layering is one scope's policy over those of the wider scopes.
type layering struct {
	own  *Policy
	base *compiledPolicy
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
	switch {
	case reflect.DeepEqual(ps.byScope[scope], p):
		return
	case p == nil:
		delete(ps.byScope, scope)
	default:
		if ps.byScope == nil {
			ps.byScope = map[Workload]*Policy{}
		}
		ps.byScope[scope] = p.DeepCopy()
		ps.shapes.Or(1 << shapeOf(&scope))
	}
	ps.layered = map[layering]*compiledPolicy{}
}

func (ps *policies) match(w *Workload) *compiledPolicy {
	if ps.shapes.Load() == 0 {
		return ps.fallback
	}
	ps.mu.RLock()
	matched, _ := ps.find(w)
	ps.mu.RUnlock()
	if matched != nil {
		return matched
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for {
		matched, missing := ps.find(w)
		if matched != nil {
			return matched
		}
		ps.layered[missing] = compile(new(missing.own.Over(missing.base.policy)))
	}
}

// find goes from the widest scope that matches w to the narrowest, or stops at a layering that is yet to be made.
func (ps *policies) find(w *Workload) (matched *compiledPolicy, missing layering) {
	matched, shapes := ps.fallback, ps.shapes.Load()
	owner, _, isRole := strings.Cut(w.Name, ":")
	for s := range (hasName | hasNamespace | hasKind) + 1 {
		if shapes>>s&1 == 0 {
			continue
		}
		scope := s.scopeOf(w)
		layers := [2]*Policy{1: ps.byScope[scope]}
		if s&hasName != 0 && isRole && owner != "" {
			layers[0] = ps.byScope[Workload{scope.Namespace, scope.Kind, owner}]
		}
		for _, own := range layers {
			if next := (layering{own, matched}); own != nil {
				if matched = ps.layered[next]; matched == nil {
					return nil, next
				}
			}
		}
	}
	return matched, missing
}

// compiledPolicy never changes once it is made.
type compiledPolicy struct {
	policy      *Policy
	common      rules
	byContainer map[string]*rules
}

// rulesFor returns a container's rules, under a call's own policy if that is not nil.
func (ps *policies) rulesFor(c *Container, own *Policy) *rules {
	matched := ps.match(&c.Workload)
	if own != nil {
		merged := own.Over(matched.policy)
		return new(newRules(&merged, c.Name))
	}
	return cmp.Or(matched.byContainer[c.Name], &matched.common)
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
