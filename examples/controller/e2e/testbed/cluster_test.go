package testbed_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
)

func TestClusterRunsControllersSchedulerAndRBAC(t *testing.T) {
	cluster := testbed.StartCluster(t)
	namespace := cluster.Namespace(t)
	admin, err := client.New(cluster.Config, client.Options{})
	require.NoError(t, err)

	require.NoError(t, admin.Create(t.Context(), &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "job"},
		Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: corev1.PodSpec{
			RestartPolicy: corev1.RestartPolicyNever,
			Containers:    []corev1.Container{{Name: "app", Image: "app"}},
		}}},
	}))
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		var pods corev1.PodList
		require.NoError(c, admin.List(t.Context(), &pods, client.InNamespace(namespace)))
		require.Len(c, pods.Items, 1)
		require.Len(c, pods.Items[0].Status.Conditions, 1)
		assert.Equal(c, corev1.PodReasonUnschedulable, pods.Items[0].Status.Conditions[0].Reason)
	}, time.Minute, 100*time.Millisecond)

	restricted, err := client.New(cluster.ConfigFor(t, namespace, "default"), client.Options{})
	require.NoError(t, err)
	err = restricted.List(t.Context(), &corev1.PodList{})
	assert.True(t, apierrors.IsForbidden(err), "got %v", err)
}
