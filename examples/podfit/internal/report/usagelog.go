package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
)

const (
	// A UsageLog holds two weeks, in periods of two hours.
	peakHours, peaksKept = 2, 14 * 12
)

// UsageLog has the highest usage and request of any pod of each container, over time.
// No size rests on it. Observing the same twice changes nothing. The zero value is empty.
type UsageLog struct {
	peaks map[name][]peak
}

// peak is the hour since the Unix epoch at which a period starts, then its highest usage and its
// highest request, each in millicores and MiB. Zero means not known.
type peak [5]int32

func (p peak) of(res resource) float64 { return float64(p[1+res]) * pick(res, 0.001, mebibyte) }

func (p peak) request(res resource) int32 { return p[3+res] }

// Observe notes one sample.
func (l *UsageLog) Observe(c recommender.Container, s *recommender.Sample) {
	n, hour := nameOf(c), int32(s.Time.Unix()/3600/peakHours*peakHours)
	peaks := l.peaks[n]
	i, found := slices.BinarySearchFunc(peaks, hour, func(p peak, hour int32) int { return cmp.Compare(p[0], hour) })
	if !found {
		peaks = slices.Insert(peaks, i, peak{hour})
		l.put(n, peaks[max(0, len(peaks)-peaksKept):])
	}
	for j, value := range [...]float64{s.CPU.Value * 1000, s.Memory.Value / mebibyte, s.CPURequest * 1000, s.MemoryRequest / mebibyte} {
		peaks[i][1+j] = max(peaks[i][1+j], int32(min(math.Ceil(value), math.MaxInt32)))
	}
}

// sinceRaise returns how long a container has had a request that was a raise, or zero.
func (l *UsageLog) sinceRaise(c recommender.Container, res resource) time.Duration {
	peaks := l.peaks[nameOf(c)]
	for i := len(peaks) - 2; i >= 0; i-- {
		switch before, now := peaks[i].request(res), peaks[len(peaks)-1].request(res); {
		case before > now:
			return 0
		case before > 0 && before < now:
			return time.Duration(peaks[len(peaks)-1][0]-peaks[i][0]) * time.Hour
		}
	}
	return 0
}

func (l *UsageLog) put(n name, peaks []peak) {
	if l.peaks == nil {
		l.peaks = map[name][]peak{}
	}
	l.peaks[n] = peaks
}

// Trim drops the containers that have been idle since cutoff.
func (l *UsageLog) Trim(cutoff time.Time) {
	maps.DeleteFunc(l.peaks, func(_ name, peaks []peak) bool {
		return len(peaks) == 0 || int64(peaks[len(peaks)-1][0])+peakHours < cutoff.Unix()/3600
	})
}

type storedPeaks struct {
	Workload  recommender.Workload `json:"workload"`
	Container string               `json:"container,omitempty"`
	Peaks     []peak               `json:"peaks"`
}

// MarshalJSON writes a list of containers.
func (l *UsageLog) MarshalJSON() ([]byte, error) {
	var all []storedPeaks
	for _, n := range slices.SortedFunc(maps.Keys(l.peaks), name.compare) {
		all = append(all, storedPeaks{n.workload, n.container, l.peaks[n]})
	}
	return json.Marshal(all)
}

// UnmarshalJSON adds a list of containers.
func (l *UsageLog) UnmarshalJSON(data []byte) error {
	var all []storedPeaks
	err := json.Unmarshal(data, &all)
	for _, stored := range all {
		l.put(name{stored.Workload, stored.Container}, stored.Peaks)
	}
	return err
}
