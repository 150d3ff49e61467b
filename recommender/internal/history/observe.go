package history

import (
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/feedback"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// Sample is one pod's usage over a window that ends At. Its values have been checked.
type Sample struct {
	// Window and Uptime are zero if unknown.
	At, Window, Uptime timeline.Instant
	Usage              [estimate.ResourceCount]Usage
	Revision           feedback.RevisionID
	// Throttled is true if the CPU limit held the container back.
	Throttled bool
	// WholeRun is true for the whole run of a job.
	WholeRun bool
	// Failing is true if the pod is not working, and Failed if the sample reports a failure.
	Failing, Failed bool
	// Starved is true if a busy node holds the container to its CPU request.
	Starved bool
	// HasTemplate and HasRSS say whether Template and PageCache are known.
	HasTemplate, HasRSS bool
	Template            Sizes
	// PageCache is the bytes that have been taken out of the memory's usage.
	PageCache float64
}

// starting reports whether the sample's window reaches into the container's start.
func (s *Sample) starting(p *estimate.Profile) bool {
	return s.Uptime > 0 && s.Uptime-s.Window <= timeline.Length(p.Startup) && !s.WholeRun
}

// Usage is one resource's part of a sample.
type Usage struct {
	Valid bool
	// FollowClock is true if the policy needs the usage of each hour of the week.
	FollowClock bool
	// Value is what was measured, and Need what the container would have used if let.
	Value, Need float64
	// Had is the container's size.
	Had feedback.Size
}

// shortestInterval is that of any usual sampler. Nameless samples that come twice as often are of several pods.
const shortestInterval = timeline.Minute / 6

// Observe adds a sample of the path's pod to each level on the path. known, if not nil,
// is what an earlier call for the same pod and node returned, and spares a look-up.
func (h *History) Observe(path *Path, known *Pod, s *Sample) (*Pod, error) {
	pod, level := known, known.HomeAt(path.Depth)
	if level == nil {
		pod, level = h.locate(path)
	}
	var id PodID
	var covered *Covered
	if pod != nil {
		id, covered = pod.ID, &pod.Covered
	} else {
		id, covered = PodIDOf(path.Pod), new(Covered)
	}
	h.screen(&path.Node, s)
	if s.Failed {
		h.noteFailure(s)
	}
	if s.Starved && h.Starvation.Note(s.At, feedback.AfterStarvation) {
		h.Workload.describe(&Node{}, s.At)
	}
	if s.Failing {
		level.screenFailing(pod, s)
	}

	var shares [estimate.ResourceCount]share
	var fresh, folded timeline.Instant
	for res := range estimate.ResourceCount {
		if s.Usage[res].Valid {
			shares[res] = level.shareOf(id, &covered.Usage[res], res, s)
			fresh, folded = max(fresh, shares[res].fresh), max(folded, shares[res].folded)
		}
	}
	if path.Pod == "" && (s.Usage[estimate.CPU].Valid || s.Usage[estimate.Memory].Valid) && 2*fresh <= max(min(s.Window, MaxWindow), shortestInterval) {
		h.index.Dropped.Unnamed.Add(1)
	}
	if folded > 0 {
		h.index.Dropped.Folded.Add(1)
		h.index.Dropped.FoldedTime.Add(int64(folded))
	}

	// A repeat must not bring back a pod that has since moved or gone.
	atHome := level.Depth == path.Depth && pod != nil && pod.home == level
	if !atHome && fresh == 0 {
		level.raisePeaks(s)
		h.Prune(level)
		return nil, nil
	}
	if !atHome {
		home, err := h.Grow(path)
		if err != nil {
			return nil, err
		}
		pod = h.addPod(home, id, s.At)
	}
	if fresh > 0 {
		h.passTime(s.At)
		h.changes++
		for level := pod.home; level != nil; level = level.Parent {
			level.describe(&path.Node, s.At)
		}
		h.watch(pod, s, fresh)
	}
	if shares[estimate.Memory].fresh > 0 {
		h.Releases.NotePeak(s.Revision, float32(s.Usage[estimate.Memory].Value))
		h.watchMemory(pod, s, &path.Node)
	}
	for res := range estimate.ResourceCount {
		if shares[res].fresh > 0 {
			pod.count(res, s, shares[res])
		} else if s.Usage[res].Valid {
			pod.home.raisePeak(res, s)
		}
	}
	return pod, nil
}

// locate returns the pod's entry, if it has one, and the path's level or the nearest above it.
func (h *History) locate(path *Path) (*Pod, *Level) {
	pod := h.pods[PodIDOf(path.Pod)]
	if pod != nil && pod.home.matches(path) {
		return pod, pod.home
	}
	return pod, h.Find(path)
}

// nodeSlack allows for a measurement that overshoots a busy node.
const nodeSlack = 1.25

// screen strikes out the usage that must not count.
func (h *History) screen(node *Node, s *Sample) {
	if h.ignores(s.At) {
		*s = Sample{At: s.At}
		return
	}
	if h.ResetAt > 0 && s.Window > 0 {
		s.Window = min(s.Window, s.At-h.ResetAt)
	}
	for res, size := range node.Capacity() {
		if usage := &s.Usage[res]; usage.Valid && size > 0 && usage.Value > size*nodeSlack {
			usage.Valid = false
			h.index.Dropped.AboveNode.Add(1)
		}
	}
}

// count adds one resource's fresh time to the pod's levels.
func (p *Pod) count(res estimate.Resource, s *Sample, share share) {
	h, usage, covered := p.History, &s.Usage[res], &p.Covered.Usage[res]
	profile := &h.index.Profiles[res]
	sample := estimate.Sample{
		At:          s.At,
		Value:       usage.Need,
		High:        usage.Need,
		FollowClock: usage.FollowClock,
		Seconds:     share.fresh.Seconds(),
		First:       covered.Empty() && !s.WholeRun,
		Weight:      estimate.Weight{Value: usage.Need, At: h.Decay.date(s.At)},
	}
	if profile.ByPeaks {
		p.Peak.raise(&sample)
	} else {
		sample.High = p.lastingLoad(res, &sample)
	}
	covered.Add(share.window, PodSpans)

	starting := s.starting(profile)
	for level := p.home; level != nil; level = level.Parent {
		track := &level.Tracks[res]
		if track.Opens(s.At) {
			level.followReleases(res, s.At)
		}
		track.Add(profile, &sample)
		if starting {
			level.Starts[res].Note(s.At.Day(), estimate.RoundedUp(usage.Value))
		}
	}
}

// lastingLoad adds a sample to the pod's load. The sample stands for all the time since
// the one before, as the metrics API's windows are short however seldom it is read.
func (p *Pod) lastingLoad(res estimate.Resource, s *estimate.Sample) float64 {
	const longestGap = MaxWindow + 5*timeline.Minute
	seconds, covered := s.Seconds, &p.Covered.Usage[res]
	if gap := s.At - covered.End(); gap <= longestGap {
		seconds = max(seconds, gap.Seconds())
	} else if !covered.Empty() {
		p.Load, seconds = estimate.Load{}, firstWindow.Seconds()
	}
	return p.Load.Add(s.Value, seconds)
}

// raise makes a sample's weight that of the pod's peak of the day.
func (p *Peak) raise(s *estimate.Sample) {
	if p.Day != s.At.Day() || p.Seconds == 0 {
		*p = Peak{Day: s.At.Day(), WeighedDay: s.Weight.At.Day()}
	}
	s.Weight = estimate.Weight{At: timeline.DayStart(p.WeighedDay)}
	if s.Value > float64(p.Value) {
		s.Weight.EarlierValue, s.Weight.EarlierSeconds = float64(p.Value), float64(p.Seconds)
		p.Value = estimate.RoundedUp(s.Value)
	}
	s.Weight.Value = float64(p.Value)
	p.Seconds += float32(s.Seconds)
}

func (l *Level) raisePeaks(s *Sample) {
	for res := range estimate.ResourceCount {
		if s.Usage[res].Valid {
			l.raisePeak(res, s)
		}
	}
}

// raisePeak is for time that has had its weight: a higher peak in it still counts.
func (l *Level) raisePeak(res estimate.Resource, s *Sample) {
	h := l.History
	for level := l; level != nil; level = level.Parent {
		if level.outdated(res, s.At) {
			continue
		}
		if track := &level.Tracks[res]; track.Known() && track.RaisePeak(&h.index.Profiles[res], s.At, s.Usage[res].Need) {
			level.Dirty = true
			h.changes++
		}
	}
}
