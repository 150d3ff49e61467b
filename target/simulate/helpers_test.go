package simulate_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

const (
	mi  = 1 << 20
	gi  = 1 << 30
	day = 24 * time.Hour
)

var bothModes = []sizer.Mode{sizer.ModeCreate, sizer.ModeInPlace}

// outcome is a result, with the first replica's steps and the workload's answer after each.
type outcome struct {
	simulate.Result
	steps []step
}

type step struct {
	simulate.PodStep
	answer recommender.Recommendation
}

func run(t *testing.T, s simulate.Scenario, mode sizer.Mode) (o outcome) {
	t.Helper()
	rec, err := recommender.New(recommender.Config{})
	require.NoError(t, err)
	s.Name = "web"
	query := recommender.Query{Template: s.Template, Container: recommender.Container{
		Workload: recommender.Workload{Namespace: "simulation", Kind: "Deployment", Name: "web"}, Name: "app",
	}}
	var askErr error
	o.Result, err = simulate.Run(t.Context(), s, simulate.Options{Recommender: rec, Mode: mode, OnStep: func(p simulate.PodStep) {
		if p.Replica == 0 && askErr == nil {
			next := step{PodStep: p}
			next.answer, askErr = rec.Ask(query)
			o.steps = append(o.steps, next)
		}
	}})
	require.NoError(t, err)
	require.NoError(t, askErr)
	return o
}

// from returns the steps that end at the given time or later.
func (o outcome) from(elapsed time.Duration) []step {
	return o.steps[slices.IndexFunc(o.steps, func(s step) bool { return s.Elapsed >= elapsed }):]
}

func (o outcome) last() *step { return &o.steps[len(o.steps)-1] }

func cpuRequest(s *step) float64    { return s.Size.CPURequest }
func memoryRequest(s *step) float64 { return s.Size.MemoryRequest }
func memoryLimit(s *step) float64   { return s.Size.MemoryLimit }

// values returns each value in turn that the steps had.
func values(steps []step, of func(*step) float64) (all []float64) {
	for i := range steps {
		all = append(all, of(&steps[i]))
	}
	return slices.Compact(all)
}

func builtIn(t *testing.T, name string) simulate.Scenario {
	t.Helper()
	all := simulate.BuiltIn()
	i := slices.IndexFunc(all, func(s simulate.Scenario) bool { return s.Name == name })
	require.GreaterOrEqual(t, i, 0)
	return all[i]
}

func constant(cores, bytes float64) func(simulate.Moment) simulate.Need {
	return func(simulate.Moment) simulate.Need { return simulate.Need{CPU: cores, Memory: bytes} }
}

func guaranteed(cores, bytes float64) recommender.Resources {
	return recommender.Resources{CPURequest: cores, CPULimit: cores, MemoryRequest: bytes, MemoryLimit: bytes}
}
