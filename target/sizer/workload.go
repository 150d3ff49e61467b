package sizer

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

// resolverFor returns a resolver that gives pods the workload and the role that the settings name.
func (s *Sizer) resolverFor(settings Settings) target.Resolver {
	resolver, group, role := s.resolver, settings.Group, settings.Role
	if group == "" && role == "" {
		return resolver
	}
	labels := podkey.Labels{RoleBy: resolver.RoleBy}
	if role != "" {
		resolver.RoleBy, labels.RoleBy = nil, nil
	}
	resolver.Rename = func(pod *corev1.Pod, found recommender.Workload) recommender.Workload {
		if group != "" {
			found = labels.Role(recommender.Workload{Namespace: pod.Namespace, Kind: podkey.GroupKind, Name: group}, func(key string) string { return pod.Labels[key] })
		}
		return podkey.WithRole(found, role)
	}
	return resolver
}

// ownerOf reads the object that holds a pod's annotations and template, whatever its history
// is kept under: its Deployment or CronJob, or else its own controller.
func (s *Sizer) ownerOf(ctx context.Context, pod *corev1.Pod, workload recommender.Workload) (owner, error) {
	ref := metav1.GetControllerOfNoCopy(pod)
	switch {
	case ref == nil:
		return unknownOwner(), nil
	case ownsOwners(workload):
		return s.workloadOwner(ctx, podkey.WithoutRole(workload))
	}
	direct, err := s.workloadOwner(ctx, ownerKey(pod, ref))
	if err != nil {
		return direct, err
	}
	return s.ownerAbove(ctx, pod, direct)
}

// ownerAbove returns the Deployment or CronJob that controls an owner, or else that owner.
func (s *Sizer) ownerAbove(ctx context.Context, pod *corev1.Pod, direct owner) (owner, error) {
	if ref := metav1.GetControllerOfNoCopy(direct.meta); ref != nil && ownsOwners(ownerKey(pod, ref)) {
		return s.workloadOwner(ctx, ownerKey(pod, ref))
	}
	return direct, nil
}

func ownsOwners(w recommender.Workload) bool { return w.Kind == "Deployment" || w.Kind == "CronJob" }

func ownerKey(pod *corev1.Pod, ref *metav1.OwnerReference) recommender.Workload {
	return recommender.NewWorkload(pod.Namespace, podkey.APIGroup(ref.APIVersion), ref.Kind, ref.Name)
}

func (s *Sizer) workloadOwner(ctx context.Context, workload recommender.Workload) (owner, error) {
	o, err := s.owner(ctx, workload)
	switch {
	case err == nil:
		return o, nil
	case !apierrors.IsNotFound(err):
		return o, fmt.Errorf("%s: %w", workload, err)
	case s.config.Partial:
		return unknownOwner(), nil
	}
	return o, fmt.Errorf("%s: %w", workload, ErrOwnerNotFound)
}
