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
	// Watched is nil until a pod is, which spares a service's history the room.
	Watched *[EnoughRuns]Run
	Whole   WholeRuns
}

func (r *Runs) startWatching() {
	if r.Watched == nil {
		r.Watched = new([EnoughRuns]Run)
	}
}

// WholeRuns is what is known of the runs that were observed whole.
type WholeRuns struct {
	// Count is about how many there were in the latest countedDays days that had any. Day is the last of those.
	Count float32
	Day   int32
	// Limit is the highest memory limit that one of them had.
	Limit float32
}

// countedDays is for how many days with samples a history keeps the highest peak.
const countedDays = 15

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
	MemoryLimit         float64
}

// Enough reports whether EnoughRuns have been seen well.
func (r *Runs) Enough() bool { return r.SeenWell >= EnoughRuns }

// NoteWhole counts a run that was observed whole, once though its resources come apart.
func (r *Runs) NoteWhole(s RunSample) {
	r.startWatching()
	run, whole := Run{Pod: s.Pod, Last: s.At}, &r.Whole
	if run == r.Watched[0] {
		return
	}
	for i := range r.Watched {
		if r.Watched[i].Pod == s.Pod {
			r.Watched[i] = Run{} // or its silence would end it again
		}
	}
	r.end(true)
	r.Watched[0] = run
	if s.At.Day() > whole.Day {
		whole.Count -= whole.Count / countedDays
	}
	whole.Count, whole.Day, whole.Limit = whole.Count+1, s.At.Day(), max(whole.Limit, float32(s.MemoryLimit))
}

// Note takes a sample of any pod.
func (r *Runs) Note(s RunSample) {
	if r.Enough() {
		return
	}
	r.startWatching()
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
	for i := 0; r.Watched != nil && i < EnoughRuns; i++ {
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

// Job is what the kills of a job are judged by, beside their [Subject].
type Job struct {
	// Exact is true if the subject's peaks are those of whole runs.
	Exact   bool
	Ceiling float64
}

// retryAfter returns the memory for a run's next attempt. A kill loses all of a run's work, so the steps are long:
// to twice the limit or back to the template, and to four times a limit that was such a step, or far above the runs' peaks.
func (s *Subject) retryAfter(kill *Kill) float64 {
	hit := kill.limitHit()
	step := 2 * hit
	// Twice an earlier limit is 1.6 times what its kill would call for in a service.
	if (kill.Before > 0 && hit >= 1.5*kill.Before) || (s.Job.Exact && hit >= 2*s.Peak) {
		step = 4 * hit
	}
	return max(kill.Bytes, min(max(step, s.Template), s.Job.Ceiling))
}

// limitHit undoes [StepAbove].
func (k *Kill) limitHit() float64 { return min(k.Bytes/killStep, k.Bytes-leastKillStep) }

// settles reports whether a whole run has since shown what a killed one needed.
func (s *Subject) settles(kill *Kill) bool {
	const overshoot = 1.001 // of a killed run's own peak
	return s.Job != nil && s.Job.Exact && max(s.Peak, s.RarePeak) > kill.limitHit()*overshoot
}
