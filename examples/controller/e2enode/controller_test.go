package e2enode

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/examples/controller/e2e/testbed"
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

// installController installs the chart as the manual does, but under the strictest pod security.
func (c *cluster) installController(t *testing.T) {
	require.NoError(t, c.admin.Create(t.Context(), &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: home, Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}},
	}))
	c.helm(t, "install", "--set=image="+controllerImage, "--set=extraArgs={"+strings.Join(hurry, ",")+"}")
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

func (c *cluster) helm(t *testing.T, verb string, flags ...string) {
	_, err := testbed.Helm(t, append([]string{verb, home, testbed.Chart(), "--kubeconfig=" + c.kubeconfig, "--namespace=" + home}, flags...)...)
	require.NoError(t, err)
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
