package recommender

import (
	"time"

	"github.com/podfit/podfit/recommender/internal/timeline"
)

// Watermark returns the time up to which a source of history has been observed, or zero.
// source is any text that tells it from the others, such as prometheus.Source.Name.
func (r *Recommender) Watermark(source string) time.Time {
	if at := r.keeper.Watermark(source); at > 0 {
		return at.Time()
	}
	return time.Time{}
}

// SetWatermark notes that all of a source's history up to a time has been observed. A
// zero time has it read again. Replicas that share a store need names of their own.
//
// A watermark is saved with the history, and never before what it vouches for.
// [Recommender.Expire] drops one that is past the retention, and [Recommender.Forget] all.
func (r *Recommender) SetWatermark(source string, at time.Time) error {
	if at.IsZero() {
		r.keeper.SetWatermark(source, 0)
		return nil
	}
	if err := r.checkTime(at); err != nil {
		return err
	}
	r.keeper.SetWatermark(source, timeline.At(at))
	return nil
}
