package controller

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/recommender"
)

// resetAnnotation holds a time. Naming one, rather than asking for a reset now,
// lets the annotation stay in a manifest and be seen by any number of leaders.
const resetAnnotation = "podfit.io/reset"

// clockSkew is how far ahead of the controller's the clock of whoever wrote a time may be.
const clockSkew = 5 * time.Minute

// resetWorkloads also reaches a workload that has no pod now.
func (c *controller) resetWorkloads(ctx context.Context) {
	for _, workload := range c.rec.Workloads() {
		if owner, _ := c.cluster.owner(ctx, workload); owner != nil {
			c.resetIfAsked(owner, workload)
		}
	}
}

func (c *controller) resetIfAsked(object client.Object, workload recommender.Workload) {
	text := object.GetAnnotations()[resetAnnotation]
	if text == "" {
		return
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil || time.Until(at) > clockSkew {
		key := string(object.GetUID()) + text
		if _, refused := c.refusedResets.Get(key); !refused {
			c.reporter.emit(object, warning("ResetRefused", fmt.Sprintf("%s is %.40q, want the present time, in the form 2026-01-31T12:00:00Z", resetAnnotation, text)))
		}
		c.refusedResets.Set(key, nil, tidyInterval+c.sampleInterval)
		return
	}
	dropped, err := c.rec.Reset(workload, at)
	logFailure("resetting", err)
	if len(dropped) > 0 {
		c.reporter.emit(object, news{reason: "HistoryReset", note: fmt.Sprintf("dropped the history of %v, which starts again at %s", workload, text)})
	}
}
