package rival_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/examples/compare/internal/rival"
	"github.com/podfit/podfit/recommender"
)

var start = time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)

func pod(name, class string) recommender.Container {
	return recommender.Container{Workload: recommender.Workload{Name: "web"}, Pod: name, Node: recommender.Node{Class: class}}
}

func sample(at time.Time, cores, bytes float64) recommender.Sample {
	return recommender.Sample{Time: at, CPU: recommender.Measured(cores), Memory: recommender.Measured(bytes)}
}

func TestKRRTakesTheBusiestPodOfTheLast14Days(t *testing.T) {
	krr := rival.NewKRR()
	for i := range 11 {
		require.NoError(t, krr.Observe(pod("busy", ""), sample(start.Add(time.Duration(i)*time.Minute), float64(10-i), 1000)))
	}
	require.NoError(t, krr.Observe(pod("quiet", ""), sample(start.AddDate(0, 0, 1), 1, 100)))

	answer := krr.Targets(pod("new", ""), start.AddDate(0, 0, 14))
	assert.InEpsilon(t, 9.5, answer.CPU.Value, 1e-9)
	assert.InEpsilon(t, 1150, answer.Memory.Value, 1e-9)

	answer = krr.Targets(pod("new", ""), start.AddDate(0, 0, 15))
	assert.InEpsilon(t, 1, answer.CPU.Value, 1e-9)
	assert.InEpsilon(t, 115, answer.Memory.Value, 1e-9)

	assert.Zero(t, krr.Targets(pod("new", ""), start.AddDate(0, 0, 16)))
}

func TestVPAByClassFallsBackToThePooledHistory(t *testing.T) {
	vpa := rival.NewVPAByClass(0)
	assert.Zero(t, vpa.Targets(pod("a", "small"), start))
	require.NoError(t, vpa.Observe(pod("a", "small"), sample(start, 1, 1e9)))
	require.NoError(t, vpa.Observe(pod("b", "large"), sample(start, 8, 8e9)))
	assert.InEpsilon(t, 1, vpa.Targets(pod("c", "small"), start).CPU.Value, 0.06)
	assert.InEpsilon(t, 8, vpa.Targets(pod("c", "unseen"), start).CPU.Value, 0.06)
}

func TestVPAStepsUpAfterAnOOMKill(t *testing.T) {
	vpa := rival.NewVPA(0)
	require.NoError(t, vpa.ObserveOOM(pod("a", ""), recommender.OOMKill{Time: start, Limit: 4e9}))
	assert.InEpsilon(t, 1.2*4e9, vpa.Targets(pod("a", ""), start).Memory.Value, 0.06)
}

func TestAppliedVPAStepsUpFromTheRequestOncePerKill(t *testing.T) {
	vpa, template := rival.NewAppliedVPA(), recommender.Resources{MemoryRequest: 1e9, MemoryLimit: 4e9}
	require.NoError(t, vpa.ObserveOOM(pod("a", ""), recommender.OOMKill{Template: template, Time: start, Limit: 8e9}))
	require.NoError(t, vpa.ObserveOOM(pod("a", ""), recommender.OOMKill{Template: template, Time: start, Limit: 16e9}))
	answer, err := vpa.Ask(recommender.Query{Container: pod("a", "")})
	require.NoError(t, err)
	assert.InEpsilon(t, 2e9*1.2*1.15, answer.Memory.Target, 0.06)
	assert.Equal(t, recommender.StatusNoData, answer.CPU.Status)
}
