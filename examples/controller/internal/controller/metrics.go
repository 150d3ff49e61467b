package controller

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

var (
	podOutcomes = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "podfit_pod_outcomes_total", Help: "What was done with pods, by the reason of the event.",
	}, []string{"reason"})
	admissionWarnings = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "podfit_admission_warnings_total", Help: "The warnings that the webhook gave with new pods.",
	}, []string{"warning"})
	failures = prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "podfit_failures_total", Help: "Failures that the controller carried on after.",
	}, []string{"task"})

	targetDesc = workloadDesc("podfit_target", "The recommended request in cores or bytes. An empty class is the whole workload.",
		"container_name", "class", "class_labels", "resource")
	savedDesc    = workloadDesc("podfit_saved", "What the kubelets have granted the pods less than their template, in cores or bytes.", "resource")
	saveableDesc = workloadDesc("podfit_saveable", "What new pods in their place would request less than their template.", "resource")
	templateDesc = workloadDesc("podfit_template_requested", "What they would request at their template's size.", "resource")
	warningDesc  = workloadDesc("podfit_warning", "1 for each warning that holds.", "container_name", "warning")
	pausedDesc   = prometheus.NewDesc("podfit_paused", "1 while all changes are paused.", nil, nil)
	invalidDesc  = prometheus.NewDesc("podfit_policy_invalid", "1 while the cluster's policy cannot be read, and the last good one holds.", nil, nil)
	missingDesc  = prometheus.NewDesc("podfit_metrics_missing", "1 on the leader while the metrics API does not answer.", nil, nil)
)

func workloadDesc(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"workload_namespace", "kind", "workload"}, labels...), nil)
}

func logFailure(task string, err error) {
	if err != nil && !errors.Is(err, context.Canceled) {
		failures.WithLabelValues(task).Inc()
		slog.Error(task+" failed", "err", err)
	}
}

// collector exports the gauges, and leaves out workloads that have been deleted.
type collector struct{ *controller }

func (collector) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{targetDesc, savedDesc, saveableDesc, templateDesc, warningDesc, pausedDesc, invalidDesc, missingDesc} {
		to <- desc
	}
}

func (c collector) Collect(to chan<- prometheus.Metric) {
	if c.checkLoaded(nil) != nil {
		return // reading the cache would wait for it to fill
	}
	ctx := context.Background()
	for desc, holds := range map[*prometheus.Desc]bool{pausedDesc: c.paused(ctx), invalidDesc: c.policy.invalid.Load(), missingDesc: c.missedSamples.Load() > toleratedMisses} {
		value := 0.0
		if holds {
			value = 1
		}
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value)
	}
	gauges := &workloadGauges{to: to, labels: map[[2]string]*dto.LabelPair{}}
	c.collectTargets(ctx, gauges)
	for _, workload := range c.workloads.list() {
		_, gone := c.cluster.owner(ctx, workload)
		if s, _ := c.summary(ctx, workload, time.Now()); s != nil && !gone {
			collectSizes(gauges, workload, s)
			collectWarnings(gauges, workload, s)
		}
	}
}

func (c collector) collectTargets(ctx context.Context, gauges *workloadGauges) {
	for _, series := range c.rec.Series() {
		key := series.Container
		if series.Level != recommender.LevelWorkload && series.Level != recommender.LevelClass {
			continue
		}
		if _, gone := c.cluster.owner(ctx, key.Workload); gone {
			continue
		}
		answer, _ := c.rec.Ask(recommender.Query{Container: key, Policy: c.workloads.settings(key.Workload).Policy}) // the sizer has checked the policy
		for k, estimate := range [...]*recommender.Estimate{&answer.CPU, &answer.Memory} {
			if estimate.Status == recommender.StatusReady {
				gauges.send(targetDesc, estimate.Target, key.Workload, key.Name, key.Node.Class, key.Node.ClassLabels, string(podspec.Resource(k).Name()))
			}
		}
	}
}

func collectSizes(gauges *workloadGauges, workload recommender.Workload, s *summary) {
	if s.Pods == 0 {
		return
	}
	for r := range podspec.Resources {
		total, name := &s.total[r], string(r.Name())
		gauges.send(templateDesc, total.template.Value(), workload, name)
		gauges.send(savedDesc, (total.template - total.granted).Value(), workload, name)
		if total.hasHistory {
			gauges.send(saveableDesc, (total.template - total.recommended).Value(), workload, name)
		}
	}
}

func collectWarnings(gauges *workloadGauges, workload recommender.Workload, s *summary) {
	var seen []sizer.Warning
	for _, w := range s.Warnings {
		if w.Message = ""; !slices.Contains(seen, w.Warning) {
			seen = append(seen, w.Warning)
			gauges.send(warningDesc, 1, workload, w.Container, string(w.Kind))
		}
	}
}
