// Package pool says how many workers a pool should have, from the work that is
// running and waiting. It takes counts, so its cost does not depend on the
// number of queues, and the caller supplies the time.
package pool

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"time"
)

// ErrInvalidValue means a negative number, a missing time, or a maximum below the minimum.
var ErrInvalidValue = errors.New("invalid value")

// Config describes a pool. The zero value follows demand at once, without bounds.
type Config struct {
	// Min is the fewest workers. Zero lets an idle pool empty.
	Min int
	// Max is the most workers. Zero means no maximum.
	Max int
	// JobsPerWorker is how many jobs one worker runs at once. Zero means 1.
	JobsPerWorker int
	// Cooldown is how long demand must stay low before the pool shrinks. It
	// never delays growth.
	Cooldown time.Duration
}

// Demand is the state of a pool and its queues at one time.
type Demand struct {
	// Workers is the pool's present size.
	Workers int
	// BusyWorkers is how many of them run a job. It matters only where a worker
	// runs several; zero means that the running jobs are packed tightly.
	BusyWorkers int
	// Running is the jobs that workers are running.
	Running int
	// Queued is the jobs that would start now if a worker were free.
	Queued int
	// Blocked is the jobs that wait for something else, such as approval. They
	// call for no workers.
	Blocked int
}

// Decision is how many workers to have, and why.
type Decision struct {
	Workers int
	// Needed is what the running and queued jobs call for, before any bound.
	Needed int
	Reason Reason
}

// Reason names what set [Decision.Workers].
type Reason string

const (
	// ReasonDemand means that the pool matches the work.
	ReasonDemand Reason = "demand"
	// ReasonMin means that the work needs less than the minimum.
	ReasonMin Reason = "min"
	// ReasonMax means that the work needs more than the maximum.
	ReasonMax Reason = "max"
	// ReasonBusy means that a smaller pool would lose a worker in mid-job.
	ReasonBusy Reason = "busy"
	// ReasonCooldown means that demand was higher too recently to shrink.
	ReasonCooldown Reason = "cooldown"
)

// Scaler sizes one pool. It is safe for concurrent use.
type Scaler struct {
	config Config

	mu     sync.Mutex
	recent peaks
}

// New returns a Scaler, or an error that wraps [ErrInvalidValue].
func New(config Config) (*Scaler, error) {
	if min(config.Min, config.Max, config.JobsPerWorker) < 0 || config.Cooldown < 0 {
		return nil, fmt.Errorf("%w: a setting is negative in %+v", ErrInvalidValue, config)
	}
	if config.Max == 0 {
		config.Max = math.MaxInt
	}
	if config.Max < config.Min {
		return nil, fmt.Errorf("%w: Max %d is below Min %d", ErrInvalidValue, config.Max, config.Min)
	}
	config.JobsPerWorker = max(config.JobsPerWorker, 1)
	return &Scaler{config: config}, nil
}

// Decide returns the pool's size as of now. The first call starts a cooldown
// at the present size, so that a controller's restart shrinks nothing early.
// An error wraps [ErrInvalidValue], and changes nothing.
func (s *Scaler) Decide(now time.Time, demand Demand) (Decision, error) {
	if now.IsZero() {
		return Decision{}, fmt.Errorf("%w: the time is missing", ErrInvalidValue)
	}
	if min(demand.Workers, demand.BusyWorkers, demand.Running, demand.Queued, demand.Blocked) < 0 {
		return Decision{}, fmt.Errorf("%w: a count is negative in %+v", ErrInvalidValue, demand)
	}
	needed := s.workersFor(demand.Running + min(demand.Queued, math.MaxInt-demand.Running))
	decision := Decision{Workers: needed, Needed: needed, Reason: ReasonDemand}
	if needed > s.config.Max {
		decision.Workers, decision.Reason = s.config.Max, ReasonMax
	}
	decision.atLeast(s.config.Min, ReasonMin)
	recent := s.recentPeak(now, decision.Workers, demand.Workers)
	busy := max(demand.BusyWorkers, s.workersFor(demand.Running))
	decision.atLeast(min(busy, demand.Workers), ReasonBusy)
	decision.atLeast(min(recent, demand.Workers), ReasonCooldown)
	return decision, nil
}

func (s *Scaler) workersFor(jobs int) int {
	if jobs == 0 {
		return 0
	}
	return (jobs-1)/s.config.JobsPerWorker + 1
}

// recentPeak notes what is wanted now, and returns the most that was within the cooldown.
func (s *Scaler) recentPeak(now time.Time, wanted, present int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.recent) == 0 {
		s.recent.add(now, min(present, s.config.Max))
	}
	s.recent.add(now, wanted)
	return s.recent.since(now.Add(-s.config.Cooldown))
}

func (d *Decision) atLeast(workers int, reason Reason) {
	if workers > d.Workers {
		d.Workers, d.Reason = workers, reason
	}
}
