package recommender

import (
	"cmp"
	"fmt"
	"time"

	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/record"
	"github.com/podfit/podfit/recommender/internal/timeline"
	"github.com/podfit/podfit/storage"
)

// leastPlausibleBytes is less than any size of memory that is meant in bytes, and more than any number of cores.
const leastPlausibleBytes = 1e6

func validAmount(x float64) bool { return x >= 0 && x <= estimate.MaxValue }

func checkAmount(name string, x float64) error {
	if validAmount(x) {
		return nil
	}
	return fmt.Errorf("%w: %s is %v; want a number from 0 to 2^50", ErrInvalidValue, name, x)
}

func (r *Recommender) checkSample(s *Sample) error {
	switch {
	case s.Window < 0 || s.Uptime < 0:
		return fmt.Errorf("%w: the window is %v and the uptime %v; neither may be negative", ErrInvalidValue, s.Window, s.Uptime)
	case !(s.CPUThrottled >= 0 && s.CPUThrottled <= 1):
		return fmt.Errorf("%w: the throttled share is %v; want a number from 0 to 1", ErrInvalidValue, s.CPUThrottled)
	case !validAmount(s.CPU.Value) || !validAmount(s.Memory.Value) || !validAmount(s.RSS.Value):
		return cmp.Or(checkAmount("CPU", s.CPU.Value), checkAmount("memory", s.Memory.Value), checkAmount("the RSS", s.RSS.Value))
	}
	if err := checkResources(&Resources{s.CPURequest, s.CPULimit, s.MemoryRequest, s.MemoryLimit}); err != nil {
		return err
	}
	if err := checkTemplate(&s.Template); err != nil {
		return err
	}
	return r.checkTime(s.Time)
}

func checkTemplate(template *Resources) error {
	if err := checkResources(template); err != nil {
		return fmt.Errorf("in the template: %w", err)
	}
	return nil
}

func checkResources(r *Resources) error {
	if validAmount(r.CPURequest) && validAmount(r.CPULimit) && validAmount(r.MemoryRequest) && validAmount(r.MemoryLimit) {
		return nil
	}
	return cmp.Or(
		checkAmount("the CPU request", r.CPURequest), checkAmount("the CPU limit", r.CPULimit),
		checkAmount("the memory request", r.MemoryRequest), checkAmount("the memory limit", r.MemoryLimit),
	)
}

func checkCalendar(t time.Time) error {
	if seconds := t.Unix(); seconds < 0 || seconds >= int64(timeline.Last/timeline.Second) {
		return fmt.Errorf("%w: the time %v is missing, or not in the years 1970 to 9999", ErrInvalidValue, t.UTC())
	}
	return nil
}

func (r *Recommender) checkTime(t time.Time) error {
	if err := checkCalendar(t); err != nil || r.config.Now == nil {
		return err
	}
	if now := r.config.Now(); t.After(now.Add(time.Hour)) {
		return fmt.Errorf("%w: %s is over an hour past %s",
			ErrFutureTime, t.UTC().Format(time.RFC3339), now.UTC().Format(time.RFC3339))
	}
	return nil
}

func checkNode(n *Node) error {
	if n.Memory > 0 && n.Memory < leastPlausibleBytes {
		return fmt.Errorf("%w: the node's memory is %v, which means bytes; for GiB, multiply by 1<<30", ErrInvalidValue, n.Memory)
	}
	if validAmount(n.CPU) && validAmount(n.Memory) {
		return nil
	}
	return cmp.Or(checkAmount("the node's CPU", n.CPU), checkAmount("the node's memory", n.Memory))
}

// checkNames runs before a level is made, so that every one can be saved.
func checkNames(key history.Key, path history.Path) error {
	if key.Workload.Name == "" {
		return fmt.Errorf("%w: the workload has no name", ErrInvalidValue)
	}
	name := record.Name{Key: key, Path: path}
	if size := len(name.String()); size > storage.MaxKeySize {
		return fmt.Errorf("%w: the names of %.80s take %d bytes; the most is %d",
			ErrInvalidValue, joinNames(Workload(key.Workload).String(), key.Container), size, storage.MaxKeySize)
	}
	return nil
}
