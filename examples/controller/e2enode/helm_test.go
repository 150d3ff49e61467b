package e2enode

import (
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
)

// The policy names only this namespace, so the other scenarios go on as they were.
func policyByUpgrade(s scenario) {
	app := s.deployment("", "cpu=200m memory=128Mi", "", "-cpu=10 -memory=20")
	app.Annotations = nil
	s.create(app)
	s.awaitReady()
	replicas, certificate := s.installation()

	policy := "workloads: [{namespace: " + s.namespace + ", mode: create, policy: {cpu: {min: 80m}}}]"
	s.helm(s.t, "upgrade", "--reuse-values", "--set-file=policy="+testbed.WriteFile(s.t, []byte(policy)))
	s.awaitTargets()
	assert.Equal(s.t, 80, s.sizeOf(s.t, s.replacePod()).CPURequest)

	replicasNow, certificateNow := s.installation()
	assert.Equal(s.t, replicas, replicasNow)
	assert.Equal(s.t, certificate, certificateNow)
}

// installation returns the controller's pods, and the certificate that the API server trusts.
func (s scenario) installation() (replicas []types.UID, certificate string) {
	for _, pod := range s.pods(s.t, home) {
		replicas = append(replicas, pod.UID)
	}
	hooks, err := s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(s.t.Context(), home, metav1.GetOptions{})
	require.NoError(s.t, err)
	return replicas, string(hooks.Webhooks[0].ClientConfig.CABundle)
}
