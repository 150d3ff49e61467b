package controller

import (
	"errors"
	"hash/maphash"
	"slices"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer"
)

// outcome is a look at a pod, in just enough detail to tell whether the next one is news.
// It is zero for a pod that has not opted in.
type outcome struct {
	// gist hashes what is done and why, but no numbers, since those drift.
	gist     uint64
	targets  []float64
	warnings []sizer.Warning
	// failure is the last error that an event has told of.
	failure string
}

var gistSeed = maphash.MakeSeed()

// mix adds a value to a hash.
func mix[T comparable](hash uint64, value T) uint64 {
	return 31*hash + maphash.Comparable(gistSeed, value)
}

func outcomeOfError(err error) outcome {
	if errors.Is(err, sizer.ErrNotOptedIn) {
		return outcome{}
	}
	return outcome{gist: mix(0, err.Error())}
}

func outcomeOf(mode sizer.Mode, d *sizer.Decision) outcome {
	o := outcome{gist: gistOf(mode, d), warnings: d.Warnings}
	for _, e := range estimates(d) {
		o.targets = append(o.targets, e.Target)
	}
	return o
}

func gistOf(mode sizer.Mode, d *sizer.Decision) uint64 {
	gist := mix(mix(mix(0, mode), d.Action), d.Advice.Target.Node().Class)
	for _, reason := range d.Reasons {
		if reason.Cause != sizer.CauseNearEnough {
			gist = mix(gist, reason)
		}
	}
	for _, c := range d.Constraints {
		if c.Cause != fit.CauseRounded {
			gist = mix(mix(mix(gist, c.Cause), c.Container), c.Resource)
		}
	}
	for _, e := range estimates(d) {
		gist = mix(mix(gist, e.Status), e.RaiseOnly)
	}
	return gist
}

// covers reports whether a decision says nothing new. A target is new once the last one is outside its range.
func (o *outcome) covers(mode sizer.Mode, d *sizer.Decision) bool {
	return o.gist == gistOf(mode, d) && slices.Equal(o.warnings, d.Warnings) && slices.EqualFunc(o.targets, estimates(d), nearEnough)
}

func nearEnough(target float64, e *recommender.Estimate) bool {
	return target == e.Target || (e.Lower <= target && target <= e.Upper)
}

func estimates(d *sizer.Decision) []*recommender.Estimate {
	all := make([]*recommender.Estimate, 0, 2*len(d.Advice.Containers))
	for i := range d.Advice.Containers {
		all = append(all, &d.Advice.Containers[i].CPU, &d.Advice.Containers[i].Memory)
	}
	return all
}
