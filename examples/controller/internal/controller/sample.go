package controller

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const (
	// reviewEvery is the rounds after which a pod is reviewed although nothing says that it
	// has changed. That catches what only its successor would meet, such as a new LimitRange.
	reviewEvery = 60
	// firstReadingWithin is how long the metrics API may take to list a new pod.
	firstReadingWithin = 2 * time.Minute
)

// sample is one round. It observes every pod that has opted in, and asks for a review of those whose answer has changed.
func (c *controller) sample(ctx context.Context) {
	round, start := c.round.Add(1), time.Now()
	answered := c.readUsage(ctx, round)
	if answered {
		c.missedSamples.Store(0)
	} else {
		c.missedSamples.Add(1)
	}
	c.sizer.SetPaused(c.paused(ctx))
	var refused error
	for _, key := range c.pods.keys() {
		pod := c.pods.get(key)
		if pod.object == nil || ctx.Err() != nil {
			continue
		}
		subject, err := c.resolve(ctx, pod.object)
		if err != nil {
			if outcomeOfError(err).gist != pod.reviewed.gist {
				c.askForReview(key, false)
			}
			continue
		}
		if latest := &pod.latest; latest.round == round {
			// The API's window is some seconds, but the sample stands for the whole interval.
			refused = cmp.Or(refused, subject.Observe(latest.at, max(latest.window, c.sampleInterval), latest.usage...))
			c.workloads.noteUsage(subject.Target.Workload, round, true)
		} else if podspec.Ready(pod.object) && (!answered || time.Since(pod.object.CreationTimestamp.Time) > firstReadingWithin) {
			c.workloads.noteUsage(subject.Target.Workload, round, false)
		}
		c.reviewIfChanged(ctx, subject, &pod, round)
	}
	logFailure("sampling", refused)
	if round%reviewEvery == 1 {
		c.findLeftBehind(ctx, start)
	}
}

func (c *controller) reviewIfChanged(ctx context.Context, subject *sizer.Subject, pod *trackedPod, round int64) {
	key := client.ObjectKeyFromObject(pod.object)
	if hasEnded(pod.object) {
		if pod.reviewed.gist != outcomeOfError(errEnded).gist {
			c.askForReview(key, false)
		}
		return
	}
	decision, err := subject.Decide(ctx, time.Now(), pod.usageSince(round)...)
	writes := decision.Action == sizer.ActionResize || decision.Action == sizer.ActionEvict || len(decision.Annotations) > 0
	if err != nil || writes || !pod.reviewed.covers(subject.Mode, &decision) || mix(0, key)%reviewEvery == uint64(round%reviewEvery) {
		c.askForReview(key, writes)
	}
}

// usageSince returns nil unless the pod was read in that round or a later one.
func (p *trackedPod) usageSince(round int64) []sizer.Usage {
	if p.latest.round < round {
		return nil
	}
	return p.latest.usage
}

func hasEnded(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil || podspec.Finished(pod) }

// readUsage makes one request for the nodes, and one for each watched namespace. It reports whether any pods were listed.
func (c *controller) readUsage(ctx context.Context, round int64) (answered bool) {
	ctx, cancel := context.WithTimeout(ctx, max(requestTimeout, c.sampleInterval))
	defer cancel()
	nodeCPU := map[string]recommender.Reading{}
	errOfNodes := visitMetrics(ctx, c.metricsAPI, "nodes", "", func(node *metricsItem) { nodeCPU[node.Metadata.Name] = node.Usage.CPU.Reading })
	namespaces := c.namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	for _, namespace := range namespaces {
		err := visitMetrics(ctx, c.metricsAPI, "pods", namespace, func(item *metricsItem) {
			c.pods.update(client.ObjectKey(item.Metadata), func(pod *trackedPod) {
				pod.latest = reading{round, item.Timestamp, item.Window.Duration, item.usage(nodeCPU[pod.object.Spec.NodeName])}
			})
		})
		answered = answered || err == nil
		logFailure("sampling", cmp.Or(err, errOfNodes))
	}
	return answered
}
