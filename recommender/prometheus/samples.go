package prometheus

import (
	"cmp"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender"
)

const (
	// firstPointWindow is the time that a series' first point stands for. It
	// is short, so that a pod that lived for seconds weighs no more than that.
	firstPointWindow = 10 * second
	// minRateWindow keeps a start time, which is in whole seconds, from
	// distorting the first rate.
	minRateWindow = 5 * second
	// maxCores bounds the rate on a node of unknown size.
	maxCores = 512
	// A counter that falls to more than this share of its value was misread, not reset.
	misreadShare = 0.9
)

// piece is what one series measured in one step.
type piece struct {
	// end is the end of the step, or of the start-up step if that comes first.
	end model.Time
	// span reaches from the point before the first to the last.
	span
	// where is nil if the pod's workload is unknown.
	where *recommender.Container

	work
	memory recommender.Reading
	// rss is the most in the piece and activeFiles the least, which is missing where it is not exported.
	rss         float64
	activeFiles recommender.Reading
}

// work is how far a series' CPU counters rose.
type work struct {
	cpuWindow                             model.Time
	cpuSeconds, periods, throttledPeriods float64
}

// sampler turns the series of one container into samples.
type sampler struct {
	part   span
	step   model.Time
	series []*series
	// starts is when the container started, in order.
	starts []model.Time
	// place says where a series was running at a time.
	place func(*series, model.Time) *recommender.Container

	pieces  []piece
	dropped Dropped
}

// samples returns one piece for each step and node. Series are rated one by
// one, and then the largest counts: they are copies or successors of each
// other, so a sum would be too much.
func (s *sampler) samples() []piece {
	for _, one := range s.series {
		s.cutCPU(one)
		s.cutMemory(one)
	}
	slices.SortStableFunc(s.pieces, func(a, b piece) int { return cmp.Compare(a.end, b.end) })
	var merged []piece
	for _, p := range s.pieces {
		if same := lastAt(merged, p.where); same != nil && same.end == p.end {
			same.absorb(p)
		} else {
			merged = append(merged, p)
		}
	}
	kept := merged[:0]
	for _, p := range merged {
		if before := lastAt(kept, p.where); before != nil {
			if p.echoes(before) {
				continue
			}
			p.from = max(p.from, before.to)
		}
		kept = append(kept, p)
	}
	return slices.DeleteFunc(kept, func(p piece) bool { return !s.part.holds(p.end) })
}

func lastAt(pieces []piece, where *recommender.Container) *piece {
	for i := range slices.Backward(pieces) {
		if pieces[i].where == where {
			return &pieces[i]
		}
	}
	return nil
}

func (p *piece) cpu() recommender.Reading {
	if p.cpuWindow == 0 {
		return recommender.Reading{}
	}
	return recommender.Measured(p.cpuSeconds / seconds(p.cpuWindow))
}

// resident is the memory that is no page cache. The RSS lacks shared memory, which only the active
// files tell from page cache. A runtime that does not measure the RSS reports zero.
func (p *piece) resident() recommender.Reading {
	switch {
	case p.rss == 0:
		return recommender.Reading{}
	case p.activeFiles.Valid:
		return recommender.Measured(max(p.rss, p.memory.Value-p.activeFiles.Value))
	}
	return recommender.Measured(p.rss)
}

func (p *piece) addMemory(workingSet, rss float64, activeFiles recommender.Reading) {
	p.memory, p.rss = recommender.Measured(max(p.memory.Value, workingSet)), max(p.rss, rss)
	if !p.activeFiles.Valid || (activeFiles.Valid && activeFiles.Value < p.activeFiles.Value) {
		p.activeFiles = activeFiles
	}
}

func (p *piece) throttledShare() float64 {
	if p.periods == 0 {
		return 0
	}
	return min(1, p.throttledPeriods/p.periods)
}

func (p *piece) absorb(other piece) {
	p.span = span{min(p.from, other.from), max(p.to, other.to)}
	if other.cpu().Valid && other.cpu().Value >= p.cpu().Value {
		p.work = other.work
	}
	if other.memory.Valid {
		p.addMemory(other.memory.Value, other.rss, other.activeFiles)
	}
}

// echoes reports whether a piece is only the tail of a copy that is scraped a
// little later, and so mostly repeats the piece before.
func (p *piece) echoes(before *piece) bool {
	return 2*(p.to-before.to) < p.length() && p.memory.Value <= before.memory.Value
}

