// Package ablate measures what each of the recommender's rules buys, by running without it.
//
// The library has no switches for its rules. This package adds them to a copy of its source, and builds that.
package ablate

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/podfit/podfit/examples/compare/internal/accuracy"
	"github.com/podfit/podfit/recommender/replay"
	"github.com/podfit/podfit/target/simulate"
)

// Report has the run with every rule first, and then one without each.
type Report struct {
	Runs []Run `json:"runs"`
}

// Run is podfit on every trace and in every built-in scenario. The scenarios are synthetic.
type Run struct {
	Without   string     `json:"without"`
	Traces    []Trace    `json:"traces"`
	Scenarios []Scenario `json:"scenarios"`
}

// Trace is the score on one.
type Trace struct {
	Name string `json:"name"`
	replay.Score
}

// Scenario is the part of a [simulate.Outcome] that is compared, in cores, bytes and shares of one.
type Scenario struct {
	Name string `json:"name"`
	// Failures counts kills, crashes and evictions.
	Failures           int     `json:"failures"`
	CPUUnserved        float64 `json:"cpuUnserved"`
	CPUReserved        float64 `json:"cpuReserved"`
	MemoryReserved     float64 `json:"memoryReserved"`
	HighestMemoryLimit float64 `json:"highestMemoryLimit"`
	Resizes            int     `json:"resizes"`
	Warnings           int     `json:"warnings"`
}

// NewReport returns an empty report for the named rules, or without names for all.
func NewReport(names []string) (Report, error) {
	var all []string
	for _, rule := range Rules() {
		all = append(all, rule.Name)
	}
	if len(names) == 0 {
		names = all
	}
	report := Report{Runs: []Run{{Without: none}}}
	for _, name := range names {
		if !slices.Contains(all, name) {
			return Report{}, fmt.Errorf("there is no rule %q; want one of %v", name, all)
		}
		report.Runs = append(report.Runs, Run{Without: name})
	}
	return report, nil
}

// each calls measure for every run in turn, with its rule off. That takes a [Switchable] program.
func (r Report) each(measure func(*Run) error) error {
	for i := range r.Runs {
		if err := os.Setenv(switchVariable, r.Runs[i].Without); err != nil {
			return err
		}
		if err := measure(&r.Runs[i]); err != nil {
			return fmt.Errorf("without %s: %w", r.Runs[i].Without, err)
		}
	}
	return nil
}

// AddTrace replays a trace for every run.
func (r Report) AddTrace(ctx context.Context, path string) error {
	name, score, err := accuracy.Scorer(ctx, path)
	if err != nil {
		return err
	}
	return r.each(func(run *Run) error {
		result, err := score()
		run.Traces = append(run.Traces, Trace{name, result})
		return err
	})
}

// AddScenario simulates a scenario for every run.
func (r Report) AddScenario(ctx context.Context, s *simulate.Scenario) error {
	return r.each(func(run *Run) error {
		o, err := simulate.Run(ctx, *s, simulate.Options{})
		run.Scenarios = append(run.Scenarios, Scenario{
			s.Name, o.Kills + o.Crashes + o.Evictions, o.CPUUnserved, o.CPU.Reserved, o.Memory.Reserved, o.Memory.HighestLimit, o.Resizes, len(o.Warnings),
		})
		return err
	})
}
