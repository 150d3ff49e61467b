// Package accuracy replays a trace to podfit and to its rivals.
package accuracy

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/podfit/podfit/examples/compare/internal/rival"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/replay"
	"github.com/podfit/podfit/recommender/trace"
)

// Report is the comparison on several traces.
type Report struct {
	Traces []Comparison `json:"traces"`
}

// Comparison is how each recommender did on one trace.
type Comparison struct {
	Trace string `json:"trace"`
	// Source credits one of the standard traces, or says that it is synthetic.
	Source    string `json:"source,omitempty"`
	Synthetic bool   `json:"synthetic,omitempty"`
	// Rows begins with podfit.
	Rows      []Row `json:"recommenders"`
	EqualRisk struct {
		CPU    *EqualRisk `json:"cpu"`
		Memory *EqualRisk `json:"memory"`
	} `json:"equalRisk"`
}

// Row is one recommender's result.
type Row struct {
	Name string `json:"name"`
	replay.Result
}

// Options says what to compare. The zero value is everything, under podfit's default policy.
type Options struct {
	Part Part
	// Policy is podfit's.
	Policy recommender.Policy
	// Brief leaves out all rivals but VPA as it is released.
	Brief bool
}

// CompareFile compares the recommenders on a trace file.
func CompareFile(ctx context.Context, path string, options Options) (Comparison, error) {
	history, err := load(ctx, path, options.Part)
	if err != nil {
		return Comparison{}, err
	}
	comparison, err := compare(history, options)
	if err != nil {
		return Comparison{}, fmt.Errorf("%s: %w", path, err)
	}
	comparison.describe(filepath.Base(path))
	return comparison, nil
}

// Scorer reads a trace file, and returns its name and a function that scores a new podfit on it.
func Scorer(ctx context.Context, path string) (name string, score func() (replay.Score, error), err error) {
	history, err := load(ctx, path, Part{})
	var described Comparison
	if described.describe(filepath.Base(path)); described.Synthetic {
		described.Trace += " (synthetic)"
	}
	return described.Trace, func() (replay.Score, error) {
		podfit, err := recommender.New(recommender.Config{})
		if err != nil {
			return replay.Score{}, err
		}
		result, err := history.replay(replay.Adapt(podfit), replay.Options{})
		return result.Score, err
	}, err
}

func load(ctx context.Context, path string, part Part) (*history, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	h := newHistory(part)
	_, err = trace.Read(ctx, file, h, trace.Options{Name: path})
	return h, err
}

type contender struct {
	name      string
	candidate replay.Candidate
}

func rivals(h *history, brief bool) []contender {
	all := []contender{{"VPA", rival.NewVPA(rival.VPAMargin)}}
	if brief {
		return all
	}
	all = append(all, contender{"VPA, margin 30%", rival.NewVPA(0.30)})
	if h.hasClasses() {
		all = append(all, contender{"VPA by class", rival.NewVPAByClass(rival.VPAMargin)})
	}
	return append(all, contender{"KRR's rule", rival.NewKRR()})
}

func compare(h *history, options Options) (Comparison, error) {
	podfit, err := recommender.New(recommender.Config{Policy: options.Policy})
	if err != nil {
		return Comparison{}, err
	}
	name := "podfit"
	if follows := options.Policy.CPU.FollowClock; follows != nil && *follows {
		name = "podfit, followClock"
	}
	contenders := append([]contender{{name, replay.Adapt(podfit)}}, rivals(h, options.Brief)...)

	result := Comparison{Rows: make([]Row, len(contenders))}
	var tape *vpaTape
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range contenders {
		group.Go(func() error {
			scored, err := h.replay(c.candidate, replay.Options{})
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			result.Rows[i] = Row{Name: c.name, Result: scored}
			return nil
		})
	}
	group.Go(func() (err error) {
		tape, err = recordVPA(h)
		return err
	})
	if err := group.Wait(); err != nil {
		return Comparison{}, err
	}
	if len(tape.answers) == 0 {
		return Comparison{}, errors.New("nothing to score: no workload has samples after its first 48 hours")
	}
	result.EqualRisk.CPU, result.EqualRisk.Memory, err = tape.equalRisk(result.Rows[0].Score)
	return result, err
}

func (c *Comparison) describe(file string) {
	c.Trace = strings.TrimSuffix(strings.TrimSuffix(file, ".gz"), ".csv")
	for _, standard := range StandardTraces() {
		if standard.File == file {
			c.Source, c.Synthetic = standard.Source, standard.Synthetic
		}
	}
}
