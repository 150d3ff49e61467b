package e2e

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (w *world) clusterPolicy(t *testing.T) {
	const system = "kube-public"
	namespace, file := w.Namespace(t), filepath.Join(t.TempDir(), "podfit.db")
	w.addNode(t, namespace, 8)
	web, agent := deployment(namespace, "web", "", webRequests, ""), deployment(system, "agent", "", webRequests, "")
	agent.Spec.Template.Spec.NodeSelector = web.Spec.Template.Spec.NodeSelector
	w.create(t, web, agent)
	next := sibling(&w.running(t, namespace, 1)[0], &web.Spec.Template)
	w.running(t, system, 1)
	start := func() *replica {
		r := w.startOnFile(t, file, "--namespaces="+namespace+","+system)
		w.routeWebhook(t, r)
		return r
	}
	admits := func(requests string) {
		t.Helper()
		eventually(t, func(c *assert.CollectT) { assertRequests(c, w.admit(c, next), requests) })
	}
	policy := &corev1.ConfigMap{ObjectMeta: named(home, "podfit-policy", ""), Data: map[string]string{"policy.yaml": "{mode: create, cpu: {min: 300m}}"}}
	setPolicy := func(text string) {
		policy.Data["policy.yaml"] = text
		require.NoError(t, w.admin.Update(t.Context(), policy))
	}
	r := start()
	w.create(t, policy)
	t.Cleanup(func() { assert.NoError(t, client.IgnoreNotFound(w.admin.Delete(context.Background(), policy))) })
	w.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) { assert.EqualValues(c, "create", status.Mode) })
	w.metrics.play(t, namespace, steady(webUsage))
	admits("cpu=300m")
	assert.Empty(t, r.metricLines(t, system))

	w.annotate(t, &corev1.Namespace{ObjectMeta: named("", namespace, "")}, policyKey, "{cpu: {min: 200m}, memory: {min: 500Mi}}")
	w.annotate(t, web, policyKey, "memory: {min: 600Mi}")
	admits("cpu=200m memory=600Mi")
	setPolicy("{mode: create, final: true, cpu: {min: 400m}, workloads: [{namespace: " + system + ", mode: report}]}")
	admits("cpu=400m memory=600Mi")
	w.awaitStatus(t, agent, func(c *assert.CollectT, status workloadStatus) { assert.EqualValues(c, "report", status.Mode) })

	setPolicy("{mode: create, cpu: {mni: 500m}}")
	w.awaitEvent(t, home, "InvalidPolicy", `line 1.*mni.*the last good policy holds`)
	assertRequests(t, w.admit(t, next), "cpu=400m")
	r.Stop()
	r = start()
	assertRequests(t, w.admit(t, next), "cpu=400m")
	assert.Equal(t, 1.0, r.gauge(t, "podfit_policy_invalid"))

	// What opts out while there is no controller loses its status too.
	r.Stop()
	require.NoError(t, w.admin.Delete(t.Context(), policy))
	r = start()
	assertRequests(t, w.admit(t, next), webRequests)
	assert.Zero(t, r.gauge(t, "podfit_policy_invalid"))
	for _, workload := range []client.Object{web, agent} {
		eventually(t, func(c *assert.CollectT) {
			require.NoError(c, w.admin.Get(t.Context(), client.ObjectKeyFromObject(workload), workload))
			assert.NotContains(c, workload.GetAnnotations(), statusKey)
		})
	}
}
