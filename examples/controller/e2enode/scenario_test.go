package e2enode

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/target/sizer"
)

const (
	// patience bounds a wait that ends as soon as it can, so it is generous.
	patience = 3 * time.Minute
	tick     = time.Second
	// quiet is for how long nothing must happen: a cool-down and some samples.
	quiet = coolDown + 15*time.Second

	modeKey   = "podfit.io/mode"
	policyKey = "podfit.io/policy"
)

// scenario is one test and its namespace, which holds one workload, named app.
type scenario struct {
	*cluster
	t         *testing.T
	namespace string
}

func newScenario(t *testing.T, c *cluster) scenario {
	s := scenario{c, t, c.Namespace(t)}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("events in %s:\n%s", s.namespace, s.events(t, ""))
		}
		assert.NoError(t, c.Client.CoreV1().Namespaces().Delete(context.Background(), s.namespace, metav1.DeleteOptions{}))
	})
	return s
}

func (s scenario) meta(mode string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: "app", Annotations: map[string]string{modeKey: mode}}
}

// workload returns a container that runs the program in workload/ with the flags.
func workload(name, requests, limits, flags string) corev1.Container {
	container := podtest.Container(name, requests, limits)
	container.Image = workloadImage
	container.Args = strings.Fields(flags)
	return container
}

func (s scenario) deployment(mode, requests, limits, flags string) *appsv1.Deployment {
	container := workload("app", requests, limits, flags)
	container.ReadinessProbe = &corev1.Probe{PeriodSeconds: 1, FailureThreshold: 5}
	container.ReadinessProbe.TCPSocket = &corev1.TCPSocketAction{Port: intstr.FromInt(8080)}
	labels := map[string]string{"app": "app"}
	return &appsv1.Deployment{ObjectMeta: s.meta(mode), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{DNSPolicy: corev1.DNSDefault, Containers: []corev1.Container{container}},
		},
	}}
}

// cronJob never runs by itself; see run.
func (s scenario) cronJob(mode, requests, flags string) *batchv1.CronJob {
	job := &batchv1.CronJob{ObjectMeta: s.meta(mode), Spec: batchv1.CronJobSpec{Schedule: "@yearly", Suspend: new(true)}}
	job.Spec.SuccessfulJobsHistoryLimit = new(int32(100))
	job.Spec.JobTemplate.Spec.Template.Spec = corev1.PodSpec{
		DNSPolicy:     corev1.DNSDefault,
		RestartPolicy: corev1.RestartPolicyNever,
		Containers:    []corev1.Container{workload("app", requests, "", flags)},
	}
	return job
}

// run does as kubectl create job --from.
func (s scenario) run(cronJob *batchv1.CronJob) {
	owner := metav1.NewControllerRef(cronJob, batchv1.SchemeGroupVersion.WithKind("CronJob"))
	s.create(&batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, GenerateName: "app-", OwnerReferences: []metav1.OwnerReference{*owner}},
		Spec:       *cronJob.Spec.JobTemplate.Spec.DeepCopy(),
	})
}

func (s scenario) create(objects ...client.Object) {
	s.t.Helper()
	for _, object := range objects {
		require.NoError(s.t, s.admin.Create(s.t.Context(), object))
	}
}

func (s scenario) setMode(object client.Object, mode string) { s.annotate(object, modeKey, mode) }

func (s scenario) annotate(object client.Object, key, value string) {
	s.patch(object, fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, key, value))
}

func (s scenario) patch(object client.Object, patch string) {
	require.NoError(s.t, s.admin.Patch(s.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// pods leaves out neighbours, and those that are being deleted.
func (c *cluster) pods(t require.TestingT, namespace string) []corev1.Pod {
	list, err := c.Client.CoreV1().Pods(namespace).List(context.Background(), metav1.ListOptions{LabelSelector: "!" + neighbourLabel})
	require.NoError(t, err)
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

// pod returns the scenario's only pod as it is now.
func (s scenario) pod(t require.TestingT) *corev1.Pod {
	pods := s.pods(t, s.namespace)
	require.Equal(t, 1, len(pods), "pods") //nolint:testifylint // Len would print them all.
	return &pods[0]
}

func (s scenario) awaitReady() *corev1.Pod {
	s.t.Helper()
	return &s.awaitAllReady(1)[0]
}

func (s scenario) awaitAllReady(count int) (pods []corev1.Pod) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		pods = s.pods(c, s.namespace)
		require.Equal(c, count, len(pods), "pods") //nolint:testifylint // Len would print them all.
		for _, pod := range pods {
			require.True(c, isReady(&pod) && isServing(&pod), "%s is not ready", pod.Name)
		}
	})
	return pods
}

// replacePod deletes the pod, and returns its successor once that is ready.
func (s scenario) replacePod() *corev1.Pod {
	s.t.Helper()
	return &s.replacePods()[0]
}

func (s scenario) replacePods() []corev1.Pod {
	s.t.Helper()
	pods := s.pods(s.t, s.namespace)
	for _, pod := range pods {
		require.NoError(s.t, s.admin.Delete(s.t.Context(), &pod))
	}
	return s.awaitAllReady(len(pods))
}

// awaitTargets waits until both replicas of the controller have ready targets for CPU and memory.
// A test that expects no change calls it first, since a controller without targets changes nothing.
func (s scenario) awaitTargets() {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		for _, replica := range s.pods(c, home) {
			text := metrics(c, &replica)
			// A follower that loads during a save can have the workload's record from that save, and the class's from the one before.
			for _, class := range []string{"", "test"} {
				for _, resource := range []string{"cpu", "memory"} {
					target := regexp.MustCompile(`podfit_target{class="` + class + `".*"` + resource + `".*"` + s.namespace + `"`)
					assert.True(c, target.MatchString(text), "%s has no target for %s on the class %q", replica.Name, resource, class)
				}
			}
		}
	})
}

