package dump

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/testenv"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

var documents = []string{`
apiVersion: v1
kind: Pod
metadata:
  name: web-1-a
  namespace: shop
  labels: {commit: "12e34567"}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, controller: true}]
spec:
  nodeName: n1
  containers: [{name: app, resources: {requests: {cpu: 0.5}}}]
`, `
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: web-1
  namespace: shop
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}]
`, `
apiVersion: v1
kind: NodeList
items: [{metadata: {name: n1, labels: {node.kubernetes.io/instance-type: m.large}}}]
`,
	"{apiVersion: v1, kind: LimitRange, metadata: {name: range, namespace: shop}}\n",
	"{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota, namespace: shop}}\n",
	"{apiVersion: v1, kind: Service, metadata: {name: web, namespace: shop}}\n",
}

func forms(tb testing.TB) map[string]string {
	tb.Helper()
	must := func(text []byte, err error) string {
		require.NoError(tb, err)
		return string(text)
	}
	var objects []string
	for _, document := range documents {
		objects = append(objects, must(yaml.YAMLToJSON([]byte(document))))
	}
	jsonList := `{"apiVersion":"v1","kind":"List","items":[` + strings.Join(objects, ",\n ") + "]}"
	yamlList := must(yaml.JSONToYAML([]byte(jsonList)))
	crlf := strings.ReplaceAll(strings.Join(documents, "---\n"), "\n", "\r\n")
	return map[string]string{
		"YAML List":          yamlList,
		"JSON List":          jsonList,
		"JSON stream":        strings.Join(objects, "\n"),
		"documents":          "# saved\n---\n" + strings.Join(documents, "---\n") + "---\n",
		"every object twice": yamlList + "---\n" + yamlList,
		"CRLF":               crlf,
		"byte order mark":    "\ufeff" + jsonList,
		"UTF-16LE":           must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(crlf))),
		"UTF-16BE":           must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(jsonList))),
	}
}

func assertShop(t *testing.T, objects *Objects) {
	t.Helper()
	pods := objects.Pods()
	require.Len(t, pods, 1)
	assert.Equal(t, "500m", pods[0].Spec.Containers[0].Resources.Requests.Cpu().String())
	assert.Len(t, objects.LimitRanges(), 1)
	assert.Len(t, objects.Quotas(), 1)
	resolver := objects.Resolver()
	resolved, err := resolver.Resolve(t.Context(), &pods[0])
	require.NoError(t, err)
	assert.Equal(t, "shop/Deployment/web", resolved.Workload.String())
	assert.Equal(t, "m.large", resolved.Node().Class)
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	for name, text := range forms(t) {
		t.Run(name, func(t *testing.T) {
			var objects Objects
			require.NoError(t, objects.Read("dump", strings.NewReader(text)))
			assertShop(t, &objects)
		})
	}
}

func TestSeveralFilesJoin(t *testing.T) {
	var paths []string
	for _, document := range documents {
		path := filepath.Join(t.TempDir(), "dump.yaml")
		require.NoError(t, os.WriteFile(path, []byte(document), 0o600))
		paths = append(paths, path)
	}
	objects, err := ReadFiles(paths...)
	require.NoError(t, err)
	assertShop(t, objects)

	_, err = ReadFiles("missing.yaml")
	assert.ErrorContains(t, err, "missing.yaml")
}

func TestBadDumpsNameTheFileAndTheCauseAndAddNothing(t *testing.T) {
	withCPU := func(cpu string) string { return strings.Replace(documents[0], "0.5", cpu, 1) }
	list := forms(t)["JSON List"]
	for _, c := range []struct{ text, want string }{
		{"", "it is empty"},
		{"NAME READY\nweb-1 1/1\n", "not a Kubernetes object"},
		{documents[0] + "---\na: b\n c: d\n", "document 2: error converting YAML to JSON: yaml: line 2"},
		{list[:len(list)/2], "document 1"},
		{"apiVersion: v1\nitems: []\n", "cut short"},
		{"kind: Pod\nmetadata: {name: a}\n", "Pod a has no apiVersion"},
		{"apiVersion: v1\nkind: PodList\nitems: [{}]\n", "item 1: a Pod has no name"},
		{withCPU("lots"), "Pod web-1-a: quantities must match"},
		{withCPU(`"1e-999999999"`), "exponent"},
		{strings.Repeat(`{"kind":"List","items":[`, 9) + strings.Repeat("]}", 9), "nested more than 4"},
		{"a: " + strings.Repeat("[", 20000), "depth"},
	} {
		var objects Objects
		err := objects.Read("pods.yaml", strings.NewReader(c.text))
		require.ErrorContains(t, err, "pods.yaml: ")
		require.ErrorContains(t, err, c.want)
		assert.Empty(t, objects.Pods())
	}
}

func TestOversizedDumpIsRefused(t *testing.T) {
	err := new(Objects).readDocuments(strings.NewReader(strings.Repeat("#", 1<<20+1)), 1<<20)
	assert.ErrorContains(t, err, "larger than 1 MiB")
}

func TestEveryPodOfARealClusterResolvesOrSaysWhyNot(t *testing.T) {
	objects, err := ReadFiles(testenv.Data(t, "minikube/pods.yaml"), testenv.Data(t, "minikube/nodes.yaml"))
	require.NoError(t, err)
	resolver := objects.Resolver()
	kinds := map[string]int{}
	for _, pod := range objects.Pods() {
		resolved, err := resolver.Resolve(t.Context(), &pod)
		if pod.Spec.NodeName != "" {
			assert.Equal(t, "14cpu-8Gi", resolved.Node().Class, pod.Name)
		}
		if err != nil { // the dump holds no ReplicaSets or Jobs
			require.ErrorIs(t, err, target.ErrOwnerNotFound)
			assert.Zero(t, resolved.Workload)
			kinds["missing "+resolved.Owners[0].Kind]++
			continue
		}
		kinds[resolved.Workload.Kind]++
		if resolved.Workload.Kind == recommender.KindStaticPod {
			assert.Equal(t, pod.Labels["component"], resolved.Workload.Name)
		}
	}
	assert.Equal(t, map[string]int{
		recommender.KindStaticPod: 4, "DaemonSet": 3, "StatefulSet": 2, "Pod": 3, "missing ReplicaSet": 7, "missing Job": 6,
	}, kinds)
}

func FuzzRead(f *testing.F) {
	for _, text := range forms(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var objects Objects
		if err := objects.Read("dump", strings.NewReader(text)); err != nil {
			require.ErrorContains(t, err, "dump: ")
			require.Empty(t, objects.Pods())
		}
		resolver := objects.Resolver()
		for _, pod := range objects.Pods() {
			resolved, err := resolver.Resolve(t.Context(), &pod)
			require.Equal(t, err == nil, resolved.Workload.Name != "")
		}
	})
}