// startedBy returns the container's last start up to t, or zero.
func (s *sampler) startedBy(t model.Time) model.Time {
	if after, _ := slices.BinarySearch(s.starts, t+1); after > 0 {
		return s.starts[after-1]
	}
	return 0
}

// extend adds a stretch to the last piece, or opens the next. first is the
// index of the first piece of the points at hand.
func (s *sampler) extend(first int, where *recommender.Container, stretch span) *piece {
	end := ceilTo(stretch.to, s.step)
	if started := s.startedBy(stretch.to); stretch.to <= started+startup {
		end = min(end, started+ceilTo(max(1, stretch.to-started), startupStep(where)))
	}
	if last := len(s.pieces) - 1; last < first || s.pieces[last].end != end || s.pieces[last].where != where {
		s.pieces = append(s.pieces, piece{end: end, span: stretch, where: where})
	}
	p := &s.pieces[len(s.pieces)-1]
	p.to = stretch.to
	return p
}

// startupStep returns the time that a sample covers during a start. A job may
// end within it, and its run counts only if it has several samples.
func startupStep(where *recommender.Container) model.Time {
	if where != nil && kinds.Is(where.Workload.Kind, kinds.Job) {
		return startup / 4
	}
	return startup
}

// count leaves points before the part to the part that holds them.
func (s *sampler) count(counter *int, at model.Time) {
	if s.part.holds(at) {
		*counter++
	}
}

func (s *sampler) cutMemory(one *series) {
	first, before := len(s.pieces), model.Time(0)
	for _, point := range one.memory {
		if !usable(point.Value) {
			s.count(&s.dropped.InvalidValues, point.Timestamp)
			continue
		}
		if point.Timestamp-before > maxGap {
			before = point.Timestamp - firstPointWindow
		}
		p := s.extend(first, s.place(one, point.Timestamp), span{before, point.Timestamp})
		p.addMemory(float64(point.Value), one.rss.at(point.Timestamp), recommender.Reading{Value: one.activeFiles.at(point.Timestamp), Valid: len(one.activeFiles) > 0})
		before = point.Timestamp
	}
}

func (s *sampler) cutCPU(one *series) {
	first, before := len(s.pieces), model.SamplePair{}
	for _, point := range one.cpu {
		base, ok := s.base(one, before, point)
		if !usable(point.Value) || point.Value < base.Value {
			s.count(&s.dropped.InvalidValues, point.Timestamp)
			continue
		}
		before = point
		stretch, used := span{base.Timestamp, point.Timestamp}, float64(point.Value-base.Value)
		if !ok || used == 0 && s.replaced(one, stretch) {
			continue
		}
		where := s.place(one, point.Timestamp)
		if used > coresOf(where)*seconds(stretch.length()) {
			s.count(&s.dropped.ImpossibleRates, point.Timestamp)
			continue
		}
		p := s.extend(first, where, stretch)
		p.cpuSeconds += used
		p.cpuWindow += stretch.length()
		p.periods += one.periods.rise(stretch)
		p.throttledPeriods += one.throttled.rise(stretch)
	}
}

// base returns the point from which the counter rose to the given one: the
// point before, or zero at the container's start if the counter is new.
func (s *sampler) base(one *series, before, point model.SamplePair) (_ model.SamplePair, known bool) {
	started := s.startedBy(point.Timestamp)
	restarted := started > before.Timestamp
	switch age := point.Timestamp - started; {
	case point.Timestamp-before.Timestamp > maxGap || point.Value < before.Value*misreadShare:
		return model.SamplePair{Timestamp: started}, restarted && age >= minRateWindow && age <= startup && point.Value > 0
	case restarted && one.id() == "":
		return model.SamplePair{}, false // Either run may have been measured.
	}
	return before, point.Timestamp > before.Timestamp
}

// replaced reports whether another run of the container has begun by the end
// of the stretch's step. The kubelet repeats a dead run's last values for some
// minutes, which is not an idle container.
func (s *sampler) replaced(one *series, stretch span) bool {
	return slices.ContainsFunc(s.series, func(other *series) bool {
		return one.id() != "" && other.id() != "" && other.id() != one.id() &&
			other.life().from <= ceilTo(stretch.to, s.step) && other.life().to >= stretch.to
	})
}

func coresOf(where *recommender.Container) float64 {
	if where == nil || where.Node.CPU == 0 {
		return maxCores
	}
	return where.Node.CPU
}
