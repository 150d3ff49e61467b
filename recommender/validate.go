package recommender

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/podfit/podfit/storage"
)

const (
	// maxValue is the most cores or bytes that any input may state. It keeps every
	// result exact in a float64 and, even in thousandths, inside an int64.
	maxValue = 1 << 50
	// maxUnixSeconds is the end of the year 9999.
	maxUnixSeconds = 253402300799
)

func validAmount(x float64) bool { return x >= 0 && x <= maxValue }

func validTime(t time.Time) bool { return uint64(t.Unix()) <= maxUnixSeconds }

func checkAmount(name string, x float64) error {
	if !validAmount(x) {
		return fmt.Errorf("%w: %s is %v; want a number from 0 to 2^50", ErrInvalidValue, name, x)
	}
	return nil
}

// plain is a quick test that nearly all good samples pass. As integers, the
// floats from 0 up are in order, and all others come after them.
func (s *Sample) plain() bool {
	return max(math.Float64bits(s.CPU.Value), math.Float64bits(s.Memory.Value), math.Float64bits(s.CPULimit), math.Float64bits(s.MemoryLimit)) <=
		math.Float64bits(maxValue) && s.Window|s.Uptime >= 0
}

func (r *Recommender) checkSample(s *Sample) error {
	if s.plain() {
		return r.checkTime(s.Time)
	}
	if s.Window < 0 || s.Uptime < 0 {
		return fmt.Errorf("%w: the window is %v and the uptime %v; neither may be negative", ErrInvalidValue, s.Window, s.Uptime)
	}
	return cmp.Or(
		checkAmount("CPU", s.CPU.Value),
		checkAmount("memory", s.Memory.Value),
		checkAmount("the CPU limit", s.CPULimit),
		checkAmount("the memory limit", s.MemoryLimit),
		r.checkTime(s.Time),
	)
}

func (r *Recommender) checkTime(t time.Time) error {
	if !validTime(t) {
		return fmt.Errorf("%w: the time %v is missing, or not in the years 1970 to 9999", ErrInvalidValue, t.UTC())
	}
	if r.config.Now == nil {
		return nil
	}
	if now := r.config.Now(); t.After(now.Add(time.Hour)) {
		return fmt.Errorf("%w: %s is over an hour past %s",
			ErrFutureTime, t.UTC().Format(time.RFC3339), now.UTC().Format(time.RFC3339))
	}
	return nil
}

func checkNode(n *Node) error {
	if validAmount(n.CPU) && validAmount(n.Memory) {
		return nil
	}
	return cmp.Or(checkAmount("the node's CPU", n.CPU), checkAmount("the node's memory", n.Memory))
}

// checkNames runs before a series is made, so that every one can be saved.
func checkNames(c *Container) error {
	if c.Workload.Name == "" {
		return fmt.Errorf("%w: the workload has no name", ErrInvalidValue)
	}
	if size := len(recordKeyBytes(c, nodeDepth)); size > storage.MaxKeySize {
		return fmt.Errorf("%w: the names of %.80s take %d bytes; the most is %d",
			ErrInvalidValue, c.String(), size, storage.MaxKeySize)
	}
	return nil
}
