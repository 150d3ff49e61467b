package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// ErrInvalidScenario means a scenario that makes no sense. The error names the field.
var ErrInvalidScenario = errors.New("invalid scenario")

const (
	mi  = 1 << 20
	gi  = 1 << 30
	day = 24 * time.Hour

	maxDuration = 3650 * day
	maxReplicas = 150_000
	// maxAmount is in cores or bytes. It keeps every sum finite, and every quantity exact.
	maxAmount = 1 << 50
	// podsPerNode is for the nodes of a scenario that gives none.
	podsPerNode = 10
)

// complete returns a valid scenario with its defaults filled in.
func (s Scenario) complete() (Scenario, error) {
	s.Name = cmp.Or(s.Name, "app")
	s.Step = cmp.Or(s.Step, 5*time.Minute)
	// The API server does the same.
	s.Template.CPURequest = cmp.Or(s.Template.CPURequest, s.Template.CPULimit)
	s.Template.MemoryRequest = cmp.Or(s.Template.MemoryRequest, s.Template.MemoryLimit)
	if err := cmp.Or(s.checkTimes(), s.checkTemplate(), s.checkReplicas(), s.checkNodes(), s.checkPolicy()); err != nil {
		return s, fmt.Errorf("%w: %w", ErrInvalidScenario, err)
	}
	most := max(s.Replicas, 1)
	if s.Autoscaler != nil {
		s.Replicas = cmp.Or(s.Replicas, s.Autoscaler.MinReplicas)
		most = s.Autoscaler.MaxReplicas
	}
	s.Replicas = max(s.Replicas, 1)
	if len(s.Nodes) == 0 {
		const room = 4 * podsPerNode // every pod may grow to its ceiling
		t := &s.Template
		node := Node{Class: "standard", CPU: max(64, room*t.CPURequest), Memory: max(256*gi, room*max(t.MemoryRequest, t.MemoryLimit))}
		s.Nodes = slices.Repeat([]Node{node}, (most+podsPerNode-1)/podsPerNode)
	}
	return s, nil
}

func (s *Scenario) checkTimes() error {
	switch {
	case s.Need == nil:
		return errors.New("the Need function is missing")
	case s.Step < 15*time.Second || s.Step > time.Hour:
		return fmt.Errorf("the Step is %v, want 15s to 1h", s.Step)
	case s.Duration < s.Step || s.Duration > maxDuration:
		return fmt.Errorf("the Duration is %v, want one step of %v to ten years", s.Duration, s.Step)
	case s.Lifetime != 0 && s.Lifetime < s.Step:
		return fmt.Errorf("the Lifetime is %v, want zero or at least one step of %v", s.Lifetime, s.Step)
	case !s.includes(s.ResizeLag):
		return fmt.Errorf("the ResizeLag is %v, want 0 to %v", s.ResizeLag, s.Duration)
	}
	for i, release := range s.Releases {
		switch {
		case !s.includes(release.At):
			return fmt.Errorf("its Releases[%d] is at %v, outside the Duration of %v", i, release.At, s.Duration)
		case i > 0 && release.At <= s.Releases[i-1].At:
			return fmt.Errorf("its Releases[%d] is not after the one before it", i)
		case release.Revision == "":
			return fmt.Errorf("its Releases[%d] has no Revision", i)
		}
	}
	for i, at := range s.NodeKills {
		if !s.includes(at) {
			return fmt.Errorf("its NodeKills[%d] is at %v, outside the Duration of %v", i, at, s.Duration)
		}
	}
	return nil
}

func (s *Scenario) includes(elapsed time.Duration) bool { return elapsed >= 0 && elapsed < s.Duration }

func isAmount(value float64) bool { return value >= 0 && value <= maxAmount }

func (s *Scenario) checkTemplate() error {
	t := &s.Template
	switch {
	case !isAmount(t.CPURequest) || !isAmount(t.CPULimit) || !isAmount(t.MemoryRequest) || !isAmount(t.MemoryLimit):
		return fmt.Errorf("the Template has a size that is negative, too large or not a number: %+v", *t)
	case t.CPULimit > 0 && t.CPURequest > t.CPULimit, t.MemoryLimit > 0 && t.MemoryRequest > t.MemoryLimit:
		return fmt.Errorf("the Template has a request above its limit: %+v", *t)
	case t.MemoryRequest > 0 && t.MemoryRequest < mi:
		return fmt.Errorf("the Template has %v bytes of memory; for MiB, multiply by 1<<20", t.MemoryRequest)
	}
	return nil
}

func (s *Scenario) checkPolicy() error {
	if s.Policy == "" {
		return nil
	}
	if _, err := sizer.ParsePolicy(s.Policy, new(recommender.Policy)); err != nil {
		return fmt.Errorf("the Policy: %w", err)
	}
	return nil
}

func (s *Scenario) checkReplicas() error {
	a := s.Autoscaler
	switch {
	case s.Replicas < 0 || s.Replicas > maxReplicas:
		return fmt.Errorf("there are %d Replicas, want 0 to %d", s.Replicas, maxReplicas)
	case s.DaemonSet && (s.Replicas > 0 || a != nil):
		return errors.New("a DaemonSet has a pod on each of the Nodes, and so no Replicas or Autoscaler")
	case a == nil:
		return nil
	case a.MinReplicas < 1 || a.MaxReplicas < a.MinReplicas || a.MaxReplicas > maxReplicas:
		return fmt.Errorf("the Autoscaler has %d to %d replicas, want a range within 1 to %d", a.MinReplicas, a.MaxReplicas, maxReplicas)
	case s.Replicas > a.MaxReplicas || s.Replicas > 0 && s.Replicas < a.MinReplicas:
		return fmt.Errorf("%d Replicas are outside the Autoscaler's %d to %d", s.Replicas, a.MinReplicas, a.MaxReplicas)
	case a.TargetPercent < 1:
		return fmt.Errorf("the Autoscaler's TargetPercent is %d, want 1 or more", a.TargetPercent)
	case s.Template.CPURequest == 0:
		return errors.New("an Autoscaler needs a CPU request in the Template")
	}
	return nil
}

func (s *Scenario) checkNodes() error {
	for i, n := range s.Nodes {
		switch {
		case !isAmount(n.CPU) || !isAmount(n.Memory) || n.CPU == 0 || n.Memory < mi:
			return fmt.Errorf("its Nodes[%d] has %v cores and %v bytes, want some CPU and at least 1Mi", i, n.CPU, n.Memory)
		case !s.includes(n.From) || n.Until != 0 && n.Until <= n.From:
			return fmt.Errorf("its Nodes[%d] never exists: it joins at %v and leaves at %v", i, n.From, n.Until)
		}
	}
	if len(s.Nodes) > 0 && !slices.ContainsFunc(s.Nodes, func(n Node) bool { return fitsIn(s.Template, n.CPU, n.Memory) }) {
		return errors.New("the Template's requests fit on none of the Nodes")
	}
	return nil
}

func fitsIn(size recommender.Resources, cores, bytes float64) bool {
	const slack = 1e-6 // sums of millicores are not exact
	return size.CPURequest <= cores+slack && size.MemoryRequest <= bytes
}
