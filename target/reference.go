package target

import (
	"context"
	"fmt"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/recommender"
)

// CheckReference returns the workload that a user's reference names, and checks
// that one of the pods belongs to it. The error wraps [ErrInvalidReference] or
// [ErrNoPods], and says what was probably meant. With ErrNoPods the workload is
// returned all the same, since a CronJob between runs has no pods either.
func (r *Resolver) CheckReference(ctx context.Context, namespace string, ref autoscalingv1.CrossVersionObjectReference, pods []corev1.Pod) (recommender.Workload, error) {
	if err := validateReference(ref); err != nil {
		return recommender.Workload{}, err
	}
	workload := recommender.NewWorkload(namespace, podkey.APIGroup(ref.APIVersion), ref.Kind, ref.Name)
	var hint string
	for i := range pods {
		var t Target
		err := r.findWorkload(ctx, &pods[i], &t)
		owns := slices.ContainsFunc(t.Owners, func(owner metav1.OwnerReference) bool {
			return ownerWorkload(pods[i].Namespace, &owner) == workload
		})
		switch {
		case err == nil && (t.Workload == workload || (len(r.RoleBy) > 0 && podkey.WithoutRole(t.Workload) == workload)):
			return workload, nil
		case err == nil && (owns || t.Workload.Name == workload.Name):
			hint = fmt.Sprintf("; did you mean %s?", t.Workload)
		case err != nil && hint == "" && pods[i].Namespace == namespace:
			hint = fmt.Sprintf("; pod %s did not resolve: %v", pods[i].Name, err)
		}
	}
	return workload, fmt.Errorf("%w %s%s", ErrNoPods, workload, hint)
}

func validateReference(ref autoscalingv1.CrossVersionObjectReference) error {
	if ref.Kind == "" || ref.Name == "" {
		return fmt.Errorf("%w: it needs a kind and a name", ErrInvalidReference)
	}
	group := podkey.APIGroup(ref.APIVersion)
	if strings.Contains(group, ".") {
		return nil // a custom group, which may have any kind
	}
	for _, builtIn := range [...]struct{ apiVersion, kind string }{
		{"apps/v1", "Deployment"}, {"apps/v1", "ReplicaSet"}, {"apps/v1", "StatefulSet"}, {"apps/v1", "DaemonSet"},
		{"batch/v1", "Job"}, {"batch/v1", "CronJob"}, {"v1", "Pod"}, {"v1", "ReplicationController"},
	} {
		switch {
		case !strings.EqualFold(ref.Kind, builtIn.kind):
		case ref.Kind != builtIn.kind:
			return fmt.Errorf("%w: kind %q is spelt %s", ErrInvalidReference, ref.Kind, builtIn.kind)
		case ref.APIVersion != "" && group != podkey.APIGroup(builtIn.apiVersion):
			return fmt.Errorf("%w: %s is in %s, not %s", ErrInvalidReference, ref.Kind, builtIn.apiVersion, ref.APIVersion)
		}
	}
	return nil
}
