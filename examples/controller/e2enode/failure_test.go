package e2enode

import (
	"context"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/target/sizer"
)

func (s scenario) requireMemoryRequestAtLimit() {
	meta := metav1.ObjectMeta{Name: s.namespace}
	s.create(&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.namespace}},
			ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}}},
		},
		Validations: []admissionv1.Validation{{Expression: "object.spec.containers.all(c, c.resources.requests.memory == c.resources.limits.memory)"}},
	}}, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}})
}

func refusedByPolicy(s scenario) {
	s.requireMemoryRequestAtLimit()
	app := s.deployment("create", "cpu=20m memory=256Mi", "memory=256Mi", "-memory=24")
	app.Spec.Replicas = new(int32(2))
	s.create(app)
	s.awaitAllReady(2)
	s.awaitTargets()

	for _, pod := range s.replacePods() {
		assert.Equal(s.t, 256, memoryRequest(&pod))
	}
	assert.Contains(s.t, s.events(s.t, "reason=FailedCreate"), "ValidatingAdmissionPolicy")
	s.awaitWarning(sizer.WarningRefused, "refused")
}

// raiseLimit runs a workload that is killed at its template's 100Mi, until podfit has raised that.
func (s scenario) raiseLimit() *appsv1.Deployment {
	app := s.deployment("in-place", "cpu=20m memory=100Mi", "memory=100Mi", "-memory=60")
	app.Annotations[policyKey] = "cpu: {min: 30m}"
	s.create(app)
	pod := s.awaitReady()
	require.Error(s.t, tell(pod, "/grow/50"))
	eventually(s.t, func(c *assert.CollectT) { s.assertOneStep(c, pod) })
	s.awaitWarning(sizer.WarningTemplateTooSmall, "memory limit")
	return app
}

func typoInPolicy(s scenario) {
	app := s.raiseLimit()
	s.awaitTargets()
	s.annotate(app, policyKey, "cpu: {mni: 50m}")
	s.awaitWarning(sizer.WarningInvalidAnnotation, "mni")
	time.Sleep(4 * saveInterval) // the other replica's webhook learns of the kill from the store

	pod := s.replacePod()
	s.assertOneStep(s.t, pod)
	assert.Equal(s.t, 30, s.sizeOf(s.t, pod).CPURequest, "the last good policy holds")
	s.awaitWarning(sizer.WarningTemplateTooSmall, "memory limit")
}

func pausedAfterRaise(s scenario) {
	s.raiseLimit()
	pause := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: "podfit-pause"}}
	s.create(pause)
	s.t.Cleanup(func() { assert.NoError(s.t, s.admin.Delete(context.Background(), pause)) })
	eventually(s.t, func(c *assert.CollectT) { assert.True(c, s.status(c).Paused) })

	pod := s.replacePod()
	assert.Equal(s.t, 100, s.sizeOf(s.t, pod).MemoryLimit)
	s.awaitEvent("reason=TemplateTooSmall,involvedObject.name=" + pod.Name)
	s.awaitWarning(sizer.WarningTemplateTooSmall, "memory limit")
}
