package target

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/recommender"
)

// maxOwners ends a chain that never repeats. Real ones have two links.
const maxOwners = 8

func (r *Resolver) findWorkload(ctx context.Context, pod *corev1.Pod, t *Target) error {
	owner := metav1.GetControllerOfNoCopy(pod)
	if node, static := staticPodNode(pod, owner); static {
		if owner != nil {
			t.Owners = append(t.Owners, *owner)
		}
		t.Workload, t.Unchangeable = recommender.StaticPodWorkload(pod.Namespace, pod.Name, node), ErrStaticPod
		return nil
	}
	if err := r.followOwners(ctx, pod.Namespace, owner, t); err != nil {
		return err
	}
	key := podkey.Pod{
		Owner: recommender.NewWorkload(pod.Namespace, "", "Pod", pod.Name),
		Label: func(key string) string { return pod.Labels[key] },
	}
	if owner != nil {
		key.Owner, key.Controller = ownerWorkload(pod.Namespace, &t.Owners[len(t.Owners)-1]), owner.Name
	}
	workload := podkey.Workload(key, podkey.Labels{GroupBy: r.GroupBy, RoleBy: r.RoleBy})
	if r.Rename != nil {
		workload = r.Rename(pod, workload)
	}
	if workload.Name == "" {
		return ErrNoWorkload
	}
	t.Workload = workload
	return nil
}

func staticPodNode(pod *corev1.Pod, owner *metav1.OwnerReference) (node string, static bool) {
	if owner != nil && owner.Kind == "Node" && podkey.APIGroup(owner.APIVersion) == "" {
		return cmp.Or(pod.Spec.NodeName, owner.Name), true
	}
	_, static = pod.Annotations[corev1.MirrorPodAnnotationKey]
	return pod.Spec.NodeName, static
}

// followOwners climbs through ReplicaSets and Jobs only. Going on to the very
// top would merge the different StatefulSets of one operator's resource.
func (r *Resolver) followOwners(ctx context.Context, namespace string, owner *metav1.OwnerReference, t *Target) error {
	for owner != nil {
		repeats := slices.ContainsFunc(t.Owners, func(seen metav1.OwnerReference) bool {
			return ownerWorkload(namespace, &seen) == ownerWorkload(namespace, owner)
		})
		if repeats || len(t.Owners) == maxOwners {
			return fmt.Errorf("%s %s/%s: %w", owner.Kind, namespace, owner.Name, ErrOwnerCycle)
		}
		t.Owners = append(t.Owners, *owner)
		if !kinds.Is(ownerWorkload(namespace, owner).Kind, kinds.Intermediary) {
			return nil
		}
		object, err := r.readOwner(ctx, namespace, owner)
		if err != nil {
			return fmt.Errorf("%s %s/%s: %w", owner.Kind, namespace, owner.Name, err)
		}
		owner = metav1.GetControllerOfNoCopy(object)
	}
	return nil
}

func (r *Resolver) readOwner(ctx context.Context, namespace string, ref *metav1.OwnerReference) (*metav1.ObjectMeta, error) {
	if r.Owner == nil {
		return nil, fmt.Errorf("%w: the resolver has no Owner function", ErrOwnerNotFound)
	}
	object, err := r.Owner(ctx, namespace, *ref)
	switch {
	case err == nil && object == nil, apierrors.IsNotFound(err):
		return nil, ErrOwnerNotFound
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w: %w", ErrOwnerForbidden, err)
	case err != nil:
		return nil, err
	case object.UID != "" && ref.UID != "" && object.UID != ref.UID:
		return nil, fmt.Errorf("%w: the one of that name has another UID", ErrOwnerNotFound)
	}
	return object, nil
}

func ownerWorkload(namespace string, owner *metav1.OwnerReference) recommender.Workload {
	return recommender.NewWorkload(namespace, podkey.APIGroup(owner.APIVersion), owner.Kind, owner.Name)
}