// events returns a line for each event that matches the field selector.
func (s scenario) events(t require.TestingT, selector string) string {
	list, err := s.Client.CoreV1().Events(s.namespace).List(context.Background(), metav1.ListOptions{FieldSelector: selector})
	require.NoError(t, err)
	var text strings.Builder
	for _, e := range list.Items {
		fmt.Fprintf(&text, "%s %s %s: %s\n", e.CreationTimestamp.Format(time.TimeOnly), e.InvolvedObject.Name, e.Reason, e.Message)
	}
	return text.String()
}

func (s scenario) awaitEvent(selector string) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) { assert.NotEmpty(c, s.events(c, selector), "events with %s", selector) })
}

func (s scenario) status(t require.TestingT) (status workloadstatus.Status) {
	app, err := s.Client.AppsV1().Deployments(s.namespace).Get(context.Background(), "app", metav1.GetOptions{})
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal([]byte(app.Annotations[workloadstatus.Annotation]), &status))
	return status
}

// gauge returns the value of the leader's one series of the workload that has the label value.
func (s scenario) gauge(t require.TestingT, name, label string) float64 {
	var text strings.Builder
	for _, replica := range s.pods(t, home) {
		text.WriteString(metrics(t, &replica))
	}
	series := regexp.MustCompile(name+`{.*"`+label+`".*"`+s.namespace+`"} (.*)`).FindAllStringSubmatch(text.String(), -1)
	require.Len(t, series, 1, "%s of %s", name, label)
	value, err := strconv.ParseFloat(series[0][1], 64)
	require.NoError(t, err)
	return value
}

// awaitWarning waits until the Deployment has the warning in its status, as an event and as a metric.
func (s scenario) awaitWarning(kind sizer.WarningKind, words string) {
	s.t.Helper()
	eventually(s.t, func(c *assert.CollectT) {
		warnings := s.status(c).Warnings
		assert.True(c, slices.ContainsFunc(warnings, func(w workloadstatus.PodWarning) bool {
			return w.Kind == kind && strings.Contains(w.Message, words)
		}), "%v lacks %s with %q", warnings, kind, words)
		assert.Contains(c, s.events(c, "involvedObject.kind=Deployment,type=Warning,reason="+string(kind)), words)
		assert.Equal(c, 1.0, s.gauge(c, "podfit_warning", string(kind)))
	})
}

// tell changes what a pod uses. It fails if the change kills the container.
func tell(pod *corev1.Pod, path string) error {
	response, err := http.Post("http://"+pod.Status.PodIP+":8080"+path, "", nil)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func isReady(pod *corev1.Pod) bool {
	return !readySince(pod).IsZero()
}

func readySince(pod *corev1.Pod) time.Time {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return condition.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

// isServing asks the container itself, of which the status gives late news.
func isServing(pod *corev1.Pod) bool {
	connection, err := net.DialTimeout("tcp", net.JoinHostPort(pod.Status.PodIP, "8080"), 5*time.Second)
	return err == nil && connection.Close() == nil
}

func restarts(pod *corev1.Pod) (count int) {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		count += int(status.RestartCount)
	}
	return count
}

// sizes watches the pod's cgroup for a while, and returns the first size and each change.
func (s scenario) sizes(pod *corev1.Pod, duration time.Duration) []size {
	var seen []size
	for end := time.Now().Add(duration); time.Now().Before(end); time.Sleep(tick) {
		seen = append(seen, s.sizeOf(s.t, pod))
	}
	return slices.Compact(seen)
}

func eventually(t *testing.T, check func(c *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, patience, tick)
}

func assertBetween[T int | float64](t assert.TestingT, least, value, most T, what string) {
	assert.True(t, least <= value && value <= most, "%s is %v, want %v to %v", what, value, least, most)
}
