package fit_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
)

var (
	list      = podtest.List
	container = podtest.Container
)

func app(requests, limits string) *corev1.Pod { return podtest.Pod(container("app", requests, limits)) }

func twins(requests, limits string) *corev1.Pod {
	return podtest.Pod(container("a", requests, limits), container("b", requests, limits))
}

func with(pod *corev1.Pod, change func(*corev1.Pod)) *corev1.Pod {
	change(pod)
	return pod
}

func quantity(text string) *resource.Quantity { return new(resource.MustParse(text)) }

func limitRange(items ...corev1.LimitRangeItem) []corev1.LimitRange {
	return []corev1.LimitRange{{Spec: corev1.LimitRangeSpec{Limits: items}}}
}

func perContainer(item corev1.LimitRangeItem) fit.Options {
	item.Type = corev1.LimitTypeContainer
	return fit.Options{LimitRanges: limitRange(item)}
}

func perPod(item corev1.LimitRangeItem) fit.Options {
	item.Type = corev1.LimitTypePod
	return fit.Options{LimitRanges: limitRange(item)}
}

func quota(hard, used corev1.ResourceList) []corev1.ResourceQuota {
	return []corev1.ResourceQuota{{Status: corev1.ResourceQuotaStatus{Hard: hard, Used: used}}}
}

func both(policy recommender.ResourcePolicy) *recommender.Policy {
	return &recommender.Policy{CPU: policy, Memory: policy}
}

func hasCause(result *fit.Result, cause fit.Cause) bool {
	return slices.ContainsFunc(result.Reasons, func(r fit.Reason) bool { return r.Cause == cause })
}

// advise gives every container the same targets, apart from ordinary init containers. Beside
// "cpu" and "memory" it takes "oom", "oomLimit", "ceiling", "start" and "cpuStart".
func advise(pod *corev1.Pod, targets string) target.Advice {
	values := list(targets)
	estimate := func(name corev1.ResourceName) recommender.Estimate {
		q, has := values[name]
		if !has {
			return recommender.Estimate{}
		}
		value := q.AsApproximateFloat64()
		return recommender.Estimate{Status: recommender.StatusReady, Lower: value * 0.85, Target: value, Upper: value * 1.2}
	}
	recommendation := recommender.Recommendation{CPU: estimate("cpu"), Memory: estimate("memory")}
	recommendation.Memory.OOMFloor = estimate("oom").Target
	recommendation.Memory.OOMLimit = estimate("oomLimit").Target
	recommendation.Memory.Ceiling = estimate("ceiling").Target
	recommendation.Memory.StartupPeak = estimate("start").Target
	recommendation.CPU.StartupPeak = estimate("cpuStart").Target
	var advice target.Advice
	for container, role := range podspec.Containers(&pod.Spec) {
		if role != podspec.Init {
			advice.Containers = append(advice.Containers, target.ContainerAdvice{Name: container.Name, Recommendation: recommendation})
		}
	}
	return advice
}

// show writes resources as "requests / limits", with commas between containers.
func show(result *fit.Result) string {
	var containers []string
	for _, c := range result.Containers {
		var words []string
		for i, values := range []corev1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
			if i == 1 && len(values) > 0 {
				words = append(words, "/")
			}
			for _, name := range resources {
				if value, has := values[name]; has {
					words = append(words, value.String())
				}
			}
		}
		containers = append(containers, strings.Join(words, " "))
	}
	return strings.Join(containers, ", ")
}

type example struct {
	pod         *corev1.Pod
	targets     string
	initTargets string                      // for the init container "setup"
	mark        func(*recommender.Estimate) // changes the first container's estimates
	policy      *recommender.Policy
	allocatable string
	opts        fit.Options

	want  string
	cause fit.Cause // one that must be given
}

func (e *example) run(t *testing.T, fitPod fitter) fit.Result {
	t.Helper()
	advice := advise(e.pod, e.targets)
	if e.initTargets != "" {
		advice.InitContainers = advise(podtest.Pod(container("setup", "", "")), e.initTargets).Containers
	}
	if e.mark != nil {
		e.mark(&advice.Containers[0].CPU)
		e.mark(&advice.Containers[0].Memory)
	}
	advice.Policy, advice.Target.Allocatable = e.policy, list(e.allocatable)
	result, err := fitPod(e.pod, advice, e.opts)
	require.NoError(t, err)
	assert.Equal(t, e.want, show(&result), "%v", &result)
	if e.cause != "" {
		assert.True(t, hasCause(&result, e.cause), "want %s in: %v", e.cause, &result)
	}
	return result
}

func runAll(t *testing.T, fitPod fitter, examples map[string]example) {
	t.Helper()
	for name, e := range examples {
		t.Run(name, func(t *testing.T) { e.run(t, fitPod) })
	}
}
