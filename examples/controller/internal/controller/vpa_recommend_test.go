package controller

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podtest"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

func vpaWithPolicy(t *testing.T, policy string) *vpa {
	v := new(vpa)
	require.NoError(t, json.Unmarshal([]byte(`{"spec":{"resourcePolicy":{"containerPolicies":[{"containerName":"*"`+policy+`}]}}}`), v))
	return v
}

func TestTheMemoryTargetForVPA(t *testing.T) {
	const mi = 1 << 20
	// needing is a member with a request of 500Mi under a limit of 1000Mi, and a native sidecar.
	needing := func(mebibytes float64, adjust func(*recommender.Estimate)) member {
		var answer recommender.Recommendation
		answer.Memory = recommender.Estimate{Status: recommender.StatusReady, Lower: mebibytes * mi, Target: mebibytes * mi, Upper: mebibytes * mi}
		if adjust != nil {
			adjust(&answer.Memory)
		}
		return member{
			spec:   &corev1.PodSpec{Containers: []corev1.Container{podtest.Container("app", "memory=500Mi", "memory=1000Mi")}},
			advice: target.Advice{Containers: []target.ContainerAdvice{{Name: "sidecar", Recommendation: answer}, {Name: "app", Recommendation: answer}}},
		}
	}
	costlyStart := func(e *recommender.Estimate) { e.StartupPeak = 800 * mi }
	raiseOnly := func(e *recommender.Estimate) { e.RaiseOnly = true }
	for name, c := range map[string]struct {
		policy  string
		members []member
		want    string
	}{
		"keeps a scaled limit above the start":    {"", []member{needing(100, costlyStart)}, "432Mi"},
		"ignores the start where the limit stays": {`,"controlledValues":"RequestsOnly"`, []member{needing(100, costlyStart)}, "132Mi"},
		"takes a scaled limit past a kill":        {"", []member{needing(100, func(e *recommender.Estimate) { e.OOMLimit = 1200 * mi })}, "632Mi"},
		"may raise on little evidence":            {"", []member{needing(700, raiseOnly)}, "732Mi"},
		"does not lower on it":                    {"", []member{needing(100, raiseOnly)}, ""},
		"serves the largest workload":             {"", []member{needing(100, nil), needing(300, nil)}, "332Mi"},
		"waits for every workload":                {"", []member{needing(100, nil), needing(300, func(e *recommender.Estimate) { e.Status = recommender.StatusInsufficient })}, ""},
		"is left out where nothing is controlled": {`,"controlledResources":[]`, []member{needing(100, nil)}, ""},
		"obeys the maximum before the minimum":    {`,"minAllowed":{"memory":"1e30"},"maxAllowed":{"memory":"2Gi"}`, []member{needing(100, nil)}, "2Gi"},
		"ignores a bound that cannot be parsed":   {`,"maxAllowed":{"memory":"1e-999999999"}`, []member{needing(100, nil)}, "132Mi"},
	} {
		t.Run(name, func(t *testing.T) {
			got := vpaWithPolicy(t, c.policy).recommendations(c.members)
			if c.want == "" {
				assert.Empty(t, got)
				return
			}
			require.Len(t, got, 1)
			assert.Len(t, got[0].Target, 1)
			assert.Equal(t, c.want, got[0].Target.Memory().String())
		})
	}
}

func TestAMaxAllowedWithoutItsUnitIsRefused(t *testing.T) {
	for _, most := range []string{`512`, `"512m"`} {
		assert.ErrorContains(t, vpaWithPolicy(t, `,"maxAllowed":{"memory":`+most+`}`).checkPolicies(), "is its unit Mi?")
	}
	assert.NoError(t, vpaWithPolicy(t, `,"maxAllowed":{"memory":"512Mi","cpu":"512m"}`).checkPolicies())
}
