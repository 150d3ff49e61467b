package e2e

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
)

// vpaFor takes its target as Kind/name. An empty recommenderName names none.
func vpaFor(t require.TestingT, namespace, name, target, recommenderName string) *unstructured.Unstructured {
	kind, targetName, _ := strings.Cut(target, "/")
	apiVersion := map[string]string{"CronJob": "batch/v1", "Database": "example.com/v1"}[kind]
	if apiVersion == "" {
		apiVersion = "apps/v1"
	}
	if recommenderName != "" {
		recommenderName = "{name: " + recommenderName + "}"
	}
	return fromYAML(t, fmt.Sprintf(`
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {namespace: %s, name: %s}
spec:
  targetRef: {apiVersion: %s, kind: %s, name: %s}
  updatePolicy: {updateMode: Initial}
  recommenders: [%s]`, namespace, name, apiVersion, kind, targetName, recommenderName))
}

type vpaStatus struct {
	Recommendation struct {
		ContainerRecommendations []vpaRecommendation `json:"containerRecommendations"`
	} `json:"recommendation"`
	Conditions []metav1.Condition `json:"conditions"`
}

type vpaRecommendation struct {
	Target         corev1.ResourceList `json:"target"`
	LowerBound     corev1.ResourceList `json:"lowerBound"`
	UpperBound     corev1.ResourceList `json:"upperBound"`
	UncappedTarget corev1.ResourceList `json:"uncappedTarget"`
}

func (w *world) statusOf(t require.TestingT, object *unstructured.Unstructured) (status vpaStatus) {
	current := object.DeepCopy()
	require.NoError(t, w.admin.Get(context.Background(), client.ObjectKeyFromObject(object), current))
	fields, _, err := unstructured.NestedMap(current.Object, "status")
	require.NoError(t, err)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status))
	return status
}

// awaitCondition matches the condition's status and message, with a space between.
func (w *world) awaitCondition(t *testing.T, object *unstructured.Unstructured, name, pattern string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		condition := meta.FindStatusCondition(w.statusOf(c, object).Conditions, name)
		require.NotNil(c, condition, "%s has no %s", object.GetName(), name)
		assert.Regexp(c, pattern, string(condition.Status)+" "+condition.Message)
	})
}

// awaitTarget waits for a target of just these resources, each from the usage up to a multiple of it.
func (w *world) awaitTarget(t *testing.T, object *unstructured.Unstructured, usage string, multiple float64) (answer vpaRecommendation) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		status := w.statusOf(c, object)
		require.Len(c, status.Recommendation.ContainerRecommendations, 1, "%s: %v", object.GetName(), status.Conditions)
		answer = status.Recommendation.ContainerRecommendations[0]
		assert.Len(c, answer.Target, len(podtest.List(usage)))
		pod := barePod("", object.GetName(), "", "")
		resources(pod).Requests = answer.Target
		assertSizedFor(c, pod, usage, multiple)
		assert.True(c, meta.IsStatusConditionTrue(status.Conditions, "RecommendationProvided"))
	})
	return answer
}

