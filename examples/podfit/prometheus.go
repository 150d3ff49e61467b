package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/recommender/prometheus"
)

// prometheusLag lets a server fill in what it lacked. The estimator keeps the peak of each
// of this many days, so it finds those in whatever order they come.
const prometheusLag = 15 * 24 * time.Hour

// server is the Prometheus that --prometheus names.
type server struct {
	*prometheus.Source
	console *console
	config  prometheus.Config
	end     time.Time
	// newest is the time of the last sample that was read, or zero.
	newest time.Time
}

// readUsage reads what the state does not have yet.
func (s *server) readUsage(ctx context.Context, h *history) error {
	if err := s.check(ctx); err != nil {
		return err
	}
	name, err := s.Name()
	if err != nil {
		return err
	}
	if err := h.state.upgradeWatermark(ctx, h, &s.config, name); err != nil {
		return err
	}
	catchingUp := !h.Watermark(name).IsZero()
	h.mayLag = prometheusLag
	result, err := s.CatchUp(ctx, s.end, h)
	s.console.endProgress()
	if err != nil {
		return err
	}
	losses := describeLosses(&result)
	if result.Samples+result.OOMKills == 0 && !catchingUp {
		return errors.New(strings.Join(append([]string{"no usage could be read from Prometheus"}, losses...), "; "))
	}
	for _, loss := range losses {
		s.console.warn("Prometheus: %s", loss)
	}
	s.newest = result.Newest
	return nil
}

func (s *server) check(ctx context.Context) error {
	findings, err := s.Check(ctx, s.end)
	if err != nil {
		return err
	}
	var fatal []string
	for _, finding := range findings {
		if finding.Fatal {
			fatal = append(fatal, finding.Error())
		} else {
			s.console.warn("Prometheus: %v", finding)
		}
	}
	if len(fatal) > 0 {
		return errors.New("Prometheus: " + strings.Join(fatal, ". "))
	}
	return nil
}

func describeLosses(result *prometheus.Result) []string {
	var losses []string
	dropped := func(count int, what string) {
		if count > 0 {
			losses = append(losses, fmt.Sprintf("left out %s: %d", what, count))
		}
	}
	dropped(result.Dropped.InvalidValues, "values that are NaN, infinite or negative, or step back")
	dropped(result.Dropped.ImpossibleRates, "CPU rates above the node's cores")
	dropped(result.Dropped.Unowned, "samples whose pod, ReplicaSet or Job has no owner series")
	for _, gap := range result.Partial {
		losses = append(losses, fmt.Sprintf("the answers from %s to %s are incomplete (%s), so they count only with --allow-partial and will be read again",
			gap.From.Format(time.RFC3339), gap.To.Format(time.RFC3339), gap.Warning))
	}
	for _, gap := range result.Downsampled {
		losses = append(losses, fmt.Sprintf("left out the time from %s to %s: %s", gap.From.Format(time.RFC3339), gap.To.Format(time.RFC3339), gap.Warning))
	}
	return losses
}

// readRequests never fails, since the recommendations stand without the requests.
func (s *server) readRequests(ctx context.Context, h *history) error {
	if s.newest.IsZero() {
		s.newest = slices.MinFunc([]time.Time{newest(h.Series()), s.end}, time.Time.Compare)
	}
	running, err := s.Running(ctx, s.newest)
	if err != nil {
		s.console.warn("the current requests are unknown: %v", err)
	}
	h.notes.Requests.Replace(running, s.newest)
	s.readAutoscalers(ctx, h, running)
	return nil
}
