package target_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

func fleet() []corev1.Node {
	gpu := newNode("g1", "cpu=96 memory=768Gi", map[string]string{instanceType: "gpu", "pool": "ml"})
	gpu.Spec.Taints = []corev1.Taint{{Key: "gpu", Value: "yes", Effect: corev1.TaintEffectNoSchedule}}
	large := newNode("l1", "cpu=64 memory=256Gi", map[string]string{instanceType: "large", "pool": "web", "generation": "7"})
	large.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}}
	return []corev1.Node{
		newNode("s1", "cpu=2 memory=8Gi", map[string]string{instanceType: "small", "pool": "web", "generation": "5"}),
		large, gpu,
		newNode("o1", "cpu=4 memory=16Gi", map[string]string{corev1.LabelInstanceType: "old"}),
		newNode("b1", "cpu=8 memory=32Gi", nil),
	}
}

type term = corev1.NodeSelectorTerm

func needs(key string, operator corev1.NodeSelectorOperator, values ...string) term {
	return term{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: operator, Values: values}}}
}

func named(node string) term {
	return term{MatchFields: needs("metadata.name", "In", node).MatchExpressions}
}

func requiring(terms ...term) corev1.PodSpec {
	return corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms},
	}}}
}

func placed(kind string, spec corev1.PodSpec) *corev1.Pod {
	pod := podOf("apps/v1", kind, "agent")
	spec.Containers = pod.Spec.Containers
	pod.Spec = spec
	return pod
}

func classes(resolved target.Target) string {
	var names []string
	for _, node := range resolved.Nodes {
		names = append(names, node.Class)
	}
	return strings.Join(names, " ")
}

func TestClassesBeforeScheduling(t *testing.T) {
	narrowed := requiring(needs(instanceType, "In", "small", "large"))
	narrowed.NodeSelector = map[string]string{instanceType: "small"}
	for name, c := range map[string]struct {
		spec        corev1.PodSpec
		want, cores string
	}{
		"nodeName":                      {corev1.PodSpec{NodeName: "s1"}, "small", "1900m"},
		"the beta label":                {corev1.PodSpec{NodeName: "o1"}, "old", "3900m"},
		"size, without labels":          {corev1.PodSpec{NodeName: "b1"}, "8cpu-32Gi", "7900m"},
		"a node that is not cached":     {corev1.PodSpec{NodeName: "new"}, "", "0"},
		"a DaemonSet's matchFields":     {requiring(named("g1")), "gpu", "95900m"},
		"either of two nodes":           {requiring(named("s1"), named("o1")), "old small", "3900m"},
		"nodeSelector":                  {corev1.PodSpec{NodeSelector: map[string]string{instanceType: "large"}}, "large", "63900m"},
		"another label":                 {corev1.PodSpec{NodeSelector: map[string]string{"pool": "web"}}, "large small", "63900m"},
		"a selector within an affinity": {narrowed, "small", "1900m"},
		"a class without nodes":         {requiring(needs(instanceType, "In", "small", "huge")), "huge small", "0"},
		"NotIn":                         {requiring(needs(instanceType, "NotIn", "large")), "8cpu-32Gi old small", "7900m"},
		"Exists":                        {requiring(needs("pool", "Exists")), "large small", "63900m"},
		"DoesNotExist":                  {requiring(needs("pool", "DoesNotExist")), "8cpu-32Gi old", "7900m"},
		"Gt":                            {requiring(needs("generation", "Gt", "5")), "large", "63900m"},
		"Lt":                            {requiring(needs("generation", "Lt", "7")), "small", "1900m"},
		"no node at all":                {requiring(needs("pool", "In", "none")), "", "0"},
		"anywhere but tainted nodes":    {corev1.PodSpec{}, "8cpu-32Gi large old small", "63900m"},
		"a tolerated taint":             {corev1.PodSpec{Tolerations: []corev1.Toleration{{Key: "gpu", Value: "yes"}}}, "8cpu-32Gi gpu large old small", "95900m"},
	} {
		t.Run(name, func(t *testing.T) {
			resolved := resolve(t, newResolver(nil, fleet()...), placed("StatefulSet", c.spec))
			assert.Equal(t, c.want, classes(resolved))
			assert.Equal(t, c.cores, resolved.Allocatable.Cpu().String())
		})
	}
}