func (w *world) patchSpec(t *testing.T, object *unstructured.Unstructured, spec string) {
	require.NoError(t, w.admin.Patch(t.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
}

func (r *replica) patchesTo(path string) (count int) {
	for _, request := range r.made() {
		if request.method == http.MethodPatch && strings.Contains(request.path, path) {
			count++
		}
	}
	return count
}

func (w *world) withoutVPA(t *testing.T) {
	namespace := w.Namespace(t)
	w.addNode(t, namespace, 4)
	r := w.startAlone(t, namespace)
	w.create(t, deployment(namespace, "web", "in-place", "cpu=1 memory=1Gi", ""))
	w.running(t, namespace, 1)

	const usage = "cpu=400m memory=500Mi"
	w.metrics.play(t, namespace, steady(usage))

	eventually(t, func(c *assert.CollectT) { assertSizedFor(c, &w.pods(c, namespace)[0], usage, 2) })
	assert.Contains(t, r.Output(), "no effect until VPA's CRD is installed")
}

func (s scenario) switchToPodfitAndBack(t *testing.T) {
	const template, usage = "cpu=1 memory=1Gi", "cpu=200m memory=300Mi"
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 8)
	object := vpaFor(t, namespace, "web", "Deployment/web", "podfit")
	writes := func() int { return s.leader.patchesTo(namespace + "/verticalpodautoscalers/web/") }
	s.create(t, object)
	s.awaitCondition(t, object, "RecommendationProvided", "^False")
	s.create(t, deployment(namespace, "web", "in-place", template, ""))
	s.running(t, namespace, 1)

	s.metrics.play(t, namespace, steady(usage))
	answer := s.awaitTarget(t, object, usage, 1.8)
	for name, target := range answer.Target {
		assert.Equal(t, []int{1, 0, -1}, []int{target.Cmp(answer.LowerBound[name]), target.Cmp(answer.UncappedTarget[name]), target.Cmp(answer.UpperBound[name])}, name)
	}
	assert.Nil(t, meta.FindStatusCondition(s.statusOf(t, object).Conditions, "NoPodsMatched"))

	before := writes()
	s.metrics.play(t, namespace, steady(usage))
	assert.Equal(t, before, writes(), "nothing has changed")
	assertRequests(t, &s.pods(t, namespace)[0], template)
	assert.Zero(t, s.leader.patchesTo(namespace+"/pods/"), "applying is left to VPA")

	s.deletePods(t, namespace)
	pod := s.running(t, namespace, 1)[0]
	assert.Equal(t, answer.Target, resources(&pod).Requests)
	assert.Contains(t, pod.Annotations["vpaUpdates"], "Pod resources updated by web")
	assert.NotContains(t, pod.Annotations, sizedKey)

	s.patchSpec(t, object, `{"resourcePolicy":{"containerPolicies":[{"containerName":"*","minAllowed":{"cpu":2},"maxAllowed":{"memory":"100Mi"}}]}}`)
	capped := s.awaitTarget(t, object, "cpu=2 memory=100Mi", 1)
	assert.Equal(t, vpaRecommendation{capped.Target, capped.Target, capped.Target, answer.Target}, capped)
	s.patchSpec(t, object, `{"resourcePolicy":{"containerPolicies":[{"containerName":"*","mode":"Off"},{"containerName":"app","controlledResources":["memory"]}]}}`)
	s.awaitTarget(t, object, "memory=300Mi", 1.8)
	s.patchSpec(t, object, `{"resourcePolicy":{"containerPolicies":[{"containerName":"app","mode":"Off"}]}}`)
	s.awaitCondition(t, object, "RecommendationProvided", "^False")
	assert.Empty(t, s.statusOf(t, object).Recommendation)

	s.patchSpec(t, object, `{"recommenders":null,"resourcePolicy":null}`)
	s.metrics.play(t, namespace, steady(usage))
	assert.Empty(t, s.statusOf(t, object).Recommendation, "the object is another recommender's again")
}

func (s scenario) vpaForTwinCronJobs(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 32)
	usage := map[string]string{"light": "cpu=50m memory=100Mi", "heavy": "cpu=2 memory=3Gi"}
	const runs = 6
	for name := range usage {
		job := cronJob(namespace, name)
		job.Annotations, job.Spec.JobTemplate.Spec.Template.Labels = nil, nil
		s.create(t, job)
		for run := range runs {
			s.create(t, runOf(job, fmt.Sprint(name, "-", run)))
		}
	}
	s.running(t, namespace, 2*runs)
	// Pods that were passed over at first are sampled once they have an object.
	s.metrics.play(t, namespace, steady("cpu=8 memory=8Gi"))
	for name := range usage {
		object := vpaFor(t, namespace, name, "CronJob/"+name, "podfit")
		s.create(t, object)
		s.awaitCondition(t, object, "RecommendationProvided", "^False")
	}
	s.metrics.playSteps(t, namespace, func(pod *corev1.Pod, step int) string {
		name, run, _ := strings.Cut(pod.Labels[batchv1.JobNameLabel], "-")
		if run != fmt.Sprint(step*runs/steps) {
			return ""
		}
		return usage[name]
	})

	require.NoError(t, s.admin.DeleteAllOf(t.Context(), &batchv1.Job{}, client.InNamespace(namespace), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	s.deletePods(t, namespace)

	for name := range usage {
		object := vpaFor(t, namespace, name, "CronJob/"+name, "podfit")
		s.awaitCondition(t, object, "NoPodsMatched", "^True")
		s.awaitTarget(t, object, usage[name], 2)
	}
}

func (s scenario) wrongTargets(t *testing.T) {
	namespace := s.Namespace(t)
	s.create(t, deployment(namespace, "web", "", "", ""))
	var replicaSet string
	eventually(t, func(c *assert.CollectT) {
		pods := s.pods(c, namespace)
		require.Len(c, pods, 1)
		replicaSet = pods[0].OwnerReferences[0].Name
	})
	for i, wrong := range []struct{ target, condition, says string }{
		{"Deployment/wbe", "ConfigUnsupported", "Deployment/wbe does not exist"},
		{"Deployment/wbe", "NoPodsMatched", "no pod is owned by .*Deployment/wbe"},
		{"Deploymnet/web", "ConfigUnsupported", `no kind "Deploymnet"`},
		{"ReplicaSet/" + replicaSet, "ConfigUnsupported", "name .*/Deployment/web, which controls"},
	} {
		object := vpaFor(t, namespace, fmt.Sprint("wrong-", i), wrong.target, "podfit")
		s.create(t, object)
		s.awaitCondition(t, object, wrong.condition, "^True .*"+wrong.says)

		s.patchSpec(t, object, `{"targetRef":{"kind":"Deployment","name":"web"}}`)
		eventually(t, func(c *assert.CollectT) {
			assert.Nil(c, meta.FindStatusCondition(s.statusOf(c, object).Conditions, wrong.condition))
		})
	}
}

// checkpointOf has three days in one bucket of each histogram. Bucket 20 ends at 357m, and at 341Mi.
func checkpointOf(t *testing.T, namespace, vpa, container, version string) *unstructured.Unstructured {
	last := time.Now().UTC().Add(-time.Hour)
	histogram := fmt.Sprintf(`{referenceTimestamp: %q, bucketWeights: {"20": 10000}, totalWeight: 100}`, last.Format(time.RFC3339))
	return fromYAML(t, fmt.Sprintf(`
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscalerCheckpoint
metadata: {namespace: %s, name: %s-%s}
spec: {vpaObjectName: %[2]s, containerName: %[3]s}
status: {version: %s, totalSamplesCount: 4320, firstSampleStart: %q, lastSampleStart: %q, cpuHistogram: %s, memoryHistogram: %[7]s}`,
		namespace, vpa, container, version, last.Add(-72*time.Hour).Format(time.RFC3339), last.Format(time.RFC3339), histogram))
}

func (s scenario) vpaCheckpoints(t *testing.T) {
	namespace := s.Namespace(t)
	s.addNode(t, namespace, 8)
	owned := deployment(namespace, "db-main", "", "cpu=1 memory=1Gi", "")
	owned.OwnerReferences = []metav1.OwnerReference{{APIVersion: "example.com/v1", Kind: "Database", Name: "db", UID: "1", Controller: new(true)}}
	s.create(t, owned, checkpointOf(t, namespace, "db", "app", "v3"), checkpointOf(t, namespace, "db", "old", "v2"))
	s.running(t, namespace, 1)
	object := vpaFor(t, namespace, "db", "Database/db", "podfit")

	s.create(t, object)

	s.awaitTarget(t, object, "cpu=350m memory=340Mi", 1.8)
	s.awaitCondition(t, object, "FetchingHistory", "^False imported 1 of 2 checkpoints; .*db-old.*v2")
	assert.NotEmpty(t, s.leader.metricLines(t, "podfit_target", namespace, `workload="db-main"`))
	lists := func() int {
		return strings.Count(fmt.Sprint(s.leader.made()), namespace+"/verticalpodautoscalercheckpoints")
	}
	before := lists()
	s.metrics.play(t, namespace, steady(""))
	assert.Equal(t, before, lists())
}

func (s scenario) answerAsDefault(t *testing.T) {
	namespace := s.Namespace(t)
	unnamed, other := vpaFor(t, namespace, "unnamed", "Deployment/web", ""), vpaFor(t, namespace, "other", "Deployment/web", "other")
	s.create(t, deployment(namespace, "web", "", "cpu=1 memory=1Gi", ""), checkpointOf(t, namespace, "unnamed", "app", "v3"), other, unnamed)

	s.startAlone(t, namespace, "--vpa-recommender=default")

	s.awaitTarget(t, unnamed, "cpu=350m memory=340Mi", 1.8)
	assert.Empty(t, s.statusOf(t, other))
	assert.Zero(t, s.leader.patchesTo(namespace+"/verticalpodautoscalers/"))
}

func (s scenario) importOutlivesACrash(t *testing.T) {
	namespace, file := s.Namespace(t), filepath.Join(t.TempDir(), "podfit.db")
	object := vpaFor(t, namespace, "web", "Deployment/web", "crashing")
	s.create(t, deployment(namespace, "web", "", "cpu=1 memory=1Gi", ""), checkpointOf(t, namespace, "web", "app", "v3"), object)
	r := s.startOnFile(t, file, "--vpa-recommender=crashing", "--namespaces="+namespace, "--save-interval=1h")
	s.awaitCondition(t, object, "FetchingHistory", "^False imported 1 of 1")

	r.Kill()

	withHistory(t, file, func(rec *recommender.Recommender) {
		web := recommender.Container{Workload: recommender.Workload{Namespace: namespace, Kind: "Deployment", Name: "web"}, Name: "app"}
		assert.InDelta(t, 0.45, rec.Recommend(web).CPU.Target, 0.1)
	})
}
