package controller

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// summaryOf takes millicores. The range is a tenth to each side of the target.
func summaryOf(pods int, request, target int64) *summary {
	milli := func(value int64) *resource.Quantity { return resource.NewMilliQuantity(value, resource.DecimalSI) }
	cpu := sizer.ResourceStatus{State: "ready", Target: milli(target), Lower: milli(target * 9 / 10), Upper: milli(target * 11 / 10)}
	return &summary{Status: workloadstatus.Status{
		Mode: sizer.ModeInPlace, Pods: pods, Requested: podtest.List(fmt.Sprintf("cpu=%dm", int64(pods)*request)),
		Targets: []workloadstatus.ClassTargets{{Containers: []sizer.ContainerStatus{{Name: "app", CPU: cpu}}}},
	}}
}

func TestOnlyNewsIsWorthAStatus(t *testing.T) {
	changed := func(change func(*summary)) *summary {
		s := summaryOf(10, 100, 100)
		change(s)
		return s
	}
	for name, test := range map[string]struct {
		now  *summary
		want urgency
	}{
		"the same":              {summaryOf(10, 100, 100), notDue},
		"a target that drifts":  {summaryOf(10, 100, 108), notDue},
		"an autoscaler at work": {summaryOf(14, 103, 100), notDue},
		"between two runs":      {summaryOf(0, 0, 100), notDue},
		"a target that moves":   {summaryOf(10, 100, 120), newNumbers},
		"a resize":              {summaryOf(10, 103, 100), newNumbers},
		"twice the pods":        {summaryOf(20, 100, 100), newNumbers},
		"a new class":           {changed(func(s *summary) { s.Targets[0].Class = "large" }), newNumbers},
		"a mode":                {changed(func(s *summary) { s.Mode = sizer.ModeAuto }), newSettings},
		"a warning":             {changed(func(s *summary) { s.Warnings = []workloadstatus.PodWarning{{Warning: noMetrics}} }), newWarnings},
	} {
		assert.Equal(t, test.want, test.now.urgencyAfter(summaryOf(10, 100, 100)), name)
	}
}

func TestAWorkloadLacksUsageOnlyIfAllItsPodsDo(t *testing.T) {
	var all workloads
	key := recommender.Workload{Name: "web"}
	entry := all.entry(key)
	entry.pods["web-1"] = podSummary{}
	round := int64(0)
	rounds := func(count int, pods ...bool) {
		for range count {
			round++
			for _, hasUsage := range pods {
				all.noteUsage(key, round, hasUsage)
			}
		}
	}
	rounds(2*toleratedMisses, false, true, false)
	rounds(toleratedMisses, false, false)
	assert.Empty(t, all.takeChanged())

	rounds(1, false, false)
	assert.Len(t, all.takeChanged(), 1)
	assert.True(t, entry.summarize().warnsOf(noMetrics))

	rounds(1, true)
	assert.Len(t, all.takeChanged(), 1)
	assert.Empty(t, entry.summarize().Warnings)
}
