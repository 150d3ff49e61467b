package controller

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

func TestPolicyKeepsTheDefaultMinimumHistoryUnlessItNamesOne(t *testing.T) {
	o, err := parseOptions(nil)
	require.NoError(t, err)
	for text, want := range map[string]int32{"": 86400, "cpu: {risk: low}": 86400, `{"minHistorySeconds": 0}`: 0} {
		policy := o.defaultPolicy()
		require.NoError(t, readPolicy(text, &policy))
		assert.Equal(t, want, policy.MinHistorySeconds, text)
	}
}

func TestBadPolicyGetsAnErrorThatNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"memroy: {}":                         `unknown field "memroy"`,
		"cpu: {}\ncpu: {}":                   "already set",
		"cpu: {min: lots}":                   "quantities must match",
		"cpu: [":                             "yaml: line 1",
		`cpu: {min: "1e-999999999"}`:         "exponent",
		`cpu: {MAX: "1\x45-999999999"}`:      "exponent",
		`podMinMemory: " 1e+999999999"`:      "exponent",
		strings.Repeat("#", maxPolicySize+1): "is over",
	} {
		assert.ErrorContains(t, readPolicy(text, new(recommender.Policy)), want, "%.40s", text)
	}
}

func TestBadOptionsGetAnErrorThatNamesTheCause(t *testing.T) {
	t.Setenv("PODFIT_POSTGRES_URL", "")
	for args, want := range map[string]string{
		"--sample-interval=0": "--sample-interval",
		"--min-history=-1h":   "--min-history",
		"postgres":            `unexpected argument "postgres"`,
		"--storage=etcd":      "want configmap, postgres or bolt",
		"--storage=postgres":  "needs PODFIT_POSTGRES_URL",
		"--storage=bolt --bolt-file=" + t.TempDir() + "/missing/podfit.db": "no such file",
	} {
		o, err := parseOptions(strings.Fields(args))
		if err == nil {
			_, err = o.openStore(t.Context(), nil)
		}
		assert.ErrorContains(t, err, want)
	}
}

func TestPolicyOfAWorkloadWithoutPodsIsDropped(t *testing.T) {
	rec, err := recommender.New(recommender.Config{})
	require.NoError(t, err)
	w := workloads{rec: rec, byKey: map[recommender.Workload]workloadState{}}
	web, policy := recommender.Workload{Namespace: "shop", Kind: "Deployment", Name: "web"}, &recommender.Policy{KeyBy: recommender.LevelClass}
	_, err = w.advise(&target.Target{Workload: web}, &corev1.Pod{}, policy)
	require.NoError(t, err)

	w.dropUnseenSince(time.Now().Add(-time.Hour))
	assert.Equal(t, policy, rec.Policy(web))
	w.dropUnseenSince(time.Now().Add(time.Hour))
	assert.Zero(t, *rec.Policy(web))
	assert.Empty(t, w.list())
}
