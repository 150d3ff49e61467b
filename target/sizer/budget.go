package sizer

import (
	"context"
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// budget is a PodDisruptionBudget that covers a pod.
type budget struct {
	selector labels.Selector
	allows   bool
}

// budgetsOf returns none for a resize that restarts nothing.
func (s *Sizer) budgetsOf(ctx context.Context, f *flight) ([]budget, error) {
	if !f.restarts {
		return nil, nil
	}
	var all policyv1.PodDisruptionBudgetList
	if err := s.config.Cluster.List(ctx, Scope{Namespace: f.pod.Namespace}, &all); err != nil {
		return nil, fmt.Errorf("list PodDisruptionBudgets: %w", err)
	}
	var covering []budget
	for i := range all.Items {
		b := &all.Items[i]
		// The disruption controller also passes over a selector that it cannot read.
		if selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector); err == nil && selector.Matches(f.labels) {
			covering = append(covering, budget{selector, b.Status.DisruptionsAllowed > 0 && b.Status.ObservedGeneration >= b.Generation})
		}
	}
	return covering, nil
}

func sharesBudget(budgets []budget, f, other *flight) bool {
	for _, b := range budgets {
		if other.pod.Namespace == f.pod.Namespace && b.selector.Matches(other.labels) {
			return true
		}
	}
	return false
}
