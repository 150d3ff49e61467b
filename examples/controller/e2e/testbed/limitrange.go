package testbed

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// CreateLimitRanges gives a namespace its first LimitRanges, and waits until
// the API server enforces them all.
//
// Admission reads them from a cache, which fills in the order of creation. So
// one more range comes last, which binds only volume claims: once that one
// refuses a claim, the others are in force too.
func (c *Cluster) CreateLimitRanges(ctx context.Context, namespace string, limitRanges ...corev1.LimitRange) error {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "probe"}}
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("2Gi")}
	probe := func() error {
		_, err := c.Client.CoreV1().PersistentVolumeClaims(namespace).Create(ctx, claim, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	// While its cache has no range of a namespace, admission reads etcd and keeps the answer.
	// Let that answer be empty, so that a refusal can only come from the cache.
	if err := probe(); err != nil {
		return err
	}

	last := corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "probe"}, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
		Type: corev1.LimitTypePersistentVolumeClaim,
		Max:  corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
	}}}}
	for _, limitRange := range slices.Concat(limitRanges, []corev1.LimitRange{last}) {
		if _, err := c.Client.CoreV1().LimitRanges(namespace).Create(ctx, &limitRange, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(context.Context) (bool, error) {
		err := probe()
		if apierrors.IsForbidden(err) {
			return true, nil
		}
		return false, err
	})
}
