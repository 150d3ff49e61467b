package target_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

// queryLog notes what it is asked.
type queryLog struct {
	*recommender.Recommender
	queries []recommender.Query
}

func (l *queryLog) Ask(q recommender.Query) (recommender.Recommendation, error) {
	l.queries = append(l.queries, q)
	return l.Recommender.Ask(q)
}

func TestAskPassesOnWhatTheCallerAndThePodKnow(t *testing.T) {
	log, pod := &queryLog{Recommender: newRecommender(t)}, limitedTo("memory=2Gi")
	resolved, policy := resolve(t, new(target.Resolver), pod), &recommender.Policy{KeyBy: recommender.LevelPod}
	advice, err := resolved.Ask(log, pod, target.Query{Policy: policy, Template: &limitedTo("memory=1Gi").Spec, Time: start})
	require.NoError(t, err)
	assert.Equal(t, policy, advice.Policy)
	assert.Equal(t, []recommender.Query{{
		Container: recommender.Container{Workload: resolved.Workload, Name: "app", Pod: pod.Name, Node: resolved.Node()},
		Policy:    policy,
		Template:  recommender.Resources{MemoryRequest: 1024 * mi, MemoryLimit: 1024 * mi},
		Revision:  pod.Spec.Containers[0].Image,
		Time:      start,
	}}, log.queries)

	advice, err = resolved.Ask(log, pod, target.Query{Policy: &recommender.Policy{KeyBy: "rack"}})
	assert.ErrorIs(t, err, recommender.ErrInvalidPolicy)
	assert.Empty(t, advice.Containers)
}

func TestRecommendAsksAWrapperAsItDoesAnyRecommender(t *testing.T) {
	log, pod := &queryLog{Recommender: newRecommender(t)}, limitedTo("")
	resolved := resolve(t, new(target.Resolver), pod)
	resolved.Recommend(log, pod)
	assert.Len(t, log.queries, 1)
}

func TestOnlyATemplateRaisesTheCeiling(t *testing.T) {
	newPod := func(limits string) *corev1.Pod {
		pod := limitedTo(limits)
		pod.Status = corev1.PodStatus{}
		return pod
	}
	rec, resolver := newRecommender(t), new(target.Resolver)
	observe(t, rec, resolver, limitedTo("memory=1Gi"), "memory=300Mi")
	for name, c := range map[string]struct {
		pod      *corev1.Pod
		template *corev1.PodSpec
		ceiling  float64
	}{
		"a new pod that may have been raised":  {pod: newPod("memory=3Gi"), ceiling: 4096 * mi},
		"a new pod that is smaller":            {pod: newPod("memory=512Mi"), ceiling: 4096 * mi},
		"a running pod that has been cut":      {pod: limitedTo("memory=512Mi"), ceiling: 4096 * mi},
		"a template":                           {pod: newPod("memory=3Gi"), template: &newPod("memory=2Gi").Spec, ceiling: 8192 * mi},
		"a template whose limit is by default": {pod: newPod("memory=1Gi"), template: &podtest.Pod(podtest.Container("app", "memory=10Mi", "")).Spec, ceiling: 4096 * mi},
	} {
		resolved := resolve(t, resolver, c.pod)
		advice, err := resolved.Ask(rec, c.pod, target.Query{Template: c.template})
		require.NoError(t, err)
		assert.Equal(t, c.ceiling, advice.Containers[0].Memory.Ceiling, name)
	}
}
