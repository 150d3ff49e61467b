package conformance

import (
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/target"
)

// Few keys and values make matches likely. The taints under node.kubernetes.io/ are left out, since podfit takes them for passing.
var (
	names   = rapid.SampledFrom([]string{"n1", "n2"})
	keys    = rapid.SampledFrom([]string{"pool", "size"})
	values  = rapid.SampledFrom([]string{"", "web", "2", "02", "10"})
	effects = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule}
)

func upTo[T any](most int, draw func(*rapid.T) T) *rapid.Generator[[]T] {
	return rapid.SliceOfN(rapid.Custom(draw), 0, most)
}

func drawNode(t *rapid.T) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: names.Draw(t, "name"), Labels: rapid.MapOfN(keys, values, 0, 2).Draw(t, "labels")},
		Spec: corev1.NodeSpec{Taints: upTo(2, func(t *rapid.T) corev1.Taint {
			return corev1.Taint{Key: keys.Draw(t, "key"), Value: values.Draw(t, "value"), Effect: rapid.SampledFrom(effects).Draw(t, "effect")}
		}).Draw(t, "taints")},
	}
}

func drawToleration(t *rapid.T) corev1.Toleration {
	toleration := corev1.Toleration{
		Key:      keys.Draw(t, "key"),
		Operator: rapid.SampledFrom([]corev1.TolerationOperator{"", "Equal", "Exists", "Gt", "Lt"}).Draw(t, "operator"),
		Effect:   rapid.SampledFrom(append([]corev1.TaintEffect{""}, effects...)).Draw(t, "effect"),
	}
	if toleration.Operator != corev1.TolerationOpExists {
		toleration.Value = values.Draw(t, "value")
	} else if rapid.Bool().Draw(t, "any key") {
		toleration.Key = ""
	}
	return toleration
}

func drawExpression(t *rapid.T) corev1.NodeSelectorRequirement {
	need := corev1.NodeSelectorRequirement{
		Key:      keys.Draw(t, "key"),
		Operator: rapid.SampledFrom([]corev1.NodeSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}).Draw(t, "operator"),
	}
	switch need.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		need.Values = rapid.SliceOfN(values, 1, 3).Draw(t, "values")
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		need.Values = []string{values.Draw(t, "value")}
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
	}
	return need
}

func drawTerm(t *rapid.T) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{
		MatchExpressions: upTo(2, drawExpression).Draw(t, "expressions"),
		MatchFields: upTo(1, func(t *rapid.T) corev1.NodeSelectorRequirement {
			operator := rapid.SampledFrom([]corev1.NodeSelectorOperator{"In", "NotIn"}).Draw(t, "operator")
			return corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: operator, Values: []string{names.Draw(t, "name")}}
		}).Draw(t, "fields"),
	}
}

func drawPlacement(t *rapid.T) *corev1.Pod {
	spec := corev1.PodSpec{NodeSelector: rapid.MapOfN(keys, values, 0, 1).Draw(t, "selector"), Tolerations: upTo(3, drawToleration).Draw(t, "tolerations")}
	if terms := upTo(2, drawTerm).Draw(t, "terms"); len(terms) > 0 {
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: terms},
		}}
	}
	return &corev1.Pod{Spec: spec}
}

func schedulerAllows(pod *corev1.Pod, node *corev1.Node) bool {
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node) // the scheduler too passes over a term that it cannot read
	_, repelled := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, pod.Spec.Tolerations,
		func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, true)
	return selected && !repelled
}

func TestAPodCanRunWhereTheSchedulerWouldPutIt(t *testing.T) {
	verdicts := map[bool]int{}
	rapid.Check(t, func(t *rapid.T) {
		nodes := rapid.SliceOfN(rapid.Custom(drawNode), 15, 15).Draw(t, "nodes")
		for _, pod := range rapid.SliceOfN(rapid.Custom(drawPlacement), 15, 15).Draw(t, "pods") {
			for _, node := range nodes {
				want := schedulerAllows(pod, node)
				require.Equal(t, want, new(target.Resolver).CanRunOn(pod, node), "%v on %v", pod, node)
				verdicts[want]++
			}
		}
	})
	assert.Greater(t, min(verdicts[true], verdicts[false]), 1000, "both answers should be common")
}
