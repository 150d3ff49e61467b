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

// UsageLog has the highest usage of any pod of each container, over time. It is only
// drawn, and no size rests on it. Observing the same twice changes nothing. The zero value is empty.
type UsageLog struct {
	peaks map[name][]peak
}

// peak is the hour since the Unix epoch at which a period starts, its millicores and its MiB. Zero means not measured.
type peak [3]int32

func (p peak) of(res resource) float64 {
	return pick(res, float64(p[1])/1000, float64(p[2])*mebibyte)
}

// Observe notes one sample.
func (l *UsageLog) Observe(c recommender.Container, s *recommender.Sample) {
	n, hour := nameOf(c), int32(s.Time.Unix()/3600/peakHours*peakHours)
	peaks := l.peaks[n]
	i, found := slices.BinarySearchFunc(peaks, hour, func(p peak, hour int32) int { return cmp.Compare(p[0], hour) })
	if !found {
		peaks = slices.Insert(peaks, i, peak{hour})
		l.put(n, peaks[max(0, len(peaks)-peaksKept):])
	}
	whole := func(r recommender.Reading, unit float64) int32 {
		if !r.Valid {
			return 0
		}
		return int32(min(max(1, math.Round(r.Value/unit)), math.MaxInt32))
	}
	peaks[i] = peak{hour, max(peaks[i][1], whole(s.CPU, 0.001)), max(peaks[i][2], whole(s.Memory, mebibyte))}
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
