package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
)

var (
	// ErrInvalidScenario means a scenario that makes no sense. The error names the field.
	ErrInvalidScenario = errors.New("invalid scenario")
	// ErrTooLarge comes with it where a template needs more than any node has.
	ErrTooLarge = errors.New("fit on none of the nodes")
)

const (
	maxDuration = 3650 * day
	maxReplicas = 150_000
	// maxAmount is in cores or bytes. It keeps every sum finite, and every quantity exact.
	maxAmount = 1 << 50
)

func isAmount(value float64) bool { return value >= 0 && value <= maxAmount }

func (s *Scenario) includes(elapsed time.Duration) bool { return elapsed >= 0 && elapsed < s.Duration }

// check takes a scenario whose defaults are filled in.
func (s *Scenario) check() error {
	if err := cmp.Or(s.checkTimes(), s.checkShortForm(), s.checkNodes()); err != nil {
		return err
	}
	seen := map[recommender.Workload]bool{}
	for i := range s.Workloads {
		w := &s.Workloads[i]
		key := w.Key()
		if w.Name == "" || seen[key] {
			return fmt.Errorf("its Workloads[%d] needs a Name of its own, and has %q", i, w.Name)
		}
		seen[key] = true
		if err := s.checkWorkload(w); err != nil {
			return fmt.Errorf("workload %s: %w", w.Name, err)
		}
	}
	return s.checkRoom()
}

func (s *Scenario) checkTimes() error {
	switch {
	case s.Step < 15*time.Second || s.Step > time.Hour:
		return fmt.Errorf("the Step is %v, want 15s to 1h", s.Step)
	case s.Duration < s.Step || s.Duration > maxDuration:
		return fmt.Errorf("the Duration is %v, want one step of %v to ten years", s.Duration, s.Step)
	case s.Warmup < 0 || s.Warmup > s.Duration.Truncate(s.Step)-s.Step:
		return fmt.Errorf("the Warmup is %v, which must leave a step of the Duration of %v", s.Warmup, s.Duration)
	case !s.includes(s.ResizeLag):
		return fmt.Errorf("the ResizeLag is %v, want 0 to %v", s.ResizeLag, s.Duration)
	case !s.includes(s.PauseAt):
		return fmt.Errorf("the PauseAt is %v, want 0 to %v", s.PauseAt, s.Duration)
	case s.ConsolidateAfter < 0:
		return fmt.Errorf("the ConsolidateAfter is %v, want 0 or more", s.ConsolidateAfter)
	}
	for i, at := range s.NodeKills {
		if !s.includes(at) {
			return fmt.Errorf("its NodeKills[%d] is at %v, outside the Duration of %v", i, at, s.Duration)
		}
	}
	return nil
}

func (s *Scenario) checkShortForm() error {
	describesOne := s.Template != recommender.Resources{} || s.Policy != "" || s.Replicas != 0 ||
		s.Autoscaler != nil || s.DaemonSet || s.Lifetime != 0 || len(s.Releases) > 0
	if describesOne && s.Need == nil {
		return errors.New("the Need function is missing")
	}
	return nil
}

func (s *Scenario) checkNodes() error {
	if s.Full && s.Neighbours != nil {
		return errors.New("a Full cluster has neighbours of its own, and so no Neighbours")
	}
	for i := range s.Nodes {
		n := &s.Nodes[i]
		if err := n.check(); err != nil {
			return fmt.Errorf("its Nodes[%d] %w", i, err)
		}
		if !s.includes(n.From) || (n.Until != 0 && n.Until <= n.From) {
			return fmt.Errorf("its Nodes[%d] never exists: it joins at %v and leaves at %v", i, n.From, n.Until)
		}
	}
	for i := range s.NodeTypes {
		n := &s.NodeTypes[i]
		if err := n.check(); err != nil {
			return fmt.Errorf("its NodeTypes[%d] %w", i, err)
		}
		if n.From != 0 || n.Until != 0 {
			return fmt.Errorf("its NodeTypes[%d] has a From or an Until, which only Nodes have", i)
		}
	}
	return nil
}

func (n *Node) check() error {
	switch {
	case !isAmount(n.CPU) || !isAmount(n.Memory) || n.CPU == 0 || n.Memory < mi:
		return fmt.Errorf("has %v cores and %v bytes, want some CPU and at least 1Mi", n.CPU, n.Memory)
	case !isAmount(n.SystemCPU) || !isAmount(n.SystemMemory) || !isAmount(n.Price) || n.Pods < 0:
		return fmt.Errorf("has a value that is negative, too large or not a number: %+v", *n)
	}
	return nil
}

// checkRoom finds a template that no node could run, even if it had only its DaemonSets.
func (s *Scenario) checkRoom() error {
	nodes := slices.Concat(s.Nodes, s.NodeTypes)
	var daemons room
	for i := range s.Workloads {
		if w := &s.Workloads[i]; w.Kind == DaemonSet {
			daemons = daemons.plus(roomFor(w.templates()[0]))
		}
	}
	for i := range s.Workloads {
		w := &s.Workloads[i]
		for _, sizes := range w.templates() {
			own, beside := roomFor(sizes), daemons
			if w.Kind == DaemonSet {
				beside = room{}
			}
			if len(nodes) == 0 || slices.ContainsFunc(nodes, func(n Node) bool { return own.plus(beside).fitsIn(n.offers()) }) {
				continue
			}
			largest := slices.MaxFunc(nodes, func(a, b Node) int { return cmp.Compare(a.offers().bulk(), b.offers().bulk()) })
			has := fmt.Sprintf("%v for %d pods", largest.offers(), largest.Pods)
			if beside.pods > 0 {
				has += fmt.Sprintf(", of which DaemonSets take %v for %d", beside, beside.pods)
			}
			return fmt.Errorf("workload %s/%s: its requests of %v %w; the largest has %s", w.Namespace, w.Name, own, ErrTooLarge, has)
		}
	}
	return nil
}

func (r room) String() string { return fmt.Sprintf("%v cores and %dMi", r.cores(), r.bytes/mi) }