func TestNodeSizeIsItsCapacity(t *testing.T) {
	resolved := resolve(t, newResolver(nil, fleet()...), placed("DaemonSet", requiring(named("s1"))))
	assert.Equal(t, recommender.Node{Name: "s1", Class: "small", CPU: 2, Memory: 8 << 30}, resolved.Node())
}

func TestClassLabelsAreConfigurable(t *testing.T) {
	resolver := newResolver(nil, fleet()...)
	resolver.Classifier.Labels = []string{"pool"}
	resolved := resolve(t, resolver, placed("StatefulSet", requiring(needs("pool", "In", "web"))))
	assert.Equal(t, recommender.Node{Class: "web", ClassLabels: "pool", CPU: 64, Memory: 256 << 30}, resolved.Node())

	spec := requiring(needs("gpu", "In", "a100", "h100"))
	resolver = &target.Resolver{Classifier: recommender.Classifier{Labels: []string{"pool", "gpu"}}}
	assert.Empty(t, classes(resolve(t, resolver, placed("StatefulSet", spec))), "half of a class names none")
	spec.NodeSelector = map[string]string{"pool": "ml"}
	assert.Equal(t, "ml,a100 ml,h100", classes(resolve(t, resolver, placed("StatefulSet", spec))))
}

func TestQueuedJobIsSizedForItsFlavorBeforeAdmission(t *testing.T) {
	resolver := newResolver(nil, fleet()...)
	resolver.NodeLabels = func(*corev1.Pod) map[string]string { return map[string]string{"generation": "7"} }
	assert.Equal(t, "large", classes(resolve(t, resolver, podOf("kubeflow.org/v2beta1", "MPIJob", "train"))))
}

func TestFailedNodeLookUpIsAnError(t *testing.T) {
	down := errors.New("cache is down")
	resolver := target.Resolver{
		Node:  func(context.Context, string) (*corev1.Node, error) { return nil, down },
		Nodes: func(context.Context) ([]corev1.Node, error) { return nil, down },
	}
	for _, spec := range []corev1.PodSpec{{}, {NodeName: "s1"}} {
		_, err := resolver.Resolve(t.Context(), placed("DaemonSet", spec))
		assert.ErrorIs(t, err, down)
	}
}

// observeFleet runs a workload at 100Mi on 19 small nodes, and at 1.5Gi on one large one.
func observeFleet(t *testing.T, kind string) (*recommender.Recommender, *target.Resolver) {
	nodes := append(fleet(), newNode("h1", "cpu=192 memory=768Gi", map[string]string{instanceType: "huge"}))
	usage := map[string]string{"l1": "memory=1.5Gi"}
	for i := range 19 {
		node := newNode(fmt.Sprint("small-", i), "cpu=2 memory=8Gi", map[string]string{instanceType: "small"})
		nodes, usage[node.Name] = append(nodes, node), "memory=100Mi"
	}
	rec, resolver := newRecommender(t), newResolver(nil, nodes...)
	for _, node := range nodes {
		if used, runs := usage[node.Name]; runs {
			pod := placed(kind, corev1.PodSpec{NodeName: node.Name})
			pod.Name = "agent-" + node.Name
			observe(t, rec, resolver, pod, used)
		}
	}
	return rec, resolver
}

func TestDaemonSetGetsOneSizePerClass(t *testing.T) {
	rec, resolver := observeFleet(t, "DaemonSet")
	on := func(node string) recommender.Estimate {
		return recommend(t, rec, resolver, placed("DaemonSet", requiring(named(node)))).Memory
	}
	requireSizedFor(t, 100*mi, on("s1"))
	requireSizedFor(t, 1536*mi, on("l1"))
	assert.Greater(t, on("h1").Target, on("l1").Target, "a larger class without history is predicted")
}

