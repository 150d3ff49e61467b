package fit_test

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
)

// scenariosPerCheck makes up for the many random pods that their own constraints refuse.
const scenariosPerCheck = 5

type fitter func(*corev1.Pod, target.Advice, fit.Options) (fit.Result, error)

func toJSON[T any](t require.TestingT, value T) string {
	raw, err := json.Marshal(value)
	require.NoError(t, err)
	return string(raw)
}

func patched[T any](t require.TestingT, object *T, patch []byte) *T {
	raw := []byte(toJSON(t, object))
	if patch != nil {
		decoded, err := jsonpatch.DecodePatch(patch)
		require.NoError(t, err)
		raw, err = decoded.Apply(raw)
		require.NoError(t, err)
	}
	out := new(T)
	require.NoError(t, json.Unmarshal(raw, out))
	return out
}

// checkResult returns the patched pod, having checked what holds for any result.
func checkResult(t *rapid.T, pod *corev1.Pod, s *podtest.Scenario, result *fit.Result) *corev1.Pod {
	after, applied := patched(t, pod, result.Patch()), pod.DeepCopy()
	result.Apply(&applied.Spec)
	require.Equal(t, toJSON(t, patched(t, applied, nil)), toJSON(t, after), "the patch and Apply differ")
	effectiveBefore, effectiveAfter := defaulted(pod, s.LimitRanges), defaulted(after, s.LimitRanges)
	for _, container := range slices.Concat(result.Containers, result.InitContainers) {
		require.Equal(t, toJSON(t, patched(t, &container.Resources, nil)), toJSON(t, podspec.Find(&after.Spec, container.Name).Resources))
		was, is := podspec.Find(&effectiveBefore.Spec, container.Name).Resources, podspec.Find(&effectiveAfter.Spec, container.Name).Resources
		all := slices.Concat(s.Advice.Containers, s.Advice.InitContainers)
		i := slices.IndexFunc(all, func(c target.ContainerAdvice) bool { return c.Name == container.Name })
		if i < 0 {
			require.Equal(t, toJSON(t, was), toJSON(t, is), "changed without advice")
			continue
		}
		advice := all[i]
		for name, estimate := range map[corev1.ResourceName]recommender.Estimate{"cpu": advice.CPU, "memory": advice.Memory} {
			request := is.Requests[name]
			if estimate.Status != recommender.StatusReady {
				require.True(t, request.Equal(was.Requests[name]) && is.Limits[name].Equal(was.Limits[name]), "changed without data")
			}
			if name == "memory" && s.Advice.Policy.Memory.Max == nil && !was.Limits.Memory().IsZero() {
				most := max(estimate.Ceiling+1, was.Limits.Memory().AsApproximateFloat64())
				require.LessOrEqual(t, is.Limits.Memory().AsApproximateFloat64(), most, "past the ceiling: %v", result)
			}
			if name == "memory" && !request.Equal(was.Requests[name]) {
				require.Zero(t, request.MilliValue()%1000, "a fraction of a byte")
			}
			explained := slices.ContainsFunc(result.Reasons, func(r fit.Reason) bool {
				return r.Resource == "" || r.Container == container.Name && r.Resource == name && !r.Limit
			})
			tolerance := map[corev1.ResourceName]float64{"cpu": 0.0005, "memory": 1}[name]
			require.True(t, explained || !estimate.Known() || math.Abs(request.AsApproximateFloat64()-estimate.Target) < tolerance, "%s of %s has no reason: %v", name, container.Name, result)
		}
		if lower := s.Advice.Policy.CPU.LowerLimit; lower == nil || !*lower {
			require.NoError(t, atMost("CPU limit lowered", cpuOnly(was.Limits), is.Limits))
			require.NoError(t, present("CPU limit added", cpuOnly(is.Limits), was.Limits))
		}
	}
	return after
}

func cpuOnly(list corev1.ResourceList) corev1.ResourceList {
	list = list.DeepCopy()
	delete(list, corev1.ResourceMemory)
	return list
}

// gainsWholeCores is the one case in which a second fit needs the template to agree with the first.
func gainsWholeCores(before, after *corev1.Pod) bool {
	has := func(pod *corev1.Pod, name string) bool {
		return qosClass(pod) == corev1.PodQOSGuaranteed && podspec.Find(&pod.Spec, name).Resources.Limits.Cpu().MilliValue()%1000 == 0
	}
	for container := range podspec.Containers(&after.Spec) {
		if has(after, container.Name) && !has(before, container.Name) {
			return true
		}
	}
	return false
}

