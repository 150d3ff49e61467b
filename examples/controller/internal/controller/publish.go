package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/workloadstatus"
)

// publishRest is the sample intervals that a summary waits for its numbers alone, since they drift all the time.
const publishRest = 10

// publish puts each workload's summary on its object.
func (c *controller) publish(ctx context.Context) {
	for _, workload := range c.workloads.list() {
		owner, _ := c.cluster.owner(ctx, workload)
		if owner == nil {
			continue
		}
		var err error
		if s, optedOut := c.summary(ctx, workload, time.Now().Add(-c.sampleInterval/2)); s != nil {
			err = c.publishIfChanged(ctx, owner, s)
		} else if optedOut && owner.GetAnnotations()[workloadstatus.Annotation] != "" {
			err = c.writeStatus(ctx, owner, nil)
		}
		logFailure("publishing", err)
	}
}

// publishedSummary is zero if there is none, or it cannot be read.
func publishedSummary(owner client.Object) (s summary) {
	if json.Unmarshal([]byte(owner.GetAnnotations()[workloadstatus.Annotation]), &s) != nil {
		return summary{}
	}
	return s
}

// publishIfChanged compares with the object, so that a new leader repeats nothing.
func (c *controller) publishIfChanged(ctx context.Context, owner client.Object, s *summary) error {
	old := publishedSummary(owner)
	added := slices.DeleteFunc(slices.Clone(s.Warnings), func(w workloadstatus.PodWarning) bool { return old.warnsOf(w.Warning) })
	urgent := len(added) > 0 || len(s.Warnings) != len(old.Warnings) || s.Mode != old.Mode || s.Paused != old.Paused ||
		!equality.Semantic.DeepEqual(s.Policy, old.Policy)
	s.Updated = old.Updated
	if s.ReadyAt.Sub(old.ReadyAt.Time).Abs() < time.Hour {
		s.ReadyAt = old.ReadyAt // history is counted in half hours, so the estimate drifts
	}
	if !urgent && (time.Since(old.Updated.Time).Abs() < publishRest*c.sampleInterval || s.String() == owner.GetAnnotations()[workloadstatus.Annotation]) {
		return nil
	}
	s.Updated = metav1.Now()
	if err := c.writeStatus(ctx, owner, new(s.String())); err != nil {
		return err
	}
	for _, w := range added {
		note := w.String()
		if w.Pod != "" {
			note += " (pod " + w.Pod + ")"
		}
		c.reporter.emit(owner, warning(string(w.Kind), note))
	}
	return nil
}

func (s *summary) String() string {
	text, _ := json.Marshal(s) // every field encodes
	return string(text)
}

// writeStatus sets the annotation, or removes it for nil. It goes through the
// status subresource, which gives no right over the spec and starts no new generation.
func (c *controller) writeStatus(ctx context.Context, owner client.Object, text *string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	value, _ := json.Marshal(text) // a string always encodes
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, workloadstatus.Annotation, value)
	return client.IgnoreNotFound(c.manager.GetClient().Status().Patch(ctx, owner.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, patch)))
}
