package e2e

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-tools/pkg/crd"
	"sigs.k8s.io/controller-tools/pkg/deepcopy"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/examples/controller/operator/worker"
)

const workerFolder, workerCRD = "../operator/worker", "example.podfit.io_workers.yaml"

// TestWorkerFilesAreWhatControllerGenMakes runs controller-gen's generators as a library.
func TestWorkerFilesAreWhatControllerGenMakes(t *testing.T) {
	var objects, definitions genall.Generator = deepcopy.Generator{}, crd.Generator{}
	run, err := genall.Generators{&objects, &definitions}.ForRoots(workerFolder)
	require.NoError(t, err)
	folder := t.TempDir()
	run.OutputRules = genall.OutputRules{Default: genall.OutputToDirectory(folder)}
	require.False(t, run.Run(), "controller-gen failed")

	version := regexp.MustCompile(`controller-gen.kubebuilder.io/version: .*`)
	for _, name := range []string{workerCRD, "zz_generated.deepcopy.go"} {
		made, kept := readFile(t, folder, name), readFile(t, workerFolder, name)
		assert.Equal(t, version.ReplaceAllString(made, ""), version.ReplaceAllString(kept, ""), "run go generate in %s", workerFolder)
	}
}

func readFile(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(text)
}

func (w *world) operator(t *testing.T) {
	namespace := w.Namespace(t)
	w.addNode(t, namespace, 4)
	var definition unstructured.Unstructured
	require.NoError(t, yaml.Unmarshal([]byte(readFile(t, workerFolder, workerCRD)), &definition))
	w.create(t, &definition)
	sample := func(old, replacement string) *unstructured.Unstructured {
		text := strings.Replace(readFile(t, "../operator/sample.yaml"), old, replacement, 1)
		object := new(unstructured.Unstructured)
		require.NoError(t, yaml.Unmarshal([]byte(text+"  nodeSelector: {"+poolLabel+": "+namespace+"}\n"), object))
		object.SetNamespace(namespace)
		return object
	}
	mailer := sample("", "")
	eventually(t, func(c *assert.CollectT) { assert.NoError(c, w.admin.Create(t.Context(), mailer)) })
	assert.ErrorContains(t, w.admin.Create(t.Context(), sample("risk: low", "risk: lwo"), client.DryRunAll), `spec.policy.cpu.risk: Unsupported value: "lwo"`)

	ctx, stop := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() { assert.NoError(t, worker.Run(ctx, w.Config, namespace, tick)) })
	defer group.Wait()
	defer stop()
	for _, pod := range w.running(t, namespace, 2) {
		assertRequests(t, &pod, "cpu=300m memory=512Mi")
	}

	// Usage above the requests is acted on at once, and in one step.
	const usage = "cpu=500m memory=800Mi"
	w.metrics.play(t, namespace, steady(usage))
	eventually(t, func(c *assert.CollectT) {
		for _, pod := range w.pods(c, namespace) {
			assertSizedFor(c, &pod, usage, 2)
			assert.Greater(c, pod.Generation, int64(1), "it was not resized in place")
		}
		var typed worker.Worker
		require.NoError(c, w.admin.Get(t.Context(), client.ObjectKeyFromObject(mailer), mailer))
		require.NoError(c, runtime.DefaultUnstructuredConverter.FromUnstructured(mailer.Object, &typed))
		require.Len(c, typed.Status.Sizing.Containers, 1)
		memory := typed.Status.Sizing.Containers[0].Memory
		require.Equal(c, "ready", memory.State)
		assert.Greater(c, memory.Target.Value(), int64(800<<20))
		assert.Contains(c, memory.Explanation, "of history")
	})

	w.deletePods(t, namespace)
	for _, pod := range w.running(t, namespace, 2) {
		assertSizedFor(t, &pod, usage, 2)
		assert.Contains(t, pod.Annotations[sizedKey], "memory request 512Mi -> ")
	}

	// A pod without requests gets none in place, so it is evicted.
	require.NoError(t, w.admin.Delete(t.Context(), mailer))
	w.running(t, namespace, 0)
	bare := sample("{cpu: 300m, memory: 512Mi}", "{}")
	bare.SetName("bare")
	w.create(t, bare)
	w.running(t, namespace, 2)
	w.metrics.play(t, namespace, steady("cpu=200m memory=300Mi"))
	eventually(t, func(c *assert.CollectT) {
		// The other waits for its turn.
		pods := slices.DeleteFunc(w.pods(c, namespace), func(pod corev1.Pod) bool { return len(resources(&pod).Requests) == 0 })
		require.NotEmpty(c, pods)
		assertSizedFor(c, &pods[0], "cpu=200m memory=300Mi", 2)
	})
}
