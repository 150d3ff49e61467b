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

// CompareFile compares the recommenders on a part of a trace file.
func CompareFile(ctx context.Context, path string, part Part) (Comparison, error) {
	history, err := load(ctx, path, part)
	if err != nil {
		return Comparison{}, err
	}
	comparison, err := compare(history)
	if err != nil {
		return Comparison{}, fmt.Errorf("%s: %w", path, err)
	}
	comparison.describe(filepath.Base(path))
	return comparison, nil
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

func compare(h *history) (Comparison, error) {
	podfit, err := recommender.New(recommender.Config{})
	if err != nil {
		return Comparison{}, err
	}
	contenders := []contender{
		{"podfit", replay.Adapt(podfit)},
		{"VPA", rival.NewVPA(rival.VPAMargin)},
		{"VPA, margin 30%", rival.NewVPA(0.30)},
	}
	if h.hasClasses() {
		contenders = append(contenders, contender{"VPA by class", rival.NewVPAByClass(rival.VPAMargin)})
	}
	contenders = append(contenders, contender{"KRR's rule", rival.NewKRR()})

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
	switch file {
	case "vms.csv.gz":
		c.Source = `Grid Workloads Archive, GWA-T-12 "Rnd", provided by Bitbrains IT Services Inc. (Shen, van Beek and Iosup, CCGrid 2015)`
	case "containers.csv.gz":
		c.Source = "demo inputs of kruize/kruize-demos, Apache-2.0"
	case "fleet.csv.gz":
		c.Source, c.Synthetic = "synthetic, generated for podfit", true
	}
}