func TestRandomPodsAreAcceptedAtCreationAndFittingTwiceChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range scenariosPerCheck {
			s := podtest.RandomScenario(t)
			opts := fit.Options{LimitRanges: s.LimitRanges, Quotas: quota(s.Quota, nil), Peers: rapid.IntRange(0, 2).Draw(t, "peers"), KeepQoS: rapid.Bool().Draw(t, "keepQoS")}
			before := toJSON(t, s.Pod)
			result, err := fit.Pod(s.Pod, s.Advice, opts)
			require.Equal(t, before, toJSON(t, s.Pod), "the argument was written to")
			if err != nil {
				require.ErrorIs(t, err, fit.ErrUnsatisfiable)
				require.Error(t, admit(defaulted(s.Pod, s.LimitRanges), s.LimitRanges, s.Quota), "an acceptable pod got: %v", err)
				require.False(t, result.Changed())
				continue
			}
			after := checkResult(t, s.Pod, &s, &result)
			if result.Changed() {
				require.NoError(t, admit(defaulted(after, s.LimitRanges), s.LimitRanges, s.Quota), "%v", &result)
			}
			again, err := fit.Pod(after, s.Advice, opts)
			require.NoError(t, err)
			require.False(t, again.Changed() && !gainsWholeCores(defaulted(s.Pod, s.LimitRanges), defaulted(after, s.LimitRanges)), "%v\nand then %v", &result, &again)
		}
	})
}

func TestRandomResizesAreAcceptedAndResizingTwiceChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range scenariosPerCheck {
			s := podtest.RandomScenario(t)
			pod := defaulted(s.Pod, s.LimitRanges)
			if admit(pod, s.LimitRanges, s.Quota) != nil {
				continue
			}
			if rapid.Bool().Draw(t, "running") {
				podtest.Run(pod)
			}
			inUse := podtest.List("memory=300Mi")
			opts := fit.Options{LimitRanges: s.LimitRanges, Quotas: quota(s.Quota, usedBy(pod)), Usage: map[string]corev1.ResourceList{"app0": inUse}}
			result, err := fit.Resize(pod, s.Advice, opts)
			require.NoError(t, err)
			after := checkResult(t, pod, &s, &result)
			require.NoError(t, admit(after, s.LimitRanges, s.Quota), "%v", &result)
			require.Equal(t, qosClass(pod), qosClass(after), "%v", &result)
			if limits := after.Spec.Containers[0].Resources.Limits; !limits.Memory().Equal(*pod.Spec.Containers[0].Resources.Limits.Memory()) {
				require.True(t, atMost("", inUse, limits) == nil || limits.Memory().Cmp(*pod.Spec.Containers[0].Resources.Limits.Memory()) > 0, "cut below use: %v", &result)
			}

			opts.Quotas = quota(s.Quota, usedBy(after))
			again, err := fit.Resize(after, s.Advice, opts)
			require.NoError(t, err)
			require.False(t, again.Changed() && !gainsWholeCores(pod, after), "%v\nand then %v", &result, &again)
		}
	})
}

func TestAbsurdValuesNeitherOverflowNorPanic(t *testing.T) {
	quantities := rapid.SampledFrom([]string{"-1", "0", "1n", "1m", "1", "1Pi", "1023Ti", "7Ei", "9223372036854775807", "1e300"})
	targets := rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), -1, 0, 1e-300, 1, 1 << 50, 1e300})
	rapid.Check(t, func(t *rapid.T) {
		list := func() corev1.ResourceList {
			list := corev1.ResourceList{}
			for _, name := range resources {
				if rapid.Bool().Draw(t, "set") {
					list[name] = resource.MustParse(quantities.Draw(t, "quantity"))
				}
			}
			return list
		}
		s := podtest.RandomScenario(t)
		for container := range podspec.Containers(&s.Pod.Spec) {
			container.Resources = corev1.ResourceRequirements{Requests: list(), Limits: list()}
		}
		for i := range s.Advice.Containers {
			s.Advice.Containers[i].CPU.Target, s.Advice.Containers[i].Memory.Target = targets.Draw(t, "cpu"), targets.Draw(t, "memory")
		}
		s.Pod.Spec.Overhead, s.Advice.Target.Allocatable = list(), list()
		opts := fit.Options{Reserved: list(), Peers: math.MaxInt}
		if rapid.Bool().Draw(t, "constrained") {
			kind := rapid.SampledFrom([]corev1.LimitType{corev1.LimitTypePod, corev1.LimitTypeContainer}).Draw(t, "type")
			opts.LimitRanges = limitRange(corev1.LimitRangeItem{Type: kind, Min: list(), Max: list(), MaxLimitRequestRatio: list()})
			opts.Quotas = quota(list(), list())
		}
		for _, fitPod := range []fitter{fit.Pod, fit.Resize} {
			result, _ := fitPod(s.Pod, s.Advice, opts)
			require.NotContains(t, string(result.Patch()), `"-`, "a negative value was written")
			require.NotContains(t, string(result.Patch()), `E"`, "an absurd value was written")
		}
	})
}
