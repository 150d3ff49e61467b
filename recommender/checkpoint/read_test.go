package checkpoint_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/checkpoint"
)

const (
	vpaJSON = `{"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscaler",
  "metadata": {"namespace": "shop", "name": "web-vpa"},
  "spec": {"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}}`
	checkpointJSON = `{"apiVersion": "autoscaling.k8s.io/v1", "kind": "VerticalPodAutoscalerCheckpoint",
  "metadata": {"namespace": "shop", "name": "web-vpa-app"},
  "spec": {"vpaObjectName": "web-vpa", "containerName": "app"},
  "status": {"version": "v3", "lastUpdateTime": "2026-01-13T00:01:00Z",
    "firstSampleStart": "2026-01-05T00:00:00Z", "lastSampleStart": "2026-01-13T00:00:00Z",
    "cpuHistogram": {"bucketWeights": {"0": 10000, "1": 500}},
    "memoryHistogram": {"bucketWeights": {"2": 10000}}}}`
)

var web = recommender.Workload{Namespace: "shop", Kind: "Deployment", Name: "web"}

func list(items ...string) string {
	return `{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(items, ",\n") + "]}"
}

// edited returns the checkpoint with each old text replaced by the new one after it.
func edited(oldNew ...string) string {
	return strings.NewReplacer(oldNew...).Replace(checkpointJSON)
}

func toYAML(tb testing.TB, text string) string {
	converted, err := yaml.JSONToYAML([]byte(text))
	require.NoError(tb, err)
	return string(converted)
}

func mustRead(t *testing.T, dump string) []checkpoint.Checkpoint {
	t.Helper()
	checkpoints, err := checkpoint.Read(strings.NewReader(dump))
	require.NoError(t, err)
	return checkpoints
}

func TestBucketsStandAtTheirUpperEdges(t *testing.T) {
	got := mustRead(t, list(vpaJSON, checkpointJSON))
	require.Len(t, got, 1)
	assert.Equal(t, web, got[0].Workload)
	assert.Equal(t, "app", got[0].Container)

	summary := got[0].Summary
	assert.Equal(t, time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC), summary.From)
	assert.Equal(t, time.Date(2026, 1, 13, 0, 0, 0, 0, time.UTC), summary.To)
	require.Len(t, summary.CPU, 2)
	assert.InEpsilon(t, 0.01, summary.CPU[0].Value, 1e-9)
	assert.InEpsilon(t, 0.0205, summary.CPU[1].Value, 1e-9)
	assert.Equal(t, 20.0, summary.CPU[0].Weight/summary.CPU[1].Weight)
	require.Len(t, summary.MemoryPeaks, 1)
	assert.InEpsilon(t, 31_525_000, summary.MemoryPeaks[0].Value, 1e-9)
}

func TestEveryFormOfADumpReadsTheSame(t *testing.T) {
	plain := list(vpaJSON, checkpointJSON)
	other := `{"kind": "Widget", "spec": [1], "status": {"version": {}}, "items": 3}`
	powerShell := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(plain)) {
		powerShell = append(powerShell, byte(unit), byte(unit>>8))
	}
	for name, dump := range map[string]string{
		"YAML":             toYAML(t, plain),
		"YAML documents":   "---\n" + toYAML(t, vpaJSON) + "---\n---\n" + toYAML(t, checkpointJSON),
		"unquoted YAML":    strings.ReplaceAll(toYAML(t, plain), `"`, ""),
		"CRLF":             strings.ReplaceAll(toYAML(t, plain), "\n", "\r\n"),
		"two JSON lists":   list(vpaJSON) + "\n" + list(checkpointJSON),
		"checkpoint first": checkpointJSON + vpaJSON,
		"typed list":       vpaJSON + strings.Replace(list(checkpointJSON), "List", "VerticalPodAutoscalerCheckpointList", 1),
		"other kinds":      list(other, vpaJSON, checkpointJSON) + other,
		"repeated VPA":     list(vpaJSON, vpaJSON, checkpointJSON),
		"byte order mark":  "\ufeff" + plain,
		"UTF-16":           string(powerShell),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, mustRead(t, plain), mustRead(t, dump)) })
	}
}

func TestTheWorkloadHasTheKeyThatItsPodsGet(t *testing.T) {
	for _, c := range []struct{ apiVersion, kind, want string }{
		{"extensions/v1beta1", "Deployment", "Deployment"},
		{"apps/v1", "CronJob", "CronJob"},
		{"v1", "ReplicationController", "ReplicationController"},
		{"argoproj.io/v1alpha1", "Rollout", "Rollout"},
		{"batch.volcano.sh/v1alpha1", "Job", "Job.batch.volcano.sh"},
	} {
		vpa := strings.NewReplacer("apps/v1", c.apiVersion, "Deployment", c.kind).Replace(vpaJSON)
		assert.Equal(t, c.want, mustRead(t, list(vpa, checkpointJSON))[0].Workload.Kind)
	}
}

