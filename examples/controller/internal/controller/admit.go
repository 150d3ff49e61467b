package controller

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
)

// cachePatience is how long a pod waits for its owner or node to reach the cache.
const cachePatience = time.Second

// admit sizes a pod that is being created. It never refuses one.
func (c *controller) admit(ctx context.Context, request admission.Request) admission.Response {
	patch, err := c.sizeNewPod(ctx, request)
	if err != nil {
		podOutcomes.WithLabelValues("AdmittedUnchanged").Inc()
		slog.Warn("admitted a pod unchanged", "namespace", request.Namespace, "err", err)
		response := admission.Allowed("")
		if errors.Is(err, errAnnotation) {
			response = response.WithWarnings("podfit: " + err.Error())
		}
		return response
	}
	return admission.Patched("", patch...)
}

func (c *controller) sizeNewPod(ctx context.Context, request admission.Request) (patch []jsonpatch.Operation, err error) {
	var pod corev1.Pod
	if err := errors.Join(c.checkLoaded(nil), json.Unmarshal(request.Object.Raw, &pod)); err != nil {
		return nil, err
	}
	pod.Namespace = request.Namespace
	var s *subject
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, cachePatience, true, func(context.Context) (bool, error) {
		s, err = c.subject(ctx, &pod)
		return !errors.Is(err, errNotCached) && !errors.Is(err, target.ErrOwnerNotFound), nil
	})
	if s == nil || s.mode == modeReport {
		return nil, err
	}
	opts, err := c.cluster.surroundings(ctx, s)
	if err != nil {
		return nil, err
	}
	// All the replicas may be on their way at once, and one more for a rollout.
	want, _, _ := c.cluster.replicas(ctx, s.owner)
	opts.Peers = max(1, int(want))
	// Only a BestEffort pod, which has no limit, may change class.
	opts.KeepQoS = len(pod.Spec.Containers) > 0 && !pod.Spec.Containers[0].Resources.Limits.Memory().IsZero()
	result, err := fit.Pod(&pod, s.advice, opts)
	if err != nil || !result.Changed() {
		return nil, err
	}
	if err := json.Unmarshal(result.Patch(), &patch); err != nil {
		return nil, err
	}
	// The pod has no name to put an event on yet, so it carries the note to the leader.
	note := explain(&result, s)
	if len(pod.Annotations) == 0 {
		patch = append(patch, jsonpatch.NewOperation("add", "/metadata/annotations", struct{}{}))
	}
	return append(patch, jsonpatch.NewOperation("add", "/metadata/annotations/"+strings.ReplaceAll(sizedAnnotation, "/", "~1"), note)), nil
}
