package feedback

import "github.com/podfit/podfit/recommender/internal/timeline"

// EnoughRuns is how many runs that were seen well make a job's answer ready.
const EnoughRuns = 3

// A pod has ended once it has missed missedSamples, and been silent for longSilence.
// shortSilence will do if another pod has started since.
const (
	missedSamples = 3
	longSilence   = 5 * timeline.Minute
	shortSilence  = 45 * timeline.Second
)

// Runs counts the runs of a job that have ended, up to EnoughRuns. A sample does not
// say that it is a pod's last, so a few pods at a time are watched for silence.
type Runs struct {
	Ended, SeenWell uint8
	Watched         [EnoughRuns]Run
}

// Run is a pod that is being watched. One without Samples is a free place.
type Run struct {
	Pod uint64
	// Last is its latest sample, and Interval the time from the one before.
	Last, Interval timeline.Instant
	// Covered is the time that its samples stand for.
	Covered timeline.Instant
	// Samples counts up to three.
	Samples uint8
	// Well is true once its samples are likely to have caught its peak.
	Well bool
}

// RunSample is a pod's sample, which covers some time up to At. Uptime is zero if unknown.
type RunSample struct {
	Pod                 uint64
	At, Covered, Uptime timeline.Instant
}

// Enough reports whether EnoughRuns have been seen well.
func (r *Runs) Enough() bool { return r.SeenWell >= EnoughRuns }

// NoteWhole counts a run that was observed whole, once though its resources come apart.
func (r *Runs) NoteWhole(s RunSample) {
	if run := (Run{Pod: s.Pod, Last: s.At}); run != r.Watched[0] {
		r.end(true)
		r.Watched[0] = run
	}
}

// Note takes a sample of any pod.
func (r *Runs) Note(s RunSample) {
	if r.Enough() {
		return
	}
	var own, free *Run
	for i := range r.Watched {
		w := &r.Watched[i]
		if w.Samples > 0 && w.endedBy(s) {
			r.end(w.Well)
			*w = Run{}
		}
		switch {
		case w.Samples > 0 && w.Pod == s.Pod:
			own = w
		case w.Samples == 0:
			free = w
		case free == nil && w.Samples == 1 && s.startedAfter(w.Last):
			// A pod that was seen once would keep its place for hours.
			free = w
		}
	}
	switch {
	case own != nil && s.At > own.Last:
		own.Interval = s.At - own.Last
		own.add(s)
	case own == nil && free != nil:
		// Until its second sample, the pod may be one that is sampled hourly.
		*free = Run{Pod: s.Pod, Interval: timeline.Hour}
		free.add(s)
	}
}

// Correct moves what a wrong clock has dated.
func (r *Runs) Correct(c timeline.Correction) {
	for i := range r.Watched {
		c.Apply(&r.Watched[i].Last)
	}
}

func (s RunSample) startedAfter(at timeline.Instant) bool { return s.Uptime > 0 && s.At-s.Uptime > at }

func (w *Run) endedBy(s RunSample) bool {
	silence, enough := s.At-w.Last, longSilence
	switch {
	case s.startedAfter(w.Last):
		enough = shortSilence
	case s.Pod == w.Pod && s.Uptime > 0:
		return false
	}
	return silence > max(missedSamples*max(w.Interval, s.Covered), enough)
}

func (w *Run) add(s RunSample) {
	w.Last = s.At
	w.Covered = min(w.Covered+s.Covered, timeline.Day)
	w.Samples = min(w.Samples+1, 3)
	w.Well = w.Samples == 3 || w.Samples == 2 && s.Uptime > 0 && 2*w.Covered >= s.Uptime
}

func (r *Runs) end(well bool) {
	r.Ended = min(r.Ended+1, EnoughRuns)
	if well {
		r.SeenWell = min(r.SeenWell+1, EnoughRuns)
	}
}
