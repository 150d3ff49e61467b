package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/podfit/podfit/target/sizer"
)

// vpasByTarget is the index of the objects that name this recommender, by their target.
const vpasByTarget = "spec.targetRef"

// vpaAdapter writes the status of VerticalPodAutoscalers, and leaves applying it to VPA.
type vpaAdapter struct{ *controller }

// setUpVPA does nothing without --vpa-recommender or without VPA's CRD.
func (c *controller) setUpVPA(ctx context.Context) error {
	if c.vpaRecommender == "" {
		return nil
	}
	a, object := vpaAdapter{c}, new(unstructured.Unstructured)
	object.SetGroupVersionKind(vpaVersion.WithKind(vpaKind))
	err := c.manager.GetCache().IndexField(ctx, object, vpasByTarget, func(cached client.Object) []string {
		if object := cached.(*unstructured.Unstructured); recommenderOf(object) == c.vpaRecommender {
			return []string{targetOf(object).String()}
		}
		return nil
	})
	if meta.IsNoMatchError(err) {
		slog.Warn("--vpa-recommender has no effect until VPA's CRD is installed and the controller is restarted")
		return nil
	} else if err != nil {
		return err
	}
	c.handedOver = a.isTargeted
	return c.manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		select {
		case <-c.caughtUp:
			wait.UntilWithContext(ctx, a.answerAll, c.sampleInterval)
		case <-ctx.Done():
		}
		return nil
	}))
}

// isTargeted reports whether an object that names this recommender targets one of the pod's owners.
func (a vpaAdapter) isTargeted(ctx context.Context, pod *corev1.Pod) bool {
	for _, owner := range a.ownersOf(ctx, pod) {
		objects := newVPAList(vpaKind)
		err := a.cluster.cache.List(ctx, objects, client.InNamespace(pod.Namespace), client.MatchingFields{vpasByTarget: owner.String()})
		if err != nil || len(objects.Items) > 0 {
			return true // in doubt, the pod is left as it is
		}
	}
	return false
}

// answerAll reads a namespace's pods once, however many objects it has.
func (a vpaAdapter) answerAll(ctx context.Context) {
	objects := newVPAList(vpaKind)
	logFailure("listing VerticalPodAutoscalers", a.cluster.cache.List(ctx, objects))
	byNamespace := map[string][]*unstructured.Unstructured{}
	for i := range objects.Items {
		if object := &objects.Items[i]; recommenderOf(object) == a.vpaRecommender {
			byNamespace[object.GetNamespace()] = append(byNamespace[object.GetNamespace()], object)
		}
	}
	var answers []vpaAnswer
	for namespace, objects := range byNamespace {
		more, err := a.answerIn(ctx, namespace, objects)
		logFailure("answering for VerticalPodAutoscalers", err)
		answers = append(answers, more...)
	}
	logFailure("storing history", a.saveImports(ctx, answers))
	for i := range answers {
		logFailure("answering for VerticalPodAutoscalers", a.writeIfChanged(ctx, &answers[i]))
	}
}

// vpaAnswer is the status that an object has, and the one that it should have.
type vpaAnswer struct {
	object    *unstructured.Unstructured
	has, next vpaStatus
}

func (a vpaAdapter) answerIn(ctx context.Context, namespace string, objects []*unstructured.Unstructured) (answers []vpaAnswer, failures error) {
	pods, err := a.newestPods(ctx, namespace)
	if err != nil {
		return nil, err
	}
	saved := checkpoints{server: a.cluster.server, namespace: namespace}
	for _, object := range objects {
		v, err := readVPA(object)
		var next vpaStatus
		if err == nil {
			next, err = a.answer(ctx, v, pods, &saved)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s/%s: %w", namespace, object.GetName(), err))
			continue
		}
		answers = append(answers, vpaAnswer{object, v.Status, next})
	}
	return answers, errors.Join(failures, saved.err)
}

func (a vpaAdapter) answer(ctx context.Context, v *vpa, pods podsByOwner, saved *checkpoints) (vpaStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	status, matched := v.nextStatus(), pods[v.target]
	var noPods, unsupported string
	if len(matched) == 0 {
		noPods = "no pod is owned by " + v.target.String()
	}
	members, err := a.membersOf(ctx, v, matched)
	if errors.Is(err, errUnsupported) || errors.Is(err, sizer.ErrInvalidAnnotation) {
		unsupported = err.Error()
	} else if err != nil {
		return status, err
	}
	status.report(conditionNoPods, noPods)
	status.report(conditionUnsupported, unsupported)
	a.importOnce(ctx, v, &status, members, saved)
	for i := range members {
		if err := members[i].advise(ctx, time.Now()); err != nil {
			return status, err
		}
	}
	status.recommend(v.recommendations(members))
	return status, nil
}

func (a vpaAdapter) writeIfChanged(ctx context.Context, answer *vpaAnswer) error {
	if equality.Semantic.DeepEqual(answer.has, answer.next) {
		return nil
	}
	value, err := json.Marshal(&answer.next)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	patch := client.RawPatch(types.JSONPatchType, fmt.Appendf(nil, `[{"op":"add","path":"/status","value":%s}]`, value))
	return client.IgnoreNotFound(a.manager.GetClient().Status().Patch(ctx, answer.object.DeepCopy(), patch))
}
