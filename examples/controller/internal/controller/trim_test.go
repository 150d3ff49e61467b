package controller

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/podfit/podfit/internal/podtest"
)

func TestSiblingsKeepTheirOwnSizesAndLabels(t *testing.T) {
	trimmer := new(trimmer)
	for _, requests := range []string{"", "cpu=1", "memory=1", "cpu=1 memory=1", "cpu=1 memory=0", "cpu=1 memory=1 example.com/gpu=1", "cpu=1 memory=1"} {
		pod := podtest.Pod(podtest.Container("app", requests, "cpu=2"))
		pod.Spec.InitContainers = []corev1.Container{podtest.Sidecar("proxy", "cpu=2", requests)}
		pod.OwnerReferences, pod.Labels = podtest.OwnedBy("apps/v1", "ReplicaSet", "web"), map[string]string{"asks": requests}
		want := podtest.Run(pod).DeepCopy()
		pod.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "BULK"}}
		pod.Spec.Volumes = []corev1.Volume{{Name: "bulk"}}

		trimmed, err := trimmer.trim(pod)
		require.NoError(t, err)
		assert.True(t, equality.Semantic.DeepEqual(want, trimmed), "%q gave %v", requests, trimmed)
	}
}