func TestSeveralClassesAreSizedForTheMostDemanding(t *testing.T) {
	rec, resolver := observeFleet(t, "StatefulSet")
	among := func(classes ...string) recommender.Estimate {
		return recommend(t, rec, resolver, placed("StatefulSet", requiring(needs(instanceType, "In", classes...)))).Memory
	}
	requireSizedFor(t, 100*mi, among("small"))
	requireSizedFor(t, 1536*mi, among("small", "large"))
	assert.Greater(t, among("small", "huge").Target, among("large").Target)

	anywhere := recommend(t, rec, resolver, placed("StatefulSet", corev1.PodSpec{})).Memory
	requireSizedFor(t, 1536*mi, anywhere)
	assert.Less(t, anywhere.Target, among("huge").Target, "a pod that may go anywhere pays for no prediction")
}

func TestAdviceCoversSidecarsButNotInitContainers(t *testing.T) {
	pod := podOf("apps/v1", "StatefulSet", "db")
	pod.Spec.InitContainers = []corev1.Container{podtest.Sidecar("proxy", "", ""), podtest.Container("setup", "", "")}
	resolved := resolve(t, new(target.Resolver), pod)
	advice := resolved.Recommend(newRecommender(t), pod)
	require.Len(t, advice.Containers, 2)
	assert.Equal(t, []string{"proxy", "app"}, []string{advice.Containers[0].Name, advice.Containers[1].Name})
}

func TestLargestNodeDoesNotDependOnTheOrderOfTheList(t *testing.T) {
	twin := newNode("l0", "cpu=64 memory=256Gi", map[string]string{instanceType: "large"})
	for _, nodes := range [][]corev1.Node{append(fleet(), twin), append([]corev1.Node{twin}, fleet()...)} {
		resolver := newResolver(nil, nodes...)
		assert.Equal(t, "l0", resolve(t, resolver, placed("StatefulSet", corev1.PodSpec{})).LargestNode)
		assert.Equal(t, "s1", resolve(t, resolver, placed("DaemonSet", requiring(named("s1")))).LargestNode)
		assert.Empty(t, resolve(t, resolver, placed("StatefulSet", requiring(needs(instanceType, "In", "small", "huge")))).LargestNode)
	}
}

func TestDescribeGivesTheNodeThatAPodResolvesTo(t *testing.T) {
	resolver := newResolver(nil, fleet()...)
	resolved := resolve(t, resolver, placed("DaemonSet", requiring(named("s1"))))
	assert.Equal(t, resolved.Node(), resolver.Describe(&fleet()[0]))
}

func TestTolerationsCompareNumbers(t *testing.T) {
	node := newNode("s1", "cpu=2 memory=8Gi", nil)
	node.Spec.Taints = []corev1.Taint{{Key: "sla", Value: "950", Effect: corev1.TaintEffectNoSchedule}}
	for toleration, tolerated := range map[corev1.Toleration]bool{
		{Key: "sla", Operator: "Gt", Value: "900"}:  true,
		{Key: "sla", Operator: "Gt", Value: "950"}:  false,
		{Key: "sla", Operator: "Gt", Value: "0900"}: false,
		{Key: "sla", Operator: "Lt", Value: "990"}:  true,
		{Key: "sla", Operator: "Lt", Value: "900"}:  false,
		{Key: "sla", Operator: "Near"}:              false,
		{Key: "sla", Operator: "Exists"}:            true,
	} {
		pod := placed("StatefulSet", corev1.PodSpec{Tolerations: []corev1.Toleration{toleration}})
		assert.Equal(t, tolerated, len(resolve(t, newResolver(nil, node), pod).Nodes) == 1, "%+v", toleration)
	}
}

