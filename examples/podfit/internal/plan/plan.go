// Package plan tells what each pod of a kubectl dump would be created with.
package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/examples/podfit/internal/report"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
)

// Options adjusts [Make]. The zero value works.
type Options struct {
	// Classifier and GroupBy are those of a [target.Resolver].
	Classifier recommender.Classifier
	GroupBy    []string
	// Namespaces is those whose pods are planned for. Empty means all.
	Namespaces []string
}

// Plan is the answer for each pod, and what the inputs lacked.
type Plan struct {
	Pods report.Plan
	// MissingKinds is the kinds, as kubectl get takes them, of the objects that
	// pods name and the dump lacks.
	MissingKinds []string
	// Matched counts the containers of the history that belong to a pod, and
	// Unmatched names the others.
	Matched   int
	Unmatched []string

	containers []name
}

// resolved is a pod with its target, or with what was found of it before err.
type resolved struct {
	*corev1.Pod
	target target.Target
	err    error
}

// Make uses r up: it adds the OOM kills that the pods show, and changes policies.
func Make(ctx context.Context, objects *dump.Objects, r *recommender.Recommender, options Options) (*Plan, error) {
	resolver := objects.Resolver()
	resolver.Classifier, resolver.GroupBy = options.Classifier, options.GroupBy
	all := objects.Pods()
	var pods []resolved
	for i := range all {
		if pod := &all[i]; len(options.Namespaces) == 0 || slices.Contains(options.Namespaces, pod.Namespace) {
			t, err := resolver.Resolve(ctx, pod)
			pods = append(pods, resolved{pod, t, err})
		}
	}
	plan := &Plan{containers: containersOf(pods)}
	history, err := newHistory(r, plan.containers)
	if err != nil {
		return nil, err
	}
	plan.Matched, plan.Unmatched = history.tally()
	for _, pod := range pods {
		if pod.err != nil {
			continue
		}
		if err := pod.target.ObserveOOMKills(history, pod.Pod); err != nil {
			return nil, fmt.Errorf("the status of pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	around := newSurroundings(objects, all, options.Classifier)
	for _, pod := range pods {
		plan.Pods = append(plan.Pods, plan.fit(&pod, history, around))
	}
	slices.Sort(plan.MissingKinds)
	return plan, nil
}

// Containers returns the containers of the pods' workloads, as series without history.
func (p *Plan) Containers() []recommender.Series {
	series := make([]recommender.Series, len(p.containers))
	for i, c := range p.containers {
		series[i].Container = c.key()
	}
	return series
}

// containersOf returns each sized container of each workload once.
func containersOf(pods []resolved) []name {
	var names []name
	seen := map[name]bool{}
	for _, pod := range pods {
		for container, role := range podspec.Containers(&pod.Spec) {
			if n := (name{pod.target.Workload, container.Name}); pod.err == nil && role != podspec.Init && !seen[n] {
				names, seen[n] = append(names, n), true
			}
		}
	}
	return names
}

func (p *Plan) fit(pod *resolved, history *history, around *surroundings) report.PlannedPod {
	out := report.PlannedPod{Pod: pod.Pod, Workload: pod.target.Workload, Nodes: pod.target.Nodes}
	if node := pod.target.Node().Name; node != "" && around.nodes[node] == nil {
		p.lacks("Node")
		out.Reasons = append(out.Reasons, "its node "+node+" is not among the objects")
	}
	if pod.err != nil {
		p.explain(pod, &out)
		return out
	}
	advice := pod.target.Recommend(history, pod.Pod)
	result, err := fit.Pod(pod.Pod, advice, around.options(pod))
	if result.Changed() {
		out.Fitted = result.Containers
	}
	if err != nil {
		out.Reasons = append(out.Reasons, err.Error())
		return out
	}
	out.Advice = advice.Containers
	for _, c := range advice.Containers {
		if doubt := history.doubts[name{pod.target.Workload, c.Name}]; doubt != "" && !slices.Contains(out.Reasons, doubt) {
			out.Reasons = append(out.Reasons, doubt)
		}
	}
	out.Reasons = append(out.Reasons, inWords(result.Reasons, len(advice.Containers))...)
	return out
}

// explain shows the last owner that is known in place of the workload.
func (p *Plan) explain(pod *resolved, out *report.PlannedPod) {
	reason := pod.err.Error()
	if owners := pod.target.Owners; len(owners) > 0 {
		last := owners[len(owners)-1]
		out.Workload = recommender.Workload{Namespace: pod.Namespace, Kind: last.Kind, Name: last.Name}
		if errors.Is(pod.err, target.ErrOwnerNotFound) {
			p.lacks(last.Kind)
			reason = "its " + last.Kind + " is not among the objects, so its workload is not known"
		}
	}
	out.Reasons = append(out.Reasons, reason)
}

func (p *Plan) lacks(kind string) {
	if plural := strings.ToLower(kind) + "s"; !slices.Contains(p.MissingKinds, plural) {
		p.MissingKinds = append(p.MissingKinds, plural)
	}
}

// inWords leaves out rounding, and says once what holds for both resources of every container.
func inWords(reasons []fit.Reason, containers int) []string {
	skips := map[fit.Cause]int{}
	for _, reason := range reasons {
		if reason.Container != "" && reason.Wanted == nil {
			skips[reason.Cause]++
		}
	}
	var words []string
	for _, reason := range reasons {
		if skips[reason.Cause] == 2*containers {
			reason = fit.Reason{Cause: reason.Cause}
		}
		if reason.Cause != fit.CauseRounded {
			words = append(words, reason.String())
		}
	}
	return slices.Compact(words)
}
