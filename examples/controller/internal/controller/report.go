package controller

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

// repeatAfter is a little under the hour for which the API server keeps an event.
const repeatAfter = 50 * time.Minute

var (
	podOutcomes = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "podfit_pod_outcomes_total", Help: "What was done with pods, by the reason of the event.",
	}, []string{"reason"})
	failures = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "podfit_failures_total", Help: "Failures that the controller carried on after.",
	}, []string{"task"})
	targetDesc = prometheus.NewDesc("podfit_target", "The recommended request in cores or bytes. An empty class is the whole workload.",
		[]string{"workload_namespace", "kind", "workload", "container_name", "class", "class_labels", "resource"}, nil)
)

// reporter turns what happens to pods into events, counts and log lines.
type reporter struct {
	events record.EventRecorder
	said   *cache.Expiring
}

// newReporter uses core events. The newer API's recorder drops a note that differs from the one before.
func newReporter(clientset kubernetes.Interface) *reporter {
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		// Changing recommendations must not use up the pod's allowance for news of a resize.
		SpamKeyFunc: func(e *corev1.Event) string { return string(e.InvolvedObject.UID) + e.Reason },
	}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: clientset.CoreV1().Events("")})
	return &reporter{broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "podfit"}), cache.NewExpiring()}
}

func (r *reporter) report(pod *corev1.Pod, eventType, reason, note string) {
	key := [...]string{string(pod.UID), reason, note}
	if _, said := r.said.Get(key); said {
		return
	}
	r.said.Set(key, nil, repeatAfter)
	r.events.Event(pod, eventType, reason, note)
	podOutcomes.WithLabelValues(reason).Inc()
	if reason != "Recommended" && reason != "NotResized" {
		slog.Info(reason, "namespace", pod.Namespace, "pod", pod.Name, "note", note)
	}
}

func explain(result *fit.Result, s *subject) string {
	return fmt.Sprintf("%v. Targets: %v", result, s.advice)
}

func logFailure(task string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		failures.WithLabelValues(task).Inc()
		slog.Error(task+" failed", "err", err)
	}
}

// targetCollector exports the ready targets of each workload and class.
type targetCollector struct{ rec *recommender.Recommender }

func (targetCollector) Describe(to chan<- *prometheus.Desc) { to <- targetDesc }

func (t targetCollector) Collect(to chan<- prometheus.Metric) {
	for _, series := range t.rec.Series() {
		c := series.Container
		if series.Level == recommender.LevelNode {
			continue
		}
		answer := t.rec.Recommend(c)
		for resource, estimate := range map[string]recommender.Estimate{"cpu": answer.CPU, "memory": answer.Memory} {
			if estimate.Status == recommender.StatusReady {
				to <- prometheus.MustNewConstMetric(targetDesc, prometheus.GaugeValue, estimate.Target,
					c.Workload.Namespace, c.Workload.Kind, c.Workload.Name, c.Name, c.Node.Class, c.Node.ClassLabels, resource)
			}
		}
	}
}
