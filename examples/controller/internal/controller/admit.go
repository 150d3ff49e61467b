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

	"github.com/podfit/podfit/target/sizer"
)

// cachePatience is how long a pod waits for its owner or node to reach the cache.
const cachePatience = time.Second

// admit sizes a pod that is being created. It never refuses one, and may be called again for the same.
func (c *controller) admit(ctx context.Context, request admission.Request) admission.Response {
	var patch []jsonpatch.Operation
	decision, err := c.sizeNewPod(ctx, request)
	if text := decision.Patch(); err == nil && text != nil {
		err = json.Unmarshal(text, &patch)
	}
	response := admission.Patched("", patch...)
	if err != nil && !errors.Is(err, sizer.ErrNotOptedIn) {
		podOutcomes.WithLabelValues("AdmittedUnchanged").Inc()
		slog.Warn("admitted a pod unchanged", "namespace", request.Namespace, "err", err)
		response = admission.Allowed("")
	}
	for _, w := range decision.Warnings {
		admissionWarnings.WithLabelValues(string(w.Kind)).Inc()
		// The API server drops a warning that has a line break.
		response = response.WithWarnings("podfit: " + strings.Join(strings.Fields(w.String()), " "))
	}
	return response
}

func (c *controller) sizeNewPod(ctx context.Context, request admission.Request) (_ sizer.Decision, err error) {
	var pod corev1.Pod
	if err := errors.Join(c.checkLoaded(nil), json.Unmarshal(request.Object.Raw, &pod)); err != nil {
		return sizer.Decision{}, err
	}
	pod.Namespace = request.Namespace
	var subject *sizer.Subject
	_ = wait.PollUntilContextTimeout(ctx, 10*time.Millisecond, cachePatience, true, func(context.Context) (bool, error) {
		subject, err = c.resolve(ctx, &pod)
		return !errors.Is(err, sizer.ErrOwnerNotFound) && !errors.Is(err, sizer.ErrNodeNotFound), nil
	})
	if subject == nil {
		return sizer.Decision{}, err
	}
	c.sizer.SetPaused(c.paused(ctx))
	return subject.Admit(ctx, time.Now())
}
