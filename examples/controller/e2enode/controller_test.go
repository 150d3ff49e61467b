package e2enode

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

const (
	// home is the controller's namespace.
	home         = "podfit"
	saveInterval = 5 * time.Second
	// coolDown spans three of metrics-server's readings, where the default spans 30 samples.
	coolDown = 45 * time.Second
)

// hurry lets minutes stand for the controller's hours and days.
var hurry = []string{"--min-history=30s", "--sample-interval=5s", "--cool-down=" + coolDown.String(), "--save-interval=" + saveInterval.String()}

// installController applies the shipped manifests, and stands in for cert-manager.
func (c *cluster) installController(t *testing.T) {
	certificate, key := selfSigned(t, "podfit.podfit.svc")
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), "../config")
	require.NoError(t, err)
	decoder := serializer.NewCodecFactory(c.admin.Scheme(), serializer.EnableStrict).UniversalDeserializer()
	for _, resource := range built.Resources() {
		if resource.GetGvk().Group == "cert-manager.io" {
			continue
		}
		object, _, err := decoder.Decode([]byte(resource.MustYaml()), nil, nil)
		require.NoError(t, err)
		switch object := object.(type) {
		case *corev1.ServiceAccount: // the first object within the namespace
			require.NoError(t, c.admin.Create(t.Context(), &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: home, Name: "podfit-webhook"},
				Data:       map[string][]byte{corev1.TLSCertKey: certificate, corev1.TLSPrivateKeyKey: key},
			}))
		case *admissionv1.MutatingWebhookConfiguration:
			object.Webhooks[0].ClientConfig.CABundle = certificate
		case *appsv1.Deployment:
			container := &object.Spec.Template.Spec.Containers[0]
			container.Image = controllerImage
			container.Args = append(container.Args, hurry...)
		}
		require.NoError(t, c.admin.Create(t.Context(), object.(client.Object)))
	}
	t.Cleanup(func() {
		if t.Failed() {
			c.logController(t)
		}
	})
	eventually(t, func(collect *assert.CollectT) {
		pods := c.pods(collect, home)
		require.Len(collect, pods, 2)
		for _, pod := range pods {
			require.True(collect, isReady(&pod), "%s: %v", pod.Name, pod.Status)
		}
	})
}

func metrics(t require.TestingT, replica *corev1.Pod) string {
	response, err := http.Get("http://" + replica.Status.PodIP + ":8080/metrics")
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(text)
}

func (c *cluster) logController(t *testing.T) {
	for _, node := range c.allNodes() {
		paths, _ := filepath.Glob(node.root + "/var/log/pods/" + home + "_*/*/*.log")
		for _, path := range paths {
			text, err := os.ReadFile(path)
			assert.NoError(t, err)
			t.Logf("%s ends with:\n%s", path, text[max(0, len(text)-4000):])
		}
	}
}