func TestTheWorkloadIsNeverGuessed(t *testing.T) {
	for name, dump := range map[string]string{
		"no VPA":            checkpointJSON,
		"another namespace": list(strings.Replace(vpaJSON, "shop", "other", 1), checkpointJSON),
		"no targetRef":      list(strings.Replace(vpaJSON, "targetRef", "selector", 1), checkpointJSON),
	} {
		assert.Zero(t, mustRead(t, dump)[0].Workload, name)
	}
}

func TestCheckpointsWithoutHistoryAreLeftOut(t *testing.T) {
	assert.Empty(t, mustRead(t, edited(`"status"`, `"ignored"`)))
	assert.Empty(t, mustRead(t, edited("bucketWeights", "ignored")))
}

func TestMemoryWithoutCPUSamplesTakesTheCheckpointsTime(t *testing.T) {
	dump := edited(`"2026-01-05T00:00:00Z"`, "null", `"2026-01-13T00:00:00Z"`, "null", "cpuHistogram", "ignored")
	summary := mustRead(t, dump)[0].Summary
	assert.Equal(t, time.Date(2026, 1, 13, 0, 1, 0, 0, time.UTC), summary.To)
	assert.Equal(t, summary.To, summary.From)
	assert.Len(t, summary.MemoryPeaks, 1)
}

func TestABadObjectIsNamedWithItsFault(t *testing.T) {
	for want, dump := range map[string]string{
		`shop/web-vpa-app: status.version is "v2"`:   edited(`"v3"`, `"v2"`),
		`cpuHistogram: bucket "176" is not a number`: edited(`"1":`, `"176":`),
		`memoryHistogram: bucket "-1"`:               edited(`"2":`, `"-1":`),
		`-500`:                                       edited(": 500", ": -500"),
		`status.firstSampleStart is "Monday"`:        edited("2026-01-05T00:00:00Z", "Monday"),
		`is after the last sample`:                   edited("2026-01-05", "2026-02-05"),
		`spec.containerName is missing`:              edited(`"app"`, `""`),
		`spec.vpaObjectName is over 253 bytes`:       edited(`"web-vpa"`, `"`+strings.Repeat("x", 254)+`"`),
		`metadata.namespace is missing`:              edited("namespace", "ignored"),
		`an object has no kind`:                      list(`{"metadata": {}}`),
		`the kinds are written`:                      edited("VerticalPodAutoscalerCheckpoint", "verticalpodautoscalercheckpoint"),
		`holds no VerticalPodAutoscalerCheckpoint`:   list(vpaJSON),
		`shop/web-vpa appears with two targets`:      list(vpaJSON, strings.Replace(vpaJSON, `"web"`, `"api"`, 1), checkpointJSON),
	} {
		for _, form := range []string{dump, toYAML(t, dump)} {
			_, err := checkpoint.Read(strings.NewReader(form))
			assert.ErrorContains(t, err, want)
		}
	}
}

func TestADamagedDumpGetsAnErrorThatNamesTheCause(t *testing.T) {
	deep := strings.Repeat("[", 10_001) + strings.Repeat("]", 10_001)
	for want, dump := range map[string]string{
		"it is empty":                 "",
		"cut short":                   checkpointJSON[:200],
		"json: line 4":                edited(`"v3"`, "v3"),
		"yaml: line 2":                "kind: List\n\titems: []",
		"with -o json or -o yaml":     "NAMESPACE   NAME          AGE\nshop        web-vpa-app   8d\n",
		"exceeded max depth":          `{"kind": ` + deep + "}",
		"exceeded max depth of 10000": "kind: " + deep,
		"aliases repeat too much":     fmt.Sprintf("a: &a %s\nb: [%s]\n", strings.Repeat("x", 1<<16), strings.Repeat("*a,", 1000)),
	} {
		_, err := checkpoint.Read(strings.NewReader(dump))
		assert.ErrorContains(t, err, want)
	}

	failure := errors.New("disk failure")
	_, err := checkpoint.Read(iotest.ErrReader(failure))
	assert.ErrorIs(t, err, failure)
}

func TestSamplesWithoutAFirstTimeCountAMinuteEach(t *testing.T) {
	for samples, want := range map[string]time.Duration{"11337": 11337 * time.Minute, "4000000000": 8 * 24 * time.Hour} {
		summary := mustRead(t, edited(`"2026-01-05T00:00:00Z"`, `null, "totalSamplesCount": `+samples))[0].Summary
		assert.Equal(t, want, summary.To.Sub(summary.From))
	}
}

func FuzzRead(f *testing.F) {
	dump := list(vpaJSON, checkpointJSON)
	for _, seed := range []string{dump, toYAML(f, dump), checkpointJSON, dump[:300], "a: &a [*a]", list("null")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, dump string) {
		checkpoints, err := checkpoint.Read(strings.NewReader(dump))
		if err != nil {
			require.Empty(t, checkpoints)
		}
		for _, c := range checkpoints {
			require.NotEmpty(t, c.Container)
			require.False(t, c.Summary.From.IsZero() || c.Summary.From.After(c.Summary.To))
			for _, point := range append(c.Summary.CPU, c.Summary.MemoryPeaks...) {
				require.True(t, point.Value > 0 && point.Value < 2e12 && point.Weight > 0 && !math.IsInf(point.Weight, 0), point)
			}
		}
	})
}
