package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/internal/testenv"
)

// manifests holds the text of objects by "Kind/name", with their fields in order.
type manifests map[string]string

func manifestsOf(t *testing.T, resources []*resource.Resource) manifests {
	all := manifests{}
	for _, r := range resources {
		text, err := r.AsYAML()
		require.NoError(t, err)
		all[r.GetKind()+"/"+r.GetName()] = string(text)
	}
	return all
}

func render(t *testing.T, flags ...string) manifests {
	text, err := testbed.Helm(t, append([]string{"template", home, testbed.Chart(), "--namespace=" + home, "--set=image=podfit-controller:latest"}, flags...)...)
	require.NoError(t, err)
	resources, err := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes([]byte(text))
	require.NoError(t, err)
	return manifestsOf(t, resources)
}

func decode[T any](t *testing.T, all manifests, key string) (object T) {
	require.Contains(t, all, key)
	require.NoError(t, yaml.Unmarshal([]byte(all[key]), &object))
	return object
}

func TestEachKustomizationIsTheChartWithSomeValues(t *testing.T) {
	for folder, values := range map[string]string{
		"../config":         "--set=certManager=true",
		"../overlays/large": "--values=" + testbed.Chart("large.yaml"),
		"../overlays/vpa":   "--set=vpaRecommender=podfit",
	} {
		shipped := manifestsOf(t, kustomize(t, folder))
		delete(shipped, "Namespace/"+home) // Helm makes it with --create-namespace
		assert.Equal(t, render(t, "--set=certManager=true", values), shipped, "%s; run make manifests", folder)
	}
}

func TestTheChartNamesTheValueThatIsWrong(t *testing.T) {
	for value, words := range map[string]string{
		"image=":                       "set image",
		"certmanager=true":             "certmanager",
		"monitoring.alert=true":        "alert",
		"policy.mode=report":           "policy",
		"namespaces=shop":              "namespaces",
		"extraArgs={cool-down=1h}":     "extraArgs",
		"monitoring.labels.enabled=1":  "labels",
		"prometheus.httpConfig=secret": "httpConfig",
	} {
		_, err := testbed.Helm(t, "template", testbed.Chart(), "--set=image=podfit-controller", "--set="+value)
		assert.ErrorContains(t, err, words, value)
	}
}

// chartWithEveryValue leaves out the kinds of other operators, whose definitions are not at hand.
func (w *world) chartWithEveryValue(t *testing.T) {
	namespace := w.Namespace(t)
	const policy = "# YAML 1.1 would make false of this.\nmode: off\n"
	all := render(t, "--namespace="+namespace, "--set-file=policy="+testbed.WriteFile(t, []byte(policy)), "--values="+testbed.WriteFile(t, []byte(`
imagePullSecrets: [{name: registry}]
namespaces: [shop, "123"]
postgresSecret: database
prometheus: {url: "http://prometheus:9090", matcher: 'cluster="a", zone=~"b: #c"', httpConfigSecret: login}
vpaRecommender: default
extraArgs: [--cool-down=1h]
monitoring: {dashboard: true, labels: {release: stack}}
replicas: 3
priorityClassName: system-cluster-critical
nodeSelector: {pool: system}
tolerations: [{operator: Exists}]
affinity: {podAntiAffinity: {}}
podAnnotations: {prometheus.io/port: "8080"}`)))
	for key, text := range all {
		err := w.admin.Create(t.Context(), fromYAML(t, text), client.DryRunAll)
		assert.NoError(t, client.IgnoreAlreadyExists(err), key) // the API server validates first
		assert.NotContains(t, text, "namespace: "+home+"\n", key)
	}
	assert.NotContains(t, all, "PriorityClass/podfit")
	assert.Equal(t, policy, decode[corev1.ConfigMap](t, all, "ConfigMap/podfit-policy").Data["policy.yaml"])
	hook := decode[admissionv1.MutatingWebhookConfiguration](t, all, "MutatingWebhookConfiguration/podfit").Webhooks[0]
	assert.Equal(t, []string{"shop", "123"}, hook.NamespaceSelector.MatchExpressions[1].Values)

	args := decode[appsv1.Deployment](t, all, "Deployment/podfit").Spec.Template.Spec.Containers[0].Args
	assert.Subset(t, args, []string{"--storage=postgres", "--namespaces=shop,123", `--prometheus-matcher=cluster="a", zone=~"b: #c"`, "--cool-down=1h"})
	program, err := os.Executable()
	require.NoError(t, err)
	command := testbed.Command(program, append(args, "-h")...) // it fails on an unknown flag before it comes to -h
	command.Env = append(os.Environ(), asController+"=1")
	output, err := command.CombinedOutput()
	assert.NoError(t, err, "%s", output)
}

func TestTheServiceMonitorFindsTheMetricsPort(t *testing.T) {
	all := render(t, "--set=monitoring.serviceMonitor=true")
	service := decode[corev1.Service](t, all, "Service/podfit")
	monitor := decode[struct {
		Spec struct {
			Selector  struct{ MatchLabels map[string]string }
			Endpoints []struct{ Port string }
		}
	}](t, all, "ServiceMonitor/podfit").Spec

	assert.Equal(t, service.Labels, monitor.Selector.MatchLabels)
	assert.True(t, slices.ContainsFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
		return port.Name == monitor.Endpoints[0].Port && port.TargetPort.StrVal == "metrics"
	}))
}

// alertRules returns the rule file that the Prometheus operator makes of the chart's PrometheusRule.
func alertRules(t *testing.T) []byte {
	rule := fromYAML(t, render(t, "--set=monitoring.alerts=true")["PrometheusRule/podfit"])
	text, err := yaml.Marshal(rule.Object["spec"])
	require.NoError(t, err)
	return text
}

func TestPromtoolPassesATestOfEachAlert(t *testing.T) {
	promtool := testenv.Program(t, "promtool", "Prometheus")
	rules, folder := alertRules(t), t.TempDir()
	tests, err := os.ReadFile(testbed.Chart("alerts_test.yaml"))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "alerts.yaml"), rules, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "tests.yaml"), tests, 0o600))

	output, err := testbed.Command(promtool, "test", "rules", filepath.Join(folder, "tests.yaml")).CombinedOutput()
	assert.NoError(t, err, "%s", output)
	for _, alert := range regexp.MustCompile(`Podfit[A-Z]\w+`).FindAllString(string(rules), -1) {
		assert.True(t, strings.Contains(string(tests), "- alertname: "+alert+"\n"), "no test makes %s fire", alert) //nolint:testifylint // Contains would print the whole file.
	}
}
