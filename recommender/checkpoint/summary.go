package checkpoint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/podfit/podfit/internal/document"
	"github.com/podfit/podfit/recommender"
)

// VPA's bucket layout, which a checkpoint does not state.
const (
	supportedVersion = "v3"
	bucketCount      = 176
	bucketGrowth     = 1.05
	firstBucketCores = 0.01
	firstBucketBytes = 1e7
)

// A checkpoint without a first sample's time is taken to hold a sample a minute,
// as VPA takes them. The count sums all pods, so it vouches for no more than the
// eight days that VPA's own history spans.
const (
	sampleInterval    = time.Minute
	maxUndatedSamples = 8 * 24 * 60
)

type status struct {
	Version          string    `json:"version"`
	FirstSampleStart string    `json:"firstSampleStart"`
	LastSampleStart  string    `json:"lastSampleStart"`
	LastUpdateTime   string    `json:"lastUpdateTime"`
	Samples          uint32    `json:"totalSamplesCount"`
	CPU              histogram `json:"cpuHistogram"`
	Memory           histogram `json:"memoryHistogram"`
}

type histogram struct {
	BucketWeights map[string]uint32 `json:"bucketWeights"`
}

func decodeCheckpoint(from *document.Object) (*Checkpoint, error) {
	var body struct {
		Spec struct {
			VPA       string `json:"vpaObjectName"`
			Container string `json:"containerName"`
		} `json:"spec"`
		Status status `json:"status"`
	}
	if err := json.Unmarshal(from.JSON, &body); err != nil {
		return nil, err
	}
	spec := &body.Spec
	if err := cmp.Or(checkNames(from), checkName("spec.vpaObjectName", spec.VPA), checkName("spec.containerName", spec.Container)); err != nil {
		return nil, err
	}
	summary, err := body.Status.summary()
	if err != nil {
		return nil, err
	}
	return &Checkpoint{Namespace: from.Metadata.Namespace, Name: from.Metadata.Name, VPA: spec.VPA, Container: spec.Container, Summary: summary}, nil
}

func (s *status) summary() (summary recommender.Summary, err error) {
	if len(s.CPU.BucketWeights)+len(s.Memory.BucketWeights) == 0 && (s.Version == "" || s.Version == supportedVersion) {
		return summary, nil
	}
	if s.Version != supportedVersion {
		return summary, fmt.Errorf("status.version is %.20q; only %s is supported", s.Version, supportedVersion)
	}
	if summary.CPU, err = s.CPU.values(firstBucketCores); err != nil {
		return summary, fmt.Errorf("status.cpuHistogram: %w", err)
	}
	if summary.MemoryPeaks, err = s.Memory.values(firstBucketBytes); err != nil {
		return summary, fmt.Errorf("status.memoryHistogram: %w", err)
	}
	// VPA dates CPU samples only. A container that was killed before its first
	// one has memory peaks and no other time than that of the checkpoint.
	last := cmp.Or(s.LastSampleStart, s.LastUpdateTime)
	if summary.To, err = parseTime("status.lastSampleStart", last); err != nil {
		return summary, err
	}
	if summary.From, err = parseTime("status.firstSampleStart", cmp.Or(s.FirstSampleStart, last)); err != nil {
		return summary, err
	}
	if s.FirstSampleStart == "" {
		summary.From = summary.To.Add(-time.Duration(min(s.Samples, maxUndatedSamples)) * sampleInterval)
	}
	if summary.From.After(summary.To) {
		return summary, fmt.Errorf("status.firstSampleStart %s is after the last sample, at %s", s.FirstSampleStart, last)
	}
	return summary, nil
}

func parseTime(field, text string) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil || t.IsZero() || len(text) > len(time.RFC3339Nano) {
		return time.Time{}, fmt.Errorf("%s is %.40q; want a time in RFC 3339 form", field, text)
	}
	return t, nil
}

// values returns the buckets that have weight, smallest first.
func (h *histogram) values(firstWidth float64) ([]recommender.WeightedValue, error) {
	var weights [bucketCount]float64
	for key, weight := range h.BucketWeights {
		bucket, err := strconv.Atoi(key)
		if err != nil || bucket < 0 || bucket >= bucketCount {
			return nil, fmt.Errorf("bucket %.20q is not a number from 0 to %d", key, bucketCount-1)
		}
		weights[bucket] += float64(weight)
	}
	var values []recommender.WeightedValue
	for bucket, weight := range weights {
		if weight > 0 {
			// The last bucket has no upper edge, so it stands at its lower one.
			widths := float64(min(bucket+1, bucketCount-1))
			edge := firstWidth * (math.Pow(bucketGrowth, widths) - 1) / (bucketGrowth - 1)
			values = append(values, recommender.WeightedValue{Value: edge, Weight: weight})
		}
	}
	return values, nil
}
