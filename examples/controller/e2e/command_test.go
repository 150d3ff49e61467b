package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/internal/testenv"
	"github.com/podfit/podfit/target/sizer"
)

// kubectl runs the real one as the administrator, with podfit installed as its plugin.
type kubectl func(t require.TestingT, args ...string) (stdout string)

// buildPlugin builds the command as this test was built, so that no package is compiled again.
func buildPlugin(folder string) error {
	args := []string{"-C", testenv.Root(), "build", "-o", filepath.Join(folder, "kubectl-podfit")}
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "./examples/podfit")...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (w *world) kubectl(t *testing.T) kubectl {
	program := testenv.Program(t, "kubectl", "kubernetes-client from conda-forge")
	plugins, err := w.plugins()
	require.NoError(t, err)
	env := []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + testbed.Kubeconfig(t, w.Config), "PATH=" + plugins + ":" + filepath.Dir(program)}
	return func(t require.TestingT, args ...string) string {
		var stderr strings.Builder
		command := exec.Command(program, args...)
		command.Env, command.Stderr = env, &stderr
		output, err := command.Output()
		require.NoError(t, err, "kubectl %s: %s", args, &stderr)
		return string(output)
	}
}

// patchedWorkloads have no node to run on. web has a native sidecar, and its usage one that a webhook would inject.
func patchedWorkloads(namespace string) []client.Object {
	web := deployment(namespace, "web", "", "cpu=2 memory=2Gi", "memory=4Gi")
	sidecar := podtest.Container("tail", "cpu=1 memory=1Gi", "")
	sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	web.Spec.Template.Spec.InitContainers = []corev1.Container{sidecar}
	killed := deployment(namespace, "db", "", "cpu=500m memory=1Gi", "cpu=500m memory=1Gi")
	return []client.Object{
		web, cronJob(namespace, "nightly"), daemonSet(namespace, "1e3", "", "cpu=1 memory=400M", "memory=500M"),
		&appsv1.StatefulSet{ObjectMeta: killed.ObjectMeta, Spec: appsv1.StatefulSetSpec{Selector: killed.Spec.Selector, Template: killed.Spec.Template}},
	}
}

// usageOfPatched is synthetic, and eight days long.
func usageOfPatched(namespace string, sidecar bool) []byte {
	rows := []string{
		"Deployment,web,app,0.2,300Mi,2,2Gi,,4Gi,,", "Deployment,web,istio-proxy,0.01,50Mi,100m,128Mi,2,1Gi,,",
		"DaemonSet,1e3,app,0.1,460M,1,400M,,500M,,", "StatefulSet,db,app,0.1,900Mi,500m,1Gi,500m,1Gi,,", "CronJob,nightly,app,0.3,200Mi,1,1Gi,,,true,",
	}
	if sidecar {
		rows = append(rows, "Deployment,web,tail,0.02,20Mi,1,1Gi,,,,")
	}
	trace := []byte("time,namespace,kind,workload,container,cpu,memory,cpu_request,memory_request,cpu_limit,memory_limit,whole_run,oom_limit\n")
	end := time.Now().Unix()
	for hoursAgo := range int64(8 * 24) {
		for _, row := range rows {
			if hoursAgo == 0 && strings.HasPrefix(row, "StatefulSet") {
				row += "1Gi"
			}
			trace = fmt.Appendf(trace, "%d,%s,%s\n", end-3600*hoursAgo, namespace, row)
		}
	}
	return trace
}

