package prometheus

import "time"

// Result is what one Sync did.
type Result struct {
	// Samples and OOMKills count what the observer accepted.
	Samples, OOMKills int
	// Newest is the time of the latest of them, or zero.
	Newest time.Time
	// Dropped counts what was left out for good.
	Dropped Dropped
	// Partial is the stretches for which the server's answers stayed
	// incomplete. The watermark waits at the first, and the next Sync reads them again.
	Partial []Gap
	// Downsampled is the stretches that were left out because Thanos keeps them
	// only downsampled. Asking again would not help, so the watermark passes them.
	Downsampled []Gap
}

// Dropped counts what could not be used, by cause.
type Dropped struct {
	// InvalidValues is points that are NaN, infinite or negative, counters that
	// step back, and whatever the observer rejects as an invalid value. A lone
	// NaN is taken for a staleness marker, and not counted.
	InvalidValues int
	// ImpossibleRates is CPU rates above the node's cores.
	ImpossibleRates int
	// Unowned is samples and OOM kills of pods whose workload is unknown,
	// because the pod, its ReplicaSet or its Job has no owner series.
	Unowned int
}

func (d *Dropped) add(other Dropped) {
	d.InvalidValues += other.InvalidValues
	d.ImpossibleRates += other.ImpossibleRates
	d.Unowned += other.Unowned
}

// Gap is a stretch of history that the server has only in part.
type Gap struct {
	From, To time.Time
	// Warning is the server's explanation.
	Warning string
}

// withGap adds a span to gaps that are in order, and joins those that touch.
func withGap(gaps []Gap, missing span, warning string) []Gap {
	if last := len(gaps) - 1; last >= 0 && gaps[last].To.Equal(utc(missing.from)) {
		gaps[last].To = utc(missing.to)
		return gaps
	}
	return append(gaps, Gap{utc(missing.from), utc(missing.to), warning})
}
