package sizer

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podfit/podfit/internal/podspec"
)

// podLevelOfNewPod returns the pod-level resources that the webhook would see on a new pod from the owner's template.
// Up to Kubernetes 1.36 the API server has completed them by then, and they cap the containers. From 1.37 it
// completes them afterwards, so those of a pod that exists say nothing of what the next may get.
func (p *Subject) podLevelOfNewPod(ctx context.Context) (*corev1.ResourceRequirements, error) {
	if p.owner.template == nil || p.owner.template.Spec.Resources == nil {
		return p.pod.Spec.Resources, nil
	}
	nodes, err := p.ownNodeOrAll(ctx)
	if slices.ContainsFunc(nodes, completesPodLevelLast) {
		return p.owner.template.Spec.Resources, err
	}
	return podspec.PodLevelWithDefaults(&p.pod.Spec), err
}

func (p *Subject) ownNodeOrAll(ctx context.Context) ([]corev1.Node, error) {
	if name := p.pod.Spec.NodeName; name != "" {
		if node, err := p.sizer.node(ctx, name); err == nil {
			return []corev1.Node{*node}, nil
		}
	}
	return p.sizer.nodes(ctx)
}

// completesPodLevelLast goes by a kubelet, which is never newer than its API server.
func completesPodLevelLast(node corev1.Node) bool {
	kubelet, err := version.ParseGeneric(node.Status.NodeInfo.KubeletVersion)
	return err == nil && kubelet.AtLeast(version.MajorMinor(1, 37))
}
