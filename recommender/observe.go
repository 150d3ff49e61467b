package recommender

import (
	"cmp"
	"fmt"

	"github.com/podfit/podfit/internal/throttling"
	"github.com/podfit/podfit/recommender/internal/estimate"
	"github.com/podfit/podfit/recommender/internal/history"
	"github.com/podfit/podfit/recommender/internal/timeline"
)

// Observe adds a sample to the container's history at each of its levels.
//
// Time that the pod's samples already cover counts once, so a source may repeat
// itself, and backfill may follow live samples. After an error nothing has changed.
// Input that is ignored without an error is counted in [Recommender.Dropped]. For a
// known pod, Observe allocates nothing unless the range of its values has grown.
func (r *Recommender) Observe(c Container, s Sample) error {
	_, err := r.observe(&c, &s, nil)
	return err
}

// observe takes and returns the pod's entry, which a Handle keeps to spare the look-ups.
func (r *Recommender) observe(c *Container, s *Sample, pod *history.Pod) (*history.Pod, error) {
	if err := r.checkSample(s); err != nil {
		return pod, err
	}
	keyBy, followClock, err := r.historyToKeep(c, s.Policy)
	if err != nil {
		return pod, err
	}
	var h *history.History
	if pod != nil && pod.History.Lock() {
		h = pod.History
	} else if err := checkNode(&c.Node); err != nil {
		return nil, err
	} else if h, err = r.lockToAdd(c); h == nil {
		return nil, err
	}
	defer h.Unlock()
	if s.CPU.lacksValid() || s.Memory.lacksValid() || s.RSS.lacksValid() {
		r.notValid.Add(1)
	}
	var sample history.Sample
	s.convert(&sample)
	path := c.path(keyBy)
	sample.Usage[estimate.CPU].FollowClock = followClock
	pod, err = h.Observe(&path, pod, &sample)
	return pod, r.explainCap(c, err)
}

// historyToKeep reads the two fields that it needs of the given policy, which may be nil, over the workload's.
func (r *Recommender) historyToKeep(c *Container, given *Policy) (keyBy history.Depth, followClock bool, err error) {
	if given != nil {
		merged := given.Over(r.policies.match(&c.Workload).policy)
		return depthOf(merged.KeyBy), isTrue(merged.ForContainer(c.Name).CPU.FollowClock), invalidPolicy(checkKeyBy(given.KeyBy))
	}
	rules := r.policies.rulesFor(c, nil)
	return rules.keyBy, rules.resources[estimate.CPU].FollowClock, nil
}

// pinnedNeed times its CPU limit is what a container is taken to need while it is pinned there.
const pinnedNeed = 1.2

// Beside its RSS a container needs the files that it runs from, and kernel memory: a tenth more, or leastCache.
const cacheShare, leastCache = 0.1, 32 << 20

// convert fills in the sample as the history takes it.
func (s *Sample) convert(to *history.Sample) {
	to.At, to.Window, to.Uptime = timeline.At(s.Time), timeline.Length(s.Window), timeline.Length(s.Uptime)
	to.Revision, to.WholeRun = history.RevisionIDOf(s.Revision), s.WholeRun
	to.Failing, to.Failed, to.Starved = s.Failing || s.Failed, s.Failed, s.Starved
	if to.HasTemplate = s.Template != (Resources{}); to.HasTemplate {
		to.Template = s.Template.sizes()
	}
	cpu, memory := &to.Usage[estimate.CPU], &to.Usage[estimate.Memory]
	had := (&Resources{CPURequest: s.CPURequest, CPULimit: s.CPULimit, MemoryRequest: s.MemoryRequest, MemoryLimit: s.MemoryLimit}).sizes()
	cpu.Had, memory.Had = had[estimate.CPU], had[estimate.Memory]

	cpu.Valid, cpu.Value, cpu.Need = s.CPU.Valid, s.CPU.Value, s.CPU.Value
	pinned := cpu.Valid && throttling.Pinned(cpu.Value, s.CPULimit)
	if pinned {
		cpu.Need = min(max(cpu.Value, s.CPULimit*pinnedNeed), estimate.MaxValue)
	}
	to.Throttled = pinned || throttling.Heavy(s.CPUThrottled)

	used := s.Memory.Value
	if to.HasRSS = s.RSS.Valid && s.RSS.Value > 0; to.HasRSS {
		used = min(used, s.RSS.Value+max(cacheShare*s.RSS.Value, leastCache))
	}
	memory.Valid, memory.Value, memory.Need, to.PageCache = s.Memory.Valid, used, used, s.Memory.Value-used
}

// ObserveOOM sets a floor under the container's memory, one step above the limit
// that it had or, without one, above its recent peak. The floor holds for the
// node's class and for the workload's own answer, or for every class if the pod's
// is not known. The pod need not have been observed before.
//
// A kill with no limit and no memory sample to step up from is only counted in [Recommender.Dropped].
func (r *Recommender) ObserveOOM(c Container, kill OOMKill) error {
	keyBy, _, err := r.historyToKeep(&c, kill.Policy)
	if err := cmp.Or(err, r.checkTime(kill.Time), checkAmount("the memory limit", kill.Limit), checkTemplate(&kill.Template), checkNode(&c.Node)); err != nil {
		return err
	}
	h, err := r.lockToAdd(&c)
	if h == nil {
		return err
	}
	defer h.Unlock()
	path := c.path(keyBy)
	return r.explainCap(&c, h.ObserveKill(&path, &history.Kill{
		At: timeline.At(kill.Time), Limit: kill.Limit, Suspected: kill.Suspected,
		Revision: history.RevisionIDOf(kill.Revision), Template: kill.Template.sizes(),
	}))
}

// ObserveSummary adds history that another tool has kept, at the workload level.
// Time that an earlier summary of the container covered counts once. Samples
// from the same time still count, because only they can tell node classes apart.
func (r *Recommender) ObserveSummary(c Container, s Summary) error {
	var distributions [estimate.ResourceCount][]estimate.Point
	for res, points := range [...][]WeightedValue{estimate.CPU: s.CPU, estimate.Memory: s.MemoryPeaks} {
		for _, point := range points {
			if err := cmp.Or(checkAmount("a value", point.Value), checkAmount("a weight", point.Weight)); err != nil {
				return err
			}
			distributions[res] = append(distributions[res], estimate.Point(point))
		}
	}
	if err := cmp.Or(r.checkTime(s.From), r.checkTime(s.To)); err != nil {
		return err
	}
	if s.To.Before(s.From) {
		return fmt.Errorf("%w: the summary ends before it begins", ErrInvalidValue)
	}
	h, err := r.lockToAdd(&c)
	if h == nil {
		return err
	}
	defer h.Unlock()
	h.ObserveSummary(timeline.At(s.From), timeline.At(s.To), &distributions)
	return nil
}