func (w *world) patches(t *testing.T) {
	const kinds = "deployments,statefulsets,daemonsets,cronjobs"
	kubectl := w.kubectl(t)
	check := func(t *testing.T, namespace string, sidecar bool) {
		specs := map[string]*corev1.PodSpec{}
		for _, workload := range patchedWorkloads(namespace) {
			stored := workload.DeepCopyObject().(client.Object)
			require.NoError(t, w.admin.Get(t.Context(), client.ObjectKeyFromObject(workload), stored))
			pod := &corev1.Pod{ObjectMeta: named(namespace, "probe", ""), Spec: podspec.Template(stored).Spec}
			specs[workload.GetName()] = &w.admit(t, pod).Spec
		}
		app := func(workload string) *corev1.Pod { return &corev1.Pod{Spec: *specs[workload]} }
		assertSizedFor(t, app("web"), "cpu=200m memory=300Mi", 1.6)
		assert.Len(t, specs["web"].Containers, 1)
		assert.Equal(t, "4Gi", resources(app("web")).Limits.Memory().String())
		assert.Equal(t, sidecar, specs["web"].InitContainers[0].Resources.Requests.Cpu().MilliValue() < 100)
		assertSizedFor(t, app("nightly"), "cpu=300m memory=200Mi", 2)
		assertSizedFor(t, app("1e3"), "cpu=100m memory=460M", 1.6)
		db := resources(app("db"))
		assert.Greater(t, db.Limits.Memory().Value(), int64(1<<30), "the limit at which it was killed")
		assert.Equal(t, db.Limits, db.Requests, "it stays Guaranteed")
	}

	t.Run("kubectl patch, from a trace alone", func(t *testing.T) {
		namespace := w.Namespace(t)
		w.create(t, patchedWorkloads(namespace)...)
		patches := kubectl(t, "podfit", "recommend", "--trace", testbed.WriteFile(t, usageOfPatched(namespace, false)), "-o", "patch")
		for _, patch := range strings.Split(patches, "---\n")[1:] {
			file := testbed.WriteFile(t, []byte(patch))
			kubectl(t, "patch", "--filename", file, "--patch-file", file)
		}
		check(t, namespace, false)
	})
	t.Run("kustomize, with the templates given", func(t *testing.T) {
		namespace, folder := w.Namespace(t), t.TempDir()
		w.create(t, patchedWorkloads(namespace)...)
		write := func(name, content string) string {
			require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
			return filepath.Join(folder, name)
		}
		base := write("base.yaml", kubectl(t, "get", kinds, "--namespace", namespace, "-o", "yaml"))
		write("sizes.yaml", kubectl(t, "podfit", "recommend", "--trace", testbed.WriteFile(t, usageOfPatched(namespace, true)), "--objects", base, "-o", "patch"))
		// The null takes out what would make the apply conflict with a newer status.
		write("kustomization.yaml", `{resources: [base.yaml], patches: [{path: sizes.yaml},
  {target: {name: ".*"}, patch: "{kind: Any, metadata: {name: any, resourceVersion: null}}"}]}`)
		kubectl(t, "apply", "--kustomize", folder)
		check(t, namespace, true)
	})
}

func (s scenario) planFromTheDocumentedDump(t *testing.T) {
	kubectl, namespace := s.kubectl(t), s.Namespace(t)
	s.addNode(t, namespace, 8)
	web := deployment(namespace, "web", "report", "cpu=2 memory=2Gi", "")
	web.Annotations = map[string]string{sizer.PolicyAnnotation: "cpu: {min: 750m}"}
	s.create(t, web)
	s.running(t, namespace, 1)
	manual, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", "cli.md"))
	require.NoError(t, err)
	line := regexp.MustCompile(`kubectl (get pods,.*) > cluster.yaml`).FindSubmatch(manual)
	require.NotNil(t, line)
	dump := testbed.WriteFile(t, []byte(kubectl(t, strings.Fields(string(line[1]))...)))
	plan := kubectl(t, "podfit", "plan", "--objects", dump, "--trace", testbed.WriteFile(t, usageOfPatched(namespace, false)), "--namespace", namespace)
	assert.Regexp(t, `web-\S+ +Deployment/web .* 2 → 750m `, plan, "the Deployment's own policy counts")
}

func (s scenario) statusThroughKubectl(t *testing.T) {
	kubectl, namespace := s.kubectl(t), s.Namespace(t)
	s.addNode(t, namespace, 8)
	web := deployment(namespace, "web", "report", "cpu=1 memory=1Gi", "")
	s.create(t, web, cronJob(namespace, "nightly"))
	s.running(t, namespace, 1)
	s.metrics.play(t, namespace, steady(webUsage))
	s.awaitStatus(t, web, func(c *assert.CollectT, status workloadStatus) {
		assert.InDelta(c, 140, status.Recommended.Cpu().MilliValue(), 40)
	})
	table := kubectl(t, "podfit", "status", "--context", "test", "--namespace", namespace)
	assert.Regexp(t, `Deployment/web +report +1 +yes +app +1 +1 +\d+m +1Gi +1Gi +\d+Mi`, table)
	assert.Regexp(t, `CronJob/nightly +create .* has written no status`, table)
	assert.Contains(t, kubectl(t, "podfit", "status", "-o", "json"), `"namespace": "`+namespace+`"`)
}
