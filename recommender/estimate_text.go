package recommender

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"
)

// String gives both estimates: "cpu 120m (class, usage), memory 300Mi (class, oom)".
func (r Recommendation) String() string {
	return "cpu " + r.CPU.String() + ", memory " + r.Memory.String()
}

// String gives the target with its basis and driver, as in "300Mi (class, usage, raise only)",
// or the status where there is no target to act on, as in "(no-data)".
func (e Estimate) String() string {
	if e.Status != StatusReady {
		return "(" + e.Status.String() + ")"
	}
	unit, suffix := 0.001, "m"
	if e.Target >= leastPlausibleBytes {
		unit, suffix = 1<<20, "Mi"
	}
	notes := []string{string(e.Basis), string(e.Driver)}
	if e.RaiseOnly {
		notes = append(notes, "raise only")
	}
	const slack = 1e-6 // a float holds 70m as a little more or less
	return fmt.Sprintf("%.0f%s (%s)", math.Ceil(e.Target/unit-slack), suffix, strings.Join(notes, ", "))
}

// estimateJSON is an Estimate with its durations as text.
type estimateJSON struct {
	*estimateFields
	History  *durationText `json:"history,omitzero"`
	Observed *durationText `json:"observed,omitzero"`
	ReadyIn  *durationText `json:"readyIn,omitzero"`
}

// estimateFields has none of Estimate's methods.
type estimateFields Estimate

func (e *Estimate) asJSON() *estimateJSON {
	return &estimateJSON{(*estimateFields)(e), (*durationText)(&e.History), (*durationText)(&e.Observed), (*durationText)(&e.ReadyIn)}
}

// MarshalJSON writes the status, the bounds and the durations as text, and leaves out what is zero.
func (e Estimate) MarshalJSON() ([]byte, error) { return json.Marshal(e.asJSON()) }

// UnmarshalJSON reads what MarshalJSON writes.
func (e *Estimate) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, e.asJSON()) }

type durationText time.Duration

func (d *durationText) IsZero() bool                 { return *d == 0 }
func (d *durationText) MarshalText() ([]byte, error) { return []byte(time.Duration(*d).String()), nil }

func (d *durationText) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = durationText(parsed)
	return err
}

// MarshalText gives the status's name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a status's name.
func (s *Status) UnmarshalText(text []byte) error {
	for status := range StatusReady + 1 {
		if status.String() == string(text) {
			*s = status
			return nil
		}
	}
	return fmt.Errorf("%w: no status is named %.40q", ErrInvalidValue, text)
}

// MarshalJSON writes the target before each bound, by the bound's name.
func (a Adjustments) MarshalJSON() ([]byte, error) {
	byName := map[string]float64{}
	for bound, before := range a.All() {
		byName[bound.String()] = before
	}
	return json.Marshal(byName)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (a *Adjustments) UnmarshalJSON(data []byte) error {
	var byName map[string]float64
	err := json.Unmarshal(data, &byName)
	for bound := range boundCount {
		a.before[bound], a.applied[bound] = byName[bound.String()]
	}
	return err
}
