package replay

import (
	"errors"
	"fmt"
	"time"

	"github.com/podfit/podfit/recommender"
)

// ErrOutOfOrder means a sample or an OOM kill that is older than the one before.
var ErrOutOfOrder = errors.New("not in time order")

var errFinished = errors.New("the replay has finished")

const warmUpHours = 48

// Options adjusts a [Scorer]. The zero value works.
type Options struct {
	// OnDecision is called for each question when its hour is over, in the
	// order asked. An error from it ends the replay.
	OnDecision func(Decision) error
}

// Scorer replays usage to a [Candidate] and scores its answers. It holds one
// hour of samples and a few numbers for each container.
//
// Input that is invalid or out of order gets an error and changes nothing. An
// error from the candidate, which sees an hour only once it is over, ends the
// replay: every later call returns it. A Scorer is not safe for concurrent use.
type Scorer struct {
	candidate  Candidate
	onDecision func(Decision) error
	err        error

	workloads  map[recommender.Workload]*workload
	containers map[containerKey]*container
	classes    map[classKey]int64 // the hour of each class's first sample

	latest time.Time
	hour   int64        // the open hour, since the Unix epoch
	held   []event      // its events, which the candidate has not seen
	asked  []*container // its questions
}

type containerKey struct {
	workload  recommender.Workload
	pod, name string
}

type classKey struct{ name, labels string }

type container struct {
	workload *workload
	// current is shared by the held events, and replaced if the pod's node changes.
	current   *recommender.Container
	classHour int64
	// question is what was asked about in the open hour; nil if nothing yet.
	question    *recommender.Container
	cpu, memory request
}

// NewScorer returns a Scorer for a candidate that has seen none of the usage.
func NewScorer(candidate Candidate, options Options) *Scorer {
	return &Scorer{
		candidate:  candidate,
		onDecision: options.OnDecision,
		workloads:  map[recommender.Workload]*workload{},
		containers: map[containerKey]*container{},
		classes:    map[classKey]int64{},
	}
}

// Observe scores one sample. One without any reading is ignored.
func (s *Scorer) Observe(c recommender.Container, sample recommender.Sample) error {
	if err := checkReadings(sample.CPU, sample.Memory); err != nil {
		return fmt.Errorf("sample of %s: %w", c, err)
	}
	if err := s.advance(&c, sample.Time); err != nil || !sample.CPU.Valid && !sample.Memory.Valid {
		return err
	}
	state := s.track(&c)
	s.held = append(s.held, event{container: state.current, sample: sample})

	w := state.workload
	if s.hour < w.firstHour+warmUpHours {
		return nil
	}
	if state.question == nil {
		if s.err = s.ask(state); s.err != nil {
			return s.err
		}
	}
	day := floorDivide(s.hour, 24)
	state.cpu.score(sample.CPU, day, &w.cpu)
	state.memory.score(sample.Memory, day, &w.memory)
	if sample.Memory.Valid && c.Node.Class != "" && state.classHour == s.hour {
		w.cold.addSample(sample.Memory.Value, state.memory.value)
	}
	return nil
}

// ObserveOOM holds a kill for the candidate. A kill is not a sample: it
// prompts no question and is not scored.
func (s *Scorer) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	if err := checkReading("limit", recommender.Measured(kill.Limit)); err != nil {
		return fmt.Errorf("OOM kill of %s: %w", c, err)
	}
	if err := s.advance(&c, kill.Time); err != nil {
		return err
	}
	s.held = append(s.held, event{container: &c, kill: &kill})
	return nil
}

// Finish ends the last hour and returns the figures. Later calls fail.
func (s *Scorer) Finish() (Result, error) {
	if s.err == nil {
		s.err = s.closeHour()
	}
	if s.err != nil {
		return Result{}, s.err
	}
	s.err = errFinished
	return newResult(s.workloads), nil
}

// advance moves the clock to an event's time, closing the open hour if it is over.
func (s *Scorer) advance(c *recommender.Container, to time.Time) error {
	switch {
	case s.err != nil:
		return s.err
	case c.Workload.Name == "":
		return fmt.Errorf("%w: the workload's name is missing", recommender.ErrInvalidValue)
	case to.IsZero():
		return fmt.Errorf("%s: %w: the time is missing", c.String(), recommender.ErrInvalidValue)
	case to.Before(s.latest):
		return fmt.Errorf("%s: %w: %s follows %s", c.String(), ErrOutOfOrder, stamp(to), stamp(s.latest))
	}
	s.latest = to
	if hour := floorDivide(to.Unix(), 3600); hour != s.hour {
		s.err = s.closeHour()
		s.hour = hour
	}
	return s.err
}

func (s *Scorer) track(c *recommender.Container) *container {
	key := containerKey{workload: c.Workload, pod: c.Pod, name: c.Name}
	state := s.containers[key]
	if state == nil {
		if s.workloads[c.Workload] == nil {
			s.workloads[c.Workload] = &workload{firstHour: s.hour}
		}
		state = &container{workload: s.workloads[c.Workload]}
		s.containers[key] = state
	}
	if state.current == nil || state.current.Node != c.Node {
		class := classKey{name: c.Node.Class, labels: c.Node.ClassLabels}
		if _, seen := s.classes[class]; !seen {
			s.classes[class] = s.hour
		}
		state.current, state.classHour = new(*c), s.classes[class]
	}
	return state
}

func (s *Scorer) ask(state *container) error {
	targets := s.candidate.Targets(*state.current, s.hourStart())
	if err := checkReadings(targets.CPU, targets.Memory); err != nil {
		return fmt.Errorf("answer for %s at %s: %w", state.current, stamp(s.hourStart()), err)
	}
	state.cpu.decide(targets.CPU, &state.workload.cpu)
	state.memory.decide(targets.Memory, &state.workload.memory)
	state.question = state.current
	s.asked = append(s.asked, state)
	return nil
}

// closeHour reports the open hour's decisions and shows the candidate its events.
func (s *Scorer) closeHour() error {
	for _, state := range s.asked {
		if s.onDecision != nil {
			decision := Decision{Time: s.hourStart(), Container: *state.question, CPU: state.cpu.outcome(), Memory: state.memory.outcome()}
			if err := s.onDecision(decision); err != nil {
				return err
			}
		}
		state.question = nil
	}
	for i := range s.held {
		if err := s.held[i].showTo(s.candidate); err != nil {
			return err
		}
	}
	s.asked, s.held = s.asked[:0], s.held[:0]
	return nil
}

func (s *Scorer) hourStart() time.Time { return time.Unix(s.hour*3600, 0).UTC() }

// floorDivide rounds down for times before 1970 too.
func floorDivide(n, by int64) int64 {
	if n < 0 {
		n -= by - 1
	}
	return n / by
}
