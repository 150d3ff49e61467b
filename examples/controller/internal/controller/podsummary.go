package controller

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// podSummary is one pod's part of its workload's [summary].
type podSummary struct {
	place
	requests [podspec.Resources]requests
	// readyAt is when there will be enough history to lower a request; zero if there is.
	readyAt time.Time
	// outOfRange means that some request is not near enough to a target that it may move to.
	outOfRange bool
	warnings   []workloadstatus.PodWarning
}

// requests is of one resource, and of one pod or several.
type requests struct {
	template, granted podspec.Amount
	// recommended is what a new pod would get. A target that no pod can be given promises nothing.
	recommended podspec.Amount
	hasHistory  bool
}

func (r *requests) add(more requests) {
	r.template += more.template
	r.granted += more.granted
	r.recommended += more.recommended
	r.hasHistory = r.hasHistory || more.hasHistory
}

func summarizePod(ctx context.Context, subject *sizer.Subject, pod *corev1.Pod, d *sizer.Decision, status *sizer.Status) podSummary {
	workload := subject.Target.Workload
	role := strings.TrimPrefix(workload.Name[len(podkey.WithoutRole(workload).Name):], ":")
	p := podSummary{place: place{role, subject.Target.Node().Class}, warnings: warningsOf(pod, d)}
	successor, _ := subject.NewPod(ctx, time.Now()) // after an error the webhook too leaves a pod as it is
	for r := range podspec.Resources {
		var template, granted, recommended podspec.Sum
		for container, role := range podspec.Containers(&pod.Spec) {
			i := slices.IndexFunc(status.Containers, func(c sizer.ContainerStatus) bool { return c.Name == container.Name })
			if i < 0 {
				continue
			}
			own := [...]*sizer.ResourceStatus{&status.Containers[i].CPU, &status.Containers[i].Memory}[r]
			gets := amountOf(own.Template)
			for _, c := range successor {
				if c.Name == container.Name {
					gets = r.In(c.Resources.Requests)
				}
			}
			template.Add(role, amountOf(own.Template))
			granted.Add(role, amountOf(own.Request))
			recommended.Add(role, gets)
			p.requests[r].hasHistory = p.requests[r].hasHistory || own.Target != nil
		}
		p.requests[r].add(requests{template: template.Total(), granted: granted.Total(), recommended: recommended.Total()})
	}
	var readyIn time.Duration
	for i := range d.Advice.Containers {
		advice := &d.Advice.Containers[i]
		for r, e := range [...]*recommender.Estimate{&advice.CPU, &advice.Memory} {
			r := podspec.Resource(r)
			has := r.In(podspec.Find(&pod.Spec, advice.Name).Resources.Requests)
			p.outOfRange = p.outOfRange || (e.Status == recommender.StatusReady && (has < r.Amount(e.Lower) || (has > r.Amount(e.Upper) && !e.RaiseOnly)))
			readyIn = max(readyIn, e.ReadyIn)
		}
	}
	if readyIn > 0 {
		p.readyAt = time.Now().Add(readyIn)
	}
	return p
}

func amountOf(q *resource.Quantity) podspec.Amount {
	if q == nil {
		return 0
	}
	return podspec.AmountOf(q)
}

// warningsOf adds one to the sizer's own where a container fails until a person replaces its pod.
func warningsOf(pod *corev1.Pod, d *sizer.Decision) (all []workloadstatus.PodWarning) {
	for _, w := range d.Warnings {
		all = append(all, workloadstatus.PodWarning{Warning: w, Pod: pod.Name})
	}
	for _, reason := range d.Reasons {
		if d.Action == sizer.ActionNewPod && isFailure(reason) {
			w := sizer.Warning{Kind: reasonNeedsNewPod, Container: reason.Container, Message: "only a new pod can end its failures"}
			all = append(all, workloadstatus.PodWarning{Warning: w, Pod: pod.Name})
		}
	}
	return all
}
