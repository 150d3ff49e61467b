package sizer_test

import (
	"cmp"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/target/sizer"
)

// layers is what is said of the StatefulSet db, at each level.
type layers struct {
	namespace, file                string
	namespaceMode, namespacePolicy string
	mode, policy                   string
}

func (l layers) apply(w *world) *corev1.Pod {
	w.set.Namespace = cmp.Or(l.namespace, "shop")
	w.set.Annotations = map[string]string{sizer.ModeAnnotation: l.mode, sizer.PolicyAnnotation: l.policy}
	w.cluster.Set(w.set, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: w.set.Namespace, Annotations: map[string]string{sizer.ModeAnnotation: l.namespaceMode, sizer.PolicyAnnotation: l.namespacePolicy},
	}})
	file, err := sizer.ParseClusterPolicy([]byte(cmp.Or(l.file, "{}")))
	require.NoError(w, err)
	w.sizer.SetClusterPolicy(file)
	pod := w.newPod()
	pod.Namespace = w.set.Namespace
	return pod
}

func layeredWorld(t *testing.T) *world {
	w := newWorld(t, learning(t), app("cpu=1 memory=1Gi", ""))
	w.config.ReadNamespaces, w.config.SystemNamespaces = true, []string{"podfit"}
	w.elect()
	return w
}

func TestTheNarrowestModeCounts(t *testing.T) {
	for name, test := range map[string]struct {
		layers
		want sizer.Mode
	}{
		"none":                           {layers{}, ""},
		"the cluster's":                  {layers{file: "mode: report"}, "report"},
		"an entry's over the cluster's":  {layers{file: "{mode: report, workloads: [{kind: StatefulSet, mode: create}]}"}, "create"},
		"a namespace over a kind":        {layers{file: "workloads: [{namespace: shop, mode: auto}, {kind: StatefulSet, mode: create}]"}, "auto"},
		"an entry without a mode":        {layers{file: "{mode: report, workloads: [{name: db, policy: {}}]}"}, "report"},
		"the namespace's over the file":  {layers{file: "workloads: [{namespace: shop, mode: report}]", namespaceMode: "auto"}, "auto"},
		"a namespace that opts out":      {layers{file: "mode: auto", namespaceMode: "off"}, ""},
		"its name over its namespace":    {layers{file: "workloads: [{name: db, mode: off}]", namespaceMode: "auto"}, ""},
		"its own over all":               {layers{file: "workloads: [{name: db, mode: auto}]", namespaceMode: "auto", mode: "restore"}, "restore"},
		"a system namespace":             {layers{namespace: "kube-system", file: "{mode: auto, workloads: [{kind: StatefulSet, mode: auto}, {name: db, mode: auto}]}"}, ""},
		"one that the caller adds":       {layers{namespace: "podfit", file: "mode: auto"}, ""},
		"one that is named":              {layers{namespace: "kube-system", file: "workloads: [{namespace: kube-system, mode: report}]"}, "report"},
		"one that has an annotation":     {layers{namespace: "kube-system", file: "mode: auto", namespaceMode: "report"}, "report"},
		"a typo where it does not count": {layers{namespaceMode: "atuo", mode: "create"}, "create"},
	} {
		w := layeredWorld(t)
		subject, err := w.sizer.Resolve(t.Context(), test.apply(w))
		if test.want == "" {
			require.ErrorIs(t, err, sizer.ErrNotOptedIn, name)
		} else {
			require.NoError(t, err, name)
			assert.Equal(t, test.want, subject.Mode, name)
		}
	}
}

func TestPoliciesAreLayeredFieldByField(t *testing.T) {
	const final = "{mode: auto, final: true, cpu: {min: 50m, max: 2}, memory: {maxNodePercent: 25, maxTemplate: true}}"
	for name, test := range map[string]struct {
		layers
		want string
	}{
		"every level": {layers{
			file:            "{mode: auto, cpu: {min: 50m, max: 1}, workloads: [{name: db, policy: {memory: {risk: low}}}]}",
			namespacePolicy: "{cpu: {max: 4, marginPercent: 5}, memory: {risk: high}}", policy: "cpu: {marginPercent: 9}",
		}, `{"cpu": {"min": "50m", "max": "4", "marginPercent": 9}, "memory": {"risk": "low"}}`},
		"final bounds are not widened": {layers{
			file: final, namespacePolicy: "cpu: {min: 10m, max: 8}", policy: "memory: {maxNodePercent: 90, maxTemplate: false, risk: low}",
		}, `{"cpu": {"min": "50m", "max": "2"}, "memory": {"maxNodePercent": 25, "maxTemplate": true, "risk": "low"}}`},
		"final bounds may be narrowed": {layers{file: final, policy: "{cpu: {min: 100m, max: 1}, memory: {maxNodePercent: 10}}"},
			`{"cpu": {"min": "100m", "max": "1"}, "memory": {"maxNodePercent": 10, "maxTemplate": true}}`},
		"a maximum under a final minimum": {layers{file: "{mode: auto, final: true, cpu: {min: 50m}}", policy: "cpu: {max: 20m}"}, `{"cpu": {"min": "50m", "max": "50m"}}`},
		"a container is no way around": {layers{file: "{mode: auto, final: true, cpu: {max: 2}}", policy: "containers: [{name: app, cpu: {min: 3, max: 8}}]"},
			`{"cpu": {"max": "2"}, "containers": [{"name": "app", "cpu": {"min": "2", "max": "2"}}]}`},
		"the file makes its own exceptions": {layers{file: "{mode: auto, final: true, cpu: {max: 2}, workloads: [{namespace: shop, policy: {cpu: {max: 6}}}]}", policy: "cpu: {max: 8}"},
			`{"cpu": {"max": "6"}}`},
	} {
		w := layeredWorld(t)
		policy, err := json.Marshal(w.subject(test.apply(w)).Policy)
		require.NoError(t, err)
		assert.JSONEq(t, test.want, string(policy), name)
	}
}

func TestAPodMinimumIsNoWayAroundAFinalMaximum(t *testing.T) {
	w := layeredWorld(t)
	pod := w.start(layers{file: "{mode: auto, final: true, cpu: {max: 2}}", policy: "podMinCPU: 6"}.apply(w))
	w.observe(pod, 8*day, using(0.1, 100))
	assert.Equal(t, "2", w.admit(w.newPod()).Containers[0].Resources.Requests.Cpu().String())
}

func TestATypoInANamespaceKeepsTheLastGoodPolicy(t *testing.T) {
	w := layeredWorld(t)
	w.subject(layers{namespaceMode: "create", namespacePolicy: "cpu: {min: 2}"}.apply(w))

	pod := layers{namespaceMode: "create", namespacePolicy: "cpu: {mni: 3}"}.apply(w)
	assert.Equal(t, "2", w.subject(pod).Policy.CPU.Min.String())
	warnings := w.admit(pod).Warnings
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0].Message, "the namespace's podfit.io/policy")
}

func TestANamespaceThatIsNewerThanTheCacheLeavesThePodAlone(t *testing.T) {
	w := layeredWorld(t)
	_, err := w.sizer.Resolve(t.Context(), w.newPod())
	require.ErrorIs(t, err, sizer.ErrOwnerNotFound)
}

func TestAClusterPolicyNamesItsMisspeltMode(t *testing.T) {
	_, err := sizer.ParseClusterPolicy([]byte("mode: report\nworkloads:\n  - name: db\n    mode: inplace\n"))
	require.ErrorContains(t, err, `workloads[0].mode is "inplace", want`)
	require.ErrorContains(t, err, "line 4")
}