func TestOnlyNodesWithThePodsExtendedResourcesCount(t *testing.T) {
	plain := newNode("p1", "cpu=8 memory=32Gi", map[string]string{instanceType: "plain"})
	one := newNode("g1", "cpu=16 memory=128Gi nvidia.com/gpu=1", map[string]string{instanceType: "one"})
	one.Spec.Taints = []corev1.Taint{{Key: "team", Effect: corev1.TaintEffectNoSchedule}}
	eight := newNode("g8", "cpu=96 memory=768Gi nvidia.com/gpu=8", map[string]string{instanceType: "eight"})
	eight.Spec.Taints = []corev1.Taint{{Key: "nvidia.com/gpu", Effect: corev1.TaintEffectNoSchedule}}

	pod := placed("StatefulSet", corev1.PodSpec{})
	pod.Spec.Containers[0].Resources.Limits = podtest.List("nvidia.com/gpu=1")
	rec, ran := newRecommender(t), pod.DeepCopy()
	ran.Spec.NodeName = "g1"
	observe(t, rec, newResolver(nil, one), ran, "memory=60Gi")

	for want, nodes := range map[string][]corev1.Node{"one": {plain, one}, "eight": {plain, one, eight}, "": {plain}} {
		resolved := resolve(t, newResolver(nil, nodes...), pod)
		assert.Equal(t, want, classes(resolved))
		assert.NotEqual(t, "32Gi", resolved.Allocatable.Memory().String())
		assert.GreaterOrEqual(t, resolved.Recommend(rec, pod).Containers[0].Memory.Target, float64(60<<30))
	}

	pod.Spec.Containers = append(pod.Spec.Containers, podtest.Container("second", "", "nvidia.com/gpu=1"))
	assert.Empty(t, classes(resolve(t, newResolver(nil, plain, one), pod)), "the containers need two together")
}

func TestNodeWithAnAcceleratorIsOfTheGPUFamily(t *testing.T) {
	for resource, family := range map[string]string{
		"nvidia.com/gpu=1": "gpu", "nvidia.com/mig-1g.5gb=7": "gpu", "google.com/tpu=4": "gpu", "aws.amazon.com/neuron=1": "gpu",
		"nvidia.com/gpu=0": "", "vpc.amazonaws.com/pod-eni=9": "", "example.com/output=1": "", "hugepages-2Mi=1Gi": "",
	} {
		node := newNode("n1", "cpu=2 memory=8Gi "+resource, nil)
		assert.Equal(t, family, new(target.Resolver).Describe(&node).Family, resource)
	}
}

func TestOperatingSystemIsTheNodesOrTheSelectedOne(t *testing.T) {
	windows := map[string]string{corev1.LabelOSStable: "windows"}
	resolver := newResolver(nil, newNode("w1", "cpu=2 memory=8Gi", windows))
	for _, spec := range []corev1.PodSpec{{NodeName: "w1"}, {NodeSelector: windows}, requiring(needs(corev1.LabelOSStable, "In", "windows"))} {
		assert.Equal(t, "windows", resolve(t, resolver, placed("StatefulSet", spec)).OS)
	}
	assert.Empty(t, resolve(t, resolver, placed("StatefulSet", corev1.PodSpec{})).OS)
}

func TestCanRunOnFollowsSelectorsAndTaints(t *testing.T) {
	for want, spec := range map[string]corev1.PodSpec{
		"s1 l1 o1 b1": {},
		"s1 l1":       {NodeSelector: map[string]string{"pool": "web"}},
		"o1":          {NodeName: "o1"},
		"g1":          {NodeSelector: map[string]string{"pool": "ml"}, Tolerations: []corev1.Toleration{{Operator: "Exists"}}},
	} {
		var names []string
		for _, node := range fleet() {
			if new(target.Resolver).CanRunOn(placed("DaemonSet", spec), &node) {
				names = append(names, node.Name)
			}
		}
		assert.Equal(t, want, strings.Join(names, " "))
	}
}
