package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/podfit/podfit/recommender"
)

// resetFlag is --reset.
type resetFlag []recommender.Workload

func (f *resetFlag) Set(text string) error {
	// A trace may lack namespaces and kinds, and a group's name may hold a slash.
	parts := strings.SplitN(strings.TrimSpace(text), "/", 3)
	parts = append(make([]string, 3-len(parts)), parts...)
	if parts[2] == "" {
		return errors.New("want NAMESPACE/KIND/NAME, such as shop/Deployment/web")
	}
	*f = append(*f, recommender.Workload{Namespace: parts[0], Kind: parts[1], Name: parts[2]})
	return nil
}

func (*resetFlag) String() string { return "" }

func (*resetFlag) Type() string { return "workload" }

// reset drops the workloads' history up to the state's newest sample. The time
// of day would not do, since a trace that continues the state may lie in the past.
func (h *history) reset(workloads []recommender.Workload, console *console) error {
	if len(workloads) == 0 {
		return nil
	}
	lastSeen, byName := map[recommender.Workload]time.Time{}, map[string]recommender.Workload{}
	for _, s := range h.Series() {
		if w := s.Container.Workload; s.LastSeen.After(lastSeen[w]) {
			lastSeen[w] = s.LastSeen
		}
	}
	known := slices.Concat(h.Workloads(), h.notes.Reset)
	for _, w := range slices.Backward(known) {
		byName[w.String()] = w
	}
	noted := map[recommender.Workload]bool{}
	for _, w := range h.notes.Reset {
		noted[w] = true
	}
	for _, w := range workloads {
		if _, seen := lastSeen[w]; !seen && !noted[w] {
			alike, found := byName[w.String()]
			if !found {
				return noSuchWorkload(w, known)
			}
			w = alike
		}
		at := slices.MaxFunc([]time.Time{h.notes.Clock.asOf(), lastSeen[w]}, time.Time.Compare)
		if _, err := h.Reset(w, at); err != nil {
			return fmt.Errorf("--reset %s: %w", w, err)
		}
		if !noted[w] {
			h.notes.Reset, noted[w] = append(h.notes.Reset, w), true
		}
		console.say(fmt.Sprintf("resetting %s: its usage up to %s no longer counts", w, at.UTC().Format(time.RFC3339)))
	}
	return nil
}

func noSuchWorkload(given recommender.Workload, known []recommender.Workload) error {
	var alike []string
	for _, w := range known {
		if strings.EqualFold(w.Name, given.Name) {
			alike = append(alike, w.String())
		}
	}
	if len(alike) == 0 {
		return fmt.Errorf("--reset: the state has no history of %s", given)
	}
	return fmt.Errorf("--reset: the state has no history of %s, though it has of %s", given, someOf(alike))
}
