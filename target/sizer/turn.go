package sizer

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer/internal/pending"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

var obstacleCauses = [...]Cause{
	pending.OtherDisruption: CauseRestartUnderWay, pending.ClusterCap: CauseClusterCap, pending.WorkloadCap: CauseWorkloadCap,
}

// whyWait returns the cap or the disruption budget that a change must wait for, or "".
// It completes the claim with the budgets that cover its pod.
func (s *Sizer) whyWait(ctx context.Context, claim *pending.Claim) (Cause, error) {
	if s.pending.JustFull(claim) {
		return CauseClusterCap, nil
	}
	if err := s.refreshPending(ctx, claim.At); err != nil {
		return "", err
	}
	allowed, err := s.readBudgets(ctx, claim)
	if err != nil {
		return "", err
	}
	obstacle := s.pending.Obstacle(claim)
	if !allowed && obstacle != pending.OtherDisruption {
		return CauseDisruptionBudget, nil
	}
	return obstacleCauses[obstacle], nil
}

func (s *Sizer) readBudgets(ctx context.Context, claim *pending.Claim) (allowed bool, err error) {
	if !claim.Disrupts || claim.Exempt {
		return true, nil
	}
	var all policyv1.PodDisruptionBudgetList
	if err := s.config.Cluster.List(ctx, Scope{Namespace: claim.Pod.Namespace}, &all); err != nil {
		return false, fmt.Errorf("list PodDisruptionBudgets: %w", err)
	}
	allowed, claim.Budgets = true, nil
	for i := range all.Items {
		budget := &all.Items[i]
		// The disruption controller also passes over a selector that it cannot read.
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil && selector.Matches(claim.Labels) {
			claim.Budgets = append(claim.Budgets, selector)
			allowed = allowed && budgetAllows(budget, claim.Ready)
		}
	}
	return allowed, nil
}

// budgetAllows decides as the Eviction API does.
func budgetAllows(budget *policyv1.PodDisruptionBudget, ready bool) bool {
	status, policy := &budget.Status, budget.Spec.UnhealthyPodEvictionPolicy
	switch {
	case ready:
	case policy != nil && *policy == policyv1.AlwaysAllow, status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy:
		return true
	}
	return status.DisruptionsAllowed > 0 && status.ObservedGeneration >= budget.Generation
}

// refreshPending drops the changes that are done.
func (s *Sizer) refreshPending(ctx context.Context, now time.Time) error {
	if !s.adopted.Load() {
		return s.adoptPending(ctx, now)
	}
	var pod corev1.Pod
	for _, change := range s.pending.All() {
		pod = corev1.Pod{}
		err := s.config.Cluster.Get(ctx, change.Pod.Namespace, change.Pod.Name, &pod)
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("pod %s: %w", change.Pod, err)
		}
		if change.Phase(&pod, new(podstate.Read(&pod)), now, s.pending.Patience) == pending.Done {
			s.pending.Replace(change, nil)
		}
	}
	return nil
}

// adoptPending reads every pod once, for what an earlier leader left under way.
// It goes node by node, so that it never holds a copy of them all.
func (s *Sizer) adoptPending(ctx context.Context, now time.Time) error {
	nodes, err := s.nodes(ctx)
	if err != nil {
		return fmt.Errorf("list nodes: %w", err)
	}
	for i := range nodes {
		pods, err := s.podsOn(ctx, nodes[i].Name)
		if err != nil {
			return err
		}
		for j := range pods {
			pod := &pods[j]
			state := podstate.Read(pod)
			evicted := podspec.Condition(pod, corev1.DisruptionTarget)
			if evicted != nil && evicted.Reason != "EvictionByEvictionAPI" {
				evicted = nil
			}
			if state.ResizedAt.IsZero() && evicted == nil {
				continue
			}
			workload, _ := s.resolver.Workload(ctx, pod) // without one it still counts for the cluster
			change := pending.Last(pod, &state, workload)
			if evicted != nil {
				change.Kind, change.At = pending.Eviction, evicted.LastTransitionTime.Time
			}
			if change.Phase(pod, &state, now, s.pending.Patience) != pending.Done {
				s.pending.Adopt(&change)
			}
		}
	}
	s.adopted.Store(true)
	return nil
}
