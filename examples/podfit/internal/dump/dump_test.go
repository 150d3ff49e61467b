package dump

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/target/sizer"
)

var documents = []string{`
apiVersion: v1
kind: Pod
metadata:
  name: web-1-a
  namespace: shop
  labels: {max: "12e34567"}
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
		"appended outputs":   strings.Join(documents[:3], "") + "---\n" + strings.Join(documents[3:], "---\n"),
		"aliases":            strings.NewReplacer("name: web-1-a", "name: web-1-a\n  annotations: {a: &node n1}", "nodeName: n1", "nodeName: *node").Replace(strings.Join(documents, "---\n")),
		"Markdown fence":     "```yaml\n" + yamlList + "```\n",
		"CRLF":               crlf,
		"byte order mark":    "\ufeff" + jsonList,
		"UTF-16LE":           must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(crlf))),
		"UTF-16BE":           must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(jsonList))),
	}
}

func assertShop(t *testing.T, objects *Objects) *Cluster {
	t.Helper()
	c := objects.Cluster()
	require.Len(t, c.Pods, 1)
	assert.Equal(t, "500m", c.Pods[0].Spec.Containers[0].Resources.Requests.Cpu().String())
	require.NoError(t, c.Snapshot.Get(t.Context(), "shop", "range", new(corev1.LimitRange)))
	require.NoError(t, c.Snapshot.Get(t.Context(), "shop", "quota", new(corev1.ResourceQuota)))
	s, err := sizer.New(sizer.Config{Cluster: &c.Snapshot, Partial: true})
	require.NoError(t, err)
	pod, err := s.ResolveWith(t.Context(), c.Pods[0], sizer.Settings{Mode: sizer.ModeCreate})
	require.NoError(t, err)
	assert.Equal(t, "shop/Deployment/web", pod.Target.Workload.String())
	assert.Equal(t, "m.large", pod.Target.Node().Class)
	return c
}

func TestEveryFormGivesTheSameObjects(t *testing.T) {
	for name, text := range forms(t) {
		t.Run(name, func(t *testing.T) {
			var objects Objects
			require.NoError(t, objects.Read(strings.NewReader(text)))
			assertShop(t, &objects)
		})
	}
}

func TestSeveralFilesJoin(t *testing.T) {
	var objects Objects
	for _, document := range documents {
		require.NoError(t, objects.Read(strings.NewReader(document)))
	}
	assertShop(t, &objects)
}

func TestBadDumpsNameTheCause(t *testing.T) {
	withCPU := func(cpu string) string { return strings.Replace(documents[0], "0.5", cpu, 1) }
	list := forms(t)["JSON List"]
	for _, c := range []struct{ text, want string }{
		{"", "it is empty"},
		{"NAME READY\nweb-1 1/1\n", "not a Kubernetes object"},
		{documents[0] + "---\na: b\n c: d\n", "yaml: line 14"},
		{list[:len(list)/2], "cut short"},
		{"apiVersion: v1\nitems: []\n", "cut short"},
		{"kind: Pod\nmetadata: {name: a}\n", "Pod a: it has no apiVersion"},
		{"apiVersion: v1\nkind: PodList\nitems: [{}]\n", "item 1: Pod: it has no name"},
		{withCPU("lots"), "Pod web-1-a: cpu is \"lots\""},
		{withCPU(`"1e-999999999"`), "want a quantity"},
		{withCPU(`"` + strings.Repeat("9", 1<<20) + `"`), "want a quantity"},
		{strings.Replace(list, `"cpu":`, `"cpu":1e-999999999,"cpu":`, 1), "want a quantity"},
		{"{apiVersion: v1, kind: LimitRange, metadata: {name: a}, spec: {limits: [{max: {cpu: '1e-999999999'}}]}}", "want a quantity"},
		{"a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 1<<10) + "]", "aliases repeat too much"},
		{"a: &a [1,1,1,1,1,1,1,1]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a]\nc: &c [*b,*b,*b,*b,*b,*b,*b,*b]\nd: [*c,*c,*c,*c,*c,*c,*c,*c]", "aliases repeat too much"},
		{"apiVersion: v1\nkind: POD\n", "POD: the kind is written Pod"},
		{"apiVersion: apps/v1\nkind: replicasets\n", "the kind is written ReplicaSet"},
		{"apiVersion:\u00a0v1\nkind: Pod\n", "line 1 has a no-break space"},
		{"{\n// saved\n}", "json: line 2"},
		{"a: &a [*a]", "aliases repeat too much"},
		{strings.Repeat(`{"kind":"List","items":[`, 9) + strings.Repeat("]}", 9), "nested more than 4"},
		{"a: " + strings.Repeat("[", 20000), "depth"},
	} {
		var objects Objects
		err := objects.Read(strings.NewReader(c.text))
		require.ErrorContains(t, err, c.want)
	}
}

func TestOlderAPIVersionsAreReadAndNamed(t *testing.T) {
	var objects Objects
	require.NoError(t, objects.Read(strings.NewReader(strings.ReplaceAll(strings.Join(documents, "---\n"), "apps/v1", "extensions/v1beta1")+`---
{apiVersion: longhorn.io/v1beta2, kind: Node, metadata: {name: n1}}
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {targetCPUUtilizationPercentage: 60}}`)))
	var hpa autoscalingv2.HorizontalPodAutoscaler
	require.NoError(t, assertShop(t, &objects).Snapshot.Get(t.Context(), "default", "web", &hpa))
	assert.Equal(t, []string{`the apiVersion "extensions/v1beta1" of a ReplicaSet is not one that Kubernetes serves, so it is read as apps/v1 (objects like it: 1)`}, objects.Doubts())
	assert.EqualValues(t, 60, *hpa.Spec.Metrics[0].Resource.Target.AverageUtilization)
}

func TestAV2beta1AutoscalerKeepsItsUtilisationTargets(t *testing.T) {
	var objects Objects
	require.NoError(t, objects.Read(strings.NewReader(`{apiVersion: autoscaling/v2beta1, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {metrics: [
		{type: Object, object: {target: {kind: Service, name: web}, metricName: hits, targetValue: 5}},
		{type: Resource, resource: {name: cpu, targetAverageUtilization: 60}},
		{type: ContainerResource, containerResource: {name: memory, container: app, targetAverageUtilization: 70}},
		{type: Resource, resource: {name: memory, targetAverageValue: 1Gi}}]}}`)))
	var hpa autoscalingv2.HorizontalPodAutoscaler
	require.NoError(t, objects.Cluster().Snapshot.Get(t.Context(), "default", "web", &hpa))
	assert.Equal(t, new(int32(60)), hpa.Spec.Metrics[1].Resource.Target.AverageUtilization)
	assert.Equal(t, new(int32(70)), hpa.Spec.Metrics[2].ContainerResource.Target.AverageUtilization)
	assert.Nil(t, hpa.Spec.Metrics[3].Resource.Target.AverageUtilization)
}

func TestTheLimitCountsWhatIsKeptOfEachObjectOnce(t *testing.T) {
	bulky := strings.Replace(documents[0], "name: app,", "name: app, args: ["+strings.Repeat("x", 1<<16)+"],", 1)
	objects := Objects{size: maxKept - 600}
	require.NoError(t, objects.Read(strings.NewReader(bulky+bulky+bulky)))
	require.ErrorContains(t, objects.Read(strings.NewReader(documents[1])), "over 256 MiB")
}

func FuzzRead(f *testing.F) {
	// Short seeds, since the engine spends its time on minimising what grows from long ones.
	for _, text := range documents {
		f.Add(text)
	}
	f.Add(`{"apiVersion":"v1","kind":"PodList","items":[{"metadata":{"name":"a"},"spec":{"overhead":{"cpu":1e-9}}}]}`)
	f.Add("kind: &a List\nitems: [{kind: *a}]\n")
	f.Fuzz(func(t *testing.T, text string) {
		var objects Objects
		if objects.Read(strings.NewReader(text)) != nil {
			return
		}
		for _, pod := range objects.Cluster().Pods {
			require.NotEmpty(t, pod.Namespace)
			require.NotEmpty(t, pod.Name)
		}
	})
}
