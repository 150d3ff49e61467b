package feedback

import "github.com/podfit/podfit/recommender/internal/timeline"

// EnoughRuns is how many runs that were seen well make a job's answer ready.
const EnoughRuns = 3

// A pod has ended once it has missed missedSamples, and been silent for leastSilence.
const (
	missedSamples = 3
	leastSilence  = 5 * timeline.Minute
)

// Runs counts the runs of a job that have ended, up to EnoughRuns. No source says
// that a pod has ended, so it watches one pod at a time for silence.
type Runs struct {
	Ended, SeenWell uint8
	Watched         Run
}

// Run is the pod that is being watched.
type Run struct {
	Pod uint64
	// Last is its latest sample, and Interval the time from the one before.
	Last, Interval timeline.Instant
	// Covered is the time that its samples stand for, and Samples their number.
	Covered timeline.Instant
	Samples uint8
	// Well is true once its samples are likely to have caught its peak.
	Well bool
}

// Enough reports whether EnoughRuns have been seen well.
func (r *Runs) Enough() bool { return r.SeenWell >= EnoughRuns }

// NoteWhole counts a run that was observed whole, once though its resources come apart.
func (r *Runs) NoteWhole(pod uint64, at timeline.Instant) {
	if run := (Run{Pod: pod, Last: at}); run != r.Watched {
		r.end(true)
		r.Watched = run
	}
}

// Note takes a pod's sample, which covers the given length of time. uptime is zero if unknown.
func (r *Runs) Note(pod uint64, at, covered, uptime timeline.Instant) {
	if r.Enough() {
		return
	}
	w := &r.Watched
	if w.Samples > 0 && max(at-w.Last, w.Last-at) > max(missedSamples*w.Interval, leastSilence) {
		r.end(w.Well)
		*w = Run{}
	}
	switch {
	case w.Samples == 0:
		// Until its second sample, the pod may be one that is sampled hourly.
		*w = Run{Pod: pod, Interval: timeline.Hour}
	case w.Pod == pod && at > w.Last:
		w.Interval = at - w.Last
	default:
		return
	}
	w.Last = at
	w.Covered = min(w.Covered+covered, timeline.Day)
	w.Samples = min(w.Samples+1, 3)
	w.Well = w.Samples == 3 || w.Samples == 2 && uptime > 0 && 2*w.Covered >= uptime
}

func (r *Runs) end(well bool) {
	r.Ended = min(r.Ended+1, EnoughRuns)
	if well {
		r.SeenWell = min(r.SeenWell+1, EnoughRuns)
	}
}
